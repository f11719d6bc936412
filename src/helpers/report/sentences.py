"""Put a run's outcomes into words, whatever they turn out to be."""

from collections.abc import Iterable
from typing import Any

from helpers.evaluation.intervals import Estimate


def listed(names: Iterable[Any], none: str = "none") -> str:
    """Join names as a sentence does.

    >>> listed("ABC"), listed("A"), listed([])
    ('A, B and C', 'A', 'none')
    """
    *others, last = [*map(str, names)] or [none]
    return f"{', '.join(others)} and {last}" if others else last


def with_interval(estimate: Any, style: str = ".1f") -> str:
    """Print an estimate with its interval.

    >>> with_interval(Estimate(0.17, 1, -1.2, 1.54), "+.1f")
    '+0.2 (−1.2 to +1.5)'
    """
    text = f"{estimate.measured:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"
    return text.replace("-", "−")


def in_points(difference: Estimate) -> Estimate:
    """Turn a share, or a difference of two, into percentage points."""
    return Estimate(*(100 * value for value in difference))


def ahead_or_behind(lead: Estimate) -> str:
    """Say how a lead in points stands. One whose interval holds zero is neither.

    >>> ahead_or_behind(Estimate(-1.36, 0.1, -1.5, -1.2))
    '1.4 points behind'
    >>> ahead_or_behind(Estimate(-0.13, 0.3, -0.5, 0.2))
    'neither clearly ahead nor behind (−0.1 points)'
    """
    size = f"{lead.measured:+.{1 if abs(lead.measured) >= 0.1 else 2}f}".replace("-", "−")
    if lead.low > 0 or lead.high < 0:
        return f"{size[1:]} points {'ahead' if lead.low > 0 else 'behind'}"
    return f"neither clearly ahead nor behind ({size} points)"
