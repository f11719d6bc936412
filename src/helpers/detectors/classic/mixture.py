"""Score a row by its negative log likelihood under a Gaussian mixture."""

import warnings
from collections.abc import Callable
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn.exceptions import ConvergenceWarning

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import GuardedDetector, in_chunks
from helpers.detectors.classic.centres import populous, weighted_kmeans
from helpers.detectors.core.parameters import Count, NonNegative, Positive, StrOptions, estimator
from helpers.detectors.core.rowwise import product


@estimator
class MixtureDetector(GuardedDetector):
    """Negative log likelihood under a mixture of Gaussians with full covariances.

    This is scikit-learn's expectation-maximisation, started from k-means, with each distinct
    row weighted by its count. ``guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_components : int, default=2
        The number of Gaussians.
    init : "k-means++" or array of shape (n_components, n_coordinates), default="k-means++"
        How k-means starts, or its starting centres in standardised coordinates.
    reg_covar : float, default=1e-6
        Added to each variance, so that a constant coordinate has a density.
    tol : float, default=1e-3
        Stop when the mean log likelihood changes by less.
    max_iter : int, default=100
        The most iterations.
    contamination : float or None, default=0.01
        The share of rows like the training rows to flag. ``None`` flags only those that outscore
        the training rows.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds k-means.

    Attributes
    ----------
    weights_, means_, precisions_cholesky_ : ndarray
        As in scikit-learn's ``GaussianMixture``, in standardised coordinates.
    n_iter_ : int
        The iterations run.

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 9.

    Examples
    --------
    >>> model = MixtureDetector().fit([[0.0], [0.1], [0.3], [5.0], [5.1], [5.2]])
    >>> model.is_anomaly([[0.1], [2.5]]).tolist()
    [False, True]
    """

    _saved = ("weights_", "means_", "precisions_cholesky_")

    n_components: Count = field(default=2, kw_only=False)
    init: Annotated[Any, StrOptions({"k-means++"}), "array-like"] = "k-means++"
    reg_covar: Positive = 1e-6
    tol: NonNegative = 1e-3
    max_iter: Count = 100

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        _, labels = weighted_kmeans(
            points,
            counts,
            self.n_components,
            init=self.init,
            n_init=1,
            random_state=self.random_state,
        )
        self._maximise(points, (labels[:, None] == np.unique(labels)) * counts[:, None])
        previous = -np.inf
        for iteration in range(1, self.max_iter + 1):
            joint = in_chunks(lambda chunk: self._log_joint(chunk, np.matmul), points)
            likelihoods = np.logaddexp.reduce(joint, axis=1)
            self._maximise(points, np.exp(joint - likelihoods[:, None]) * counts[:, None])
            self.n_iter_ = iteration
            current = float(np.average(likelihoods, weights=counts))
            if abs(current - previous) < self.tol:
                break
            previous = current
        else:
            advice = f"did not converge in {self.max_iter} iterations; raise max_iter or tol."
            warnings.warn(f"The mixture {advice}", ConvergenceWarning, stacklevel=2)
        if self.guard:
            kept = populous(self.weights_ * counts.sum())
            self.weights_: FloatArray = self.weights_[kept] / self.weights_[kept].sum()
            self.means_: FloatArray = self.means_[kept]
            self.precisions_cholesky_: FloatArray = self.precisions_cholesky_[kept]

    def _maximise(self, points: FloatArray, shares: FloatArray) -> None:
        """Fit each Gaussian to its column of `shares`: the rows of each point that it explains."""
        sizes = shares.sum(axis=0) + 10 * np.finfo(np.float64).eps
        self.weights_ = sizes / sizes.sum()
        self.means_ = shares.T @ points / sizes[:, None]
        identity = np.eye(points.shape[1])
        factors = []
        for mean, share in zip(self.means_, (shares / sizes).T, strict=True):
            spread = points - mean
            spread *= np.sqrt(share)[:, None]
            lower = cholesky(spread.T @ spread + self.reg_covar * identity, lower=True)
            factors.append(solve_triangular(lower, identity, lower=True).T)
        self.precisions_cholesky_ = np.ascontiguousarray(factors)

    def _log_joint(
        self, points: FloatArray, multiply: Callable[[FloatArray, FloatArray], FloatArray]
    ) -> FloatArray:
        """Return log(weight × density), with a column for each Gaussian."""
        columns = []
        for mean, factor in zip(self.means_, self.precisions_cholesky_, strict=True):
            squares = (multiply(points - mean, factor) ** 2).sum(axis=1)
            columns.append(np.log(factor.diagonal()).sum() - squares / 2)
        constant = np.log(self.weights_) - points.shape[1] * np.log(2 * np.pi) / 2
        return np.column_stack(columns) + constant

    def _score_points(self, points: FloatArray) -> FloatArray:
        return -np.logaddexp.reduce(self._log_joint(points, product), axis=1)
