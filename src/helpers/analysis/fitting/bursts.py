"""Keep a burst from setting what is usual in a log that is judged against itself.

A scan can write most of a week's rows in a minute, and then looks usual. Without that minute a
harmless backup looks odder than anything else. So the method is fitted both ways.
"""

from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.base import Detector, OutlierDetector

_PERIODS = 100
_STRAY_SHARE = 0.01  # So many times at either end may be wrong, and must not stretch the periods.
_BUSY = 0.9  # Office hours fill more than a tenth of a log's periods, and so are no burst.
_BURST_TIMES = 2
_LEAST_SHARE, _FEWEST_LEFT = 0.1, 200
_ODDEST_SHARE = 0.01


def burst_surplus(times: FloatArray) -> BoolArray:
    """Mark the rows of each burst, except as many of its first as a busy period has.

    None is marked if they are too few to sway a fit, or would leave too few to learn from.

    >>> times = np.append(np.arange(1000.0), np.full(4000, 500.5))
    >>> int((~burst_surplus(times)).sum())
    1000
    """
    first, last = np.nanquantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE])
    periods = pd.Series((times - first) // ((last - first) / _PERIODS or np.inf))
    busy = periods[periods.between(0, _PERIODS)].value_counts().quantile(_BUSY, "higher")
    together = periods.groupby(periods)
    surplus = (together.transform("size") > _BURST_TIMES * busy) & (together.cumcount() >= busy)
    return surplus.to_numpy() & (
        surplus.mean() >= _LEAST_SHARE and (~surplus).sum() >= _FEWEST_LEFT
    )


class BurstAware(OutlierDetector):
    """Scores by a fit without the bursts, but ranks the whole fit's oddest rows as high.

    The row that the whole fit ranks third scores at least as much as the calm fit's third.

    Attributes
    ----------
    whole_, calm_ : OutlierDetector
        The method, fitted to all the rows, and without the bursts' surplus.
    oddest_, places_ : array
        The highest scores by the whole fit, ascending, and those of equal rank by the calm one.
    """

    _saved: ClassVar[tuple[str, ...]] = ("whole_", "calm_", "oddest_", "places_", "tie_break")
    encoding_: Any = None  # Each fit has its own.
    tie_break: float = 1e-3
    whole_: OutlierDetector
    calm_: OutlierDetector
    oddest_: FloatArray
    places_: FloatArray

    @classmethod
    def of(cls, whole: OutlierDetector, rows: pd.DataFrame, surplus: BoolArray) -> Self:
        """Add a calm fit to a detector that is fitted to all the `rows`."""
        both = cls()
        for name in Detector._saved:
            setattr(both, name, getattr(whole, name))
        both.whole_, both.calm_ = whole, clone(whole).fit(rows[~surplus])
        top = ceil(_ODDEST_SHARE * len(rows)) + 1
        oddest, places = (np.sort(fit.anomaly_score(rows))[-top:] for fit in (whole, both.calm_))
        both.oddest_, first = np.unique(oddest, return_index=True)
        both.places_ = places[first]
        return both

    def fit(self, X: Any, y: Any = None) -> Self:
        """Refuse, since only `detect` knows the rows' times."""
        raise NotImplementedError("Run detect again, or fit a clone of whole_.")

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return the calm fit's score or, if that is higher, a row's place among the oddest."""
        whole, calm = self.whole_.anomaly_score(X), self.calm_.anomaly_score(X)
        lead = whole - self.oddest_[0]
        # A burst of equal rows may hold all the places, and would take these rows into its tie.
        placed = np.interp(whole, self.oddest_, self.places_) + self.tie_break * lead
        return np.where(lead > 0, np.maximum(calm, placed), calm)
