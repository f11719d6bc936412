"""Find the rows that are no data: empty ones, repeated headers, totals and remarks."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import IntArray
from helpers.data.tables.numbers import parse_number

MAX_REMARKS = 5

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
# Each of several joined files may start with a byte-order mark.
_PADDING = " \t\r\n\0\xa0\ufeff"


def rows_made_of(columns: Sequence[pa.Array], values: Iterable[Sequence[str]]) -> IntArray:
    """Return the positions of the rows in which each cell, unpadded, is among its `values`."""
    positions = np.arange(len(columns[0]))
    for cells, allowed in zip(columns, values, strict=True):
        left = cells.take(positions) if len(positions) < len(cells) else cells
        among = pc.is_in(pc.utf8_trim(left, _PADDING), pa.array(allowed, pa.string()))
        positions = positions[among.to_numpy(zero_copy_only=False)]
        if len(positions) == 0:
            break
    return positions


def header_rows(columns: Sequence[pa.Array], names: Sequence[str]) -> IntArray:
    """Return the positions of the rows that may be headers: the names, or their words shuffled."""
    words = [name for name in names if name[:1].isalpha()]
    unnamed = (name == f"column_{number}" for number, name in enumerate(names, start=1))
    allowed = ([name, *words, *[""] * blank] for name, blank in zip(names, unnamed, strict=True))
    return rows_made_of(columns, allowed)


def cells_of_row(columns: Sequence[pa.Array], row: int) -> list[str]:
    """Return a row's cells without their padding."""
    return [cells[row].as_py().strip(_PADDING) for cells in columns]


def start_of_remarks(columns: Sequence[pa.Array]) -> int:
    """Return where the last rows begin that are only words, in the first of several columns."""
    first, *others = columns

    def words(row: int) -> int:
        return len(first[row].as_py().split())

    def is_alone(row: int) -> bool:
        return not any(cells[row].as_py().strip() for cells in others)

    end = len(first)
    while (
        len(others) > 1
        and end > max(2, len(first) - MAX_REMARKS)
        and is_alone(end - 1)
        and words(end - 1) > max(words(0), 1)
        and not is_alone(0)
    ):
        end -= 1
    return end


def title_of_totals(columns: Sequence[pa.Array], row: int) -> str | None:
    """Return the row's one word, such as ``Total``, if it sums up the rows above."""
    record = [cells[row].as_py() for cells in columns]
    titles = [n for n, cell in enumerate(record) if _TOTAL.fullmatch(cell.strip())]
    if row < 2 or len(titles) != 1 or sum(parse_number(cell) is None for cell in record) > 1:
        return None
    title = record[titles[0]]
    return title if columns[titles[0]].index(title).as_py() == row else None
