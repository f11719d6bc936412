"""The incidents as the analyst gets them: who, when, how much and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from helpers.analysis.columns.parties import Clock, Parties
from helpers.analysis.fitting.behaviour import Behaviour
from helpers.analysis.outputs import INCIDENT_COLUMNS, names_beside
from helpers.analysis.results.incidents.ranking import ODD_ROWS
from helpers.analysis.results.incidents.wording import clause, flagged_clause, kind_of, moment
from helpers.analysis.results.queries import ScoredRow, ScoredTable

IN_DETAIL = 200
TIMELINE_BINS = 48
_CLAUSES = 3
_TALLY = """
    WITH members AS (
        SELECT place, row, score, flagged, time FROM scored JOIN actors USING (actor)
        UNION ALL
        SELECT place, row, score, flagged, time FROM scored JOIN conversations USING (conversation)
    )
    SELECT count(*) AS rows, count_if(flagged)::BIGINT AS flagged,
        coalesce(min(time), 'inf') AS start, coalesce(max(time), '-inf') AS stop,
        histogram(least(floor((time - $1) / $2 * $3), $3 - 1)::INTEGER)
            FILTER (time IS NOT NULL) AS timeline,
        arg_max(row, (score, row)) AS worst,
        arg_max(row, (-time, row)) FILTER (time IS NOT NULL) AS first,
        arg_max(row, (time, row)) FILTER (time IS NOT NULL) AS last
    FROM members GROUP BY place ORDER BY place
"""


@dataclass(frozen=True)
class Incident:
    """One actor or conversation that deserves a look.

    Attributes
    ----------
    key : dict
        Its value in each column of the key; "" in those that are `varied` among an actor's rows.
    first, last : float
        Seconds; not finite without a time.
    timeline : list of int
        Its rows in each of some equal parts of the whole log's time.
    samples : dict
        Its worst, first and last row, for the leading incidents only.
    """

    key: dict[str, str]
    varied: frozenset[str]
    first: float
    last: float
    rows: int
    flagged: int
    score: float
    kind: str
    clauses: list[str]
    timeline: list[int]
    samples: dict[str, ScoredRow]

    @property
    def reason(self) -> str:
        """Why it is listed, strongest evidence first."""
        return " | ".join(self.clauses)


@dataclass(frozen=True)
class Incidents:
    """A log's incidents, worst first; `behaviour` is what the saved model should hold."""

    listed: list[Incident]
    parties: Parties
    clock: Clock
    behaviour: Behaviour | None
    first: float
    last: float

    def __len__(self) -> int:
        return len(self.listed)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The contents of ``incidents.csv``."""
        key = names_beside(INCIDENT_COLUMNS, self.parties.key)
        records = [
            (*i.key.values(), moment(i.first), moment(i.last), i.rows, round(i.score, 3), i.reason)
            for i in self.listed
        ]
        return pd.DataFrame(records, columns=[*key, *INCIDENT_COLUMNS])

    def lines(self, count: int) -> list[str]:
        """Return a heading and the worst few, for the terminal."""
        if not self.listed:
            return [f"No incidents by {', '.join(self.parties.key)}."]
        shown = self.listed[:count]
        who = [
            "  ".join("*" if k in i.varied else v[:60] or "-" for k, v in i.key.items())
            for i in shown
        ]
        heading = f"{len(self):,} incident{'s' * (len(self) > 1)} by {', '.join(self.parties.key)}:"
        return [heading] + [
            f"{place:3}  {name:{max(map(len, who))}}  {incident.clauses[0][:200]}"
            for place, (name, incident) in enumerate(zip(who, shown, strict=True), start=1)
        ]


def describe(
    ranked: pd.DataFrame, behaviour: Behaviour, table: ScoredTable, first: float, span: float
) -> list[Incident]:
    """Return the ranked candidates as incidents, each counted over all its rows."""
    keys, parties = (
        ranked["key"][["actor", "conversation"]].reset_index(names="place"),
        behaviour.parties,
    )
    whole = keys["conversation"] == 0
    tables = {"actors": keys[whole], "conversations": keys[~whole]}
    tallies = (
        table.query(_TALLY, first, span or 1.0, TIMELINE_BINS, **tables)
        .to_arrow_table()
        .to_pylist()
    )
    worst = table.select("row, reason, COLUMNS('^key')", [tally["worst"] for tally in tallies])
    texts = {row: rest for row, *rest in worst.fetchall()}
    wanted = [*map(_samples, tallies[:IN_DETAIL])]
    rows = table.rows([position for samples in wanted for position in samples.values()])
    groups = (ranked[name].to_dict("records") for name in ("key", "value", "bits", "familiar"))
    incidents = []
    for n, (key, values, bits, familiar) in enumerate(zip(*groups, strict=True)):
        level = "conversation" if key["conversation"] else "actor"
        tally, timeline = tallies[n], dict(tallies[n]["timeline"] or ())
        flagged, (reason, *cells) = tally["flagged"], texts[tally["worst"]]
        measures = sorted(filter(bits.get, bits), key=bits.get, reverse=True)[:_CLAUSES]
        if flagged and ODD_ROWS not in measures:
            measures.append(ODD_ROWS)
        clauses = [
            flagged_clause(flagged, tally["rows"], reason)
            if measure == ODD_ROWS
            else clause(behaviour, level, measure, values)
            + " (as it did in the baseline)" * bool(familiar[measure])
            for measure in measures
        ]
        shared = parties.key if key["conversation"] else _shared_columns(parties, values)
        incidents.append(
            Incident(
                {
                    k: cell if k in shared else ""
                    for k, cell in zip(parties.key, cells, strict=True)
                },
                frozenset(parties.key).difference(shared),
                tally["start"],
                tally["stop"],
                tally["rows"],
                flagged,
                key["score"],
                kind_of(key["kind"]),
                clauses,
                [timeline.get(part, 0) for part in range(TIMELINE_BINS)],
                {name: rows[at] for name, at in wanted[n].items()} if n < IN_DETAIL else {},
            )
        )
    return incidents


def _shared_columns(parties: Parties, values: dict[str, float]) -> Iterable[str]:
    single = (n for n in range(len(parties.spread)) if values[f"distinct spread {n}"] <= 1)
    return {*parties.actor, *(parties.spread[n] for n in single)}


def _samples(tally: dict[str, Any]) -> dict[str, int]:
    """Return the positions of an incident's worst, first and last row, each once."""
    samples: dict[str, int] = {}
    for name in ("worst", "first", "last"):
        if tally[name] not in (None, *samples.values()):
            samples[name] = tally[name]
    return samples
