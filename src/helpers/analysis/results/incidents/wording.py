"""An incident's reason, in words."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime

from helpers.analysis.columns.names import Hint
from helpers.analysis.fitting.behaviour import BEAT, EVENTS, STEPS, Behaviour
from helpers.analysis.results.incidents.ranking import ODD_ROWS

_UNITS_OF_TIME = ((86_400, "days"), (3_600, "h"), (60, "min"), (1, "s"))
_UNITS_OF_SIZE = ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B"))
_DATES = 1e8, 2.5e11  # Smaller times count from some start, such as a boot or midnight.
_NOUNS = {Hint.PORT: "ports", Hint.TARGET: "destinations", Hint.USER: "users"}
_KINDS = {
    BEAT: "regular timing",
    EVENTS: "volume",
    STEPS: "rare steps",
    ODD_ROWS: "odd rows",
    "distinct": "fan-out",
    "total": "large total",
}


def kind_of(measure: str) -> str:
    """Return the short name of a measure's family."""
    return _KINDS.get(measure) or _KINDS[measure.split()[0]]


def clause(behaviour: Behaviour, level: str, measure: str, values: Mapping[str, float]) -> str:
    """Say what a profile did in one measure, and what is usual."""
    parties, value = behaviour.parties, values[measure]
    if measure == BEAT:
        beats, gap = values["beats"], values["gap"]
        return f"recurs about every {duration(gap)}, {beats + 1:,.0f} times"
    if measure == STEPS:
        columns = " and ".join(parties.actions)
        return (
            f"its sequence of {columns} is rare: about 1 actor in {2**value:,.0f} takes its steps"
        )
    usual = behaviour.usual.get(f"{level} {measure}") or behaviour.usual[f"actor {measure}"]
    shown = number
    if measure == EVENTS:
        text = f"{value:,.0f} rows"
        text += f" in {duration(values['duration'])}" if values.get("duration") else ""
    elif measure.startswith("distinct"):
        name = parties.spread[int(measure.split()[-1])]
        noun = next((noun for hint, noun in _NOUNS.items() if hint.fits(name)), None)
        text = f"tried {value:,.0f} {noun}" if noun else f"used {value:,.0f} values of {name}"
    else:
        name = parties.amounts[int(measure.split()[-1])]
        shown = size if Hint.BYTES.fits(name) else number
        text = f"{name} add up to {shown(value)}"
    if math.isnan(usual.low):
        return text
    return f"{text}; usually {' to '.join(dict.fromkeys(map(shown, (usual.low, usual.high))))}"


def flagged_clause(flagged: int, rows: int, worst_reason: str) -> str:
    """Say how many of an incident's rows were flagged, and why the worst one was."""
    if flagged == 1:
        return f"{'its one row is' if rows == 1 else '1 row'} flagged: {worst_reason}"
    return f"{flagged:,} rows flagged, the worst for: {worst_reason}"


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
    return _in_units(seconds, _UNITS_OF_TIME, 2)


def moment(seconds: float) -> str:
    """Print a time as a date, if it is one.

    >>> moment(1713571200.5), moment(129.0506), moment(math.nan)
    ('2024-04-20 00:00:00', '129.051 s', '')
    """
    if _DATES[0] < seconds < _DATES[1]:
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"
    return f"{round(seconds, 3):.15g} s" if math.isfinite(seconds) else ""


def _in_units(value: float, units: tuple[tuple[float, str], ...], least: float) -> str:
    scale, unit = next((pair for pair in units if value >= least * pair[0]), units[-1])
    return f"{number(value / scale)} {unit}"
