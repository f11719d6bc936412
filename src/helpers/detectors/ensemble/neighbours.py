"""Find each row's nearest training rows, and compare it with them column by column."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.ensemble.references import ReferenceRows
from helpers.detectors.ensemble.rows import Near, Rows
from helpers.detectors.ensemble.space import DEVIATION, Cells, Points, evenly

_NEIGHBOURS, _GROUPS = 10, 16
_REFERENCES, _COPIES = 4000, 3
_PROBES, _PROBED_NEIGHBOURS = 500, 3
_SHRINKAGE = 0.001
_MISMATCH = 4 * DEVIATION


@dataclass(frozen=True)
class Neighbours:
    """Reference rows, whitened by the differences between neighbours among them.

    What neighbours differ in is noise, and what they agree in is structure. So a step off a thin
    line or sheet of normal rows counts for much, and a step along it for little.

    Attributes
    ----------
    groups : int
        The rows lie in so many groups of equal size. Those at `padding` only fill one up.
    count : int
        How many neighbours a row has.
    mismatch : int
        The steps between two categories.
    """

    references: ReferenceRows
    numbers: Cells
    categories: IntArray
    groups: int
    padding: IntArray
    count: int
    mismatch: int = _MISMATCH

    @classmethod
    def fit(cls, sample: Rows) -> Self:
        """Learn from a fair sample of the rows."""
        cell = pd.Series(
            distinct_rows(np.hstack([sample.points.numbers, sample.categories])).inverse
        )
        kept = evenly(np.flatnonzero(cell.groupby(cell).cumcount() < _COPIES), _REFERENCES)
        # Rows that lie close in the sample's order are dealt to different groups.
        groups = min(_GROUPS, len(kept))
        dealt = np.arange(-(-len(kept) // groups) * groups).reshape(-1, groups).T.ravel()
        rows, probes = sample[kept[dealt % len(kept)]], sample[evenly(kept, _PROBES)]
        points, probed = rows.points.toarray(), probes.points.toarray()
        plain = cls(
            ReferenceRows.plain(points),
            rows.points.numbers.astype(np.uint16, order="C"),
            rows.categories,
            groups,
            padding=np.flatnonzero(dealt >= len(kept)),
            count=min(_NEIGHBOURS, groups - 1) or 1,
        )
        nearest = plain.of(probes).positions[:, :_PROBED_NEIGHBOURS]
        differences = np.vstack([probed - points[each] for each in nearest.T])
        whitened = ReferenceRows.whitened(points, differences, _SHRINKAGE)
        return replace(plain, references=whitened)

    def of(self, rows: Rows) -> Near:
        """Return the rows' neighbours.

        One equal reference row is passed over, so that a training row cannot find itself.
        """
        positions, squares = self._search(rows.points)
        first, numbers = positions[:, 0], np.ascontiguousarray(rows.points.numbers)
        own = (self.numbers[first] == numbers).all(axis=1)
        own &= (self.categories[first] == rows.categories).all(axis=1)
        positions, squares = (
            np.where(own[:, None], found[:, -self.count :], found[:, : self.count])
            for found in (positions, squares)
        )
        differences = self.numbers.take(positions, axis=0) - numbers[:, None]
        apart = np.einsum("ijk->i", np.sqrt(np.abs(differences, out=differences), out=differences))
        other = self.categories.take(positions, axis=0) != rows.categories[:, None]
        apart += np.sqrt(self.mismatch) * other.sum(axis=(1, 2))
        return Near(positions, np.sqrt(squares.clip(1)), apart / self.count)

    def among_themselves(self) -> Near:
        """Return the neighbours of the reference rows."""
        cells = self.references.cells.astype(np.float64)
        numbers, indicators = np.hsplit(cells, [self.numbers.shape[1]])
        return self.of(Rows(cells, Points(numbers, csr_array(indicators)), self.categories))

    def _search(self, points: Points) -> tuple[IntArray, FloatArray]:
        """Take the nearest row of each group, and keep the nearest of those.

        That is one pass over the distances, and seldom misses one of the first few neighbours.
        """
        starts = np.arange(self.groups) * (len(self.numbers) // self.groups)
        winners, squares = [], []
        for block in self.references.squares(points):
            block[:, self.padding] = np.inf
            winners.append(block.reshape(len(block), self.groups, -1).argmin(axis=2) + starts)
            squares.append(block[np.arange(len(block))[:, None], winners[-1]])
        found = np.vstack(squares)
        nearest = np.arange(len(found))[:, None], found.argsort(axis=1)[:, : self.count + 1]
        return np.vstack(winners)[nearest], found[nearest]
