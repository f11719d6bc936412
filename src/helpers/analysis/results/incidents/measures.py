"""The measures. Each gives every actor a strength, and describes those that clear its bar."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis.columns.failures import FAILURES, UNUSUAL
from helpers.analysis.columns.names import Hint
from helpers.analysis.fitting.reasons import category_text
from helpers.analysis.results.incidents.log import (
    CONVERSATION,
    MOST_LISTED,
    WINDOWS,
    EventLog,
    Record,
)
from helpers.analysis.results.incidents.wording import (
    counted,
    duration,
    noun,
    number,
    size,
    usually,
    within,
)
from helpers.features.timing import rhythm

ODD_ROWS, NEWCOMER = "odd rows", "newcomer"
CHANCE = 15.0
"""Nats of deviance. Events that come at random reach it in one window in some ten million."""

_WARM_UP = WINDOWS // 10  # At the start of a log, every value is new.
_MANY_VALUES, _MANY_ROWS, _HOUR = 10, 200, 3_600.0
_MOST_FAILING = 0.3  # Where most actors fail, as on the open Internet, it still counts.
_FEWEST_BEATS, _LEAST_GAP = 9, 0.5  # Any loop in a program is regular at a faster pace.
_EVENTS_AT_ONCE = 2_000_000
_CROWD = 5

Said = Iterator[tuple[Record, str]]


class Measure(NamedTuple):
    """A function that yields episodes, each with a sentence; and what it is about."""

    find: Callable[[EventLog], Said]
    of_conversations: bool = False


def failures(log: EventLog) -> Said:
    """More failures, in one window or in all, than the usual share of them explains."""
    strengths = f"""
        WITH counts AS (
            SELECT actor, grouping(slot) AS whole, sum(rows) AS rows, sum(failures) AS failures
            FROM {log.slots} GROUP BY GROUPING SETS ((actor, slot), (actor))
        ), usual AS (
            SELECT least(greatest(avg(failures / rows), 0.01), {_MOST_FAILING}) AS share
            FROM counts WHERE whole
        )
        SELECT actor AS who, max({_deviance("failures", "rows * share")}) AS strength
        FROM counts, usual WHERE failures > 0 GROUP BY actor"""
    marks = f"{log.each_row} WHERE failure IS NOT NULL"
    more = "histogram(failure) FILTER (inside) AS kinds"
    for e in log.episodes(log.leaders(strengths, CHANCE, surely=4), marks, more=more):
        # One attempt can leave several lines, so only the most telling kind is counted.
        kind = next(k for k in FAILURES if len(FAILURES) * e["kinds"].get(k, 0) >= e["marks"])
        what = kind
        for name, value in log.reader.evidence.usual.items() if kind == UNUSUAL else ():
            what = f"rows whose {name} is not {category_text(value)}"
        yield e, f"{counted(e['kinds'][kind], what)}{within(e)}{_own_rate(log, e)}"


def fan_out(log: EventLog) -> Said:
    """Far more destinations, ports, users, paths or actions than its peers have."""
    evidence = log.reader.evidence
    for field, name in enumerate(evidence.values[: evidence.counted]):
        firsts = f"FROM {log.firsts} WHERE field = {field}"
        strengths = f"SELECT actor AS who, count(*) AS strength {firsts} GROUP BY actor"
        leaders = log.leaders(strengths, _MANY_VALUES, surely=15)
        for e in log.episodes(leaders, log.marks_of(firsts)):
            yield e, f"tried {counted(e['marks'], noun(name))}{within(e)}{usually(e, number)}"


def beacons(log: EventLog) -> Said:
    """A conversation that recurs on a beat, the more so the longer it keeps it up."""
    if not log.timed:
        return
    steady = pd.concat(_rhythms(log))
    steady = steady[steady["gap"] >= _LEAST_GAP]
    minutes = steady["beats"] * steady["gap"] / 60
    steady["lead"] = steady["regularity"] * np.log2(steady["beats"]) * np.log2(2 + minutes)
    best = steady.nlargest(MOST_LISTED, ["lead", "who"]).to_dict("records")
    found = log.episodes({e["who"]: e for e in best}, log.each_row, CONVERSATION)
    # Many actors on one beat with one partner use a service, such as the time's. One is listed.
    crowds: dict[tuple[object, ...], list[Record]] = {}
    for e in sorted(found, key=lambda e: (-e["lead"], e["who"])):
        partners = (e["key"][log.reader.parties.key.index(name)] for name in log.partners)
        crowds.setdefault((*partners, round(math.log2(e["gap"]))), []).append(e)
    for crowd in crowds.values():
        many = len(crowd) >= _CROWD
        for e in crowd[: 1 if many else None]:
            text = f"recurs about every {duration(e['gap'])}, {e['beats'] + 1:,.0f} times"
            others = f"; so do {len(crowd) - 1:,} other actors" * many
            yield e | {"lead": e["lead"] / (len(crowd) if many else 1)}, text + others


def _rhythms(log: EventLog) -> Iterator[pd.DataFrame]:
    """Measure whole conversations, as many at a time as memory allows."""
    fit = f"""FROM {log.conversations}
        WHERE rows >= {_FEWEST_BEATS} AND span > rows * {_LEAST_GAP / 10}"""
    ((rows,),) = log.table.query(f"SELECT coalesce(sum(rows), 0) {fit}").fetchall()
    shares = rows // _EVENTS_AT_ONCE + 1
    for share in range(shares):
        sql = f"""SELECT conversation, time FROM {log.events} WHERE time IS NOT NULL
            AND conversation IN (SELECT conversation {fit} AND conversation % {shares} = {share})"""
        who, times = map(np.asarray, log.table.query(sql).fetchnumpy().values())
        groups, names = pd.factorize(who)
        yield pd.DataFrame({"who": names, **rhythm(groups, times, len(names))._asdict()})


def bursts(log: EventLog) -> Said:
    """Far more rows in one window than the actor's own rate gives."""
    if not log.timed:
        return
    strengths = f"""
        WITH busy AS (SELECT count(DISTINCT slot) AS windows FROM {log.slots})
        SELECT actor AS who, sum(rows) / any_value(windows) AS expected,
            {_deviance("max(rows)", "expected")} AS strength, {_density("max(rows) / expected")}
        FROM {log.slots}, busy WHERE slot IS NOT NULL GROUP BY actor HAVING sum(rows) >= 5"""
    for e in log.episodes(log.leaders(strengths, CHANCE, surely=4), log.each_row):
        yield e, f"{counted(e['marks'], 'rows')}{within(e)}{_own_rate(log, e)}"


