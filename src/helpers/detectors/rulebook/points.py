"""The weighted rows that rules are learned from, and the decoys that stand for unknown attacks."""

from typing import NamedTuple, Self

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.codes import Codes
from helpers.detectors.rulebook.grid import Grid

_FEWEST_DECOYS, _MOST_DECOYS = 1000, 20_000
_CHANGED_CELLS = 2.5
_BORROWED_SHARE = 0.15


class Points(NamedTuple):
    """Distinct coded rows, their classes, and the training rows that each stands for.

    `halves` says which of the two halves, 0 or 1, those rows are in.
    """

    codes: Codes
    classes: IntArray
    counts: FloatArray
    halves: IntArray

    @classmethod
    def of(
        cls,
        codes: Codes,
        classes: IntArray,
        halves: IntArray | None,
        generator: np.random.Generator,
    ) -> Self:
        """Merge equal rows, in a random order that does not depend on the order that they came in.

        Without `halves`, the rows are dealt to the two halves in turn.
        """
        salts = generator.integers(2**63, size=codes.shape[1] + 1, dtype=np.uint64) * 2 + 1
        keys = np.einsum("ij,j->i", codes, salts[1:], dtype=np.uint64, casting="unsafe")
        keys += classes.astype(np.uint64) * salts[0]
        keys = (keys ^ keys >> 32) * salts[0] >> 1 << 1
        if halves is None:
            halves = np.empty(len(keys), dtype=np.int64)
            halves[keys.argsort()] = np.arange(len(keys)) % 2
        _, rows, counts = np.unique(
            keys + halves.astype(np.uint64), return_index=True, return_counts=True
        )
        return cls(codes[rows], classes[rows], counts.astype(np.float64), halves[rows])

    def where(self, chosen: BoolArray | IntArray) -> "Points":
        """Return some of the points."""
        return Points(*(field[chosen] for field in self))  # type: ignore[arg-type]

    def thinned(self, normal: int, size: int, generator: np.random.Generator) -> "Points":
        """Keep `size` normal points and half as many others, by priority sampling.

        Small classes and much-repeated rows stay, and every sum of counts keeps its expectation.
        """
        damping = np.sqrt(np.bincount(self.classes, self.counts))[self.classes]
        priorities = self.counts / damping / (1 - generator.random(len(self.counts)))
        bars = np.zeros(len(priorities))
        for side, most in (self.classes == normal, size), (self.classes != normal, size // 2):
            if side.sum() > most:
                bars[side] = np.sort(priorities[side])[-most - 1]
        counts = np.maximum(self.counts, bars * damping)
        return self._replace(counts=counts).where(priorities > bars)


def make_decoys(grid: Grid, points: Points, normal: int, generator: np.random.Generator) -> Codes:
    """Return normal rows with a few cells changed.

    Half take their new cells at random from the points' range, and half from one other point.
    """
    usual, columns = points.codes[points.classes == normal], len(grid.columns)
    if len(usual) == 0:
        return usual
    count = min(_FEWEST_DECOYS + len(usual), _MOST_DECOYS)
    sources = usual[generator.integers(len(usual), size=count)]
    cells = points.codes[generator.integers(len(points.codes), size=count)]
    for at, (seen, cell) in enumerate(zip(points.codes.T, cells[::2].T, strict=True)):
        cell[:] = grid.draw(at, np.flatnonzero(np.bincount(seen)), len(cell), generator)
    shares = np.tile([_CHANGED_CELLS / columns, _BORROWED_SHARE], count)[:count, None]
    changed = generator.random(cells.shape, dtype=np.float32) < np.minimum(shares, 0.5)
    changed[np.arange(count), generator.integers(columns, size=count)] |= ~changed.any(axis=1)
    decoys = np.where(changed, cells, sources)
    return decoys[(decoys != sources).any(axis=1)]
