"""Grow a granule into a short rule: a box that holds much weight and has few conditions.

A box is one flag for every code of every column, end to end. A column whose codes are all
allowed carries no condition.
"""

import numba
import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.ifrscad.levels import Codes, NumberScale, Scale
from helpers.fuzzy.bitsets import WORD, Bits, lowest_one, pack, unpack, without_lowest_one

# The price of a condition rises in steps, so that of two which do the same work the weaker goes.
_PRICE_STEPS = np.array([0.0, 0.01, 0.1, 0.3, 1.0, 1.0, 1.0])


def column_starts(scales: tuple[Scale, ...]) -> IntArray:
    """Return where each column's flags start in a box, and last the box's length."""
    return np.cumsum([0, *(scale.size for scale in scales)])


def constrained(boxes: BoolArray, starts: IntArray) -> BoolArray:
    """Return whether each box has a condition on each column."""
    return ~np.logical_and.reduceat(boxes, starts[:-1], axis=-1)


class BoxSearch:
    """Rows indexed so that the contents of any box are a few operations on bit sets."""

    def __init__(self, scales: tuple[Scale, ...], rows: Codes) -> None:
        self._columns = np.ascontiguousarray(rows.T)
        self._starts = column_starts(scales)
        self._ordered = np.array([isinstance(scale, NumberScale) for scale in scales])
        self._up_to = _cumulative_sets(self._columns, self._starts)

    def contents(self, box: BoolArray) -> BoolArray:
        """Return whether each row lies in the box."""
        sets = _column_sets(self._up_to, self._starts, box)
        return unpack(np.bitwise_and.reduce(sets), self._columns.shape[1])

    def work(self, box: BoolArray, weights: FloatArray) -> FloatArray:
        """Return what dropping each column's condition would lose; infinity where it has none."""
        sets = _column_sets(self._up_to, self._starts, box)
        work = np.full(len(sets), np.inf)
        columns = np.flatnonzero(constrained(box, self._starts))
        for column in columns:
            alone = np.bitwise_and.reduce(sets[columns[columns != column]]) & ~sets[column]
            size = self._starts[column + 1] - self._starts[column]
            kept_out = alone & self._up_to[-1]
            work[column] = -_weight_by_code(kept_out, self._columns[column], weights, size).sum()
        return work

    def grow(
        self, box: BoolArray, weights: FloatArray, price: float, max_conditions: int
    ) -> BoolArray:
        """Return a box, found from this one, whose rows weigh as much as possible.

        Each column's condition is refitted with the others held. It widens to merge neighbouring
        granules of positive weight, narrows to shed negative weight, and is dropped when what it
        keeps out is worth less than `price`.
        """
        index = self._up_to, self._starts, self._columns, self._ordered
        return _grow(*index, box.copy(), weights, pack(weights != 0), price, max_conditions)


