"""Find a run's incidents, in all its kinds of log, and what a later run must know of them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from helpers.analysis.fitting.model import Past
from helpers.analysis.results.incidents.listing import Incidents, describe
from helpers.analysis.results.incidents.log import MOST_LISTED, EventLog, Period, period_of
from helpers.analysis.results.incidents.measures import MEASURES, NEWCOMER, ODD_ROWS, Measure
from helpers.analysis.results.incidents.ranking import Finding, in_turn
from helpers.analysis.results.incidents.wording import counted, within
from helpers.analysis.results.queries import ScoredTable

_FEW_NEWCOMERS, _MOST_ACTORS = 3, 200_000


def find_incidents(tables: Sequence[ScoredTable], past: Past | None) -> tuple[Incidents, Past]:
    """Return the incidents among the scored events, and those events as a later run's past."""
    periods = [*map(period_of, tables)]

    def found(*, allowing: bool) -> tuple[list[EventLog], list[Finding]]:
        logs = [*_logs(tables, periods, allowing=allowing)]
        new = [finding for log in logs for finding in _newcomers(log, past)]
        return logs, _measured(logs, MEASURES) + new

    logs, findings = found(allowing=False)
    cases, shown, hidden = in_turn(findings), findings, None
    readers = [log.reader for log in logs]
    if readers[0].allow is not None:
        everyone, shown = {case.subject for case in cases}, found(allowing=True)[1]
        # Fewer peers move the bars, but to allow one actor must not hide another.
        shown += [finding for finding in findings if finding.who not in finding.log.allowed]
        cases = in_turn(shown)
        hidden = len(everyone - {case.subject for case in cases})
    period = Period(
        np.fmin.reduce([p.first for p in periods]), np.fmax.reduce([p.last for p in periods])
    )
    key = tuple(dict.fromkeys(name for reader in readers for name in reader.parties.key))
    listed = describe(cases, period, past)
    return Incidents(listed, key, readers[0].parties, period, shown, hidden), _past(logs, findings)


def learn_past(tables: Sequence[ScoredTable]) -> Past:
    """Return who acts in a baseline's events, and what stands out there."""
    logs = [*_logs(tables, [*map(period_of, tables)], allowing=False)]
    return _past(logs, _measured(logs, {k: m for k, m in MEASURES.items() if k != ODD_ROWS}))


def _logs(
    tables: Sequence[ScoredTable], periods: Sequence[Period], *, allowing: bool
) -> Iterator[EventLog]:
    for table, period in zip(tables, periods, strict=True):
        assert table.parts.reader is not None
        for side in range(len(table.parts.reader.parties.actors)):
            log_of = partial(EventLog, table, table.parts.reader, side, period, allowing=allowing)
            yield (log := log_of())
            # To name a capture's only device tells nothing: the question is with whom it talks.
            if (actor := log.dominant_actor()) is not None:
                yield log_of(within=actor)


def _measured(logs: Sequence[EventLog], measures: Mapping[str, Measure]) -> list[Finding]:
    return [
        Finding.of(name, log, episode, sentence, of_conversation=measure.of_conversations)
        for log in logs
        for name, measure in measures.items()
        if log.within is None or not measure.of_conversations
        for episode, sentence in measure.find(log)
    ]


def _newcomers(log: EventLog, past: Past | None) -> Iterator[Finding]:
    """Find the actors that the baseline lacks, unless strangers are usual in this log."""
    if past is None or past.actors is None or log.within is not None:
        return
    actors, names, rows = _actors(log)
    new = np.flatnonzero(~np.isin(names, past.actors))
    if len(new) <= min(MOST_LISTED, max(_FEW_NEWCOMERS, len(names) / 5)):
        leaders = {int(actors[n]): {"lead": rows[n] / rows.sum(), "density": 0} for n in new}
        for e in log.episodes(leaders, log.each_row):
            text = f"not in the baseline; {counted(e['marks'], 'rows')}{within(e)}"
            yield Finding.of(NEWCOMER, log, e, text)


def _past(logs: Sequence[EventLog], findings: Sequence[Finding]) -> Past:
    names = np.unique(np.concatenate([_actors(log)[1] for log in logs if log.within is None]))
    signatures = np.unique(np.array([f.signature for f in findings], dtype=np.uint64))
    return Past(names if len(names) < _MOST_ACTORS else None, signatures)


def _actors(log: EventLog) -> list[np.ndarray]:
    """Return each actor, a hash of its name that is the same in any release, and its rows."""
    own = ", ".join(map(log.reader.column, log.actor))
    sql = f"""
        SELECT hash({own}) AS actor, md5_number_lower(concat_ws(' ', {own})) AS name, rows
        FROM (SELECT {own}, count(*) AS rows FROM {log.events} GROUP BY ALL LIMIT {_MOST_ACTORS})"""
    return [*map(np.asarray, log.table.query(sql).fetchnumpy().values())]
