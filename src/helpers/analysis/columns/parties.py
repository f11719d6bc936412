"""Which columns of a log say when, who, with whom, what and how much."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.columns.column import Column, Part, Role
from helpers.analysis.columns.names import Hint, words_of
from helpers.analysis.source import SMALL_BATCH_BYTES, Source, joined
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, name_key, quoted
from helpers.data.tables.arrays import spread
from helpers.data.tables.times import shows_day_first

_MIN_SPREAD, _MAX_SPREAD, _MAX_AMOUNTS = 3, 5, 2
_MANY = 10
_FILES_SEEN, _ROWS_SEEN = 4, 5_000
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


class Clock:
    """Reads a time from its columns, in the order of day and month that some rows show."""

    def __init__(self, names: Sequence[str], seen: Sequence[Rows]) -> None:
        self._day_first = {
            name: shows_day_first([cell for rows in seen for cell in spread(rows.cells(name), 50)])
            for name in names
        }

    def __call__(self, rows: Rows) -> FloatArray:
        """Return Unix seconds; NaN where they cannot be read, or if there is no such column."""
        parts = [rows.times(name, day_first=first) for name, first in self._day_first.items()]
        return np.sum(parts, axis=0) if parts else np.full(len(rows), np.nan)


def first_rows(*sources: Source) -> list[Rows]:
    """Return a few thousand rows from the start of a few files."""
    tables = (t for s in sources for t in s.tables[:: len(s.tables) // _FILES_SEEN + 1] if t.size)
    firsts = [next(joined(table.batches(), SMALL_BATCH_BYTES)) for table in tables]
    return [r.take(np.arange(0, len(r), len(r) * len(firsts) // _ROWS_SEEN + 1)) for r in firsts]


def find_parties(
    seen: Sequence[Rows],
    columns: Sequence[Column],
    time: str | None,
    by: Sequence[str],
    label: str | None,
) -> Parties | None:
    """Return the parties that `time` and `by` name, or that names and contents show, if any."""
    log = _Log(seen, columns, label)
    if time and not len(log.times(time)):
        raise DetectError(f"--time: {quoted(time)} holds no dates, times or seconds.")
    times = _whole_time(log, (time,) if time else log.clocks()[:1])
    parties = Parties(tuple(by[:1]), tuple(by)) if by else _guess_key(log, bool(times))
    if parties is None and time:
        raise DetectError("--time needs --by here: no column is named like an actor.")
    return parties and _with_measures(log, replace(parties, time=times))


class _Log:
    """Some rows of a log, and the roles of its columns."""

    def __init__(self, seen: Sequence[Rows], columns: Sequence[Column], label: str | None) -> None:
        self._seen, self._columns = seen, {name_key(column.name): column for column in columns}
        names = {key: name for rows in seen for key, name in rows.layout.keys.items()}
        self.names = [name for key, name in names.items() if key != name_key(label or "")]

    def column(self, name: str) -> Column:
        return self._columns.get(name_key(name), Column(name, Role.ASIDE, "not in training"))

    def values(self, name: str) -> pa.Array:
        values = pa.concat_arrays(
            [rows.categories(name).dictionary_decode() for rows in self._seen]
        )
        return values.filter(pc.not_equal(values, ""))

    def filled(self, name: str) -> float:
        return len(self.values(name)) / sum(map(len, self._seen))

    def named(self, hint: Hint) -> list[str]:
        """Return the columns that fit and hold something; those that are mostly empty come last."""
        shares = {name: self.filled(name) for name in self.names if hint.fits(name)}
        return sorted(filter(shares.get, shares), key=lambda name: shares[name] < 0.5)

    def called(self, *words: str) -> list[str]:
        return [name for name in self.names if words_of(name) == words and self.filled(name)]

    def holds_addresses(self, name: str) -> bool:
        if self.column(name).role is Role.NUMBER:
            return False
        return bool(
            (pc.mean(pc.match_substring_regex(self.values(name), _ADDRESS)).as_py() or 0) > 0.5
        )

    def varies(self, name: str) -> bool:
        return len(self.values(name).unique()) > 1

    def times(self, name: str) -> FloatArray:
        times = np.concatenate([*map(Clock([name], self._seen), self._seen)])
        return times[np.isfinite(times)]

    def clocks(self) -> tuple[str, ...]:
        """Return the columns of times: first those that every row has, and starts before ends."""
        bare = [("date",), ("time",), ("ts",)]
        clocks = [
            name
            for name in self.names
            if self.column(name).part is Part.WHEN
            or (self.column(name).role is Role.ASIDE and words_of(name) in bare)
        ]
        clocks.sort(key=lambda name: (self.filled(name) < 0.9, Hint.LATE_TIME.fits(name)))
        return tuple(name for name in clocks if len(self.times(name)))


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
    if process := log.called("process", "id") * bool(log.called("args", "num")):  # BETH's columns.
        ids = (*log.called("host", "name"), *process)
        return Parties(ids, (*ids, *log.called("process", "name"))) if timed else None
    addresses = list(filter(log.holds_addresses, log.names))
    addresses.sort(key=lambda name: log.filled(name) < 0.5)
    sources, targets = (
        sorted(log.named(side), key=lambda name: name not in addresses)
        for side in (Hint.SOURCE, Hint.TARGET)
    )
    unnamed = [name for name in addresses if name not in sources + targets]
    users = log.named(Hint.USER)
    # Names read better than ids.
    users.sort(key=lambda name: (log.filled(name) < 0.5, words_of(name)[-1] == "id"))
    port = _first(log.named(Hint.PORT), lambda name: not Hint.SOURCE_PORT.fits(name))
    source = _first(sources, addresses.__contains__) or _first(unnamed, log.varies)
    # "source" may also be the file or the product that a row came from.
    source = source or _first(
        sources, lambda name: bool(targets or port) or not Hint.BARE_SOURCE.fits(name)
    )
    actor = source or _first([*users, *unnamed]) or _first(log.named(Hint.DEVICE), log.varies)
    if actor is None:
        return None
    peer = _first([*targets, *unnamed], lambda name: name != actor)
    if not (timed or (source and (peer or port))):
        return None
    if peer and port:
        return Parties(
            (actor,), (actor, peer, port), source_port=_first(log.named(Hint.SOURCE_PORT))
        )
    others = (name for name in (peer, port or _first(users)) if name not in (None, actor))
    return Parties((actor,), (actor, *filter(None, others)))


def _with_measures(log: _Log, parties: Parties) -> Parties:
    def usable(*roles: Role) -> Callable[[str], bool]:
        return lambda name: (
            name not in parties.key
            and log.column(name).role in roles
            and not Hint.SOURCE_PORT.fits(name)
        )

    def one_of_each(*hints: Hint) -> list[str]:
        wanted = (hint for hint in hints if not any(hint.fits(name) for name in parties.key))
        named = (filter(usable(Role.CATEGORY, Role.TEXT), log.named(hint)) for hint in wanted)
        return [name for names in named if (name := _first(names, log.varies))]

    actions = one_of_each(Hint.ACTION, Hint.RESULT)
    spread = [
        *parties.key[len(parties.actor) :],
        *one_of_each(Hint.PORT, Hint.TARGET, Hint.USER, Hint.RESOURCE),
    ]
    spread += actions[:1]
    if len(spread) < _MIN_SPREAD:  # The names say little, so take what has many values.
        categories = filter(usable(Role.CATEGORY), log.names)
        spread += [name for name in categories if len(log.values(name).unique()) >= _MANY]
    sums = [*filter(Hint.BYTES.fits, log.names)] or log.named(Hint.SUMMABLE)
    amounts = [name for name in filter(usable(Role.NUMBER), sums) if not Hint.STATISTIC.fits(name)]
    return replace(
        parties,
        spread=tuple(dict.fromkeys(spread))[:_MAX_SPREAD],
        amounts=tuple(amounts[:_MAX_AMOUNTS]),
        actions=tuple(actions) if parties.time else (),
    )


def _first(names: Iterable[str], test: Callable[[str], bool] = bool) -> str | None:
    return next(filter(test, names), None)
