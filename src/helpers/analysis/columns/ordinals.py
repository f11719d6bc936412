"""Tell the columns that only say when or where a row stands from those that measure something."""

import re

import numpy as np

from helpers.analysis.columns.clock import are_day_numbers
from helpers.analysis.columns.names import Hint, unit_of
from helpers.arrays import FloatArray
from helpers.data.tables.times import RECENT

_PACKED_DATE = re.compile(
    r"(199|20[0-4])\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{2}|\d{4}|\d{6})?"
)
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9, "s": 1.0}
_YEAR = 366 * 86_400


def is_clock(name: str, values: FloatArray) -> bool:
    """Whether these are dates as numbers, Unix times, or a running time since some start.

    Size, order and name each mislead: memory is as large as a Unix time, any column can be
    sorted, and a response time is no clock. So two of them must agree.
    """
    if Hint.TIMESTAMP.fits(name):
        return True
    values = values[values != 0]  # Zero often stands for no time.
    if Hint.AMOUNT.fits(name) or len(values) == 0:
        return False
    spread = [*values[:: len(values) // 200 + 1], values.max()]
    if all(_PACKED_DATE.fullmatch(f"{value:.15g}") for value in spread):
        return True
    low, high = np.quantile(values, [0.02, 0.98])
    named = _PER_SECOND.get(unit_of(name))
    units = [named] if named else _PER_SECOND.values()
    unit = next((u for u in units if RECENT[0] < low / u <= high / u < RECENT[1]), 0)
    middles = (np.median(values) / each for each in units)  # Some of the times may be broken.
    if Hint.ONLY_A_TIME.fits(name) and any(RECENT[0] < x < RECENT[1] for x in middles):
        return True
    if _has_far_value(values):
        return False
    steps = np.diff(values)
    ordered = high > low and max((steps >= 0).mean(), (steps <= 0).mean()) > 0.95
    unnamed = re.fullmatch(r"column_\d+", name) is not None
    if unit:
        recent = (high - low) / unit < (5 * _YEAR if Hint.TIME.fits(name) else _YEAR)
        return bool(recent and (Hint.TIME.fits(name) or unnamed or ordered))
    if are_day_numbers(low, high):
        return bool(Hint.TIME.fits(name) or (ordered and (values % 1).any()))
    varied = len(np.unique(values)) > len(values) / 10
    return bool(Hint.ONLY_A_TIME.fits(name) and ordered and varied)


def is_serial(name: str, values: FloatArray, rows: int, total: int) -> bool:
    """Whether whole numbers, from a sample of `rows` among `total`, just number the rows."""
    if len(np.unique(values)) < max(0.99 * len(values), rows / 4, 3) or _has_far_value(values):
        return False
    steps = np.diff(values)
    consecutive = np.ptp(values) < 1.2 * total or (steps == steps[0]).all()
    # The index of a filtered data frame has no name, and gaps.
    unnamed = name == "column_1" and (steps > 0).all()
    return bool(consecutive or unnamed or Hint.SERIAL.fits(name))


def _has_far_value(values: FloatArray) -> bool:
    """Whether some value lies so far above the rest that setting the column aside would hide it."""
    low, high = np.quantile(values, [0.02, 0.98], method="lower")
    return bool(high > low and values.max() > high + 10 * (high - low))
