"""Measure how far rows lie from a few stored ones, plainly or after whitening."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from helpers.arrays import FloatArray
from helpers.detectors.ensemble.space import Cells

_MOST_AXES = 100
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
        variances = variances.clip(0) + shrinkage * max(np.vdot(scaled, scaled) / len(axes), 1)
        return cls(points.astype(np.uint16), axes * np.sqrt(1 - variances.min() / variances))

    def squares(self, points: FloatArray) -> Iterator[FloatArray]:
        """Yield the squared distances to all the reference rows, for a block of points at a time.

        Each block overwrites the last, for fresh memory costs as much as the product.
        """
        step = max(_BLOCK_CELLS // len(self.cells), min(points.shape[1], 128))
        buffer = np.empty((step, len(self.cells)))
        for start in range(0, len(points), step):
            block = points[start : start + step]
            # Most of a long list's indicators are 0 throughout a block.
            filled = block.any(axis=0)
            used = np.flatnonzero(filled) if filled.mean() < 0.8 else slice(None)
            block = block[:, used]
            lengths = _squared_lengths(block, self.discount[used])
            block = np.column_stack([block, lengths, np.ones(len(block))])
            factors = self._factors[used if isinstance(used, slice) else np.append(used, [-2, -1])]
            yield np.matmul(block, factors, out=buffer[: len(block)])

    @cached_property
    def _factors(self) -> FloatArray:
        """The matrix that turns a point, its squared length and 1 into squared distances."""
        points = self.cells.astype(np.float64)
        linear = points - points @ self.discount @ self.discount.T
        # Of equally distant rows the first must be the nearest, however a batch's product rounds.
        ties = np.arange(len(points)) * (1e-14 * np.einsum("ij,ij->i", points, points).max() + 1e-9)
        lengths = _squared_lengths(points, self.discount) + ties
        return np.ascontiguousarray(np.vstack([-2 * linear.T, np.ones(len(points)), lengths]))


def _squared_lengths(points: FloatArray, discount: FloatArray) -> FloatArray:
    whole, along = (np.einsum("ij,ij->i", x, x) for x in (points, points @ discount))
    return whole - along
