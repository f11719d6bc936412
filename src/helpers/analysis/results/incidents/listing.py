"""The incidents as the analyst gets them: who, when, how much and why."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.parties import Parties
from helpers.analysis.fitting.model import Past
from helpers.analysis.outputs import INCIDENT_COLUMNS, names_beside
from helpers.analysis.results.incidents.log import ACTOR, CONVERSATION, EventLog, Period, Record
from helpers.analysis.results.incidents.measures import ODD_ROWS
from helpers.analysis.results.incidents.ranking import Case, Finding, digest, in_turn
from helpers.analysis.results.queries import ScoredRow

IN_DETAIL = 200
TIMELINE_BINS = 48

_CLAUSES = 4
_TALLY = """
    SELECT place, count_if(inside)::BIGINT AS rows,
        histogram(least(floor((time - $start) / $span * $bins), $bins - 1)::INTEGER)
            FILTER (time IS NOT NULL) AS timeline,
        min(row) FILTER (time = first) AS first, max(row) FILTER (time = last) AS last
    FROM (
        SELECT *, coalesce(time BETWEEN first AND last, first IS NULL) AS inside
        FROM {events} JOIN listed ON {level} = who
    ) GROUP BY place
"""


@dataclass(frozen=True)
class Incident:
    """One actor or conversation that deserves a look.

    Attributes
    ----------
    id : str
        The same in any run that finds it.
    status : str
        "new" or "ongoing" against a baseline or a model; otherwise empty.
    key : dict
        The parties that nearly all its rows share; None where they differ.
    actor : tuple of str
        Those of the key that say who acts.
    first, last : float or None
        The episode of its leading finding, in which it has so many `rows`.
    kinds, clauses : list of str
        The measures that list it, and what they say; the best first.
    timeline : list of int
        All its rows, in equal parts of the whole log's time.
    samples : dict
        Its example, first and last row, for the leading incidents only.
    """

    id: str
    status: str
    key: dict[str, str | None]
    actor: tuple[str, ...]
    clock: Clock
    first: float | None
    last: float | None
    rows: int
    score: float
    kinds: list[str]
    clauses: list[str]
    source_file: str
    source_row: int
    timeline: list[int]
    samples: dict[str, ScoredRow]

    @property
    def reason(self) -> str:
        """Why it is listed, strongest evidence first."""
        return " | ".join(self.clauses)

    @property
    def parties(self) -> dict[str, str | None]:
        """The `key`, starting with the actor."""
        return {name: self.key[name] for name in self.actor} | self.key

    @property
    def allow_line(self) -> str:
        """The line of an allow list that would hide it."""
        line = io.StringIO()
        cells = [f"{name}={value}" for name, value in self.parties.items() if value]
        commented = "#" in "".join(cells)
        csv.writer(line, quoting=csv.QUOTE_ALL if commented else csv.QUOTE_MINIMAL).writerow(cells)
        return line.getvalue().removesuffix("\r\n")


@dataclass(frozen=True)
class Incidents:
    """A run's incidents, worst first.

    Attributes
    ----------
    key : tuple of str
        The parties of all its kinds of log. `parties` are those of the first.
    hidden : int or None
        How many more there would be without the allow list, if there is one.
    """

    listed: list[Incident]
    key: tuple[str, ...]
    parties: Parties
    period: Period
    findings: list[Finding]
    hidden: int | None = None

    def __len__(self) -> int:
        return len(self.listed)

    @property
    def headline(self) -> str:
        """How many there are."""
        count = f"{len(self):,} incident{'s' * (len(self) != 1)}"
        return count + f", and {self.hidden or 0:,} hidden by --allow" * (self.hidden is not None)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The contents of ``incidents.csv``."""
        records = [
            (
                *(i.key.get(name) or "" for name in self.key),
                *(i.clock.show(i.first), i.clock.show(i.last), i.rows, round(i.score, 4), i.reason),
                *(i.id, i.status, i.kinds[0], i.source_file, i.source_row),
            )
            for i in self.listed
        ]
        return pd.DataFrame(
            records, columns=[*names_beside(INCIDENT_COLUMNS, self.key), *INCIDENT_COLUMNS]
        )

    def without(self, measure: str) -> pd.DataFrame:
        """Return the parties of each line, in order, had one measure been left out."""
        cases = in_turn(finding for finding in self.findings if finding.measure != measure)
        return pd.DataFrame([case.findings[0].key for case in cases], columns=self.key).fillna("")

    def lines(self, count: int) -> list[str]:
        """Return a heading and the worst few, for the terminal."""
        by = ", ".join(self.key)
        if not self.listed:
            return [f"Nothing stands out by {by}: {self.headline}."]
        lines = [f"{self.headline}, by {by}:"]
        for place, i in enumerate(self.listed[:count], start=1):
            who = ("*" if value is None else value[:60] for value in i.parties.values())
            lines.append(
                f"{place:3}  "
                + "  ".join(
                    filter(None, [*who, i.clock.show(i.first), i.status and f"({i.status})"])
                )
            )
            lines += [f"     {clause[:200]}" for clause in i.clauses[:2]]
        return lines


