"""Read single rows back from ``scores.csv``, so that no text need be kept while scoring."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from helpers.data.tables import Rows, Table

_GUARD = re.compile(r"'(?=[\s\x00]*[=+\-@＝＋－＠]|[\t\r])")


def fetch_rows(path: Path, starts: Iterable[int]) -> Rows:
    """Return the rows whose lines start at these bytes, of which there must be at least one."""
    with path.open("rb") as file:
        names = next(csv.reader([_record(file, 0).decode("utf-8-sig")]))
        text = b"".join(_record(file, start) for start in starts)
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [column.combine_chunks() for column in cells.columns]
    table = Table(path, "results", tuple(map(without_guard, names)), lambda: (c for c in [columns]))
    return Rows(table, columns)


def without_guard(cell: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if _GUARD.match(cell) else cell


def _record(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    lines = [file.readline()]
    quotes = lines[0].count(b'"')
    while quotes % 2 and lines[-1]:  # A quoted cell may hold line ends.
        lines.append(file.readline())
        quotes += lines[-1].count(b'"')
    return b"".join(lines)
