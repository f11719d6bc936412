"""The places where a rule may cut a column, and each cell's code among them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.codes import Codes, CommonCategories, Intervals
from helpers.detectors.core.schema import Schema
from helpers.detectors.rules.conditions import Condition, conditions_for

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


def _fit_numbers(column: FloatArray, normal: BoolArray, levels: int) -> Intervals:
    """Cut at the quantiles of the normal rows and of the others, and at even steps too."""
    finite = np.isfinite(column)
    numbers = column.clip(-LARGEST, LARGEST)
    sides = [np.sort(numbers[finite & side]) for side in (normal, ~normal)]
    sides = [side for side in sides if len(side)]
    distinct = np.unique(numbers[finite])
    if len(distinct) < 2:
        return Intervals(np.empty(0))
    gaps = np.arange(1, len(distinct))
    if len(distinct) > levels:
        # Tails matter most, so the quantiles gather toward both ends.
        shares = (1 - np.cos(np.linspace(0, np.pi, max(levels // (len(sides) + 1), 2)))) / 2
        marks = [side[np.rint(shares * (len(side) - 1)).astype(np.int64)] for side in sides]
        after = np.searchsorted(distinct, np.concatenate(marks)) + np.tile(shares > 0.5, len(sides))
        gaps = np.intersect1d(gaps, after)
    ends = distinct.tolist() if len(distinct) <= levels else distinct
    cuts = [round_number(ends[gap - 1], ends[gap]) for gap in gaps]
    # Quantiles leave empty stretches uncut, inside the range and just beyond it.
    if len(distinct) > _STEPS:
        beyond = (distinct[-1] - distinct[0]) * _BEYOND
        first = max(distinct[0] - beyond, 0) if distinct[0] >= 0 else distinct[0] - beyond
        steps = np.linspace(first, distinct[-1] + beyond, min(levels, _STEPS))
        cuts += map(round_number, steps[:-1], steps[1:])
    return Intervals(np.unique(cuts))


def _fit_categories(column: FloatArray, categories: int, levels: int) -> CommonCategories:
    counts = np.bincount(column.astype(np.int64))
    fewest = min(_FEWEST_TO_NAME, counts.max()) if categories > 2 else 1
    return CommonCategories.of(counts, levels, fewest)


@dataclass(frozen=True)
class Grid:
    """The columns' codes, in order of name, so that the order of the columns breaks no tie."""

    positions: tuple[int, ...]
    columns: tuple[Intervals | CommonCategories, ...]

    @classmethod
    def fit(cls, schema: Schema, values: FloatArray, normal: BoolArray, levels: int) -> Self:
        """Learn from `Schema.values`."""
        positions = sorted(range(len(schema.names)), key=schema.names.__getitem__)
        columns = (
            _fit_numbers(values[:, at], normal, levels)
            if (categories := schema.categories[at]) is None
            else _fit_categories(values[:, at], len(categories), levels)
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
        return np.array([isinstance(column, Intervals) for column in self.columns])

    def codes(self, values: FloatArray) -> Codes:
        """Return the code of every cell."""
        codes = np.empty((len(values), len(self.columns)), dtype=np.int16, order="F")
        for place, (at, column) in enumerate(zip(self.positions, self.columns, strict=True)):
            codes[:, place] = column.codes(values[:, at])
        return np.ascontiguousarray(codes)

    def draw(self, at: int, seen: IntArray, count: int, generator: np.random.Generator) -> IntArray:
        """Return codes spread over those `seen`; for numbers, half over the values and beyond."""
        column, codes = self.columns[at], generator.choice(seen, count)
        if not isinstance(column, Intervals):
            return codes
        if len(column.edges) > 1 and len(numbers := seen[seen < column.size - 1]):
            low, high = column.edges.take([numbers[0] - 1, numbers[-1]], mode="clip")
            places = generator.uniform(-_BEYOND, 1 + _BEYOND, len(codes[::2]))
            codes[::2] = column.codes(low + places * (high - low))
        return generator.permutation(codes)

    def conditions(self, schema: Schema, box: BoolArray) -> tuple[Condition, ...]:
        """Return a box's conditions in original units."""
        return tuple(
            conditions_for(schema, at, column, allowed[: column.size])[0]
            for at, column, allowed in zip(self.positions, self.columns, box, strict=True)
            if not allowed.all()
        )
