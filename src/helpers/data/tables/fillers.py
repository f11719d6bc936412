"""Clear away what is no data: empty rows, repeated headers, totals and remarks."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import IntArray
from helpers.data.tables.arrays import NOTHING, as_text, first_bytes, is_text, spread
from helpers.data.tables.messages import with_windows_fields
from helpers.data.tables.names import TableError, column_names, name_key, quoted
from helpers.data.tables.numbers import parse_number
from helpers.data.tables.parser import MAX_CELL_BYTES, Reading
from helpers.data.tables.rows import Rows

_MAX_REMARKS = 5
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
# Each of several joined files may start with a byte-order mark.
_PADDING = " \t\r\n\0\xa0\ufeff"


def tidied(rows: Rows, reading: Reading) -> Rows:
    """Drop empty rows and repeated headers, part joined cells, and refuse too large a one."""
    for name, cells in zip(rows.layout.names, rows.batch.columns, strict=True):
        large = is_text(cells) and cells.get_total_buffer_size() > MAX_CELL_BYTES
        if large and pc.max(pc.binary_length(cells)).as_py() > MAX_CELL_BYTES:
            raise TableError(
                f"a cell of {quoted(name)} is over the limit of {MAX_CELL_BYTES:,} bytes."
            )
    if not rows.layout.names:
        return rows
    return with_windows_fields(_last_column_split(_without_fillers(rows, reading)), reading)


def _without_fillers(rows: Rows, reading: Reading) -> Rows:
    names, columns = rows.layout.names, rows.batch.columns
    fillers = []
    for row in _rows_made_of(columns, ["", *names]).tolist():
        cells = [as_text(column[row : row + 1])[0].as_py().strip(_PADDING) for column in columns]
        if any(cells) and column_names(cells) == names:
            reading.note("Rows that repeat the column names were skipped.")
        elif any(cells):
            worded = all(cell[:1].isalpha() for cell in set(cells) - {""})
            if worded and rows.layout.separator and set(column_names(cells)) == set(names):
                raise TableError(
                    f"a row repeats the column names in another order, from {quoted(cells[0])}. "
                    "If files were joined, name them one by one instead."
                )
            continue
        fillers.append(row)
    return rows.take(np.delete(np.arange(len(rows)), fillers)) if fillers else rows


def _rows_made_of(columns: Sequence[pa.Array], values: list[str]) -> IntArray:
    """Return the positions of the rows in which each cell, unpadded, is among the `values`."""
    positions, allowed = np.arange(len(columns[0])), pa.array(values, pa.string())
    # The first byte rules out most cells, and much more quickly.
    may_start = np.zeros(256, dtype=bool)
    may_start[[*first_bytes(allowed), *_PADDING.encode()]] = True
    for cells in columns:
        left = cells.take(positions) if len(positions) < len(cells) else cells
        if not is_text(left):
            positions = positions[np.asarray(left.is_null())]
        elif len(positions := positions[may_start.take(first_bytes(left))]):
            among = pc.is_in(pc.utf8_trim(cells.take(positions), _PADDING), allowed)
            positions = positions[np.asarray(among)]
        if len(positions) == 0:
            break
    return positions


def _last_column_split(rows: Rows) -> Rows:
    """Split the last column if runs of spaces part its name and cells, as IoT-23's labels are."""
    layout = rows.layout
    gap = " +" if layout.escaped else "  +"  # Zeek's own names hold no spaces at all.
    if len(parts := re.split(gap, layout.names[-1])) < 2:
        return rows
    columns, joined = rows.batch.columns[:-1], rows.cells(layout.names[-1])
    pattern = "^ *" + gap.join(f"(?P<p{n}>.*?)" for n in range(len(parts))) + " *$"
    fitting = [bool(re.match(pattern, cell)) for cell in spread(joined, 20)]
    if 2 * sum(fitting) < len(fitting):
        return rows

    def with_first_part(keys: frozenset[str]) -> frozenset[str]:
        return keys | {name_key(parts[0])} if name_key(layout.names[-1]) in keys else keys

    head, *rest = pc.extract_regex(joined, pattern).flatten()
    names = column_names([*layout.names[:-1], *parts])
    categorical, lists = map(with_first_part, (layout.categorical, layout.lists))
    return Rows.of(
        replace(layout, names=names, categorical=categorical, lists=lists),
        [*columns, pc.coalesce(head, joined), *(cells.fill_null(NOTHING) for cells in rest)],
    )


def without_footer(rows: Rows, reading: Reading) -> Rows:
    """Drop what people put under a table: a row of totals, and remarks."""
    if len(rows) == 0:
        return rows
    rows = _without_fillers(rows, reading)
    columns = rows.batch.columns
    end = _start_of_remarks(columns)
    if end < len(rows):
        reading.note(skipped_footer(len(rows) - end, columns[0][end].as_py()))
    if end > 2 and (title := _title_of_totals(columns, end - 1)):
        reading.note(f"The last row, {quoted(title)}, was skipped as a row of totals.")
        end -= 1
    return Rows(rows.layout, rows.batch[:end])


def skipped_footer(lines: int, first: str) -> str:
    """Return the note on the remarks under a table."""
    return f"Skipped {lines} line(s) under the table, from {quoted(first)}."


def _start_of_remarks(columns: Sequence[pa.Array]) -> int:
    """Return where the last rows begin that are only words, in the first of several columns."""
    first, *others = columns

    def words(row: int) -> int:
        return len(first[row].as_py().split())

    def is_alone(row: int) -> bool:
        return not any(cells[row].as_py().strip() for cells in others)

    end = len(first)
    while (
        len(others) > 1
        and end > max(2, len(first) - _MAX_REMARKS)
        and is_alone(end - 1)
        and words(end - 1) > max(words(0), 1)
        and not is_alone(0)
    ):
        end -= 1
    return end


def _title_of_totals(columns: Sequence[pa.Array], row: int) -> str | None:
    """Return the row's one word, such as ``Total``, if it sums up the rows above."""
    record = [cells[row].as_py() for cells in columns]
    titles = [n for n, cell in enumerate(record) if _TOTAL.fullmatch(cell.strip())]
    if len(titles) != 1 or sum(parse_number(cell) is None for cell in record) > 1:
        return None
    title = record[titles[0]]
    return title if columns[titles[0]].index(title).as_py() == row else None