def describe(cases: Sequence[Case], period: Period, past: Past | None) -> list[Incident]:
    """Return the ranked cases as incidents."""
    leads = [case.findings[0] for case in cases]
    tallies: dict[int, Record] = {}
    samples: dict[int, dict[str, ScoredRow]] = {}
    for log in dict.fromkeys(lead.log for lead in leads):
        own = {place: lead for place, lead in enumerate(leads) if lead.log is log}
        tallies |= _tallies(log, own, period)
        wanted = {place: _samples(own[place], tallies[place]) for place in own if place < IN_DETAIL}
        rows = log.table.rows([row for each in wanted.values() for row in each.values()])
        samples |= {
            place: {name: rows[row] for name, row in each.items()} for place, each in wanted.items()
        }
    return [
        replace(
            _incident(case, tallies[place], past),
            samples=samples.get(place, {}),
        )
        for place, case in enumerate(cases)
    ]


def _incident(case: Case, tally: Record, past: Past | None) -> Incident:
    def known(finding: Finding) -> bool:
        return past is not None and finding.signature in past.findings

    def clause(finding: Finding) -> str:
        where = f" (in {_origin(finding)[0]})" * (finding.log.table is not lead.log.table)
        again = finding is next(filter(known, findings), None)
        return finding.sentence + where + " (as it did in the baseline)" * again

    lead, findings, timeline = case.findings[0], case.findings, dict(tally["timeline"] or ())
    # A baseline's rows are not scored, so it has no odd ones to compare with.
    telling = next((finding for finding in findings if finding.measure != ODD_ROWS), lead)
    distinct: dict[str, Finding] = {}  # Two measures may cite the same figures.
    for finding in findings:
        distinct.setdefault(finding.sentence.partition(";")[0], finding)
    return Incident(
        digest(case.subject),
        "" if past is None else "ongoing" if known(telling) else "new",
        lead.key,
        lead.log.actor,
        lead.log.reader.clock,
        lead.first,
        lead.last,
        tally["rows"],
        case.score,
        list(dict.fromkeys(finding.measure for finding in findings)),
        [*map(clause, distinct.values())][:_CLAUSES],
        *_origin(lead),
        [timeline.get(part, 0) for part in range(TIMELINE_BINS)],
        {},
    )


def _origin(finding: Finding) -> tuple[str, int]:
    source = finding.log.table.parts.source
    (file,), (number,) = source.places(np.array([finding.example]))
    return source.files[file], int(number)


def _tallies(log: EventLog, leads: dict[int, Finding], period: Period) -> dict[int, Record]:
    tallies: dict[int, Record] = {}
    start, span = (period.first, period.span) if period.span > 0 else (0.0, np.inf)
    types = {"place": pa.int64(), "who": pa.uint64(), "first": pa.float64(), "last": pa.float64()}
    for level in (ACTOR, CONVERSATION):
        listed = [
            dict(zip(types, (place, lead.who, lead.first, lead.last), strict=True))
            for place, lead in leads.items()
            if lead.of_conversation == (level == CONVERSATION)
        ]
        if listed:
            log.table.register("listed", pa.Table.from_pylist(listed, pa.schema(types)))
            sql = _TALLY.format(events=log.events, level=level)
            found = log.table.records(sql, start=start, span=span, bins=TIMELINE_BINS)
            tallies |= {tally["place"]: tally for tally in found}
    return tallies


def _samples(lead: Finding, tally: Record) -> dict[str, int]:
    """Return the positions of an incident's example, first and last row, each once."""
    samples = {"example": lead.example}
    for name in ("first", "last"):
        if tally[name] not in (None, *samples.values()):
            samples[name] = tally[name]
    return samples
