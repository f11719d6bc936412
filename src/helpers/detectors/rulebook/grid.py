"""The places where a rule may cut a column, and each cell's code among them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.schema import Schema
from helpers.detectors.ifrscad.conditions import Choice, Range

Codes = NDArray[np.int16]

LARGEST = 1e300
"""Numbers are clipped to this size, so that differences cannot overflow."""

_FEWEST_TO_NAME = 3
_STEPS, _BEYOND = 32, 0.25


def round_number(low: float, high: float) -> float:
    """Return a number of few digits from the middle half of ``low < number <= high``.

    >>> round_number(2.0, 9.0), round_number(0.1231, 0.1238)
    (6.0, 0.1235)
    """
    middle, slack = low / 2 + high / 2, (high - low) / 4
    if slack > 0:
        coarsest = -math.floor(math.log10(slack)) - 1
        for decimals in range(coarsest, coarsest + 3):
            number = round(float(middle), decimals) + 0.0
            if abs(number - middle) <= slack and low < number <= high:
                return number
    return float(high)


@dataclass(frozen=True)
class NumberGrid:
    """Code `k` means ``cuts[k - 1] <= value < cuts[k]``; the last code is the empty cell."""

    name: str
    cuts: FloatArray

    @classmethod
    def fit(cls, name: str, column: FloatArray, normal: BoolArray, levels: int) -> Self:
        """Cut at the quantiles of the normal rows and of the others, and at even steps too."""
        finite = np.isfinite(column)
        numbers = column.clip(-LARGEST, LARGEST)
        sides = [np.sort(numbers[finite & side]) for side in (normal, ~normal)]
        sides = [side for side in sides if len(side)]
        distinct = np.unique(numbers[finite])
        if len(distinct) < 2:
            return cls(name, np.empty(0))
        gaps = np.arange(1, len(distinct))
        if len(distinct) > levels:
            # Tails matter most, so the quantiles crowd toward both ends.
            shares = (1 - np.cos(np.linspace(0, np.pi, max(levels // (len(sides) + 1), 2)))) / 2
            marks = [side[np.rint(shares * (len(side) - 1)).astype(np.int64)] for side in sides]
            after = np.searchsorted(distinct, np.concatenate(marks)) + np.tile(
                shares > 0.5, len(sides)
            )
            gaps = np.intersect1d(gaps, after)
        ends = distinct.tolist() if len(distinct) <= levels else distinct
        cuts = [round_number(ends[gap - 1], ends[gap]) for gap in gaps]
        # Quantiles leave empty stretches uncut, inside the range and just beyond it.
        if len(distinct) > _STEPS:
            beyond = (distinct[-1] - distinct[0]) * _BEYOND
            first = max(distinct[0] - beyond, 0) if distinct[0] >= 0 else distinct[0] - beyond
            steps = np.linspace(first, distinct[-1] + beyond, min(levels, _STEPS))
            cuts += map(round_number, steps[:-1], steps[1:])
        return cls(name, np.unique(cuts))

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.cuts) + 2

    def codes(self, column: FloatArray) -> IntArray:
        """Return each cell's code."""
        return np.where(np.isnan(column), self.size - 1, self.cuts.searchsorted(column, "right"))

    def draw(self, seen: IntArray, count: int, generator: np.random.Generator) -> IntArray:
        """Return codes: half spread evenly over those `seen`, half over their values and beyond."""
        codes, numbers = generator.choice(seen, count), seen[seen < self.size - 1]
        if len(self.cuts) > 1 and len(numbers):
            low, high = self.cuts.take([numbers[0] - 1, numbers[-1]], mode="clip")
            places = generator.uniform(-_BEYOND, 1 + _BEYOND, len(codes[::2]))
            codes[::2] = self.codes(low + places * (high - low))
        return generator.permutation(codes)

    def condition(self, allowed: BoolArray) -> Range:
        """Return the condition that allows one run of codes, and perhaps the empty cell."""
        run, limits = np.flatnonzero(allowed[:-1]), [None, *self.cuts.tolist(), None]
        if len(run) == 0:
            return Range(self.name, 0.0, 0.0, True)
        return Range(self.name, limits[run[0]], limits[run[-1] + 1], bool(allowed[-1]))


@dataclass(frozen=True)
class CategoryGrid:
    """A code for each common category. Rare ones share the last, and so speak for new ones."""

    name: str
    categories: tuple[str, ...]
    common: IntArray

    @classmethod
    def fit(cls, name: str, column: FloatArray, categories: tuple[str, ...], levels: int) -> Self:
        """Keep at most `levels` categories."""
        counts = np.bincount(column.astype(np.int64), minlength=len(categories))
        common = np.argsort(-counts, kind="stable")[:levels]
        fewest = min(_FEWEST_TO_NAME, counts.max()) if len(categories) > 2 else 1
        return cls(name, categories, np.sort(common[counts[common] >= max(fewest, 1)]))

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.common) + 1

    def codes(self, column: FloatArray) -> IntArray:
        """Return each cell's code."""
        lookup = np.full(len(self.categories) + 1, len(self.common))  # The last is for UNSEEN.
        lookup[self.common] = np.arange(len(self.common))
        return lookup[column.astype(np.int64)]

    def draw(self, seen: IntArray, count: int, generator: np.random.Generator) -> IntArray:
        """Return codes spread evenly over those `seen`."""
        return generator.choice(seen, count)

    def condition(self, allowed: BoolArray) -> Choice:
        """Return the condition that allows these codes."""
        listed = self.common[allowed[:-1] != allowed[-1]]
        return Choice(self.name, tuple(self.categories[code] for code in listed), bool(allowed[-1]))


@dataclass(frozen=True)
class Grid:
    """The columns' grids, in order of name, so that the order of the columns breaks no tie."""

    positions: tuple[int, ...]
    columns: tuple[NumberGrid | CategoryGrid, ...]

    @classmethod
    def fit(cls, schema: Schema, values: FloatArray, normal: BoolArray, levels: int) -> Self:
        """Learn from `Schema.values`."""
        positions = sorted(range(len(schema.names)), key=schema.names.__getitem__)
        columns = (
            NumberGrid.fit(schema.names[at], values[:, at], normal, levels)
            if (categories := schema.categories[at]) is None
            else CategoryGrid.fit(schema.names[at], values[:, at], categories, levels)
            for at in positions
        )
        return cls(tuple(positions), tuple(columns))

    @cached_property
    def sizes(self) -> IntArray:
        """Each column's number of codes."""
        return np.array([column.size for column in self.columns])

    @cached_property
    def ordered(self) -> BoolArray:
        """Whether each column is numeric."""
        return np.array([isinstance(column, NumberGrid) for column in self.columns])

    def codes(self, values: FloatArray) -> Codes:
        """Return the code of every cell."""
        codes = np.empty((len(values), len(self.columns)), dtype=np.int16, order="F")
        for place, (at, column) in enumerate(zip(self.positions, self.columns, strict=True)):
            codes[:, place] = column.codes(values[:, at])
        return np.ascontiguousarray(codes)

    def conditions(self, box: BoolArray) -> tuple[Range | Choice, ...]:
        """Return a box's conditions in original units."""
        return tuple(
            self.columns[at].condition(box[at, : self.columns[at].size])
            for at in np.flatnonzero(~box.all(axis=1))
        )
