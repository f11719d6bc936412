"""Place an alert threshold between two distinct scores."""

import numpy as np

from helpers.arrays import FloatArray, IntArray

_TIE = 1e-9  # Scores closer than this, relatively, differ by rounding alone.
_STRAYS = 8  # So many glaring rows more than a share allows may be chance, or a few faults.

GROSS = 3.0
"""A row with this much glare is taken for a fault or an attack, never for a normal rarity."""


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


def threshold_below_glare(scores: FloatArray, glare: FloatArray, share: float) -> float:
    """Return a threshold for about `share` of the rows, which a few glaring ones cannot raise.

    The glaring rows count toward the share, up to half of it. Only where mildly glaring rows are
    clearly more than the share allows does the threshold rise among them.

    >>> scores = np.r_[np.arange(96.0), 1e6, 1e7, 1e8, 1e9]
    >>> threshold_below_glare(scores, 9.0 * (scores > 100), 0.02)
    94.5
    """
    ordinary, mild = glare == 0, (glare > 0) & (glare < GROSS)
    if np.count_nonzero(mild) > share * len(scores) + _STRAYS or not ordinary.any():
        return threshold_for_share(scores[(glare < GROSS) | ~mild.any()], share)
    left = max(share - (~ordinary).mean(), share / 2)
    return threshold_for_share(scores[ordinary], left / ordinary.mean())
