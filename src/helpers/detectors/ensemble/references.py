"""Measure how far rows lie from a few stored ones, plainly or after whitening."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from helpers.arrays import FloatArray
from helpers.detectors.ensemble.space import Cells, Points

_MOST_AXES = 100
_SPARSE_SHARE = 0.1  # With more of its cells filled, a matrix is multiplied faster as a dense one.
_BLOCK_CELLS = 2**17  # So many distances at a time stay in the processor's cache.


@dataclass(frozen=True)
class ReferenceRows:
    """Training rows on the grid, and the axes along which a difference counts for less.

    Attributes
    ----------
    discount : array of shape (coordinates, axes)
        A difference `v` has the squared length ``|v|² - |v @ discount|²``.
    """

    cells: Cells
    discount: FloatArray

    @classmethod
    def plain(cls, points: FloatArray) -> Self:
        """Measure Euclid's distance to these points."""
        return cls(points.astype(np.uint16), np.empty((points.shape[1], 0)))

    @classmethod
    def whitened(cls, points: FloatArray, differences: FloatArray, shrinkage: float) -> Self:
        """Measure Mahalanobis's distance, in which the usual `differences` are round.

        Their covariance gains `shrinkage` times its mean variance on its diagonal.
        """
        scaled = differences / np.sqrt(len(differences))
        if scaled.shape[1] <= 2 * _MOST_AXES:
            variances, axes = np.linalg.eigh(scaled.T @ scaled)
        else:
            _, spreads, rows = randomized_svd(scaled, _MOST_AXES, n_iter=2, random_state=0)
            variances, axes = spreads**2, rows.T
        mean_variance = np.vdot(scaled, scaled) / max(len(axes), 1)
        variances = variances.clip(0) + shrinkage * max(mean_variance, 1)
        least = variances.min(initial=np.inf)
        return cls(points.astype(np.uint16), axes * np.sqrt(1 - least / variances))

    def squares(self, points: Points) -> Iterator[FloatArray]:
        """Yield the squared distances to all the reference rows, for a block of points at a time.

        Each block overwrites the last, for fresh memory costs as much as the product.
        """
        numbers, indicators = points.numbers, points.indicators
        is_sparse = indicators.nnz < _SPARSE_SHARE * np.prod(indicators.shape)
        parts = np.ones((2, len(points))), numbers.T
        dense = np.vstack(parts if is_sparse else (*parts, indicators.T.toarray("C"))).T
        lengths, filled = dense[:, 1], dense[:, 2:]
        np.einsum("ij,ij->i", filled, filled, out=lengths)
        along = filled @ self.discount[: filled.shape[1]]
        if is_sparse:
            lengths += indicators.power(2) @ np.ones(indicators.shape[1])
            along += indicators @ self.discount[filled.shape[1] :]
        lengths -= np.einsum("ij,ij->i", along, along)
        step = max(_BLOCK_CELLS // len(self.cells), min(dense.shape[1], 128))
        buffer = np.empty((step, len(self.cells)))
        of_dense, of_sparse = np.vsplit(self._factors, [dense.shape[1]])
        for start in range(0, len(points), step):
            block = dense[start : start + step]
            squares = np.matmul(block, of_dense, out=buffer[: len(block)])
            if is_sparse:
                squares += indicators[start : start + step] @ of_sparse
            yield squares

    @cached_property
    def _factors(self) -> FloatArray:
        """What turns 1, a point's squared length and the point into squared distances."""
        points = self.cells.astype(np.float64)
        linear = points - points @ self.discount @ self.discount.T
        # Of equally distant rows the first must be the nearest, however a batch's product rounds.
        ties = np.arange(len(points)) * (1e-14 * np.einsum("ij,ij->i", points, points).max() + 1e-9)
        lengths = np.einsum("ij,ij->i", points, linear) + ties
        return np.ascontiguousarray(np.vstack([lengths, np.ones(len(points)), -2 * linear.T]))