def new_values(log: EventLog) -> Said:
    """Values that nobody had before; or that this actor, though long at work, had not."""
    if not log.timed:
        return
    earliest = f"SELECT field, value, min(time) AS time FROM {log.firsts} GROUP BY ALL"
    firsts = f"FROM {log.firsts} SEMI JOIN ({earliest}) USING (field, value, time)"
    yield from _novelty(log, firsts, "the log")
    settled = f"""
        SELECT actor, min(slot) AS since FROM (
            SELECT actor, slot, sum(rows) OVER (PARTITION BY actor ORDER BY slot) AS upto
            FROM {log.slots} WHERE slot IS NOT NULL
        ) WHERE upto >= {2 * _MANY_VALUES} GROUP BY actor"""
    firsts = f"""SELECT f.* FROM {log.firsts} f JOIN ({settled}) USING (actor)
        WHERE {log.slot} > since + {_WARM_UP}"""
    yield from _novelty(log, firsts, "it")


def _novelty(log: EventLog, firsts: str, to_whom: str) -> Said:
    """More new values in one window than the others bring then and later, with as many rows."""
    news = log.keep(f"FROM ({firsts}) WHERE {log.slot} >= {_WARM_UP}")
    expected = "rows * (news - new + 1) / (total - rows + 10)"
    strengths = f"""
        WITH counts AS (
            SELECT actor, rows, coalesce(new, 0) AS new FROM {log.slots}
            LEFT JOIN (SELECT actor, {log.slot} AS slot, count(*) AS new FROM {news} GROUP BY ALL)
            USING (actor, slot) WHERE slot >= {_WARM_UP}
        ), everyone AS (SELECT sum(new) AS news, sum(rows) AS total FROM counts)
        SELECT actor AS who, max({_deviance("new", expected)}) AS strength,
            {_density(f"{WINDOWS} * max(new) / sum(new)")}
        FROM counts, everyone WHERE new > 0 GROUP BY actor"""
    names = log.reader.evidence.values
    value = f"[{', '.join(map(log.reader.column, names))}][field + 1]"
    more = f"arg_max((field, {value}), (-field, score, -row)) FILTER (inside) AS value"
    leaders = log.leaders(strengths, CHANCE, surely=2)
    for e in log.episodes(leaders, log.marks_of(f"FROM {news}"), more=more):
        example = f"{names[e['value'][0]]} {category_text(e['value'][1])}"
        yield e, f"{counted(e['marks'], 'values')} new to {to_whom}{within(e)}, such as {example}"


def totals(log: EventLog) -> Said:
    """A conversation that moves far more than the others."""
    for n, name in enumerate(log.reader.evidence.amounts):
        shown = size if Hint.BYTES.fits(name) else number
        for e in _sums(log, f"amount {n}", math.ulp(1)):
            if not math.isnan(e["low"]):
                yield e, f"{name} add up to {shown(e['weight'])}{within(e)}{usually(e, shown)}"


def time_connected(log: EventLog) -> Said:
    """A conversation that stays open far longer than the others."""
    for e in _sums(log, "duration", _HOUR) if log.reader.evidence.durations else ():
        rows = counted(e["marks"], "rows")
        yield e, f"connected for {duration(e['weight'])}, in {rows}{usually(e, duration)}"


