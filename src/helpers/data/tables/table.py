"""A file's rows as text, in batches, whatever its format."""

import time
import unicodedata
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import FloatArray, IntArray
from helpers.data.tables.arrays import NOTHING, mapped, spread, trimmed
from helpers.data.tables.arrays import text_bytes as text_bytes
from helpers.data.tables.categories import Kind, folded, without_zeek_escapes
from helpers.data.tables.fillers import (
    MAX_REMARKS,
    cells_of_row,
    header_rows,
    rows_made_of,
    start_of_remarks,
    title_of_totals,
)
from helpers.data.tables.marks import Evidence, Marks
from helpers.data.tables.numbers import (
    NO_NUMBER,
    Mark,
    Notation,
    Numbers,
    parse_numbers,
)
from helpers.data.tables.times import parse_times, shows_day_first

MAX_COLUMNS = 5_000
MAX_CELL_BYTES = 1_000_000
BATCH_BYTES = 8_000_000

Columns = list[pa.Array]
"""One array of text per column, without nulls."""

_SMALL_BYTES = 100_000
NOT_LEARNT = Notation()
"""The notation of a column of which nothing is known beforehand."""


class TableError(ValueError):
    """A file cannot be read as a table. The message names the file and the cause."""


@lru_cache(maxsize=4 * MAX_COLUMNS)
def name_key(name: str) -> str:
    """Return what is left of a column name when case and padding are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quoted(text: str, width: int = 40) -> str:
    """Return a short, one-line quotation of a cell for a message."""
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """Trim names, name the unnamed by position, and number the repeats.

    >>> column_names([" bytes", "", "Bytes"])
    ('bytes', 'column_2', 'Bytes_2')
    """
    check_width(len(header))
    given = [cell.strip() or f"column_{n}" for n, cell in enumerate(header, start=1)]
    taken = {name_key(name) for name in given}
    repeats: dict[str, int] = {}
    names = []
    for name in given:
        key = name_key(name)
        number = repeats.get(key, 0) + 1
        while number > 1 and f"{key}_{number}" in taken:
            number += 1
        repeats[key] = number
        names.append(name if number == 1 else f"{name}_{number}")
    return tuple(names)


def check_width(columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise TableError(f"it has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def columns_of(records: Iterable[Sequence[str]]) -> Iterator[Columns]:
    """Turn records of equal length into batches of columns."""
    batch: list[Sequence[str]] = []
    size = 0
    for record in records:
        batch.append(record)
        size += sum(map(len, record)) + 4 * len(record)
        if size > BATCH_BYTES:
            yield [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
            batch, size = [], 0
    if batch:
        yield [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Report whatever goes wrong while reading as one line that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise TableError(
            f"{path}: it is not {error.encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding, such as --encoding cp1252 (Windows) or --encoding utf-16."
        ) from error
    except TableError as error:
        raise TableError(f"{path}: {error}") from error
    except Exception as error:  # Each decompressor and reader has its own exceptions.
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
        raise TableError(f"{path}: it cannot be read: {cause}") from error


@dataclass
class Table:
    """An opened file.

    Attributes
    ----------
    path : Path
    format : str
        Such as ``"comma-separated text"``.
    names : tuple of str
        Distinct column names. An empty file has none.
    read : callable
        Starts a pass through the file.
    notes : list of str
        What was skipped or assumed in reading.
    empty_marks : tuple of str
        What the format writes for an empty cell.
    categorical, lists : frozenset of str
        Columns that the file itself declares to be categories, and lists.
    typed : frozenset of str
        Columns that the file stores as numbers. Their text is exact, and their points are
        decimal whatever other cells suggest.
    may_lack_columns : bool
        Whether the format leaves out a column in which no row has a value, as JSON does.
    separator : str
        What parts the cells of delimited text.
    decimal : {".", ",", None}
        The decimal mark that the user named.
    """

    path: Path
    format: str
    names: tuple[str, ...]
    read: Callable[[], Generator[Columns, None, None]]
    notes: list[str] = field(default_factory=list)
    empty_marks: tuple[str, ...] = ()
    categorical: frozenset[str] = frozenset()
    lists: frozenset[str] = frozenset()
    typed: frozenset[str] = frozenset()
    may_lack_columns: bool = False
    separator: str = ""
    decimal: Mark | None = None
    _small: "Rows | None" = field(default=None, init=False, repr=False, compare=False)
    _day_first: dict[int, bool] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name_key(name): position for position, name in enumerate(self.names)}

    def position(self, name: str) -> int | None:
        """Find a column, whatever the case and padding of its name."""
        return self._positions.get(name_key(name))

    def widen(self, names: tuple[str, ...], typed: frozenset[str]) -> None:
        """Take more columns, which `read` must then yield."""
        self.names, self.typed, self._small = names, typed, None
        for cached in ("_positions", "_layout", "_marks", "_readings"):
            vars(self).pop(cached, None)

    def declares(self, name: str, among: frozenset[str]) -> bool:
        """Whether a column is in `categorical`, `lists` or `typed`, however its name is spelled."""
        position = self.position(name) if among else None
        return position is not None and self.names[position] in among

    def reads_like(self, other: "Table") -> bool:
        """Whether the other table's rows would mean the same in this one."""
        return self is other or (
            self._layout == other._layout and self._readings == other._readings
        )

    @cached_property
    def _layout(self) -> tuple[object, ...]:
        # Syslog leaves out the year, which then depends on the file's age.
        day = self._written // 86_400 if self.format == "syslog" else None
        return self.names, self.format, self.empty_marks, self.categorical, self.typed, day

    @cached_property
    def _readings(self) -> object:
        return self._marks.readings(self.decimal)

    @cached_property
    def _written(self) -> float:
        return self.path.stat().st_mtime if self.path.is_file() else time.time()

    def note(self, text: str) -> None:
        """Record something that the user should know, once."""
        if text not in self.notes:
            self.notes.append(text)

    def first_columns(self) -> Columns:
        """Return the first batch, to weigh how the file is written; without rows, no columns."""
        if self._small is not None:
            return self._small.columns
        with naming(self.path), closing(self.read()) as batches:
            return next(batches, [])

    def batches(self) -> Iterator["Rows"]:
        """Yield the rows in order, without empty rows, repeated headers, totals or a footer."""
        if self._small is not None:
            yield self._small
            return
        held, alone = None, True
        with naming(self.path):
            for columns in self.read():
                rows = Rows(self, columns).without_fillers()
                if len(rows) == 0:
                    continue
                if held is not None and len(rows) <= MAX_REMARKS:
                    pairs = zip(held.columns, rows.columns, strict=True)
                    rows = Rows(self, [pa.concat_arrays(pair) for pair in pairs])
                elif held is not None:
                    yield held
                    alone = False
                held = rows
            if held is not None:
                held = held.without_footer()
                # Hundreds of small files cost far more to open again than to keep.
                if alone and sum(c.get_total_buffer_size() for c in held.columns) < _SMALL_BYTES:
                    self._small = held
                yield held

    @cached_property
    def _marks(self) -> Marks:
        pairs = zip(self.names, self.first_columns(), strict=False)
        columns = [Evidence.of(cells, typed=name in self.typed) for name, cells in pairs]
        return Marks.of(columns, self.separator)

    def notation(self, name: str, learnt: Notation = NOT_LEARNT) -> Notation:
        """Return how a column writes numbers here; what was `learnt` fills the file's silences."""
        position = self.position(name)
        if position is None:
            return learnt
        notation = self._marks.notation(position, self.decimal, learnt)
        return (
            notation._replace(point="decimal") if self.names[position] in self.typed else notation
        )

    def notation_for(self, cells: pa.Array, name: str, learnt: Notation) -> Notation:
        """Return the notation, without weighing the file if these cells cannot depend on it."""
        data = text_bytes(cells)
        if b"," not in data and (b"." not in data or self.declares(name, self.typed)):
            return learnt._replace(point="decimal")
        notation = self.notation(name, learnt)
        if notation.comma == "decimal" and b"," in data:
            self.note("Commas in numbers were read as decimal marks.")
        elif notation.comma == "list" and b"," in data:
            self.note(f"Where a cell of {quoted(name)} lists several numbers, the first was read.")
        return notation

    def text(self, cells: pa.Array) -> pa.Array:
        """Return some of its cells trimmed and in one Unicode form, with "" for an empty one."""
        cells = trimmed(cells)
        if not self.empty_marks:
            return cells
        return pc.if_else(pc.is_in(cells, pa.array(self.empty_marks)), NOTHING, cells)

    def categories(self, cells: pa.Array, name: str, kind: Kind) -> pa.DictionaryArray:
        """Return some cells of a column as positions in a list of categories, which may repeat."""
        encoded = cells.dictionary_encode()
        values = self.text(encoded.dictionary)
        data = text_bytes(values)
        if kind == "code" and b"," in data and self.notation(name).comma == "list":
            kind = "word"  # 53,443 is two ports.
        if self.format == "Zeek log" and b"\\" in data and kind != "as written":
            values = mapped(values, without_zeek_escapes)
        return pa.DictionaryArray.from_arrays(encoded.indices, folded(values, kind), safe=False)

    def times(self, cells: pa.Array, position: int) -> FloatArray:
        """Return some cells of a column as Unix seconds."""
        if position not in self._day_first:
            self._day_first[position] = shows_day_first(spread(self.first_columns()[position], 50))
        return parse_times(cells, day_first=self._day_first[position], now=self._written)


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with their cells as the file has them."""

    table: Table
    columns: Columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def take(self, positions: IntArray) -> "Rows":
        """Return the rows at these positions."""
        if len(positions) == len(self) and (positions == np.arange(len(self))).all():
            return self
        batch = pa.RecordBatch.from_arrays(self.columns, self.table.names)
        return Rows(self.table, batch.take(positions).columns)

    def cells(self, name: str) -> pa.Array:
        """Return a column unchanged; it is empty if the table lacks it."""
        position = self.table.position(name)
        return pa.repeat(NOTHING, len(self)) if position is None else self.columns[position]

    def text(self, name: str) -> pa.Array:
        """Return a column trimmed and in one Unicode form, with "" for an empty cell."""
        return self.table.text(self.cells(name))

    def categories(self, name: str, kind: Kind = "word") -> pa.Array:
        """Return a column as text that is the same in every format: 80 for 80.0, "" for a dash."""
        return self.table.categories(self.cells(name), name, kind).dictionary_decode()

    def numbers(self, name: str, learnt: Notation = NOT_LEARNT) -> Numbers:
        """Return a column as numbers; see `Table.notation`."""
        cells = self.cells(name)
        if set(self.table.empty_marks) - NO_NUMBER:
            cells = self.text(name)
        return parse_numbers(cells, self.table.notation_for(cells, name, learnt))

    def times(self, name: str) -> FloatArray:
        """Return a column as Unix seconds, NaN where unreadable; see `parse_times`."""
        position = self.table.position(name)
        if position is None:
            return np.full(len(self), np.nan)
        return self.table.times(self.text(name), position)

    def without_fillers(self) -> "Rows":
        """Drop empty rows and repeated headers, and refuse a cell that is too large."""
        for name, cells in zip(self.table.names, self.columns, strict=True):
            large = cells.get_total_buffer_size() > MAX_CELL_BYTES
            if large and pc.max(pc.binary_length(cells)).as_py() > MAX_CELL_BYTES:
                raise TableError(
                    f"a cell of {quoted(name)} is over the limit of {MAX_CELL_BYTES:,} bytes."
                )
        empty = rows_made_of(self.columns, [[""]] * len(self.columns))
        worded = np.setdiff1d(header_rows(self.columns, self.table.names), empty)
        headers = np.array([row for row in worded if self._is_header(row)], dtype=np.int64)
        if len(headers):
            self.table.note("Rows that repeat the column names were skipped.")
        if len(empty) + len(headers) == 0:
            return self
        return self.take(np.delete(np.arange(len(self)), np.concatenate([empty, headers])))

    def _is_header(self, row: int) -> bool:
        """Whether a row of column names repeats the header. In another order, they are refused."""
        cells, names = cells_of_row(self.columns, row), self.table.names
        if column_names(cells) == names:
            return True
        if self.table.separator and set(column_names(cells)) == set(names):
            raise TableError(
                f"a row repeats the column names in another order, from {quoted(cells[0])}. If "
                "files were joined, name them one by one instead."
            )
        return False

    def without_footer(self) -> "Rows":
        """Drop what people put under a table: a row of totals, and remarks."""
        table = self.table
        if not (table.separator or table.format == "workbook"):
            return self  # Programs wrote every row.
        end = start_of_remarks(self.columns)
        if end < len(self):
            table.note(skipped_footer(len(self) - end, self.columns[0][end].as_py()))
        if title := title_of_totals(self.columns, end - 1):
            table.note(f"The last row, {quoted(title)}, was skipped as a row of totals.")
            end -= 1
        return self if end == len(self) else Rows(table, [cells[:end] for cells in self.columns])


def skipped_footer(lines: int, first: str) -> str:
    """Return the note on the remarks under a table."""
    return f"Skipped {lines} line(s) under the table, from {quoted(first)}."
