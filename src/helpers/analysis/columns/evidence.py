"""Which columns of a log say what an actor did, how much of it, and whether it failed."""

from dataclasses import dataclass, field

import pandas as pd

from helpers.analysis.columns.column import Part, Role
from helpers.analysis.columns.failures import failures_in
from helpers.analysis.columns.glance import MANY, Glance
from helpers.analysis.columns.names import Hint
from helpers.analysis.columns.parties import Parties

_MAX_COUNTED, _MAX_VALUES, _MAX_AMOUNTS, _MAX_OUTCOMES = 5, 8, 2, 12
_SELDOM, _MOSTLY = 0.05, 0.8
_OUTCOMES = Hint.RESULT, Hint.MESSAGE, Hint.SUCCESS, Hint.ERROR, Hint.ACTION


@dataclass(frozen=True)
class Evidence:
    """The further columns that incidents are found by.

    Attributes
    ----------
    values : tuple of str
        Columns or parties in which a new value is news. The first few are `counted` for fan-out.
    amounts, durations, outcomes : tuple of str
        What is summed, how long an event lasts, and where a failure may show.
    usual : dict
        Where no failure is known by its words: an outcome, and the value that most actors get.
    """

    values: tuple[str, ...]
    counted: int
    amounts: tuple[str, ...]
    durations: tuple[str, ...]
    outcomes: tuple[str, ...]
    usual: dict[str, str] = field(default_factory=dict)


def find_evidence(log: Glance, parties: Parties) -> Evidence:
    """Return the columns, other than its time and its actor, that say most about an event."""
    naming = {*parties.time, *(name for party in parties.key for name in parties.columns_of(party))}
    others = [name for name in log.names if name not in naming and not Hint.SOURCE_PORT.fits(name)]
    numbers = [name for name in others if log.column(name).role is Role.NUMBER]
    words = [n for n in others if n not in numbers and log.column(n).part is not Part.WHEN]
    varied = [name for name in words if log.filled(name) > _SELDOM and log.varies(name)]
    # Where most rows have a value of their own, as in a message, a new one is no news.
    recurring = [n for n in varied if 4 * log.distinct(n) < max(len(log.values(n)), 8 * MANY)]

    counted = [party for party in parties.key if party not in parties.actors[0]]
    for hint in (Hint.PORT, Hint.TARGET, Hint.USER, Hint.RESOURCE, Hint.ACTION):
        if not hint.fits_any(counted):
            counted += [name for name in log.named(hint) if name in varied][:1]
    rest = sorted(
        (name for name in recurring if name not in counted), key=lambda n: -round(log.filled(n), 1)
    )
    if len(counted) < 2:  # The names say little, so take what has many values.
        counted += [name for name in rest if log.distinct(name) >= MANY and log.filled(name) > 0.5]
    counted = counted[:_MAX_COUNTED]

    measured = [n for n in numbers if not Hint.STATISTIC.fits(n) and log.filled(n) > 2 * _SELDOM]
    amounts = [*filter(Hint.BYTES.fits, measured)] or [*filter(Hint.SUMMABLE.fits, measured)]
    told = [name for name in others if any(hint.fits(name) for hint in _OUTCOMES)]
    few = [n for n in recurring if log.distinct(n) <= 3 * MANY and log.column(n).part is Part.WHAT]
    outcomes = (*dict.fromkeys([*told, *few]),)[:_MAX_OUTCOMES]
    return Evidence(
        (*dict.fromkeys([*counted, *rest]),)[:_MAX_VALUES],
        len(counted),
        (*amounts[:_MAX_AMOUNTS],),
        (*filter(Hint.DURATION.fits, measured),)[:1],
        outcomes,
        _usual_outcome(log, parties, outcomes),
    )


def _usual_outcome(log: Glance, parties: Parties, outcomes: tuple[str, ...]) -> dict[str, str]:
    """Find the column that tells success from failure in codes, or in words that we lack."""
    if any(failures_in(rows, outcomes, {}).null_count < len(rows) for rows in log.seen):
        return {}
    actors = log.cells(parties.columns_of(parties.key[0])[0]).to_pandas()
    for name in (name for name in outcomes if 1 < log.distinct(name) <= MANY):
        shares = pd.crosstab(actors, log.cells(name).to_pandas(), normalize="index")
        own = shares[usual := shares.mean().idxmax()]
        # Unlike a department or a protocol, it goes wrong now and then for ordinary actors.
        mixed = not parties.partners and log.distinct(name) <= 3 and (own[own < 1] > 0).mean() > 0.5
        if own.mean() > _MOSTLY and (Hint.RESULT.fits(name) or mixed):
            return {name: usual}
    return {}
