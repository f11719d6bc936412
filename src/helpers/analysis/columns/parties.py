"""Which columns of a log say when, who, and with whom."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from helpers.analysis import DetectError
from helpers.analysis.columns.clock import DAY, are_day_numbers
from helpers.analysis.columns.column import Part, Role
from helpers.analysis.columns.glance import MANY, Glance
from helpers.analysis.columns.names import Hint, words_of
from helpers.analysis.source import Source
from helpers.arrays import FloatArray
from helpers.data.tables import quoted
from helpers.data.tables.categories import Kind, one_spelling

PROCESS, ACCOUNT = "process", "account"

WITH_PORT = r"^(\d+\.\d+\.\d+\.\d+)[:#]\d+(?::\w+)?$"

_OFTEN = 0.25  # The share of rows that must name a partner.
_PROGRAM = re.compile(r"(?i).*\.exe")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


@dataclass(frozen=True)
class Parties:
    """The time of a log, and who takes part in its events. The model stores this.

    Attributes
    ----------
    time : tuple of str
        See `Clock`.
    key : tuple of str
        The parties that an incident names. Without any, the log has no incidents.
    actors : tuple
        Who acts: one party, or several together. A row counts for each actor that it names.
    partners : tuple of str
        With an actor, they make a conversation.
    columns : dict
        For a party that is no column, the columns of which the first filled one names it.
    source_port : str or None
        In a log of flows, whose key is source, destination and port, it tells replies.
    """

    time: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    actors: tuple[tuple[str, ...], ...] = ()
    partners: tuple[str, ...] = ()
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    source_port: str | None = None

    def columns_of(self, party: str) -> tuple[str, ...]:
        """Return the columns that may name a party."""
        return self.columns.get(party, (party,))


def named_parties(by: Sequence[str], run: Source, log: Source) -> list[tuple[str, ...]]:
    """Return the columns of each party that ``--by`` names, if this `log` of the `run` has them."""

    def split(text: str, mark: str) -> list[str]:
        return [text] if run.has_any([text]) else text.split(mark)

    named = [
        [run.spelling("--by", name) for name in split(party, "|")]
        for text in by
        for party in split(text, ",")
    ]
    present = [tuple(name for name in names if log.has_any([name])) for names in named]
    return [*dict.fromkeys(filter(None, present))] if any(present[:1]) else []


def find_parties(log: Glance, time: str | None, by: Sequence[tuple[str, ...]]) -> Parties:
    """Return the parties that `time` and `by` name, or that names and contents show."""
    if time and not len(log.times(time)):
        raise DetectError(f"--time: {quoted(time)} holds no dates, times or seconds.")
    clocks = _clocks(log)
    times = _with_time_of_day(log, time, clocks) if time else ()
    times = times or (_with_time_of_day(log, clocks[0], clocks) if clocks else ())
    if by:
        columns = {"|".join(names): names for names in by}
        key = tuple(columns)
        parties = Parties((), key, (key[:1],), key[1:], columns)
    else:
        parties = (_on_a_computer(log) if times else None) or _on_a_network(log, bool(times))
    if time and not parties.key:
        raise DetectError("--time needs --by here: no column is named like an actor.")
    return replace(parties, time=times)


def _clocks(log: Glance) -> list[str]:
    """Return the columns of times, the event's own first.

    That is one that every row has; that is named so; that is no end, nor a collector's time; and
    that moves on from row to row, as the start of a session does not.
    """
    bare = [("date",), ("time",), ("ts",)]
    clocks = [
        name
        for name in log.names
        if log.column(name).part is Part.WHEN
        or (log.column(name).role is Role.ASIDE and words_of(name) in bare)
    ]
    clocks = [name for name in clocks if len(log.times(name))]
    finest = max(map(log.distinct, clocks), default=0)
    return sorted(
        clocks,
        key=lambda name: (
            log.filled(name) < 0.9,
            not Hint.EVENT_TIME.fits(name),
            Hint.OTHER_TIME.fits(name),
            4 * log.distinct(name) < finest,
        ),
    )


def _with_time_of_day(log: Glance, chosen: str, clocks: Sequence[str]) -> tuple[str, ...]:
    """Join a date to its time of day, where a log keeps them apart."""
    names = dict.fromkeys([chosen, *clocks])
    dates = [name for name in names if _are_dates(log.times(name))]
    hours = [name for name in names if name not in dates and log.times(name).max() < DAY]
    pair = (*dates[:1], *hours[:1])
    return pair if len(pair) == 2 and chosen in pair else (chosen,)


def _are_dates(times: FloatArray) -> bool:
    """Whether these are midnights, or a spreadsheet's whole days."""
    if are_day_numbers(times.min(), times.max()):
        return not (times % 1).any()
    return times.max() >= DAY and not (times % DAY).any()


