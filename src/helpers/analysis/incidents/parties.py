"""Which columns of a log say when, who, with whom, what and how much."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.columns.names import words_of
from helpers.analysis.columns.roles import Column
from helpers.data.tables import Rows, name_key
from helpers.data.tables.table import quoted

_MIN_SPREAD, _MAX_SPREAD, _MAX_AMOUNTS = 3, 5, 2
_MANY = 10
_ROWS_SEEN = 5_000

# Each pattern is searched for in a name's words, as in "id orig h" or "source ip address".
_FROM = r"(?:src|source|orig|client|caller|remote|initiator|from)"
_TO = r"(?:dst|dest|destination|resp|responder|server|target|to)"
_PLACE = r"(?: ?(?:ip|ipv|addr|address|host|hostname|h|computer|machine|workstation|name))+"
_SOURCE = rf"\b{_FROM}{_PLACE}$|\bipv? {_FROM}$|^(?:{_FROM}|c ip|sa|saddr|sip)$"
_TARGET = rf"\b{_TO}{_PLACE}$|\bipv? {_TO}$|^(?:{_TO}|s ip|da|daddr|dip)$"
_SOURCE_PORT = rf"\b(?:{_FROM}|s|c|ip) ?(?:port|pt|p)(?: number)?$|\bport {_FROM}$"
_PORT = rf"\b(?:{_TO}|d|ds) ?(?:port|pt|p)(?: number)?$|\bport {_TO}$|^port$"
_USER = (
    r"\b(?:user|account|principal|actor|employee|customer|member|subscriber|card|sender)"
    r"(?: ?(?:principal|identity|alternate))?(?: ?(?:name|id|arn|email|number|no))?$"
    r"|^(?:login|email)$"
)
_DEVICE = r"\b(?:host|computer|machine|device|sensor|node|client|ip)(?: ?(?:name|id|address))?$"
_RESOURCE = (
    r"\b(?:path|uri|url|stem|request|query|rrname|qname|domain|file ?name|resource|endpoint)$"
)
_ACTION = r"\b(?:event ?(?:name|type|id|code)|action|operation|activity|method|syscall)$"
_OUTCOME = r"\b(?:status|state|result|outcome|error)(?: ?code)?$"
_BYTES = r"byt|octet|\b(?:tot|total) ?(?:len|length)\b"
_AMOUNT = r"\b(?:amount|amt|size|len|length|cost|quantity|total)\b"
_NO_SUM = r"\b(?:min|max|mean|avg|std|var|rate|ratio|per|s|missed|header|init|win|bulk|subflow)\b"
_LATE = r"\b(?:end|last|stop|ltime|te|received|receive|ingested|updated|expires)\b"
_ADDRESS = r"(?i)^(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){0,6}::[0-9a-f:.]*)$"
_DAY = 86_400


@dataclass(frozen=True)
class Parties:
    """The columns that profiles are made from.

    Attributes
    ----------
    actor : tuple of str
        Who acts.
    key : tuple of str
        A conversation: the actor's columns, then those that say with whom.
    time : tuple of str
        A time; or a date and a time of day, which add up; or nothing.
    spread : tuple of str
        An actor's distinct values of each are counted.
    amounts : tuple of str
        Each is summed.
    actions : tuple of str
        Together they say what an event did.
    source_port : str or None
        If given, the key is source, destination and port, and replies are turned around.
    """

    actor: tuple[str, ...]
    key: tuple[str, ...]
    time: tuple[str, ...] = ()
    spread: tuple[str, ...] = ()
    amounts: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    source_port: str | None = None


def find_parties(
    batches: Sequence[Rows], columns: Sequence[Column], time: str | None, by: Sequence[str]
) -> Parties | None:
    """Return the parties that `time` and `by` name, or that names and contents show, if any."""
    log = _Log(batches, columns)
    times: tuple[str, ...] = (log.spelt("--time", time),) if time else ()
    if times and not log.has_times(times[0]):
        raise DetectError(f"--time: {quoted(times[0])} holds no dates, times or seconds.")
    times = _whole_time(log, times or log.clocks()[:1])
    if by:
        key = tuple(dict.fromkeys(log.spelt("--by", name) for name in log.split(by)))
        parties: Parties | None = Parties(key[:1], key)
    else:
        parties = _guess_key(log, bool(times))
    if parties is None:
        if time:
            raise DetectError("--time needs --by here: no column is named like an actor.")
        return None
    return _with_measures(log, replace(parties, time=times))


def noun_for(name: str) -> str:
    """Return what a reason calls the values of a column.

    >>> noun_for("id.resp_p"), noun_for("colour")
    ('ports', 'values of colour')
    """
    nouns = {_PORT: "ports", _TARGET: "destinations", _USER: "users"}
    return next((noun for p, noun in nouns.items() if _fits(p, name)), f"values of {name}")


def counts_bytes(name: str) -> bool:
    """Whether a column's name says that it holds bytes."""
    return _fits(_BYTES, name)


