"""Find one rule: a box that holds much of the wanted weight and little of the rest.

A box has a row for each column, which says whether each of its codes is allowed. A column whose
codes are all allowed carries no condition.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.codes import Codes
from helpers.detectors.rulebook.grid import Grid

_LISTED = 0.15  # The price of each category after the first that a condition lists, in conditions.
_STAGE = 2.5
_MOST_STEPS = 100
_TINY = 1e-9


def contents(box: BoolArray, codes: Codes) -> BoolArray:
    """Return whether each row lies in the box."""
    inside = np.ones(len(codes), dtype=bool)
    for column in np.flatnonzero(~box.all(axis=1)):
        inside &= box[column].take(codes[:, column])
    return inside


def length(box: BoolArray) -> int:
    """Return the box's number of conditions."""
    return int(np.count_nonzero(~box.all(axis=1)))


def in_any(boxes: Iterable[BoolArray], codes: Codes) -> BoolArray:
    """Return whether each row lies in one of the boxes."""
    inside = np.zeros(len(codes), dtype=bool)
    for box in boxes:
        inside |= contents(box, codes)
    return inside


def grow(
    grid: Grid,
    codes: Codes,
    weights: FloatArray,
    price: float,
    max_conditions: int,
    columns: BoolArray | bool = True,
) -> BoolArray:
    """Return a large, pure box, with conditions on these `columns` at about `price` each.

    With P its positive weight and N its negative weight, a box is worth √P − √N, as in Cohen and
    Singer's SLIPPER. Where N starts far above P, the best first step would be a nearly empty box.
    So the negative rows start as light as the positive ones, and regain their weight in stages.
    """
    box, negative = np.ones((len(grid.columns), grid.sizes.max()), dtype=bool), weights < 0
    prices = np.where(columns, price * _luck(grid), np.inf)
    discount = weights[~negative].sum() / max(-weights[negative].sum(), 1)
    while True:
        staged = _exact(np.where(negative, min(discount, 1) * weights, weights))
        _improve(box, codes, staged, grid.sizes, grid.ordered, prices, max_conditions, True)
        if not 0 < discount < 1:
            return box
        discount *= _STAGE


def refit(
    grid: Grid, box: BoolArray, codes: Codes, weights: FloatArray, price: float, max_conditions: int
) -> BoolArray:
    """Return a box near this one with the most weight, where a condition costs about `price`."""
    box, prices = box.copy(), price * _luck(grid)
    _improve(box, codes, _exact(weights), grid.sizes, grid.ordered, prices, max_conditions, False)
    return box


def _luck(grid: Grid) -> FloatArray:
    """A column of many codes has more chances to fit by luck, so its conditions cost more."""
    return (1 + np.log2(grid.sizes) / 8) / 2


def _exact(weights: FloatArray) -> FloatArray:
    """Sums of multiples of a power of two are exact, so an emptied code weighs exactly nothing."""
    return np.rint(weights * 2**20) / 2**20


@compiled
def _improve(
    box: BoolArray,
    codes: Codes,
    weights: FloatArray,
    sizes: IntArray,
    ordered: BoolArray,
    prices: FloatArray,
    max_conditions: int,
    pure: bool,
) -> None:
    """Add, move or drop one limit of `box` at a time, the best first, while that pays."""
    # Each column's totals count the rows that pass every other column's condition.
    totals = np.zeros((box.shape[0], box.shape[1], 2))
    failures, failed = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int32)
    rows, moved = np.flatnonzero(weights), np.empty(len(codes), np.int64)
    used = np.zeros(len(box), np.bool_)
    for column in range(len(box)):
        used[column] = not box[column].all()
    conditions = np.flatnonzero(used)
    for row in rows:
        for at in conditions:
            fails = 1 - box[at, np.uint16(codes[row, at])]
            failures[row] += fails
            failed[row] += fails * at
    _count(totals, codes, rows, weights, 1, failures, failed)

    trial, best = np.ones(box.shape[1], np.bool_), np.ones(box.shape[1], np.bool_)
    for _ in range(_MOST_STEPS):
        chosen, best_gain, full = -1, _TINY, used.sum() >= max_conditions
        for column in range(len(box)):
            if (full and not used[column]) or prices[column] == np.inf:
                continue
            size, price = sizes[column], prices[column]
            now, mine, allowed = box[column, :size], totals[column, :size], trial[:size]
            if ordered[column]:
                _best_interval(mine, now, allowed, pure)
            else:
                _best_categories(mine, allowed, price, pure)
            worth = _net_worth(mine, allowed, ordered[column], price, pure)
            unconditional = _worth(mine[:, 0].sum(), mine[:, 1].sum(), pure)
            if unconditional >= worth:
                allowed[:], worth = True, unconditional
            gain = worth - _net_worth(mine, now, ordered[column], price, pure)
            if gain > best_gain + _TINY:
                chosen, best_gain = column, gain
                for code in range(len(best)):
                    best[code] = code >= size or allowed[code]
        if chosen < 0:
            break
        count = 0
        for row in rows:
            cell = np.uint16(codes[row, chosen])
            moved[count] = row
            count += best[cell] != box[chosen, cell]
        _count(totals, codes, moved[:count], weights, -1, failures, failed)
        for row in moved[:count]:
            change = -1 if best[codes[row, chosen]] else 1
            failures[row] += change
            failed[row] += change * chosen
        _count(totals, codes, moved[:count], weights, 1, failures, failed)
        for code in range(len(best)):
            box[chosen, code] = best[code]
        used[chosen] = not best.all()


