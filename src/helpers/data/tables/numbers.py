"""Read numbers as people, spreadsheets and dashboards write them."""

import math
import re
import unicodedata
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables.arrays import (
    cast_or_none,
    empty_or_among,
    holds_any,
    matches,
    with_nulls,
)
from helpers.data.tables.units import HEX, SHARE, conversion, seconds_in

Mark = Literal[".", ","]
Meaning = Literal["decimal", "thousands", "list", "unknown"]

NO_NUMBER = frozenset(
    {"", "-", "--", "?", "na", "n/a", "nan", "null", "none", "nil", "<na>", "(empty)", "\\n"}
)
"""What stands for an empty cell in a column of numbers, in lower case."""

STRAY_SHARE = 0.1
"""A column remains numeric if one cell, or up to this share of its cells, holds other text."""

_POINT = re.compile(r"([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?|inf(inity)?|∞", re.ASCII)
# Four groups between points are more likely an IP address than a number.
_COMMA = re.compile(
    r"([1-9]\d{0,2}((\.\d{3}){1,2}|([ ']\d{3})+|(\.\d{3})+(?=,))|\d*)(,\d+)?(e[+-]?\d+)?", re.ASCII
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_UNMISTAKABLE = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?", re.ASCII)
_SUFFIXED = re.compile(r"(.*\d) ?([^\W\d_]{1,7}(?:/s)?)")
HEX_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_SEVERAL = re.compile(r"(-?\d+)(?:,-?(?:0|[1-9]\d*))+", re.ASCII)
_MINUTES_AND_SECONDS = re.compile(r"(\d+):([0-5]\d(?:\.\d+)?)", re.ASCII)
_NOT_IN_A_NUMBER = re.compile(r":|[^\W\deE]")
_LONGEST = 400


class Notation(NamedTuple):
    """How a column writes its numbers.

    Attributes
    ----------
    point, comma : str
        What the mark means in a cell that reads both ways, such as ``1.234`` or ``1,234``.
        Where commas make a ``"list"``, such a cell stands for the first of its numbers.
    unit : str
        What a bare number counts, such as ``"ms"``.
    """

    point: Meaning = "unknown"
    comma: Meaning = "unknown"
    unit: str = ""


PLAIN = Notation("decimal", "thousands")
NOT_LEARNT = Notation()
"""The notation of a column of which nothing is known beforehand."""


class Numbers(NamedTuple):
    """A column as floats.

    The value is NaN where a cell is empty, holds other text (`stray`), or could be either of two
    numbers (`ambiguous`).
    """

    values: FloatArray
    stray: BoolArray
    ambiguous: BoolArray

    @property
    def is_numeric(self) -> bool:
        """Whether the column is one of numbers, stray cells aside."""
        numbers = int((~np.isnan(self.values) | self.ambiguous).sum())
        strays = int(self.stray.sum())
        return numbers > 0 and strays <= max(1, STRAY_SHARE * (numbers + strays))


class AmbiguousNumberError(ValueError):
    """A cell such as ``1,234``, where nothing says what its mark means."""


def split_suffix(text: str) -> tuple[str, str]:
    """Split a cell such as ``9.4 G`` into its number and its suffix, which may be ""."""
    text = unicodedata.normalize("NFKC", text[: _LONGEST + 1]).strip(" \t\r\n\0")
    suffixed = _SUFFIXED.fullmatch(text) if text[-1:].isalpha() else None
    return (suffixed[1], suffixed[2]) if suffixed else (text, "")


def _sign_and_digits(text: str) -> tuple[int, str]:
    digits = text.lower().replace("−", "-").replace("’", "'").strip(" $€£%")
    if digits.startswith("(") and digits.endswith(")"):
        return -1, digits[1:-1].lstrip("$€£")
    if digits.startswith("-"):
        return -1, digits[1:].lstrip("$€£")
    if digits.endswith("-"):
        return -1, digits[:-1]
    return 1, digits.removeprefix("+")


def possible_marks(text: str) -> str:
    """Return the decimal marks with which the cell is a number: none, one or both.

    >>> possible_marks("0,5"), possible_marks("1,234"), possible_marks("10.0.0.1")
    (',', '.,', '')
    """
    if "." in text and _UNMISTAKABLE.fullmatch(text):
        return "."
    digits = _sign_and_digits(split_suffix(text)[0])[1]
    return "." * bool(_POINT.fullmatch(digits)) + "," * bool(_COMMA.fullmatch(digits))


def parse_number(text: str, notation: Notation = PLAIN) -> float | None:
    """Return the number, NaN for an empty cell, or None for other text.

    >>> parse_number("12,5"), parse_number("1,234"), parse_number("1.5 k")
    (12.5, 1234.0, 1500.0)
    """
    if len(text) > _LONGEST:
        return None
    if _UNMISTAKABLE.fullmatch(text):
        return float(text)
    if notation.comma == "list" and (several := _SEVERAL.fullmatch(text.strip())):
        return float(several[1])
    if text.strip().lower() in NO_NUMBER:
        return math.nan
    if notation.unit == HEX and HEX_NUMBER.fullmatch(text.strip()):
        return float(int(text, 16))
    number, suffix = split_suffix(text)
    # Elsewhere, 11:39 is more often a time of day.
    if notation.unit == "s" and (short := _MINUTES_AND_SECONDS.fullmatch(number + suffix)):
        return 60 * int(short[1]) + float(short[2])
    if _NOT_IN_A_NUMBER.search(number):
        if (seconds := seconds_in(number + suffix)) is not None:
            number, suffix = f"{seconds:.9f}", "s"
        elif text[0].isalpha() and text[0] not in "iI":  # Of words, only "inf" is a number.
            return None
    factor = conversion(suffix, notation.unit) if suffix else 1.0
    value = None if factor is None else _bare_number(number, notation)
    if value is None or factor is None:
        return None
    return value / 100 if notation.unit == SHARE and "%" in number else value * factor


def _bare_number(text: str, notation: Notation) -> float | None:
    sign, digits = _sign_and_digits(text)
    if _EITHER.fullmatch(digits):
        meaning = notation.comma if "," in digits else notation.point
        if meaning == "unknown":
            raise AmbiguousNumberError(text)
        digits = digits[:-4] + "." * (meaning == "decimal") + digits[-3:]
    elif not _POINT.fullmatch(digits):
        if not _COMMA.fullmatch(digits):
            return None
        digits = digits.replace(".", "").replace(",", ".")
    try:
        return sign * float(re.sub("[, ']", "", digits).replace("∞", "inf"))
    except ValueError:
        return None


def parse_numbers(cells: pa.Array, notation: Notation) -> Numbers:
    """Parse a column of text, as `parse_number` would each cell."""
    if notation.point == "decimal" or not holds_any(cells, b"."):
        values = _cast(cells)
        if values is not None:
            return Numbers(values, *np.zeros((2, len(cells)), dtype=bool))
    encoded = cells.dictionary_encode()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    # Arrow converts the usual forms; only the rest go through Python.
    pattern, simple = r"[+-]?[0-9]+", texts
    if notation.point == "decimal" and notation.comma == "thousands":
        pattern = r"[+-]?([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?"
        simple = pc.replace_substring(texts, ",", "")
    elif notation.comma == "decimal":
        pattern, simple = pattern + "(,[0-9]+)?", pc.replace_substring(texts, ",", ".")
    elif notation.point == "decimal":
        pattern += r"(\.[0-9]+)?"
    usual = matches(texts, pattern)
    values = pc.cast(pc.if_else(usual, simple, "nan"), pa.float64()).to_numpy().copy()
    stray, ambiguous = np.zeros((2, len(texts)), dtype=bool)
    rest = np.flatnonzero(~usual)
    for position, text in zip(rest, texts.take(rest).to_pylist(), strict=True):
        try:
            number = parse_number(text, notation)
        except AmbiguousNumberError:
            ambiguous[position] = True
            continue
        stray[position] = number is None
        values[position] = math.nan if number is None else number
    codes = encoded.indices.to_numpy()
    return Numbers(values[codes], stray[codes], ambiguous[codes])


def _cast(cells: pa.Array) -> FloatArray | None:
    """Return the values if every cell is empty or a number as programs write it."""
    cells = with_nulls(cells, empty_or_among(cells, ["-"]))
    values = whole_numbers(cells)
    if values is None:
        values = cast_or_none(cells, pa.float64())
    return None if values is None else np.asarray(values, np.float64)


def whole_numbers(cells: pa.Array) -> pa.Array | None:
    """Return 64-bit integers if every cell is only digits, with or without a minus sign."""
    if not len(cells) or holds_any(cells, b".xX+"):  # Arrow would take 0x1a4, too.
        return None
    return cast_or_none(cells, pa.int64()) or cast_or_none(cells, pa.uint64())
