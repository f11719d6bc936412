"""Put a run's outcomes into words, whatever they turn out to be."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from helpers.evaluation.intervals import Estimate


def listed(names: Iterable[Any], none: str = "none") -> str:
    """Join names as a sentence does.

    >>> listed("ABC"), listed("A"), listed([])
    ('A, B and C', 'A', 'none')
    """
    *others, last = [*map(str, names)] or [none]
    return f"{', '.join(others)} and {last}" if others else last


def spoken(value: float, form: str = ".3f") -> str:
    """Format a number for a sentence.

    >>> spoken(0.5), spoken(0.5, ".0%"), spoken(float("nan"))
    ('0.500', '50%', 'undefined')
    """
    return "undefined" if pd.isna(value) else format(value, form)


def span(values: pd.Series, form: str = ".3f") -> str:
    """Say where some models' values lie. An end is shared by all that print the same.

    >>> span(pd.Series({"A": 0.9, "B": 0.2, "C": 0.9001}))
    'runs from 0.200 (B) to 0.900 (A and C)'
    >>> span(pd.Series({"A": 1, "B": 1, "C": 1, "D": 0}), "d")
    'runs from 0 (D) to 1 (A and 2 others)'
    """
    values = values.dropna()
    if values.empty:
        return "is undefined"
    low, high = format(values.min(), form), format(values.max(), form)
    if low == high:
        return f"is {low} throughout"

    def holders(end: str) -> str:
        names = [str(name) for name, value in values.items() if format(value, form) == end]
        return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} others"

    return f"runs from {low} ({holders(low)}) to {high} ({holders(high)})"


def with_interval(estimate: Any, style: str = "+.1f") -> str:
    """Print an estimate with its interval; by default as a gain or a loss.

    >>> with_interval(Estimate(0.17, 1, -1.2, 1.54))
    '+0.2 (−1.2 to +1.5)'
    """
    text = f"{estimate.measured:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"
    return text.replace("-", "−")


def in_points(difference: Estimate) -> Estimate:
    """Turn a share, or a difference of two, into percentage points."""
    return Estimate(*(100 * value for value in difference))


def points(difference: Estimate) -> str:
    """Print a difference between shares in percentage points, with its interval.

    >>> points(Estimate(-0.013, 0.001, -0.015, -0.011))
    '−1.30 (−1.50 to −1.10) points'
    """
    return f"{with_interval(in_points(difference), '+.2f')} points"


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
