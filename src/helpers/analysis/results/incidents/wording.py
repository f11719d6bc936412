"""The parts of an incident's reason, in words."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from helpers.analysis.columns.names import Hint

_UNITS_OF_TIME = ((86_400, "days"), (3_600, "h"), (60, "min"), (1, "s"))
_UNITS_OF_SIZE = ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B"))
_NOUNS = {Hint.PORT: "ports", Hint.TARGET: "destinations", Hint.USER: "users"}


def noun(column: str) -> str:
    """Return what to call a column's values."""
    return next((noun for hint, noun in _NOUNS.items() if hint.fits(column)), f"values of {column}")


def counted(count: int, things: str) -> str:
    """Print a count.

    >>> counted(1, "failed logins"), counted(1200, "rows")
    ('1 failed login', '1,200 rows')
    """
    return f"{count:,} {things.removesuffix('s') if count == 1 else things}"


def within(episode: Mapping[str, Any]) -> str:
    """Say how long an episode took, if it took any time."""
    length = episode["last"] - episode["first"] if episode["first"] is not None else 0
    return f" in {duration(length)}" * (length > 0)


def usually(peers: Mapping[str, Any], shown: Callable[[float], str], words: str = "usually") -> str:
    """Say what the peers have, if there are any."""
    if math.isnan(peers["low"]):
        return ""
    return f"; {words} {' to '.join(dict.fromkeys(map(shown, (peers['low'], peers['high']))))}"


def number(value: float) -> str:
    """Print an amount without an exponent, where that is reasonable.

    >>> number(12345.6), number(0.1234)
    ('12,346', '0.123')
    """
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def size(value: float) -> str:
    """Print bytes, such as ``725 kB``."""
    return _in_units(value, _UNITS_OF_SIZE, 1)


def duration(seconds: float) -> str:
    """Print seconds, such as ``90 s`` or ``4.5 min``."""
    brief = 0 < seconds < 0.1
    return f"{number(1000 * seconds)} ms" if brief else _in_units(seconds, _UNITS_OF_TIME, 2)


def _in_units(value: float, units: tuple[tuple[float, str], ...], least: float) -> str:
    scale, unit = next((pair for pair in units if value >= least * pair[0]), units[-1])
    return f"{number(value / scale)} {unit}"
