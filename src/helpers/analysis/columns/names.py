"""What a column's name says about its values."""

import re

_AMOUNTS = {
    *("bytes", "bits", "packets", "pkts", "count", "cnt", "num", "n", "total", "sum", "size"),
    *("len", "length", "duration", "dur", "latency", "rate", "ratio", "mean", "avg", "std"),
    *("min", "max", "per", "unique", "distinct", "amount", "value", "delta", "diff", "since"),
}
_CODES = re.compile(
    r"(src|dst|dest|source|s|d|ds)?port|(r|q)?(code|type|class)|proto(col)?|status|flags?|vlan|asn"
    r"|namespace|zip|[ug]id|(user|event|group|host|device)?id|(src|dst)?(ip|addr|address)"
)
_SHORT_LIVED = re.compile(
    r"p?pid|tid|uuid|guid|(parent)?(process|thread|session|flow|request|trace|record|row)id"
)
_SERIALS = {"index", "idx", "seq", "sequence", "row", "no", "nr", "number", "key", "unnamed"}
_TIMESTAMPS = {"ts", "timestamp", "date", "datetime", "epoch"}
_TIMES = {"time", "stime", "ltime", "at", "seen", "start", "end", "created", "when", "t"}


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
    if words[0] == "id" and words[-1] == "p":
        return True
    if len(words) > 1 and words[-1] in ("number", "no", "int", "src", "dst"):
        words.pop()
    return bool(_CODES.fullmatch(words[-1])) and not names_an_amount(name)


def names_a_short_lived_id(name: str) -> bool:
    """Such as ``processId``, whose values mean something else on another host or day."""
    words = words_of(name)
    ends = (words[-1], "".join(words[-2:]))
    return any(map(_SHORT_LIVED.fullmatch, ends)) and not names_an_amount(name)


def names_a_serial(name: str) -> bool:
    """Such as ``row_number`` or ``Unnamed: 0``."""
    return bool(_SERIALS & set(words_of(name))) and not names_an_amount(name)


def names_a_timestamp(name: str) -> bool:
    """Such as ``ts`` or ``event_date``."""
    return bool(_TIMESTAMPS & set(words_of(name))) and not names_an_amount(name)


def may_name_a_time(name: str) -> bool:
    """Such as ``start_time``, but also ``response_time``."""
    return bool(_TIMES & set(words_of(name))) and not names_an_amount(name)
