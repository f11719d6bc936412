"""Write CSV in which the user's text stays text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import first_bytes, holds_any, text_bytes

_MAY_OPEN_FORMULA = np.isin(np.arange(256), [*b"=+-@ \t\n\f\r\0", "＝".encode()[0]])
_FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"(?i)^ *[+-]?([0-9.,]*(e[+-]?[0-9]+)?%?|inf|infinity) *$"
# Semicolons and tabs are quoted too, for spreadsheets that split at them.
_NEEDS_QUOTES = ',"\n\r;\t'


def csv_lines(columns: Iterable[pa.Array]) -> pa.Array:
    """Return each row as one line, with its line end."""
    *cells, last = (
        column.cast(pa.string()) if pa.types.is_primitive(column.type) else _quoted(_inert(column))
        for column in columns
    )
    return pc.binary_join_element_wise(*cells, pc.binary_join_element_wise(last, "\n", ""), ",")


def extended(lines: pa.Array, columns: Iterable[pa.Array]) -> pa.Array:
    """Return lines with more cells at their ends."""
    unended = pc.binary_slice(lines.view(pa.binary()), 0, -1).view(pa.string())
    return pc.binary_join_element_wise(unended, csv_lines(columns), ",")


def csv_header(names: Iterable[str]) -> bytes:
    """Return the line of column names."""
    return text_bytes(csv_lines(pa.array([name]) for name in names))


def csv_table(frame: pd.DataFrame) -> bytes:
    """Return a small frame, with its header."""
    columns = (pa.array(map(str, column), pa.string()) for _, column in frame.items())
    return csv_header(frame.columns) + text_bytes(csv_lines(columns))


def as_written(cell: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell[1:]) else cell


def _inert(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    filled = np.asarray(pc.binary_length(cells)) > 0
    if not (_MAY_OPEN_FORMULA.take(first_bytes(cells)) & filled).any():
        return cells
    formula = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(formula).as_py():
        return cells
    formula = pc.and_not(formula, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)


def _quoted(cells: pa.Array) -> pa.Array:
    if not holds_any(cells, _NEEDS_QUOTES.encode()):
        return cells
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{_NEEDS_QUOTES}]"), quoted, cells)
