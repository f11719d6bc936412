"""Keep a burst from setting what is usual in a log that is judged against itself.

A scan can write most of a week's rows in a minute. What is usual is what a log holds most of the
time, so the method learns from only a few of that minute's rows.
"""

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray, FloatArray

_PERIODS = 100
_STRAY_SHARE = 0.01  # So many times at either end may be wrong, and must not stretch the periods.
_BUSY = 0.9  # Office hours fill more than a tenth of a log's periods, and so are no burst.
_BURST_TIMES = 2
_FEWEST_LEFT = 200


def burst_surplus(times: FloatArray) -> BoolArray:
    """Mark the rows of each burst, except as many of its first as a busy period has.

    None is marked if too few rows would be left to learn from.

    >>> times = np.append(np.arange(1000.0), np.full(4000, 500.5))
    >>> int((~burst_surplus(times)).sum())
    1000
    """
    first, last = np.nanquantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE])
    periods = pd.Series((times - first) // ((last - first) / _PERIODS or np.inf))
    busy = periods[periods.between(0, _PERIODS)].value_counts().quantile(_BUSY, "higher")
    together = periods.groupby(periods)
    surplus = (together.transform("size") > _BURST_TIMES * busy) & (together.cumcount() >= busy)
    return surplus.to_numpy() & ((~surplus).sum() >= _FEWEST_LEFT)
