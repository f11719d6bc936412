"""What a column's name says about its values."""

import re

from helpers.data.tables.units import unit_named

_AMOUNTS = {
    *("bytes", "bits", "packets", "pkts", "count", "cnt", "num", "n", "total", "sum", "size"),
    *("len", "length", "duration", "dur", "latency", "rate", "ratio", "mean", "avg", "std"),
    *("min", "max", "per", "unique", "distinct", "amount", "value", "delta", "diff", "since"),
    *("of", "used", "usage", "elapsed", "octets", "memory", "runtime"),
}
_CODES = re.compile(
    r"(src|dst|dest|source|s|d|ds)?port|(r|q)?(code|type|class)|proto(col)?|status|flags?|vlan|asn"
    r"|namespace|zip|version|[sd]pt?|[ug]id|(user|event|group|host|device)?id|(src|dst)?(ip|addr|address)"
)
_SHORT_LIVED = re.compile(
    r"p?pid|tid|uuid|guid|(parent)?(process|thread|session|flow|request|trace|span|record|row)id"
    r"|(tx|trans|transaction|dns|community|connection|correlation|logon)id"
)
_OUTCOMES = {"service", "state", "method", "action", "result", "outcome", "error", "event", "level"}
_SERIALS = {"index", "idx", "seq", "sequence", "row", "no", "nr", "number", "key", "unnamed"}
_TIMESTAMPS = {"ts", "timestamp", "datetime"}
_TIMES = {
    *_TIMESTAMPS,
    *("time", "date", "epoch", "clock", "stime", "ltime", "t", "at", "when", "seen"),
    *("start", "end", "first", "last", "created", "updated", "modified"),
}
_ONLY_QUALIFIERS = {
    *("event", "frame", "log", "flow", "relative", "utc", "local", "unix", "on"),
    *("s", "sec", "seconds", "ms", "us", "ns"),
}
_PARTIES = re.compile(
    r"(src|dst|dest|source|s|d|c|client|server|remote|local)?(ip|addr|address|host|mac)(v|name|id)?"
    r"|src|dst|sa|da|(orig|resp)h|client|(user|account|computer|device|machine)(name|id)?|email"
)
_SOURCE_PORT = re.compile(r"(src|source|s|c|client|orig)p(or)?t?|portsrc")


def words_of(name: str) -> list[str]:
    """Split a name at punctuation, digits and capitals.

    >>> words_of("parentProcessID"), words_of("L4_DST_PORT")
    (['parent', 'process', 'id'], ['l', 'dst', 'port'])
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def names_an_amount(name: str) -> bool:
    """Such as ``bytes_per_port``."""
    return bool(_AMOUNTS & set(words_of(name)))


def names_a_code(name: str) -> bool:
    """Such as ``dst_port``, ``port_number``, ``eventId`` or Zeek's ``id.resp_p``."""
    words = words_of(name)
    if words[-1] == "p" and {"id", "orig", "resp"} & set(words):
        return True
    if "flags" in words:
        return not names_an_amount(name)
    if len(words) > 1 and words[-1] in ("number", "no", "int", "src", "dst"):
        words.pop()
    return bool(_CODES.fullmatch(words[-1])) and not names_an_amount(name)


def names_an_outcome(name: str) -> bool:
    """Such as ``status`` or ``http_method``, which say what happened."""
    return names_a_code(name) or words_of(name)[-1] in _OUTCOMES


def names_a_short_lived_id(name: str) -> bool:
    """Such as ``processId``, whose values mean something else on another host or day."""
    words = words_of(name)
    ends = (words[-1], "".join(words[-2:]))
    return any(map(_SHORT_LIVED.fullmatch, ends)) and not names_an_amount(name)


def names_a_serial(name: str) -> bool:
    """Such as ``row_number`` or ``Unnamed: 0``."""
    return bool(_SERIALS & set(words_of(name))) and not names_an_amount(name)


def names_a_timestamp(name: str) -> bool:
    """Such as ``ts`` or ``flow_timestamp``, which nothing else is called."""
    return bool(_TIMESTAMPS & set(words_of(name))) and not names_an_amount(name)


def names_only_a_time(name: str) -> bool:
    """Such as ``time`` or ``first_seen``: no word of the name says what was timed."""
    return may_name_a_time(name) and set(words_of(name)) <= _TIMES | _ONLY_QUALIFIERS


def may_name_a_time(name: str) -> bool:
    """Such as ``login_time``, but also ``response_time`` and ``spend_to_date``."""
    words = words_of(name)
    timed = _TIMES & set(words) or words[-1].endswith(("time", "stamp"))
    return bool(timed) and not names_an_amount(name)


def names_a_party(name: str) -> bool:
    """Such as ``src_ip``, ``hostName`` or ``user``."""
    words = words_of(name)
    if len(words) > 1 and words[-1] in ("int", "src", "dst"):
        words.pop()
    return any(map(_PARTIES.fullmatch, (words[-1], "".join(words[-2:]))))


def names_a_source_port(name: str) -> bool:
    """Such as ``src_port`` or ``id.orig_p``, which a client picks at random."""
    words = words_of(name)
    return any(map(_SOURCE_PORT.fullmatch, (words[-1], "".join(words[-2:]))))


def unit_of(name: str) -> str:
    """Return the unit that a name such as ``latency_ms`` ends in; "s" for any ``duration``."""
    words = words_of(name)
    return unit_named(words[-1]) or "s" * bool({"duration", "elapsed", "runtime"} & set(words))