def _sums(log: EventLog, column: str, least: float) -> Iterator[Record]:
    strengths = f'SELECT conversation AS who, "{column}" AS strength FROM {log.conversations}'
    marks = f'SELECT *, "{column}" AS weight FROM {log.events}'
    return log.episodes(log.leaders(strengths, least, surely=3_000), marks, CONVERSATION)


def volume(log: EventLog) -> Said:
    """Far more rows than its peers have."""
    strengths = f"SELECT actor AS who, sum(rows) AS strength FROM {log.slots} GROUP BY actor"
    for e in log.episodes(log.leaders(strengths, _MANY_ROWS, surely=30), log.each_row):
        if not math.isnan(e["low"]):
            yield e, f"{counted(e['marks'], 'rows')}{within(e)}{usually(e, number, 'others have')}"


def odd_rows(log: EventLog) -> Said:
    """More flagged rows than its share, one far beyond the other flagged, or a known attack."""
    # Rows that are flagged for the actor's rare name alone are one fact, and not many.
    names = [name for party in log.actor for name in log.reader.parties.columns_of(party)]
    log.table.register("names", pa.table({"start": [f"{name} is " for name in names]}))
    # Past the threshold, scores fall off about exponentially; that makes nats of the worst.
    # Flagged rows may tie, so they are taken to fall off no faster than the rows below them.
    ceiling = log.table.parts.ceiling
    start = "lowest" if ceiling is None else f"greatest(lowest, {ceiling:.17e})"
    worst = f"(score - {start}) / scale - ln(flags) + {CHANCE / 2}"
    strengths = f"""
        WITH flagged AS (
            SELECT actor, score, kind, NOT contains(reason, '; ')
                AND EXISTS (FROM names WHERE starts_with(reason, start)) AS named
            FROM {log.events} WHERE flagged
        ), tail AS (
            SELECT min(score) AS lowest, count(*) AS flags,
                (lowest - any_value(mean)) / 4 AS below,
                greatest((quantile_disc(score, 0.5) - lowest) / ln(2), below, 1e-9) AS scale
            FROM flagged, (SELECT round(avg(score), 6) AS mean FROM {log.events})
        ), actors AS (
            SELECT actor, sum((NOT named)::INT) AS own, max(score) AS score,
                sum((kind = 'known attack')::INT) AS known
            FROM flagged GROUP BY actor
        ), sizes AS (
            SELECT actor, sum(rows) AS rows FROM {log.slots} GROUP BY actor
        ), culprits AS (
            SELECT coalesce(sum(own), 0) AS their_flags, coalesce(sum(rows), 0) AS their_rows
            FROM actors JOIN sizes USING (actor), tail, (SELECT sum(rows) AS total FROM sizes)
            WHERE {_deviance("own", "rows * flags / total")} > {CHANCE / 2}
        ), usual AS (
            -- Those with far more than their share would raise it, and so hide each other.
            SELECT (flags - their_flags + 1) / ((SELECT sum(rows) FROM sizes) - their_rows) AS share
            FROM tail, culprits
        )
        SELECT actor AS who, 0 AS density,
            greatest({_deviance("own", "rows * share")}, {worst}, 1) + 1e4 * known AS strength
        FROM actors JOIN sizes USING (actor), tail, usual"""
    leaders = log.leaders(strengths, 2 * CHANCE, surely=2)
    more = "arg_max(reason, (score, -row)) AS reason"
    for e in log.episodes(leaders, f"{log.each_row} WHERE flagged", more=more):
        worst = ", the worst for" * (e["marks"] > 1)
        yield e, f"{counted(e['marks'], 'rows')} flagged{worst}: {e['reason']}"


def _deviance(seen: str, expected: str) -> str:
    """Return SQL for Poisson's deviance: the nats by which a count exceeds what was expected."""
    nats = f"{seen} * ln(greatest({seen}, 1) / ({expected})) - {seen} + {expected}"
    return f"if({seen} > {expected}, {nats}, 0)"


def _density(peak: str) -> str:
    """Return SQL for the rate that best parts the mean rate from `peak` times that."""
    return f"(greatest({peak}, 2) - 1) / ln(greatest({peak}, 2)) AS density"


def _own_rate(log: EventLog, episode: Record) -> str:
    """Say how many marks the actor has in as long a time outside the episode."""
    if episode["first"] is None or not log.timed:
        return ""
    length = episode["last"] - episode["first"]
    if length > log.period.span / 2:
        return ""
    usual = episode["outside"] * length / (log.period.span - length)
    return f"; usually {f'about {usual:,.0f}' if usual >= 0.5 else 'none'}"


MEASURES = {
    "failures": Measure(failures),
    "fan-out": Measure(fan_out),
    "regular timing": Measure(beacons, of_conversations=True),
    "burst": Measure(bursts),
    "new values": Measure(new_values),
    "large total": Measure(totals, of_conversations=True),
    "time connected": Measure(time_connected, of_conversations=True),
    "volume": Measure(volume),
    ODD_ROWS: Measure(odd_rows),
}
