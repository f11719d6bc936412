"""Follow a log while it is scored, and list its incidents at the end."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.roles import Column
from helpers.analysis.incidents.allow import AllowList, read_allow_list
from helpers.analysis.incidents.events import Events, Records, read_events
from helpers.analysis.incidents.evidence import Behaviour, Level
from helpers.analysis.incidents.listing import Incidents, describe
from helpers.analysis.incidents.parties import Parties, find_parties
from helpers.analysis.incidents.ranking import MAX_INCIDENTS, find_candidates, rank
from helpers.analysis.incidents.store import EVENTS_AT_ONCE, EventStore
from helpers.analysis.incidents.wording import duration
from helpers.analysis.options import Options
from helpers.analysis.results.outputs import INCIDENTS
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.tables import Rows, Table
from helpers.data.tables.frames import all_names

_FILES_SEEN = 4
_COMPARABLE = 2  # Counts from a log this many times longer or shorter are no guide.


class Watch:
    """Collects a log's events. Memory stays bounded: many events go to files in `scratch`."""

    def __init__(
        self, parties: Parties, learnt: Behaviour | None, allow: AllowList | None, scratch: Path
    ) -> None:
        self._parties, self._learnt, self._allow = parties, learnt, allow
        self._store = EventStore(scratch)
        self._flagged_scores = [np.empty(0)]
        self._nameless = self._untimed = self._allowed = self._allowed_alerts = 0

    def events(
        self, rows: Rows, features: pd.DataFrame, scores: FloatArray, flags: BoolArray
    ) -> Events:
        """Return a scored batch as events. Threads may call this together."""
        events = read_events(rows, self._parties, features, self._allow or AllowList())
        events.records["score"], events.records["flagged"] = scores, flags
        return events

    def add(self, events: Events, starts: IntArray) -> None:
        """Keep a batch, given the byte at which each of its rows starts in ``scores.csv``."""
        records = events.records
        records["start"] = starts
        self._allowed += int(events.allowed.sum())
        self._allowed_alerts += int(records["flagged"][events.allowed].sum())
        named = _named(records)
        self._nameless += len(records) - len(named)
        self._untimed += int(np.isnan(named["time"]).sum())
        self._flagged_scores.append(named["score"][named["flagged"]])
        self._store.add(named)

    def finish(self, scores: Path) -> Incidents:
        """Rank the incidents, and write them beside the finished ``scores.csv``."""
        with closing(self._store) as store:
            behaviour, kept, hidden, dropped = self._learnt, None, 0, 0
            flagged_scores = np.sort(np.concatenate(self._flagged_scores))
            for behaviour, records, levels in _profiled(self._parties, store, self._usable()):
                found = find_candidates(behaviour, records, levels, flagged_scores)
                allowed = found["key", "allowed"]
                hidden += int(allowed.sum())
                kept = pd.concat([kept, found[~allowed]], ignore_index=True)
                if len(kept) > MAX_INCIDENTS:
                    dropped += len(kept) - MAX_INCIDENTS
                    kept = kept.loc[kept["bits"].max(axis=1).nlargest(MAX_INCIDENTS).index]
            listed = []
            if behaviour and kept is not None:
                listed = describe(rank(kept), behaviour, store, scores)
        incidents = Incidents(
            listed,
            self._parties,
            self._learnt or behaviour,
            store.first,
            store.last,
            list(self._notes(hidden, dropped)),
        )
        incidents.write(scores.with_name(INCIDENTS))
        return incidents

    def _usable(self) -> Behaviour | None:
        """Return what training learnt, without its crowd if that covered another length of time."""
        if self._learnt is None:
            return None
        shorter, longer = sorted([self._learnt.span, self._store.span])
        return self._learnt if longer <= _COMPARABLE * shorter else replace(self._learnt, usual={})

    def _notes(self, hidden: int, dropped: int) -> Iterator[str]:
        if self._allow is not None:
            yield (
                f"--allow hid {hidden:,} incident(s). It matched {self._allowed:,} row(s), "
                f"{self._allowed_alerts:,} of them flagged; they stay in scores.csv and alerts.csv."
            )
        usable = self._usable()
        if self._learnt and usable and self._store.count and not usable.usual:
            yield (
                f"This log covers {duration(self._store.span)} and training covered "
                f"{duration(self._learnt.span)}, so its own actors set what is usual."
            )
        if self._nameless:
            key = ", ".join(self._parties.key)
            yield f"{self._nameless:,} row(s) have nothing in {key}, and belong to no incident."
        if self._untimed and self._parties.time:
            yield f"{self._untimed:,} row(s) have no readable time in {self._parties.time[0]}."
        if dropped:
            yield f"{INCIDENTS} lists the worst {MAX_INCIDENTS:,}; {dropped:,} more were left out."
        if self._store.splits_actors:
            yield (
                f"The busiest actors were profiled {EVENTS_AT_ONCE:,} rows at a time, so the "
                "figures in their reasons cover one such part."
            )


def start_watch(
    options: Options,
    tables: Sequence[Table],
    columns: Sequence[Column],
    learnt: Behaviour | None,
    baseline: Sequence[Table],
    scratch: Path,
) -> Watch | None:
    """Find the log's parties and learn the baseline's behaviour. Return None without an actor.

    Raises
    ------
    DetectError
        If ``--time``, ``--by`` or ``--allow`` cannot be followed.
    """
    parties = learnt.parties if learnt else None
    if parties and not any(
        table.position(name) is not None for table in tables for name in parties.actor
    ):
        parties = None
    if parties is None or options.time or options.by:
        seen = [*_first_batches(tables), *_first_batches(baseline)]
        if not seen:
            return None
        parties = find_parties(seen, columns, options.time, options.by)
    if parties is None:
        if options.allow:
            raise DetectError("--allow hides incidents, but this log has no actor. Name one: --by.")
        return None
    if learnt and learnt.parties != parties:
        learnt = None
    allow = None
    if options.allow:
        names = [*all_names(tables), *parties.key]
        allow = read_allow_list(options.allow, names, options.encoding)
    return Watch(parties, learnt or _learn(parties, baseline, scratch), allow, scratch)


def _first_batches(tables: Sequence[Table]) -> Iterator[Rows]:
    for table in tables[:: len(tables) // _FILES_SEEN + 1]:
        if rows := next(table.batches(), None):
            yield rows


def _named(records: Records) -> Records:
    nameless = records["actor"] <= 1  # An allowed row's last bit is flipped.
    return records[~nameless] if nameless.any() else records


def _learn(parties: Parties, baseline: Sequence[Table], scratch: Path) -> Behaviour | None:
    """Profile every row of the baseline, since a sample of rows would break its rhythms."""
    learnt = None
    with closing(EventStore(scratch)) as store:
        for rows in (rows for table in baseline for rows in table.batches()):
            store.add(_named(read_events(rows, parties, pd.DataFrame(), AllowList()).records))
        for behaviour, _, levels in _profiled(parties, store, None):
            for level in levels:
                learnt = (learnt or behaviour).knowing(level)
    return learnt


def _profiled(
    parties: Parties, store: EventStore, behaviour: Behaviour | None
) -> Iterator[tuple[Behaviour, Records, list[Level]]]:
    """Yield each part with its profiles. What is usual comes from the first, if it is unknown."""
    for records in store.parts():
        if behaviour and behaviour.usual:
            levels = behaviour.levels(records)
        else:
            known = behaviour.known if behaviour else {}
            behaviour, levels = Behaviour.learn(parties, records, store.span)
            behaviour = replace(behaviour, known=known)
        yield behaviour, records, levels