@numba.njit(cache=True, nogil=True)
def _cumulative_sets(columns: Codes, starts: IntArray) -> Bits:
    """Return, for each code of each column, the rows with that code or a lower one."""
    up_to = np.zeros((starts[-1], (columns.shape[1] + WORD - 1) // WORD), dtype=np.uint64)
    for column in range(len(columns)):
        for row, code in enumerate(columns[column]):
            up_to[starts[column] + code, row // WORD] |= np.uint64(1) << np.uint64(row % WORD)
        for flag in range(starts[column] + 1, starts[column + 1]):
            for word in range(up_to.shape[1]):
                up_to[flag, word] |= up_to[flag - 1, word]
    return up_to


@numba.njit(cache=True, nogil=True)
def _fill_set(rows: Bits, up_to: Bits, allowed: BoolArray) -> None:
    """Write the rows that one column's condition allows; each run of codes has two ends."""
    rows[:] = 0
    for code in range(len(allowed)):
        if allowed[code] != (code + 1 < len(allowed) and allowed[code + 1]):
            end = up_to[code]
            for word in range(len(rows)):
                rows[word] ^= end[word]


@numba.njit(cache=True, nogil=True)
def _column_sets(up_to: Bits, starts: IntArray, box: BoolArray) -> Bits:
    sets = np.empty((len(starts) - 1, up_to.shape[1]), dtype=np.uint64)
    for column in range(len(sets)):
        first, last = starts[column], starts[column + 1]
        _fill_set(sets[column], up_to[first:last], box[first:last])
    return sets


@numba.njit(cache=True, nogil=True)
def _intersect(result: Bits, first: Bits, second: Bits) -> None:
    for word in range(len(result)):
        result[word] = first[word] & second[word]


@numba.njit(cache=True, nogil=True)
def _weight_by_code(rows: Bits, codes: Codes, weights: FloatArray, size: int) -> FloatArray:
    totals = np.zeros(size)
    for position, word in enumerate(rows):
        while word:
            row = np.uint64(position * WORD + lowest_one(word))
            totals[np.uint16(codes[row])] += weights[row]
            word = without_lowest_one(word)
    return totals


@numba.njit(cache=True, nogil=True)
def _best_codes(totals: FloatArray, ordered: bool) -> BoolArray:
    """Return the categories of positive weight, or the heaviest interval (Kadane's scan)."""
    allowed = totals > 0
    if not ordered:
        return allowed
    levels = len(totals) - 1  # The last code is the empty cell, which stands apart.
    best, low, high, running, start = 0.0, 0, -1, 0.0, 0
    for code in range(levels):
        if running <= 0:
            running, start = 0.0, code
        running += totals[code]
        if running > best:
            best, low, high = running, start, code
    allowed[:levels] = False
    if high >= low:
        # A limit lies halfway to the nearest row outside; with no such row there is no limit.
        below, above = low - 1, high + 1
        while below >= 0 and totals[below] == 0:
            below -= 1
        while above < levels and totals[above] == 0:
            above += 1
        low = 0 if below < 0 else (low + below + 2) // 2
        high = levels - 1 if above == levels else (high + above - 1) // 2
        allowed[low : high + 1] = True
    return allowed


@numba.njit(cache=True, nogil=True)
def _grow(
    up_to: Bits,
    starts: IntArray,
    columns: Codes,
    ordered: BoolArray,
    box: BoolArray,
    weights: FloatArray,
    active: Bits,
    price: float,
    max_conditions: int,
) -> BoolArray:
    """Refit `box` in place, a column at a time."""
    sets, count = _column_sets(up_to, starts, box), len(columns)
    later = np.empty((count + 1, len(active)), dtype=np.uint64)
    others, work = np.empty_like(active), np.full(count, np.inf)
    sweep = 0
    while sweep < len(_PRICE_STEPS) or np.isfinite(work).sum() > max_conditions:
        settling = sweep >= len(_PRICE_STEPS)
        # Past the last step, conditions can only go: the weakest first.
        weakest = work.argmin() if settling else -1
        least_work = price * _PRICE_STEPS[min(sweep, len(_PRICE_STEPS) - 1)]
        later[count] = active
        for column in range(count - 1, -1, -1):
            _intersect(later[column], later[column + 1], sets[column])
        earlier = active.copy()
        for column in range(count):
            if settling and np.isinf(work[column]):
                continue
            first, last = starts[column], starts[column + 1]
            _intersect(others, earlier, later[column + 1])
            totals = _weight_by_code(others, columns[column], weights, last - first)
            allowed = _best_codes(totals, ordered[column])
            if not allowed.any():
                allowed = box[first:last].copy()
            work[column] = -(totals * ~allowed).sum()
            if column == weakest or (sweep > 0 and work[column] <= least_work) or allowed.all():
                allowed[:], work[column] = True, np.inf
            if (allowed != box[first:last]).any():
                box[first:last] = allowed
                _fill_set(sets[column], up_to[first:last], allowed)
            _intersect(earlier, earlier, sets[column])
        sweep += 1
    return box
