"""Give a category one spelling, whichever program wrote it."""

import ipaddress
import json
import re
from enum import StrEnum, auto

import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import NOTHING, mapped, matches, text_bytes
from helpers.data.tables.numbers import NO_NUMBER


class Kind(StrEnum):
    """What a column of categories holds."""

    WORD = auto()
    TRUTH = auto()
    CODE = auto()
    LIST = auto()
    ADDRESS = auto()
    EMPTY = auto()


EMPTY_MARKS = ("-", "(empty)")
"""What Zeek, web servers and dashboards write for an empty cell."""

TRUTHS = {"true": ("true", "t"), "false": ("false", "f")}
"""The spellings, in lower case, that make a column one of truth values."""

_ALSO_TRUTHS = {"true": ("1", "yes", "y"), "false": ("0", "no", "n")}
_TRUTH_OF = {
    spelling: truth for truth in TRUTHS for spelling in (*TRUTHS[truth], *_ALSO_TRUTHS[truth])
}
_WHOLE = re.compile(r"-?\d+(?:[.,]0)?")
# Four groups between points are an IP address.
_GROUPED = r"[1-9]\d{0,2}(?:(?:[,' " + "\xa0\u202f" + r"]\d{3})+|(?:\.\d{3}){1,2})"
_LIST = re.compile(r'\[(?:["\d\]-]|true|false).*(?<=\])', re.DOTALL)


def kind_of(values: list[str]) -> Kind:
    """Return what these distinct, filled cells are."""
    spellings = {*TRUTHS["true"], *TRUTHS["false"]}
    if not values:
        return Kind.WORD
    if all(value.lower() in spellings for value in values):
        return Kind.TRUTH
    codes = sum(bool(_WHOLE.fullmatch(value) or re.fullmatch(_GROUPED, value)) for value in values)
    if 2 * codes > len(values):
        return Kind.CODE
    if 2 * sum(one_spelling(value) is not None for value in values) > len(values):
        return Kind.ADDRESS
    # In a list, the items of "a, b" also come alone.
    items = {item.strip() for value in values if "," in value for item in value.split(",")}
    listed = items and 2 * len(items.intersection(values)) >= len(items)
    return Kind.LIST if listed or all(map(_LIST.fullmatch, values)) else Kind.WORD


def folded(values: pa.Array, kind: Kind) -> pa.Array:
    """Return trimmed cells as the categories that they stand for, with "" for an empty one.

    >>> folded(pa.array(["80.0", "TRUE", "-", '["a", "b"]', "8,080"]), Kind.CODE).to_pylist()
    ['80', 'true', '', 'a,b', '8080']
    """
    data = text_bytes(values)
    if b".0" in data or b",0" in data:
        values = pc.replace_substring_regex(values, r"^(-?\d+)[.,]0$", r"\1")
    if kind is Kind.TRUTH:
        values = mapped(values, lambda value: _TRUTH_OF.get(value.lower(), value))
    elif b"true" in data.lower() or b"false" in data.lower():
        values = pc.if_else(matches(values, "(?i)true|false"), pc.utf8_lower(values), values)
    if b"[" in data:
        values = mapped(values, _items)
    if kind is Kind.EMPTY and data:
        values = pc.if_else(pc.is_in(pc.utf8_lower(values), pa.array(NO_NUMBER)), NOTHING, values)
    if kind is Kind.ADDRESS and b":" in data:
        values = mapped(values, lambda value: one_spelling(value) or value)
    if kind is Kind.LIST:
        values = pc.replace_substring(values, ", ", ",")
    if kind is Kind.CODE and not data.isdigit():
        digits = pc.replace_substring_regex(values, r"\D", "")
        values = pc.if_else(matches(values, _GROUPED), digits, values)
    if any(mark.encode() in data for mark in EMPTY_MARKS):
        values = pc.if_else(pc.is_in(values, pa.array(EMPTY_MARKS)), NOTHING, values)
    return values


def one_spelling(text: str) -> str | None:
    """Return an IP address as it is usually written, or None for other text.

    >>> one_spelling("::ffff:192.0.2.1"), one_spelling("2001:DB8:0::1"), one_spelling("1.2.3.400")
    ('192.0.2.1', '2001:db8::1', None)
    """
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def without_zeek_escapes(text: str) -> str:
    r"""Return a cell of Zeek's text as its JSON has it.

    >>> print(without_zeek_escapes(r"\\\\caf\xc3\xa9\\a\x2cb\xff"))
    \\café\a,b\xff
    """
    data = re.sub(rb"\\(\\|x[0-9a-f]{2})", _unescaped, text.encode())
    return data.decode(errors="backslashreplace")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[1] == b"\\":
        return b"\\"
    byte = bytes.fromhex(escape[1][1:].decode())
    return byte if byte >= b" " or byte in b"\t\r\n" else escape[0]


def _items(text: str) -> str:
    """Write a JSON list as Zeek does."""
    if not _LIST.fullmatch(text):
        return text
    try:
        return ",".join(
            item if isinstance(item, str) else json.dumps(item) for item in json.loads(text)
        )
    except (ValueError, RecursionError):
        return text
