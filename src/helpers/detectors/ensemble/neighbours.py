"""How far a row lies from its neighbours among a few stored rows, measured in two ways."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.ensemble.grid import Cells

_MOST_AXES = 100
_BLOCK = 128  # Rows at a time, so that their distances stay in the processor's cache.


@dataclass(frozen=True)
class ReferenceRows:
    """Training rows, rounded to the grid, and the axes along which the training rows spread.

    The *plain* distance is Euclidean. The *whitened* one is Mahalanobis's: it discounts a
    difference along the main axes, and so sees a row whose columns do not fit together.

    Attributes
    ----------
    discount : array of shape (coordinates, axes)
        A difference `v` has the squared whitened length ``|v|² - |v @ discount|²``.
    rank : int
        A row's distance is the mean to its neighbour of this rank and to the one before.
    """

    cells: Cells
    discount: FloatArray
    rank: int

    @classmethod
    def fit(cls, cells: Cells, points: FloatArray, rank: int, shrinkage: float) -> Self:
        """Whiten by the covariance of `points`, plus `shrinkage` times their mean variance."""
        centred = (points - points.mean(axis=0)) / np.sqrt(len(points))
        count = min(_MOST_AXES, *centred.shape)
        _, spreads, axes = randomized_svd(centred, count, n_iter=2, random_state=0)
        variances = spreads**2 + shrinkage * max(np.vdot(centred, centred) / points.shape[1], 1)
        return cls(cells, axes.T * np.sqrt(1 - variances[-1] / variances), rank)

    def distances(self, points: FloatArray) -> FloatArray:
        """Return each point's plain and whitened distance.

        One row in a point's own cell is passed over, so a training row cannot find itself.
        """
        found = np.empty((2, len(points), 2))
        # One buffer serves every block, for fresh memory costs as much as the product.
        buffer = np.empty((2, _BLOCK, len(self.cells)))
        for start in range(0, len(points), _BLOCK):
            block = points[start : start + _BLOCK]
            used = _used_coordinates(block)
            narrow = block[:, used]
            squares = np.matmul(narrow, self._factors[:, used], out=buffer[:, : len(block)])
            squares += self._lengths
            lengths = _squared_lengths(narrow, self.discount[used])
            if len(self.cells) > self.rank:
                self._pass_over_own_cell(block, squares, lengths[0])
            found[:, start : start + _BLOCK] = _last_two(squares, self.rank) + lengths[..., None]
        # Less than a step means nothing, and near 0 a root would magnify the product's rounding.
        return np.sqrt(found.clip(0) + 1).mean(axis=2).T

    def _pass_over_own_cell(
        self, points: FloatArray, squares: FloatArray, lengths: FloatArray
    ) -> None:
        nearest = squares[0].argmin(axis=1)
        # Within a cell, no coordinate differs by as much as a step.
        near = squares[0, np.arange(len(points)), nearest] + lengths < points.shape[1]
        if near.any():
            near[near] = (self.cells[nearest[near]] == np.rint(points[near])).all(axis=1)
            squares[:, near, nearest[near]] = np.inf

    @cached_property
    def _factors(self) -> FloatArray:
        """For each distance, the matrix that turns `x` into ``-2 x · reference``."""
        plain = self.cells.astype(np.float64)
        linear = np.stack([plain, plain - plain @ self.discount @ self.discount.T])
        return np.ascontiguousarray(-2 * linear.mT)

    @cached_property
    def _lengths(self) -> FloatArray:
        return _squared_lengths(self.cells.astype(np.float64), self.discount)[:, None]


def _used_coordinates(points: FloatArray) -> IntArray | slice:
    """Leave out the coordinates that are 0 throughout, as most of a long list's indicators are."""
    used = np.flatnonzero(points.any(axis=0))
    return used if len(used) < points.shape[1] else slice(None)


def _squared_lengths(points: FloatArray, discount: FloatArray) -> FloatArray:
    whole, along = (np.einsum("ij,ij->i", x, x) for x in (points, points @ discount))
    return np.stack([whole, whole - along])


def _last_two(squares: FloatArray, count: int) -> FloatArray:
    """Return the last two of the `count` smallest along the last axis, overwriting `squares`."""
    if count == 2:  # Several times faster than a partition.
        nearest = squares.argmin(axis=-1, keepdims=True)
        first = np.take_along_axis(squares, nearest, axis=-1)
        np.put_along_axis(squares, nearest, np.inf, axis=-1)
        return np.dstack([first, squares.min(axis=-1)])
    squares.partition(count - 1, axis=-1)
    return np.dstack([squares[..., : max(1, count - 1)].max(axis=-1), squares[..., count - 1]])
