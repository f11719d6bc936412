"""Place an alert threshold between two distinct scores."""

import numpy as np

from helpers.arrays import FloatArray, IntArray

_TIE = 1e-9  # Scores closer than this, relatively, differ by rounding alone.


def threshold_for_share(scores: FloatArray, share: float, counts: IntArray | None = None) -> float:
    """Return the threshold above which the nearest possible `share` of the rows lies.

    Equal scores share a flag, so the share is met only as closely as ties allow. Unless all
    scores are equal, some row is above the threshold and some row is below it. If all are
    equal, none is above.

    >>> threshold_for_share(np.array([1.0, 1.0, 1.0, 3.0, 3.0]), 0.2)
    2.0
    """
    levels, inverse = np.unique(scores, return_inverse=True)
    weights = np.bincount(inverse, weights=counts)
    margin = _TIE * np.maximum(np.abs(levels), 1.0)
    gaps = np.flatnonzero(np.diff(levels) > margin[1:])
    if len(gaps) == 0:
        return float(levels[-1] + margin[-1])
    share_above = 1 - np.cumsum(weights)[gaps] / weights.sum()
    gap = gaps[np.argmin(np.abs(share_above - share))]
    return float((levels[gap] + levels[gap + 1]) / 2)
