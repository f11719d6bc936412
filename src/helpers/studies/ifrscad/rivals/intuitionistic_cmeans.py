"""The IFRSCAD paper's "Wang et al.", rebuilt as intuitionistic fuzzy c-means within each class."""

import numpy as np
from sklearn.cluster import kmeans_plusplus

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.parameters import Count, estimator
from helpers.evaluation.rival import Rival, signed_log
from helpers.fuzzy.intuitionistic import sugeno_non_membership

_FUZZIFIER = 1.5  # m: larger values draw the prototypes of a class together.
_HESITANCY = 0.5  # λ in Sugeno's non-membership.
_MAX_ROWS = 8192  # The prototypes of a larger class are fitted to a sample of this size.
_ROUNDS = 5  # Of c-means, after a k-means++ start.
_TOUCHING = 1e-12  # A squared distance that is zero but for rounding.


@estimator
class IntuitionisticCMeans(Rival):
    """Give a row the class of the most similar intuitionistic prototype.

    A row is an intuitionistic fuzzy set over its scaled attributes, with a membership μ, a
    non-membership ν and a hesitation π for each. Fuzzy c-means finds each class's prototypes
    under the normalised Euclidean distance on (μ, ν, π); similarity is one minus that distance.

    Parameters
    ----------
    n_clusters : int, default=256
        Prototypes per class.

    Attributes
    ----------
    prototypes_ : tuple of ndarray
        For each class, one row per prototype: all μ, then all ν, then all π.

    References
    ----------
    Xu and Wu, "Intuitionistic fuzzy C-means clustering algorithms", Journal of Systems
    Engineering and Electronics 21, 2010.

    Examples
    --------
    >>> model = IntuitionisticCMeans().fit([[1.0], [2.0], [8.0], [9.0]], [0, 0, 1, 1])
    >>> model.predict([[1.5], [8.5]]).tolist()
    [0, 1]
    """

    _logarithm = signed_log

    n_clusters: Count = 256

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self._fit_encoding(values)
        generator = np.random.RandomState(self.random_state)
        prototypes = []
        for code in range(len(self.classes_)):
            sample = generator.permutation(np.flatnonzero(codes == code))[:_MAX_ROWS]
            rows, counts, _ = distinct_rows(values[sample])
            sets = self._as_sets(rows)
            clusters = min(self.n_clusters, len(sets))
            # ν and π follow from μ, which spreads the first prototypes at a third of the cost.
            membership = np.ascontiguousarray(np.hsplit(sets, 3)[0])
            _, first = kmeans_plusplus(
                membership, clusters, sample_weight=counts, random_state=generator, n_local_trials=1
            )
            prototypes.append(fuzzy_cmeans(sets, counts, sets[first], _FUZZIFIER, _ROUNDS))
        self.prototypes_ = tuple(prototypes)

    def _as_sets(self, values: FloatArray) -> FloatArray:
        membership = self._points(values).clip(0, 1)
        non_membership = sugeno_non_membership(membership, _HESITANCY)
        return np.hstack([membership, non_membership, 1 - membership - non_membership])

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        sets = self._as_sets(values)
        lengths = _squared_lengths(sets)
        nearest = [_squared_distances(sets, lengths, own).min(axis=1) for own in self.prototypes_]
        # Memberships among each class's most similar prototype. The floor hides rounding.
        return _memberships(np.column_stack(nearest) + 1e-4, fuzzifier=2.0)


def fuzzy_cmeans(
    points: FloatArray, counts: IntArray, centres: FloatArray, fuzzifier: float, rounds: int
) -> FloatArray:
    """Return the centres after some rounds of Bezdek's updates, each point `counts` times over."""
    lengths = _squared_lengths(points)
    for _ in range(rounds):
        memberships = _memberships(_squared_distances(points, lengths, centres), fuzzifier)
        weights = memberships**fuzzifier * counts[:, None] + np.finfo(np.float64).tiny ** 0.5
        centres = weights.T @ points / weights.sum(axis=0)[:, None]
    return centres


def _memberships(squared_distances: FloatArray, fuzzifier: float) -> FloatArray:
    closeness = squared_distances.min(axis=1, keepdims=True) / squared_distances
    closeness **= 1 / (fuzzifier - 1)
    return closeness / closeness.sum(axis=1, keepdims=True)


def _squared_lengths(points: FloatArray) -> FloatArray:
    return np.einsum("ij,ij->i", points, points)


def _squared_distances(points: FloatArray, lengths: FloatArray, centres: FloatArray) -> FloatArray:
    squared = points @ (-2 * centres.T)
    squared += lengths[:, None]
    squared += _squared_lengths(centres)
    return np.maximum(squared, _TOUCHING, out=squared)
