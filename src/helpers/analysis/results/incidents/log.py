"""A log's events as seen from one kind of actor, and the steps that all measures share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import pyarrow as pa

from helpers.analysis.columns.clock import DAY
from helpers.analysis.results.queries import ScoredTable
from helpers.analysis.scoring.events import EventReader

ACTOR, CONVERSATION = "actor", "conversation"
WINDOWS = 150
MOST_LISTED = 1_000
"""The most actors that one measure lists for one log."""

_FAR_OFF = 5 * 365 * DAY  # From the median: such a time is broken, and would stretch every window.
_TICKS = 100_000
_LUCK = 0.05
_TAIL_FROM, _LEAST_SLOPE = 10, 0.25
_ONE_VALUE = 0.5  # Bits of entropy: about nine rows in ten have the same value.
_NAMES = count()

Record = dict[str, Any]

# Kadane's best stretch: each mark adds its weight, and time costs `density` times the mean rate.
_EPISODES = """
WITH marks AS MATERIALIZED (
    SELECT *, {level} AS who FROM ({marks}) JOIN leaders USING ({level})
), ticks AS (
    SELECT who, density, sum(weight) AS weight, min(time) AS first, max(time) AS last
    FROM marks WHERE time IS NOT NULL GROUP BY who, density, floor(time / $tick)
), levels AS (
    SELECT *, sum(weight) OVER (PARTITION BY who ORDER BY first) AS upto,
        density * sum(weight) OVER (PARTITION BY who) / $span AS cost,
        upto - weight - cost * (first - $start) AS before, upto - cost * (last - $start) AS after
    FROM ticks
), ends AS (
    SELECT who, arg_max(last, (gain, last)) AS last FROM (
        SELECT *, after - min(before) OVER (PARTITION BY who ORDER BY first) AS gain FROM levels
    ) GROUP BY who
), episodes AS (
    SELECT who, arg_min(first, (before, first)) AS first, any_value(ends.last) AS last
    FROM levels JOIN ends USING (who) WHERE first <= ends.last GROUP BY who
), judged AS (
    SELECT *, coalesce(time BETWEEN first AND last, first IS NULL) AS inside
    FROM marks LEFT JOIN episodes USING (who)
)
SELECT who, first, last, count_if(inside)::BIGINT AS marks, count_if(NOT inside)::BIGINT AS outside,
    sum(weight) FILTER (inside)::DOUBLE AS weight,
    arg_max(row, (weight, score, -row)) FILTER (inside) AS example,
    [{shared}] AS key {more}
