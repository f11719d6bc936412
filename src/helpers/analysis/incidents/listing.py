"""The incidents as the analyst gets them: who, when, how much and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis.incidents.allow import INCIDENT_COLUMNS
from helpers.analysis.incidents.events import Records, key_cells
from helpers.analysis.incidents.evidence import Behaviour
from helpers.analysis.incidents.fetching import fetch_rows, without_guard
from helpers.analysis.incidents.parties import Parties
from helpers.analysis.incidents.ranking import ODD_ROWS
from helpers.analysis.incidents.store import EventStore
from helpers.analysis.incidents.wording import clause, flagged_clause, kind_of, moment
from helpers.analysis.results.csv_text import csv_header, csv_lines
from helpers.arrays import IntArray
from helpers.data.tables import Rows
from helpers.data.tables.table import column_names, text_bytes

IN_DETAIL = 200
TIMELINE_BINS = 48
_CLAUSES = 3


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
    samples: dict[str, dict[str, str]]

    @property
    def reason(self) -> str:
        """Why it is listed, strongest evidence first."""
        return " | ".join(self.clauses)


@dataclass(frozen=True)
class Incidents:
    """A log's incidents, worst first; `behaviour` is what the saved model should hold."""

    listed: list[Incident]
    parties: Parties
    behaviour: Behaviour | None
    first: float
    last: float
    notes: list[str]

    def __len__(self) -> int:
        return len(self.listed)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The contents of ``incidents.csv``."""
        key = column_names([*INCIDENT_COLUMNS, *self.parties.key])[len(INCIDENT_COLUMNS) :]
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

    def write(self, path: Path) -> None:
        """Write the table as CSV, in which the log's text stays text."""
        columns = (pa.array(map(str, column), pa.string()) for _, column in self.table.items())
        lines = text_bytes(csv_lines(columns)) if self.listed else b""
        path.write_bytes(csv_header(self.table.columns) + lines)


class _Tally:
    """Each incident's rows, counted exactly, and where three of them lie in ``scores.csv``."""

    def __init__(self, key: pd.DataFrame, store: EventStore) -> None:
        size = len(key)
        self.rows, self.flagged = np.zeros((2, size), dtype=np.int64)
        self.timelines = np.zeros((size, TIMELINE_BINS), dtype=np.int64)
        self.highest = {name: np.full(size, -np.inf) for name in ("worst", "first", "last")}
        self.starts = {name: np.full(size, -1) for name in self.highest}
        for records in store.parts():
            for owners, chosen in _members(key, records):
                self._count(owners, chosen, store)

    def _count(self, owners: IntArray, records: Records, store: EventStore) -> None:
        self.rows += np.bincount(owners, minlength=len(self.rows))
        self.flagged += np.bincount(owners[records["flagged"]], minlength=len(self.rows))
        times = records["time"]
        for name, values in (("worst", records["score"]), ("first", -times), ("last", times)):
            np.maximum.at(self.highest[name], owners, np.where(np.isnan(values), -np.inf, values))
            best = values == self.highest[name][owners]
            self.starts[name][owners[best]] = records["start"][best]
        timed = np.isfinite(times)
        bins = ((times[timed] - store.first) / (store.span or 1) * TIMELINE_BINS).astype(np.int64)
        cells = owners[timed] * TIMELINE_BINS + bins.clip(max=TIMELINE_BINS - 1)
        np.add.at(self.timelines.ravel(), cells, 1)


def describe(
    ranked: pd.DataFrame, behaviour: Behaviour, store: EventStore, scores: Path
) -> list[Incident]:
    """Return the ranked candidates as incidents, with the text of their rows from `scores`."""
    if ranked.empty:
        return []
    tally = _Tally(ranked["key"], store)
    worst = fetch_rows(scores, tally.starts["worst"].tolist())
    parties = behaviour.parties
    cells = {name: column.to_pylist() for name, column in key_cells(worst, parties).items()}
    reasons = worst.cells("reason").to_pylist()
    samples = _samples(tally, scores)
    groups = (ranked[name].to_dict("records") for name in ("key", "value", "bits", "familiar"))
    incidents = []
    for n, (key, values, bits, familiar) in enumerate(zip(*groups, strict=True)):
        level = "conversation" if key["conversation"] else "actor"
        rows, flagged = int(tally.rows[n]), int(tally.flagged[n])
        measures = sorted(filter(bits.get, bits), key=bits.get, reverse=True)[:_CLAUSES]
        if flagged and ODD_ROWS not in measures:
            measures.append(ODD_ROWS)
        clauses = [
            flagged_clause(flagged, rows, without_guard(reasons[n]))
            if measure == ODD_ROWS
            else clause(behaviour, level, measure, values)
            + " (as it did in the baseline)" * bool(familiar[measure])
            for measure in measures
        ]
        shared = parties.key if key["conversation"] else _shared_columns(parties, values)
        incidents.append(
            Incident(
                {name: without_guard(cells[name][n]) * (name in shared) for name in parties.key},
                frozenset(parties.key).difference(shared),
                -tally.highest["first"][n],
                tally.highest["last"][n],
                rows,
                flagged,
                key["score"],
                kind_of(key["kind"]),
                clauses,
                tally.timelines[n].tolist(),
                samples[n] if n < IN_DETAIL else {},
            )
        )
    return incidents


def _members(key: pd.DataFrame, records: Records) -> Iterator[tuple[IntArray, Records]]:
    """Yield the events of the listed actors, then conversations, with their incidents' places."""
    whole = key["conversation"].to_numpy() == 0
    plain = records.view(f"V{records.itemsize}")
    for level, places in (
        ("actor", np.flatnonzero(whole)),
        ("conversation", np.flatnonzero(~whole)),
    ):
        found = pd.Index(key[level].to_numpy()[places]).get_indexer(records[level])
        chosen = np.flatnonzero(found >= 0)
        yield places[found[chosen]], plain.take(chosen).view(records.dtype)


def _shared_columns(parties: Parties, values: dict[str, float]) -> Iterable[str]:
    single = (n for n in range(len(parties.spread)) if values[f"distinct spread {n}"] <= 1)
    return {*parties.actor, *(parties.spread[n] for n in single)}


def _samples(tally: _Tally, scores: Path) -> list[dict[str, dict[str, str]]]:
    wanted = np.transpose([*tally.starts.values()])[:IN_DETAIL].tolist()
    starts = sorted({start for three in wanted for start in three} - {-1})
    rows = dict(zip(starts, _as_dicts(fetch_rows(scores, starts)), strict=True))
    return [
        {
            name: rows[start]
            for n, (name, start) in enumerate(zip(tally.starts, three, strict=True))
            if start >= 0 and start not in three[:n]
        }
        for three in wanted
    ]


def _as_dicts(rows: Rows) -> list[dict[str, str]]:
    records = zip(*(column.to_pylist() for column in rows.columns), strict=True)
    return [dict(zip(rows.table.names, map(without_guard, r), strict=True)) for r in records]