@compiled
def _count(
    totals: FloatArray,
    codes: Codes,
    rows: IntArray,
    weights: FloatArray,
    sign: int,
    failures: NDArray[np.int32],
    failed: NDArray[np.int32],
) -> None:
    """Add rows to the totals, or take them out. With one failure, `failed` is its column."""
    for row in rows:
        side, amount = np.uint8(weights[row] < 0), sign * abs(weights[row])
        if failures[row] == 0:
            for column in range(codes.shape[1]):
                totals[column, np.uint16(codes[row, column]), side] += amount
        elif failures[row] == 1:
            totals[failed[row], codes[row, failed[row]], side] += amount


@compiled
def _worth(positive: float, negative: float, pure: bool) -> float:
    return np.sqrt(positive) - np.sqrt(negative + 0.25) if pure else positive - negative


@compiled
def _net_worth(
    totals: FloatArray, allowed: BoolArray, ordered: bool, price: float, pure: bool
) -> float:
    """Return the box's worth with this condition, less the condition's price."""
    positive, negative, count = 0.0, 0.0, 0
    for code in range(len(allowed)):
        if allowed[code]:
            positive, negative, count = (
                positive + totals[code, 0],
                negative + totals[code, 1],
                count + 1,
            )
    if count == len(allowed):
        cost = 0.0
    elif ordered:
        cost = 1.0 if allowed[0] or allowed[-2] else 2.0
    else:
        cost = 1 + _LISTED * ((len(allowed) - count if allowed[-1] else count) - 1)
    return _worth(positive, negative, pure) - price * cost


@compiled
def _best_interval(totals: FloatArray, now: BoolArray, allowed: BoolArray, pure: bool) -> None:
    """Write the best condition that moves one limit of `now`, with or without the empty cell."""
    levels = len(now) - 1
    low, high = 0, levels - 1
    if now[:levels].any():
        while not now[low]:
            low += 1
        while not now[high]:
            high -= 1
    best, best_low, best_high, best_empty = -np.inf, low, high, False
    for empty in range(2 if totals[levels, 0] > 0 else 1):
        for step in (1, -1):
            start = low if step == 1 else high
            stop = levels if step == 1 else -1
            positive, negative = empty * totals[levels, 0], empty * totals[levels, 1]
            most, first, last = _worth(positive, negative, pure), start - step, start - step
            for code in range(start, stop, step):
                if totals[code, 0] == 0 and totals[code, 1] == 0:
                    last = code if last == code - step else last
                    continue
                positive, negative = positive + totals[code, 0], negative + totals[code, 1]
                worth = _worth(positive, negative, pure)
                if worth > most:
                    most, first, last = worth, code, code
            # A limit lies halfway to the nearest row outside; with no such row there is no limit.
            end = last if last == stop - step else first + step * (abs(last - first) // 2)
            if most > best and (first != start - step or empty):
                end = first if first == start - step else end
                best, best_empty = most, empty == 1
                best_low = start if step == 1 else end
                best_high = end if step == 1 else start
    for code in range(levels):
        allowed[code] = code >= best_low and code <= best_high
    allowed[levels] = best_empty


@compiled
def _best_categories(totals: FloatArray, allowed: BoolArray, price: float, pure: bool) -> None:
    """Write the best set of categories, which are tried purest first."""
    shares = np.empty(len(totals))
    for code in range(len(totals)):
        weight = totals[code, 0] + totals[code, 1]
        shares[code] = totals[code, 0] / (weight + 1)
    allowed[:] = False
    taken = allowed.copy()
    positive, negative, best = 0.0, 0.0, -np.inf
    for count in range(1, len(totals) + 1):
        code = int(shares.argmax())
        if shares[code] <= 0:
            break
        shares[code], taken[code] = -1.0, True
        positive, negative = positive + totals[code, 0], negative + totals[code, 1]
        listed = len(totals) - count if taken[-1] else count
        worth = _worth(positive, negative, pure) - price * _LISTED * listed
        if worth > best:
            best = worth
            for code in range(len(taken)):
                allowed[code] = taken[code]