FROM judged GROUP BY ALL
"""


@dataclass(frozen=True)
class Period:
    """The time that a log covers, in seconds. It is NaN for a log without times."""

    first: float
    last: float

    @property
    def span(self) -> float:
        return self.last - self.first


def period_of(table: ScoredTable) -> Period:
    """Return the period of a log, without the times that are far from all others."""
    sql = """
        WITH middle AS (SELECT quantile_disc(time, 0.5) AS time FROM scored WHERE row % $step = 0)
        SELECT coalesce(min(time), 'NaN'), coalesce(max(time), 'NaN') FROM scored
        WHERE coalesce(abs(time - (FROM middle)) < $far, time IS NOT NULL)
    """
    (period,) = table.records(sql, step=table.parts.source.size // 10_000 + 1, far=_FAR_OFF)
    return Period(*period.values())


class EventLog:
    """The rows that name the actor of one `side`, as the view `events`.

    Beside the columns of the scored rows, it has hashes of the ``actor`` and the ``conversation``,
    and the ``slot``: which of `WINDOWS` equal parts of the period a row lies in.

    Given one actor's hash as `within`, it has that actor's rows alone, and each of its
    destinations stands as an actor.
    """

    def __init__(
        self,
        table: ScoredTable,
        reader: EventReader,
        side: int,
        period: Period,
        *,
        allowing: bool,
        within: int | None = None,
    ) -> None:
        self.table, self.reader, self.period, self.timed = table, reader, period, period.span > 0
        self.actor, self.within = reader.parties.actors[side], within
        rows, self._side = f"allowed & {allowing << side} = 0", side
        if within is not None:
            rows += f" AND hash({', '.join(map(reader.column, self.actor))}) = {within}"
            self.actor += reader.parties.partners[:1]
        self.partners = tuple(name for name in reader.parties.partners if name not in self.actor)
        own, partners = ([*map(reader.column, names)] for names in (self.actor, self.partners))
        first, last = (period.first, period.last) if period.span >= 0 else (0.0, 0.0)
        scale = (WINDOWS - 1e-6) / (last - first or 1)
        self.slot = f"floor((time - {first:.17e}) * {scale:.17e})::INT"
        sql = f"""
            SELECT *, {self.slot} AS slot FROM (
                SELECT hash({", ".join(own)}) AS actor,
                    hash({", ".join(own + partners)}) AS conversation,
                    * REPLACE (if(time BETWEEN {first:.17e} AND {last:.17e}, time, NULL) AS time)
                FROM scored
                WHERE {own[-1]} IS NOT NULL AND {rows}
            )"""
        self.events = self.keep(sql, "VIEW")
        self.each_row = f"SELECT *, 1 AS weight FROM {self.events}"

    def keep(self, sql: str, kind: str = "TABLE") -> str:
        """Keep a query's result for later queries, and return its name."""
        name = f"kept_{next(_NAMES)}"
        self.table.execute(f"CREATE TEMP {kind} {name} AS {sql}")
        return name

    @cached_property
    def slots(self) -> str:
        """A table of each actor's ``rows`` and ``failures`` in each ``slot``."""
        return self.keep(f"""
            SELECT actor, slot, count(*) AS rows, count(failure) AS failures
            FROM {self.events} GROUP BY ALL""")

    @cached_property
    def allowed(self) -> set[int]:
        """The actors and the conversations that have a row which the user allowed."""
        sql = f"""SELECT DISTINCT unnest([actor, conversation])
            FROM {self.events} WHERE allowed & {1 << self._side} > 0"""
        return {who for (who,) in self.table.query(sql).fetchall()}

    def dominant_actor(self) -> int | None:
        """Return the actor that has most of the rows, if it has partners to tell them apart by."""
        sql = f"""SELECT actor FROM {self.slots} GROUP BY actor
            HAVING 2 * sum(rows) > (SELECT sum(rows) FROM {self.slots})"""
        found = self.table.records(sql) if self.partners else []
        return found[0]["actor"] if found else None

    @cached_property
    def conversations(self) -> str:
        """A table of each conversation's ``rows``, its ``span``, and its sum of each amount."""
        summed = (name for name in self.table.columns if name.startswith(("amount", "duration")))
        sums = "".join(f', sum("{name}") AS "{name}"' for name in summed)
        return self.keep(f"""
            SELECT conversation, count(*) AS rows, max(time) - min(time) AS span {sums}
            FROM {self.events} GROUP BY ALL""")

    @cached_property
    def firsts(self) -> str:
        """A table of when each actor first met each ``value`` of each ``field`` of the evidence."""
        name = self.keep(f"""
            SELECT 0::TINYINT AS field, actor, actor AS value, time, row
            FROM {self.events} LIMIT 0""")
        for field, values in enumerate(self.reader.evidence.values):
            if values not in self.actor:
                column = self.reader.column(values)
                self.table.execute(f"""
                    INSERT INTO {name} SELECT {field}, actor, hash({column}), min(time), min(row)
                    FROM {self.events} WHERE {column} IS NOT NULL GROUP BY ALL""")
        return name

    def marks_of(self, firsts: str) -> str:
        """Return the events of some `firsts`, as marks."""
        return f"""
            SELECT e.* REPLACE (f.time AS time), field, 1 AS weight
            FROM ({firsts}) f JOIN {self.events} e USING (actor, row)"""

    def leaders(self, strengths: str, least: float, surely: float) -> dict[int, Record]:
        """Return those who clear the bar, from a query for everyone's ``who`` and ``strength``.

        The bar is `least` or, if higher, what the tail of the peers' strengths would seldom reach;
        but at most `surely` times a strong peer's, for there may be many culprits. Each record
        gains its ``lead`` over the bar, and what is ``low`` and ``high`` among the peers.
        """
        everyone = self.keep(f"FROM ({strengths}) WHERE strength > 0")
        sql = f"FROM {everyone} ORDER BY strength DESC, who LIMIT {MOST_LISTED}"
        top = self.table.records(sql)
        low, high, bar = math.nan, math.nan, least
        if len(top) > 2:
            sql = f"SELECT quantile_disc(strength::DOUBLE, [0.1, 0.5, 0.8]) FROM {everyone}"
            (((low, middle, high),),) = self.table.query(sql).fetchall()
            high = high if len(top) > _TAIL_FROM else middle
            bar = max(least, min(_beyond([r["strength"] for r in top]), surely * high))
        self.table.execute(f"DROP TABLE {everyone}")
        usual = {"low": low, "high": high}
        found = (record for record in top if record["strength"] >= bar)
        return {r["who"]: r | usual | {"lead": r["strength"] / bar} for r in found}

    def episodes(
        self, leaders: dict[int, Record], marks: str, level: str = ACTOR, more: str = ""
    ) -> Iterator[Record]:
        """Add to each leader the stretch of time in which its `marks` lie densest.

        Marks are events with a ``weight``. The stretch goes on while they come at the leader's
        ``density`` times their mean rate; by default, half. A record gains ``first`` and ``last``;
        the number of ``marks`` there and ``outside``, and their ``weight``; an ``example``; the
        ``key`` that nearly all share, with None where they differ; and `more` aggregates.
        """
        if not leaders:
            return
        densities = [float(leader.get("density", 0.5)) for leader in leaders.values()]
        who = pa.array(leaders, pa.uint64())
        self.table.register("leaders", pa.table({level: who, "density": densities}))
        columns = (f"coalesce({self.reader.column(name)}, '')" for name in self.reader.parties.key)
        shared = ", ".join(
            f"if(entropy({c}) FILTER (inside) < {_ONE_VALUE}, mode({c}) FILTER (inside), NULL)"
            for c in columns
        )
        sql = _EPISODES.format(level=level, marks=marks, shared=shared, more=more and f", {more}")
        span, start = (self.period.span, self.period.first) if self.timed else (1.0, 0.0)
        for episode in self.table.records(sql, tick=span / _TICKS, span=span, start=start):
            yield leaders[episode["who"]] | episode


def _beyond(strengths: Sequence[float]) -> float:
    """Return what the largest of some falling strengths would seldom reach, were they a power law.

    Its slope is taken between two places down the list, so that a few culprits do not tilt it.
    """
    near = min(max(len(strengths) // 8, 1), _TAIL_FROM)
    far = min(4 * near + 1, len(strengths) - 1)
    slope = math.log(strengths[near] / strengths[far]) / math.log((far + 1) / (near + 1))
    return strengths[near] * ((near + 1) / _LUCK) ** min(max(slope, _LEAST_SLOPE), 20)
