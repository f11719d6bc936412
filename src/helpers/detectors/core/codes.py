"""Give each cell of a column one of a few codes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import FloatArray, IntArray

Codes = NDArray[np.int16]


@dataclass(frozen=True)
class Intervals:
    """Code `k` means ``edges[k - 1] <= value < edges[k]``; the last code is the empty cell."""

    edges: FloatArray

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.edges) + 2

    def codes(self, column: FloatArray) -> NDArray[Any]:
        """Return each cell's code."""
        return np.where(np.isnan(column), self.size - 1, self.edges.searchsorted(column, "right"))


@dataclass(frozen=True)
class CommonCategories:
    """A code for each common category. Rare ones share the last, and so speak for new ones.

    Attributes
    ----------
    common : array of int
        Positions among the schema's categories, in ascending order.
    """

    common: IntArray

    @classmethod
    def of(cls, counts: NDArray[Any], most: int, fewest_rows: int = 1) -> Self:
        """Keep the `most` frequent of the categories that have so many rows."""
        frequent = np.argsort(-counts, kind="stable")[:most]
        return cls(np.sort(frequent[counts[frequent] >= fewest_rows]))

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.common) + 1

    def codes(self, column: FloatArray) -> IntArray:
        """Return each cell's code."""
        return self._lookup[column.astype(np.int64).clip(max=len(self._lookup) - 1)]

    @cached_property
    def _lookup(self) -> IntArray:
        """The last entry serves `UNSEEN`, and every category after the common ones."""
        lookup = np.full(self.common.max(initial=0) + 2, len(self.common))
        lookup[self.common] = np.arange(len(self.common))
        return lookup
