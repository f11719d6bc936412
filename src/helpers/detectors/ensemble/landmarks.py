"""How far a row lies from its neighbours among a few stored rows, measured in two ways."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from helpers.arrays import FloatArray
from helpers.detectors.ensemble.grid import Cells

_MOST_AXES = 100
_BLOCK = 2**16  # Distances at a time: few enough to stay in the processor's cache.


@dataclass(frozen=True)
class Landmarks:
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

        One landmark in a point's own cell is passed over, so a training row cannot find itself.
        """
        step = max(16, _BLOCK // len(self.cells))
        blocks = (points[start : start + step] for start in range(0, len(points), step))
        return np.concatenate([self._distances(block) for block in blocks])

    @cached_property
    def _factors(self) -> tuple[FloatArray, FloatArray]:
        """Matrices that turn ``[x, 1]`` into ``|x - landmark|² - |x|²``: whole, and on the axes."""
        whole = self.cells.astype(np.float64)
        along = whole @ self.discount
        return (
            np.vstack([-2 * whole.T, _squared_norms(whole)]),
            np.vstack([-2 * along.T, _squared_norms(along)]),
        )

    def _distances(self, points: FloatArray) -> FloatArray:
        along, ones = points @ self.discount, np.ones((len(points), 1))
        plain = np.hstack([points, ones]) @ self._factors[0]
        nearest = plain.argmin(axis=1)
        own = np.flatnonzero((self.cells[nearest] == np.rint(points)).all(axis=1))
        if len(self.cells) > self.rank:
            plain[own, nearest[own]] = np.inf
        whitened = np.hstack([along, ones]) @ self._factors[1]
        np.subtract(plain, whitened, out=whitened)
        norms = _squared_norms(points)
        squares = [
            _last_two(plain, self.rank) + norms,
            _last_two(whitened, self.rank) + (norms - _squared_norms(along)),
        ]
        # Less than a step means nothing, and near 0 a root would magnify the products' rounding.
        return np.sqrt(np.maximum(squares, 0) + 1).mean(axis=1).T


def _squared_norms(points: FloatArray) -> FloatArray:
    return np.einsum("ij,ij->i", points, points)


def _last_two(squares: FloatArray, count: int) -> FloatArray:
    """Return the last two of each row's `count` smallest entries, overwriting `squares`."""
    if count == 2:  # Several times faster than a partition.
        rows, nearest = np.arange(len(squares)), squares.argmin(axis=1)
        first, squares[rows, nearest] = squares[rows, nearest], np.inf
        return np.stack([first, squares.min(axis=1)])
    squares.partition(count - 1, axis=1)
    return np.stack([squares[:, : max(1, count - 1)].max(axis=1), squares[:, count - 1]])
