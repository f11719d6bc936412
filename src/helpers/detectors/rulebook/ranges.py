"""The other detectors' range check, written out as one rule."""

from collections.abc import Sequence

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.range_check import EMPTY, FILLED, INFINITE, NumberRange, excess_in_spans
from helpers.detectors.core.range_fitting import fit_range_check
from helpers.detectors.core.schema import Schema
from helpers.detectors.rulebook.grid import LARGEST, round_number
from helpers.detectors.rules.conditions import Choice, Condition, Range

_MOST_FLEETING = 0.01
_TOLERANCE = 1e-6
_WIDEST_RATIO = 50.0
_RARER, _MOST_RARE = 20, 0.005


def usual_ranges(
    schema: Schema, values: FloatArray, normal: BoolArray, periods: IntArray | None
) -> tuple[Condition, ...]:
    """Return conditions that hold for any row that is not far from all the training rows.

    A column's categories are not checked if the `periods` show that normal rows bring new ones.
    Rules for known attacks are meant for other hosts too, so beside them amounts get more room,
    and a rare category passes.
    """
    checks, conditions = fit_range_check(schema, values).check.columns, list[Condition]()
    travels = not normal.all()
    rare = {} if travels else _rare_categories(schema, values)
    for at in sorted(range(len(checks)), key=schema.names.__getitem__):
        name, check, column = schema.names[at], checks[at], values[:, at]
        if isinstance(check, NumberRange):
            if (limits := _limits(name, check, column, travels)) != Range(name, None, None, True):
                conditions.append(limits)
        elif check.glaring[-1] and (
            periods is None or _fleeting(column, periods)[normal].mean() <= _MOST_FLEETING
        ):
            refused = check.glaring[:-1] | rare.get(at, False)
            pairs = zip(schema.categories[at] or (), refused, strict=False)
            conditions.append(Choice(name, tuple(each for each, odd in pairs if not odd), False))
    return tuple(conditions)


def excess(schema: Schema, conditions: Sequence[Condition], values: FloatArray) -> FloatArray:
    """Return a logarithm of how far each row's numbers lie outside their limits, or 0."""
    total = np.zeros(len(values))
    for condition, at in ((each, schema.names.index(each.column)) for each in conditions):
        if isinstance(condition, Range):
            total += excess_in_spans(values[:, at], *bounds(condition), LARGEST)
    return total


def bounds(limits: Range) -> tuple[float, float]:
    """Return a range's ends, as finite numbers."""
    low = -LARGEST if limits.at_least is None else limits.at_least
    high = LARGEST if limits.below is None else limits.below
    return low, high


def _rare_categories(schema: Schema, values: FloatArray) -> dict[int, BoolArray]:
    """Mark, by column, the categories with far less than an even share of the rows.

    A baseline may hold a few rows of what it should find. Only the rarest are marked, as far as
    they stay a tiny share of the rows in all columns together.
    """
    tallies = {
        at: np.bincount(values[:, at].astype(np.int64))
        for at, categories in enumerate(schema.categories)
        if categories is not None
    }
    small = {at: _RARER * tally < tally.mean() for at, tally in tallies.items()}
    ascending = np.sort([count for at in tallies for count in tallies[at][small[at]]])
    too_many = ascending[np.cumsum(ascending) > _MOST_RARE * len(values)].min(initial=len(values))
    return {at: small[at] & (tallies[at] < too_many) for at in tallies}


def _fleeting(column: FloatArray, periods: IntArray) -> BoolArray:
    """Return whether each row's category occurs in its own period alone."""
    codes = column.astype(np.int64)
    present = np.zeros((codes.max() + 1, periods.max() + 1), dtype=bool)
    present[codes, periods] = True
    return present.sum(axis=1)[codes] == 1


def _limits(name: str, usual: NumberRange, column: FloatArray, travels: bool) -> Range:
    centre, reach, or_empty = usual.centre, usual.reach, not usual.glaring[EMPTY]
    within = column[(column >= centre - reach) & (column <= centre + reach)]
    if usual.glaring[FILLED] and usual.glaring[INFINITE]:
        return Range(name, 0.0, 0.0, True)
    low: float | None = centre
    high: float | None = float(np.nextafter(centre, np.inf))
    # Only a short constant is sure to be the same number in an engine with narrower floats.
    if reach > _TOLERANCE * abs(centre) or (within != round(centre, 6)).any():
        reach = max(reach, _TOLERANCE * abs(centre))
        low = round_number(centre - reach, centre - 0.8 * reach)
        high = round_number(centre + 0.8 * reach, centre + reach)
        if (within >= 0).all():
            low, high = max(low, 0.0), max(high, _ceiling(within) if travels else high)
    if not usual.glaring[INFINITE]:  # One range cannot let in infinity and keep out large numbers.
        low, high = None if -np.inf in column else low, None if np.inf in column else high
    return Range(name, low, high, or_empty)


def _ceiling(amounts: FloatArray) -> float:
    """Return a limit as many times above the largest amount as that is above the median one."""
    if not amounts.any():
        return 0.0
    largest = float(amounts.max())
    ceiling = largest * min(largest / float(np.median(amounts[amounts > 0])), _WIDEST_RATIO)
    return round_number(0.8 * ceiling, ceiling)
