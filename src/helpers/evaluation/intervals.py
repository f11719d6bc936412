"""95% intervals for a mean over seeds, repeats or splits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.95


class Estimate(NamedTuple):
    """A measured value and its doubt, under the names that `Chapter.claims` reads."""

    measured: float
    sd: float
    low: float
    high: float


def mean_interval(values: ArrayLike, overlap: float = 0.0, floor: float = 0.0) -> Estimate:
    """Return the mean with Student's interval; give differences for a paired comparison.

    Parameters
    ----------
    values : array-like
        One for each seed, repeat or fold. NaN is left out. One value alone has no interval,
        unless it has a `floor`.
    overlap : float
        For values from splits of the same rows: test rows over training rows. Such values are
        correlated, and Nadeau and Bengio's (2003) correction widens the interval for that.
    floor : float
        A standard error that the values cannot show, such as that of a fixed, finite test set.

    Examples
    --------
    >>> [round(value, 2) for value in mean_interval([1, 2, 3])]
    [2.0, 1.0, -0.48, 4.48]
    """
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    count, quantile = len(known), (1 + LEVEL) / 2
    mean = float(known.mean()) if count else math.nan
    fixed = float(stats.norm.ppf(quantile)) * floor
    if count < 2:
        return Estimate(mean, math.nan, mean - (fixed or math.nan), mean + (fixed or math.nan))
    sd = round(float(known.std(ddof=1)), 12)  # Equal values show no spread, however summed.
    error = sd * math.sqrt(1 / count + overlap)
    margin = math.hypot(float(stats.t.ppf(quantile, count - 1)) * error, fixed)
    return Estimate(mean, sd, mean - margin, mean + margin)