def _fits(pattern: str, name: str) -> bool:
    words = words_of(re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name))
    return bool(re.search(pattern, " ".join(words)))


class _Log:
    """The first rows of a log, and the roles of its columns."""

    def __init__(self, batches: Sequence[Rows], columns: Sequence[Column]) -> None:
        self.batches = [
            rows.take(np.arange(0, len(rows), len(rows) * len(batches) // _ROWS_SEEN + 1))
            for rows in batches
        ]
        names = {name_key(name): name for rows in batches for name in rows.table.names}
        self.names = list(names.values())
        self._spellings = names
        self._columns = {name_key(column.name): column for column in columns}

    def spelt(self, option: str, name: str) -> str:
        if name_key(name) not in self._spellings:
            listed = ", ".join(map(quoted, self.names[:10])) + ", …" * (len(self.names) > 10)
            raise DetectError(f"{option}: there is no column {quoted(name)}. There are {listed}.")
        return self._spellings[name_key(name)]

    def split(self, names: Iterable[str]) -> list[str]:
        """Take "a,b" for two columns, unless one has that name."""
        return [
            part
            for name in names
            for part in ([name] if name_key(name) in self._spellings else name.split(","))
        ]

    def column(self, name: str) -> Column:
        return self._columns.get(name_key(name), Column(name, "set aside", "not in training"))

    def values(self, name: str) -> pa.Array:
        values = pa.concat_arrays([rows.categories(name) for rows in self.batches])
        return values.filter(pc.not_equal(values, ""))

    def filled(self, name: str) -> float:
        return len(self.values(name)) / sum(map(len, self.batches))

    def named(self, pattern: str) -> list[str]:
        """Return the columns that fit and hold something; those that are mostly empty come last."""
        shares = {name: self.filled(name) for name in self.names if _fits(pattern, name)}
        return sorted(filter(shares.get, shares), key=lambda name: shares[name] < 0.5)

    def holds_addresses(self, name: str) -> bool:
        if self.column(name).role == "number":
            return False
        values = self.values(name)
        return bool((pc.mean(pc.match_substring_regex(values, _ADDRESS)).as_py() or 0) > 0.5)

    def varies(self, name: str) -> bool:
        return len(self.values(name).unique()) > 1

    def times(self, name: str) -> np.ndarray:
        times = np.concatenate([rows.times(name) for rows in self.batches])
        return times[np.isfinite(times)]

    def has_times(self, name: str) -> bool:
        return len(self.times(name)) > 0

    def clocks(self) -> tuple[str, ...]:
        """Return the columns of times: first those that every row has, and starts before ends."""
        clocks = [
            name
            for name in self.names
            if self.column(name).why == "a timestamp"
            or (self.column(name).role == "set aside" and _fits(r"^(?:date|time|ts)$", name))
        ]
        clocks.sort(key=lambda name: (self.filled(name) < 0.9, _fits(_LATE, name)))
        return tuple(filter(self.has_times, clocks))


def _whole_time(log: _Log, chosen: tuple[str, ...]) -> tuple[str, ...]:
    """Join a date to its time of day, where a log keeps them apart."""
    dates, hours = [], []
    for name in dict.fromkeys([*chosen, *log.clocks()]):
        times = log.times(name)
        if times.max() < _DAY:
            hours.append(name)
        elif not (times % _DAY).any():
            dates.append(name)
    pair = (*dates[:1], *hours[:1])
    return pair if len(pair) == 2 and chosen[0] in pair else chosen


def _guess_key(log: _Log, timed: bool) -> Parties | None:
    if process := log.named(r"^process id$") * bool(log.named(r"^args num$")):  # BETH's columns.
        ids = (*log.named(r"^host name$"), *process)
        return Parties(ids, (*ids, *log.named(r"^process name$"))) if timed else None
    addresses = list(filter(log.holds_addresses, log.names))
    addresses.sort(key=lambda name: log.filled(name) < 0.5)
    sources, targets = (
        sorted(log.named(side), key=lambda name: name not in addresses)
        for side in (_SOURCE, _TARGET)
    )
    unnamed = [name for name in addresses if name not in sources + targets]
    users = [name for name in log.named(_USER) if log.column(name).why != "the label"]
    users.sort(key=lambda name: (log.filled(name) < 0.5, _fits(" id$", name)))  # Names read better.
    port = _first(log.named(_PORT), lambda name: not _fits(_SOURCE_PORT, name))
    source = _first(sources, addresses.__contains__) or _first(unnamed, log.varies)
    # "source" may also be the file or the product that a row came from.
    source = source or _first(
        sources, lambda name: bool(targets or port) or not _fits(f"{_FROM}$", name)
    )
    actor = source or _first([*users, *unnamed]) or _first(log.named(_DEVICE), log.varies)
    if actor is None:
        return None
    peer = _first([*targets, *unnamed], lambda name: name != actor)
    if not (timed or (source and (peer or port))):
        return None
    if peer and port:
        return Parties((actor,), (actor, peer, port), source_port=_first(log.named(_SOURCE_PORT)))
    others = (name for name in (peer, port or _first(users)) if name not in (None, actor))
    return Parties((actor,), (actor, *filter(None, others)))


def _with_measures(log: _Log, parties: Parties) -> Parties:
    def usable(*roles: str) -> Callable[[str], bool]:
        return lambda name: (
            name not in parties.key
            and log.column(name).role in roles
            and not _fits(_SOURCE_PORT, name)
        )

    def one_of_each(*patterns: str) -> list[str]:
        wanted = (p for p in patterns if not any(_fits(p, name) for name in parties.key))
        named = (filter(usable("category", "text"), log.named(pattern)) for pattern in wanted)
        return [name for names in named if (name := _first(names, log.varies))]

    actions = one_of_each(_ACTION, _OUTCOME)
    spread = [*parties.key[len(parties.actor) :], *one_of_each(_PORT, _TARGET, _USER, _RESOURCE)]
    spread += actions[:1]
    if len(spread) < _MIN_SPREAD:  # The names say little, so take what has many values.
        categories = filter(usable("category"), log.names)
        spread += [name for name in categories if len(log.values(name).unique()) >= _MANY]
    sums = [*filter(counts_bytes, log.names)] or log.named(_AMOUNT)
    amounts = [name for name in filter(usable("number"), sums) if not _fits(_NO_SUM, name)]
    return replace(
        parties,
        spread=tuple(dict.fromkeys(spread))[:_MAX_SPREAD],
        amounts=tuple(amounts[:_MAX_AMOUNTS]),
        actions=tuple(actions) if parties.time else (),
    )


def _first(names: Iterable[str], test: Callable[[str], bool] = bool) -> str | None:
    return next(filter(test, names), None)