def _on_a_computer(log: Glance) -> Parties | None:
    """In BETH and in Windows' events, processes and accounts act, whichever field names them."""
    if log.called("process", "id") and log.called("args", "num"):
        actor = (*log.called("host", "name"), *log.called("process", "id"))
        return Parties((), (*actor, *log.called("process", "name")), (actor,))
    programs = log.holding(_PROGRAM.fullmatch)
    if not (programs and Hint.PROCESS.fits_any(programs)) and not log.named(Hint.WINDOWS):
        return None

    def in_order(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            sorted(names, key=lambda name: (Hint.BYSTANDER.fits(name), not Hint.SUBJECT.fits(name)))
        )

    accounts = [name for name in log.named(Hint.USER) if words_of(name)[-1] != "id"]
    addresses = [name for name in log.holding(one_spelling) if not Hint.TARGET.fits(name)]
    columns = {
        PROCESS: in_order(name for name in programs if not Hint.COMMAND.fits(name)),
        ACCOUNT: in_order(accounts),
        "address": in_order(filter(log.varies, addresses)),
    }
    columns = {party: names for party, names in columns.items() if names}
    if not columns:
        return None
    peer = [name for name in log.holding(one_spelling) if Hint.TARGET.fits(name)][:1]
    port = [name for name in log.named(Hint.PORT) if words_of(name) != ("port",)][: len(peer)]
    actors = tuple((party,) for party in columns)
    return Parties((), (*columns, *peer, *port), actors, (*peer, *port), columns)


def _on_a_network(log: Glance, timed: bool) -> Parties:
    """An address acts, towards a destination and a port or else as a user."""
    addresses = log.holding(lambda cell: one_spelling(re.sub(WITH_PORT, r"\1", cell)))
    # A field that only a few stray lines have must not displace the address of all the others.
    enough = _OFTEN * max(map(log.filled, addresses), default=0)
    addresses = [name for name in addresses if log.filled(name) >= enough]
    sources = sorted(log.named(Hint.SOURCE, enough), key=lambda name: name not in addresses)
    targets = sorted(log.named(Hint.TARGET, _OFTEN), key=lambda name: name not in addresses)
    targets = [name for name in targets if not log.values(name)[0].as_py().startswith("[{")]
    unnamed = [name for name in addresses if name not in sources and not Hint.TARGET.fits(name)]
    port = _first(log.named(Hint.PORT, _OFTEN), lambda name: not Hint.SOURCE_PORT.fits(name))
    # "source" may also be the file or the product that a row came from.
    source = (
        _first(sources, addresses.__contains__)
        or _first(unnamed, log.varies)
        or _first(sources, lambda name: bool(targets or port) or not Hint.BARE_SOURCE.fits(name))
    )
    if source:  # Another copy of it, such as syslog's own `address`, is no partner.
        unnamed = [name for name in unnamed if not log.values(name).equals(log.values(source))]
    user = _user(log)
    actor = source or user or _first(unnamed) or _someone(log)
    sites = [name for name in log.named(Hint.SITE, _OFTEN) if log.distinct(name) >= MANY]
    unnamed = [name for name in unnamed if log.filled(name) > 0.5]
    peer = _first([*targets, *unnamed, *sites], lambda name: name not in (actor, user))
    if actor is None or not (
        timed or (source and (peer or port or (user and source in addresses)))
    ):
        return Parties()
    partners = (*filter(None, (peer, port)),)
    if peer and port:
        source_port = _first(log.named(Hint.SOURCE_PORT))
        return Parties((), (actor, *partners), ((actor,),), partners, {}, source_port)
    actors = dict.fromkeys(filter(None, [actor, user]))
    key = (*dict.fromkeys([actor, *partners, *actors]),)
    return Parties((), key, tuple((name,) for name in actors), partners)


def _user(log: Glance) -> str | None:
    """Names read better than ids."""
    emails = log.holding(_EMAIL.fullmatch)
    users = sorted(
        log.named(Hint.USER),
        key=lambda n: (log.filled(n) < 0.5, words_of(n)[-1] == "id" and n not in emails),
    )
    return _first(users or emails)


def _someone(log: Glance) -> str | None:
    """Return a device or, where the names say nothing, the most varied of the recurring names."""
    names = (n for n in log.names if log.column(n).kind is Kind.WORD)
    recurring = [
        n
        for n in names
        if log.column(n).role is Role.CATEGORY and 2 * MANY <= log.distinct(n) <= log.size / 3
    ]
    return _first(log.named(Hint.DEVICE), log.varies) or max(
        recurring, key=log.distinct, default=None
    )


def _first(names: Iterable[str], test: Callable[[str], bool] = bool) -> str | None:
    return next(filter(test, names), None)
