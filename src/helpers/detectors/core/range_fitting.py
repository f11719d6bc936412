"""Learn a range check from training rows, of which a few may be corrupt.

Two rules hold throughout. What lies far from all other training rows is not normal, however it
got there. And a kind of surprise that the training rows often spring is not glaring.
"""

from typing import NamedTuple

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.range_check import (
    INFINITE,
    LIMIT,
    KnownCategories,
    NumberRange,
    RangeCheck,
    number_states,
)
from helpers.detectors.core.schema import Schema

_GAP, _WIDEST_GAP = 3.0, 50.0  # How many times farther from the median a glaring number lies.
_COMPANY = 1.5  # So two rows need a gap of 8, five rows one of 34, and fifty one of 1,000.
_GAP_ONE_IN = 200  # The most rows that may be glaring by chance.
_RARER = 20  # How many times rarer than all others a glaring state is,
_RARE_ONE_IN = 500  # and how rare.
_HANDFUL = 8
_TWICE = 2  # A value that training holds more often is a rarity, which the method can judge.
_ROUNDING = 1e-9


class RangeFit(NamedTuple):
    """A range check, and what it makes of each of its training rows.

    Attributes
    ----------
    far_out : array of bool
        The rows that are glaring. A method that learnt them would find them less odd.
    excess : array
        About the excess that each row would have, had it not been among the training rows.
    """

    check: RangeCheck
    far_out: BoolArray
    excess: FloatArray


def a_few(rows: int) -> int:
    """Return how many of so many rows may be far out: 1%, or up to eight of a short table."""
    return max(1, min(rows // 20, _HANDFUL), rows // 100) if rows >= 10 else 0


def fit_range_check(schema: Schema, values: FloatArray) -> RangeFit:
    """Learn from all the training rows of `Schema.values`."""
    is_number = np.array([categories is None for categories in schema.categories])
    numbers, names = ([values[:, at] for at in np.flatnonzero(k)] for k in (is_number, ~is_number))
    states = _glaring_states(numbers, len(values))
    categories, lone = _glaring_categories(names, len(values))
    reaches, wide = _reaches(numbers, len(values))
    ranges = (
        NumberRange(centre, max(reach, _ROUNDING * abs(centre)), reach or max(abs(centre), 1), odd)
        for (centre, reach), odd in zip(reaches, states, strict=True)
    )
    known = map(KnownCategories, categories)
    check = RangeCheck(tuple(next(ranges) if number else next(known) for number in is_number))
    excess = check.excess(values)
    return RangeFit(check, excess > 0, np.maximum(excess, lone | wide))


def _seldom(rows: BoolArray) -> bool:
    return int(np.count_nonzero(rows)) <= max(min(2, len(rows) // _RARER), len(rows) // 100)


def _rare(tally: IntArray, most: int = _TWICE) -> BoolArray:
    """Mark the states that never occur, and those that a wide gap parts from the common ones."""
    ascending = np.sort(tally[tally > 0])
    few = np.cumsum(ascending) <= np.clip(tally.sum() // _RARE_ONE_IN, 1, most)
    parted = few[:-1] & (ascending[1:] >= _RARER * ascending[:-1])
    return tally <= ascending[:-1][parted].max(initial=0)


def _glaring_states(numbers: list[FloatArray], rows: int) -> list[BoolArray]:
    """Say for each numeric column whether a filled, an empty and an infinite cell are glaring."""
    columns, surprising = [], np.zeros(rows, dtype=bool)
    for column in numbers:
        states = number_states(column)
        columns.append(_rare(np.bincount(states, minlength=INFINITE + 1), _HANDFUL))
        surprising |= columns[-1][states]
    return [glaring & _seldom(surprising) for glaring in columns]


def _glaring_categories(names: list[FloatArray], rows: int) -> tuple[list[BoolArray], BoolArray]:
    """Say for each categorical column which categories are glaring, and last if a new one is.

    The second result marks the rows that would be glaring if they were new.
    """
    columns, surprising = [], np.zeros(rows, dtype=bool)
    for column in names:
        codes = column.astype(np.int64)
        tally = np.append(np.bincount(codes), 0)
        # Good and Turing: new categories turn up as often as those seen just once did.
        glaring = _rare(tally)
        new = (glaring | (tally == 1))[codes]
        columns.append(glaring & _seldom(new))
        surprising |= new & _seldom(new)
    checked = _seldom(surprising)
    return [glaring & checked for glaring in columns], surprising & checked


class _Tail(NamedTuple):
    """A column's rows that lie farthest from its median, nearest first."""

    centre: float
    rows: IntArray
    distances: FloatArray
    gaps: FloatArray  # For each, the greatest ratio of neighbouring distances up to it, discounted.
    nearly_constant: bool


def _tail(column: FloatArray, count: int) -> _Tail:
    rows = np.flatnonzero(np.isfinite(column))
    if len(rows) == 0:
        return _Tail(0.0, rows, np.empty(0), np.empty(0), nearly_constant=False)
    numbers = column[rows].clip(-LIMIT, LIMIT)
    centre = float(np.quantile(numbers, 0.5, method="lower"))
    distances = np.abs(numbers - centre)
    off = np.flatnonzero(distances > _ROUNDING * abs(centre))
    nearly_constant = bool(_rare(np.array([len(rows) - len(off), len(off)]))[1])
    if len(off) > count:
        off = off[np.argpartition(distances[off], -count)[-count:]]
    off = off[np.argsort(distances[off])]
    steps = np.diff(np.log(distances[off]), prepend=np.log(distances[off[:1]]))
    # The more rows lie beyond a gap, the likelier they are a real mode, and the wider it must be.
    steps -= _COMPANY * np.log(np.arange(len(off), 0, -1))
    gaps = np.exp(np.maximum.accumulate(steps).clip(max=np.log(LIMIT)))
    return _Tail(centre, rows[off], distances[off], gaps, nearly_constant)


def _reaches(numbers: list[FloatArray], rows: int) -> tuple[list[tuple[float, float]], BoolArray]:
    """Return each column's centre and reach, and the rows that would lie beyond it if new."""
    few = a_few(rows)
    tails = [_tail(column, few + 1) for column in numbers]
    gaps, straying = np.zeros(rows), np.zeros(rows, dtype=bool)
    for tail in tails:
        gaps[tail.rows] = np.maximum(gaps[tail.rows], tail.gaps)
        straying[tail.rows] |= tail.nearly_constant
    # Heavy tails in many columns leave many gaps by chance, and then a glaring one must be wider.
    mild, allowed = np.unique(gaps[(gaps > _GAP) & (gaps <= _WIDEST_GAP)]), rows // _GAP_ONE_IN
    by_chance = mild[-max(1, allowed)] if len(mild) > max(2, allowed) else _GAP
    widest = max(by_chance, np.partition(gaps, -few - 1)[-few - 1])
    margin = min(widest, _WIDEST_GAP)
    reaches = [margin * tail.distances[tail.gaps <= widest].max(initial=0) for tail in tails]
    constant = [at for at, tail in enumerate(tails) if tail.nearly_constant]
    # Where constant columns often stray, as in sparse counts, each may stray as far as any did.
    slack = 0.0 if _seldom(straying) else max(reaches[at] for at in constant)
    return [
        (tail.centre, slack if tail.nearly_constant else float(reach))
        for tail, reach in zip(tails, reaches, strict=True)
    ], gaps > margin
