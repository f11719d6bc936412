"""Profile a log's events, a bounded number at a time, and rank what stands out."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from helpers.analysis.columns.parties import Parties
from helpers.analysis.fitting.behaviour import Behaviour, Level, Records
from helpers.analysis.outputs import INCIDENTS
from helpers.analysis.results.incidents.listing import Incidents, describe
from helpers.analysis.results.incidents.ranking import MAX_INCIDENTS, find_candidates, rank
from helpers.analysis.results.incidents.wording import duration
from helpers.analysis.results.queries import ScoredTable
from helpers.analysis.scoring.events import EventReader

EVENTS_AT_ONCE = 500_000

_COMPARABLE = 2  # Counts from a log this many times longer or shorter are no guide.
_NAMED = "actor > 1"  # An allowed row's last bit is flipped.


def learn_behaviour(baseline: ScoredTable, parties: Parties) -> Behaviour | None:
    """Return what is usual in a baseline, and which of its profiles are notable."""
    learnt, (first, last) = None, _period(baseline)
    for behaviour, _, levels in _profiled(baseline, parties, None, max(0.0, last - first), []):
        for level in levels:
            learnt = (learnt or behaviour).knowing(level)
    return learnt


def find_incidents(
    table: ScoredTable, events: EventReader, learnt: Behaviour | None, notes: list[str]
) -> Incidents:
    """Return the incidents, worst first, and add to the `notes`."""
    (first, last), parties, usable = _period(table), events.parties, learnt
    span = max(0.0, last - first)
    if (
        learnt
        and table.query(f"FROM scored WHERE {_NAMED} LIMIT 1").fetchall()
        and max(span, learnt.span) > _COMPARABLE * min(span, learnt.span)
    ):
        usable = replace(learnt, usual={})
        notes.append(
            f"This log covers {duration(span)} and training covered {duration(learnt.span)}, so "
            "its own actors set what is usual."
        )
    sql = f"SELECT score FROM scored WHERE flagged AND {_NAMED} ORDER BY score"
    flagged_scores = table.query(sql).fetchnumpy()["score"]
    behaviour, kept, hidden, dropped = learnt, None, 0, 0
    for behaviour, records, levels in _profiled(table, parties, usable, span, notes):
        found = find_candidates(behaviour, records, levels, flagged_scores)
        allowed = found["key", "allowed"]
        hidden += int(allowed.sum())
        kept = pd.concat([kept, found[~allowed]], ignore_index=True)
        if len(kept) > MAX_INCIDENTS:
            dropped += len(kept) - MAX_INCIDENTS
            kept = kept.loc[kept["bits"].max(axis=1).nlargest(MAX_INCIDENTS).index]
    notes += _notes(table, events, hidden, dropped)
    listed = (
        describe(rank(kept), behaviour, table, first, span)
        if behaviour and kept is not None
        else []
    )
    return Incidents(listed, parties, events.clock, learnt or behaviour, first, last)


def _period(table: ScoredTable) -> tuple[float, float]:
    sql = (
        f"SELECT coalesce(min(time), 'inf'), coalesce(max(time), '-inf') FROM scored WHERE {_NAMED}"
    )
    return table.query(sql).fetchall()[0]


def _notes(table: ScoredTable, events: EventReader, hidden: int, dropped: int) -> Iterator[str]:
    ((allowed, alerts, nameless, untimed),) = table.query(f"""
        SELECT count_if(allowed), count_if(allowed AND flagged), count_if(NOT {_NAMED}),
            count_if({_NAMED} AND time IS NULL)
        FROM scored
    """).fetchall()
    if events.allow:
        yield (
            f"--allow hid {hidden:,} incident(s). It matched {allowed or 0:,} row(s), "
            f"{alerts or 0:,} of them flagged; they stay in scores.csv and alerts.csv."
        )
    key, time = events.parties.key, events.parties.time
    if nameless:
        yield f"{nameless:,} row(s) have nothing in {', '.join(key)}, and belong to no incident."
    if untimed and time:
        yield f"{untimed:,} row(s) have no readable time in {time[0]}."
    if dropped:
        yield f"{INCIDENTS} lists the worst {MAX_INCIDENTS:,}; {dropped:,} more were left out."


def _profiled(
    table: ScoredTable, parties: Parties, behaviour: Behaviour | None, span: float, notes: list[str]
) -> Iterator[tuple[Behaviour, Records, list[Level]]]:
    """Yield each part with its profiles. What is usual comes from the first, if it is unknown."""
    for part in _whole_actors(table, notes):
        records = {name: part[name].to_numpy(zero_copy_only=False) for name in part.column_names}
        if behaviour and behaviour.usual:
            levels = behaviour.levels(records)
        else:
            known = behaviour.known if behaviour else {}
            behaviour, levels = Behaviour.learn(parties, records, span)
            behaviour = replace(behaviour, known=known)
        yield behaviour, records, levels


def _whole_actors(table: ScoredTable, notes: list[str]) -> Iterator[pa.RecordBatch]:
    """Yield the events in parts of bounded size, with each actor's together, the busiest last."""
    sql = "SELECT actor FROM scored GROUP BY actor HAVING count(*) > ?"
    busy = table.query(sql, EVENTS_AT_ONCE).to_arrow_table()
    events = table.query(
        f"""
        SELECT COLUMNS('^(actor|conversation|time|score|flagged|allowed|action|spread|amount)')
        FROM scored WHERE {_NAMED} ORDER BY actor IN (FROM busy), actor, row
        """,
        busy=busy,
    )
    held: list[pa.RecordBatch] = []
    for batch in events.to_arrow_reader(EVENTS_AT_ONCE):
        held.append(batch)
        if sum(map(len, held)) > EVENTS_AT_ONCE:
            part = pa.concat_batches(held)
            actors = part["actor"].to_numpy()
            end = len(part) - int((actors == actors[-1]).sum())  # The last actor may go on.
            if end == 0 and len(part) > 2 * EVENTS_AT_ONCE:
                end = len(part)
                notes.append(
                    "The busiest actors were profiled a part at a time, so the figures in their "
                    "reasons cover one such part."
                )
            if end:
                yield part[:end]
            held = [part[end:]]
    if sum(map(len, held)):
        yield pa.concat_batches(held)
