"""The score above which a detector flags a row."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from helpers.arrays import FloatArray, IntArray

_TIE = 1e-9  # Scores closer than this, relatively, differ by rounding alone.
_STRAYS = 8  # So many glaring rows more than a share allows may be chance, or a few faults.
_GROSS = 3.0  # A row with this excess is taken for a fault or an attack, never for a normal rarity.
# Tied rows are ordinary if they pass all three: so many times the rate, this share and this count.
_TIED_TIMES, _TIED_SHARE, _TIED_ROWS = 5, 0.05, 3


@dataclass(frozen=True)
class Threshold:
    """Rows that score above `value` are flagged.

    Attributes
    ----------
    rate : float or None
        The share of alerts that was asked for; None for the method's own decision.
    scores : array
        The scores that a rate refers to, kept so that it can be changed.
    excess : array
        How far outside the range check each of those rows lies, if known.
    false_alarms : bool
        Whether they stand for new normal rows. Otherwise they are the very rows to be ranked.
    """

    value: float
    rate: float | None = None
    scores: FloatArray = field(default_factory=lambda: np.empty(0))
    excess: FloatArray = field(default_factory=lambda: np.empty(0))
    false_alarms: bool = False

    @property
    def share(self) -> float:
        """The share of `scores` that is flagged."""
        return float((self.scores > self.value).mean())

    @property
    def ordinary(self) -> FloatArray:
        """The `scores` of the rows that pass the range check."""
        return self.scores[self.excess == 0] if len(self.excess) else self.scores

    def at_rate(self, rate: float) -> Self:
        """Return the threshold that comes as near to `rate` as tied scores allow.

        Normal rows need not raise false alarms. A ranking flags its top rows, unless they are a
        mass of equal rows with nothing glaring about them.
        """
        asked = rate * len(self.scores)
        if self.false_alarms:
            value, most = self.below_glaring(rate).value, 2 * asked
        else:
            value = threshold_for_share(self.scores, rate)
            mass = max(_TIED_TIMES * asked, _TIED_SHARE * len(self.scores), _TIED_ROWS)
            most = mass if len(self.excess) else np.inf
        if (self.ordinary > value).sum() > most:
            value = threshold_for_share(self.ordinary.max(keepdims=True), rate)
        return replace(self, value=value, rate=rate)

    def below_glaring(self, rate: float) -> Self:
        """Let glaring rows count toward the rate, up to half of it, so that a few cannot raise it.

        It rises among mildly glaring rows only if they are clearly more than the rate allows.
        """
        mild = (self.excess > 0) & (self.excess < _GROSS)
        if mild.sum() > rate * len(self.scores) + _STRAYS or not len(self.ordinary):
            value = threshold_for_share(self.scores[(self.excess < _GROSS) | ~mild.any()], rate)
        else:
            glaring = 1 - len(self.ordinary) / len(self.scores)
            share = max(rate - glaring, rate / 2) / (1 - glaring)
            value = threshold_for_share(self.ordinary, share)
        return replace(self, value=value, rate=rate)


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
