"""Read rows from a pipe as they arrive, with the values that a file of them would give."""

import codecs
import csv
import select
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from helpers.data.tables import zeek
from helpers.data.tables.delimited import Dialect, find_dialect, fitted
from helpers.data.tables.header import filled, find_header
from helpers.data.tables.joined import split_joined
from helpers.data.tables.json_records import Keys, record_of_line, records_in
from helpers.data.tables.line_logs import LineLog, line_log_of
from helpers.data.tables.numbers import Mark
from helpers.data.tables.streams import MAX_LINE_CHARACTERS
from helpers.data.tables.table import (
    MAX_CELL_BYTES,
    MAX_COLUMNS,
    Columns,
    Rows,
    Table,
    TableError,
    column_names,
    name_key,
)

STANDARD_INPUT = Path("-")

_BATCH_BYTES = 2_000_000
_GATHER_SECONDS = 0.05
_REMEMBERED_ROWS = 200
_LINES_IN_A_CELL = 100


def stream_rows(
    source: BinaryIO,
    encoding: str,
    skipped: Callable[[str], None],
    *,
    decimal: Mark | None = None,
    names: Sequence[str] = (),
) -> Iterator[Rows]:
    """Yield the rows of whatever whole lines have arrived, without waiting for more.

    The lines may be JSON, Zeek's, delimited text, an access log or syslog.

    Parameters
    ----------
    source : binary stream
    encoding : str
    skipped : callable
        Told of each bad line, which is then left out.
    decimal : {".", ",", None}
        As for `open_table`.
    names : sequence of str
        The columns to expect. They tell a header from a row, and stand in for a header that has
        scrolled by, as with ``tail -f``.
    """
    parser = _Parser(names, skipped)
    earlier: Rows | None = None
    for lines in _arriving(source, encoding):
        groups = groupby(parser.records(lines), key=lambda pair: pair[0])
        parts = (_tables(layout, [pair[1] for pair in group], skipped) for layout, group in groups)
        for table, columns in chain.from_iterable(parts):
            # The first rows show how the stream writes its numbers, as a file's first rows do.
            known = columns
            if earlier is not None and earlier.table.names == table.names:
                known = [pa.concat_arrays(p) for p in zip(earlier.columns, columns, strict=True)]
            earlier = Rows(table, [cells[:_REMEMBERED_ROWS] for cells in known])
            table.read = _reading(known)
            table = split_joined(table)
            table.decimal = decimal
            start = len(known[0]) - len(columns[0])
            rows = Rows(table, [cells[start:] for cells in table.first_columns()]).without_fillers()
            if len(rows):
                yield rows


def _tables(
    layout: "_Layout", records: list[Any], skipped: Callable[[str], None]
) -> Iterator[tuple[Table, Columns]]:
    """Yield the records as one table, or as several if their keys are too many together."""
    try:
        table, columns = layout.table(records)
    except (TableError, RecursionError):
        if len(records) == 1:
            skipped("a record has too many keys, or nests them too deeply.")
            return
        for half in (records[: len(records) // 2], records[len(records) // 2 :]):
            yield from _tables(layout, half, skipped)
        return
    if columns:
        yield table, columns


def _reading(columns: Columns) -> Callable[[], Generator[Columns, None, None]]:
    def read() -> Generator[Columns, None, None]:
        yield columns

    return read


def _arriving(source: Any, encoding: str) -> Iterator[list[str]]:
    """Yield the whole lines that have come, without their ends. An endless one is cut short."""
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    pending = ""
    while data := source.read1(_BATCH_BYTES):
        # A pipe holds little at a time, and larger batches score faster.
        chunks, deadline = [data], time.monotonic() + _GATHER_SECONDS
        while data and sum(map(len, chunks)) < _BATCH_BYTES and _has_more(source, deadline):
            chunks.append(data := source.read1(_BATCH_BYTES))
        *lines, pending = (pending + decoder.decode(b"".join(chunks))).split("\n")
        pending = pending[: MAX_LINE_CHARACTERS + 1]
        yield lines
    yield [pending + decoder.decode(b"", final=True)]


def _has_more(source: Any, deadline: float) -> bool:
    try:
        return time.monotonic() < deadline and bool(select.select([source], [], [], 0.002)[0])
    except (OSError, ValueError):  # Windows cannot ask a pipe, and a buffer has no descriptor.
        return False


def _transposed(records: list[list[str]]) -> Columns:
    return [pa.array(cells, pa.string()) for cells in zip(*records, strict=True)]


class _Json:
    def records(self, line: str) -> list[Any]:
        return records_in(record_of_line(line))

    def table(self, records: list[Any]) -> tuple[Table, Columns]:
        keys = Keys()
        columns = keys.columns(records)
        table = keys.table(STANDARD_INPUT, None)
        return table, [columns[name] for name in table.names]


class _Zeek:
    def __init__(self, comments: zeek.Comments) -> None:
        self._comments = zeek.Comments(comments.separator, dict(comments.settings))

    def records(self, line: str) -> list[Any]:
        return [self._comments.split(line)]

    def table(self, records: list[Any]) -> tuple[Table, Columns]:
        return self._comments.table(STANDARD_INPUT, None), _transposed(records)


class _Log:
    def __init__(self, log: LineLog) -> None:
        self._log = log

    def records(self, line: str) -> list[Any]:
        return [line.strip("\0 \t\r")]

    def table(self, records: list[Any]) -> tuple[Table, Columns]:
        columns, _ = self._log.columns(pa.array(records, pa.string()))
        return self._log.table(STANDARD_INPUT, None), columns


class _OpenQuoteError(TableError):
    """A quoted cell may go on in the next line."""


class _Delimited:
    def __init__(self, dialect: Dialect, names: tuple[str, ...]) -> None:
        self._dialect, self._names = dialect, names
        self._starts = tuple(name + dialect.separator for name in names)

    def renamed_by(self, line: str) -> "_Delimited | None":
        """Return the new layout if this is the header of a next file, with its own columns."""
        if not line.startswith(self._starts):
            return None
        cells = column_names(line.split(self._dialect.separator)[:MAX_COLUMNS])
        known = 2 * len(set(cells) & set(self._names)) > max(len(cells), 2)
        return _Delimited(self._dialect, cells) if known else None

    def records(self, line: str) -> list[Any]:
        separator = self._dialect.separator
        if '"' not in line and separator != " ":
            return [fitted(line.split(separator), len(self._names))]
        try:
            padded = Dialect(separator, separator == " " or f'{separator} "' in line)
            try:
                record = fitted(next(self._dialect.reader([line], strict=True)), len(self._names))
            except TableError:
                record = fitted(next(padded.reader([line], strict=True)), len(self._names))
        except csv.Error as error:
            if separator == "\t" and line.count("\t") == len(self._names) - 1:
                return [line.split("\t")]
            kind = _OpenQuoteError if "end of data" in str(error) else TableError
            raise kind("has a quotation mark that is not closed, or not doubled.") from None
        return [record]

    def table(self, records: list[Any]) -> tuple[Table, Columns]:
        dialect, columns = self._dialect, _transposed(records)
        read = _reading(columns)
        table = Table(
            STANDARD_INPUT, dialect.format, self._names, read, separator=dialect.separator
        )
        return table, columns


_Layout = _Json | _Zeek | _Log | _Delimited


class _Parser:
    """Follows the layout of a stream, which its first usable line or a new header sets."""

    def __init__(self, names: Sequence[str], skipped: Callable[[str], None]) -> None:
        self._names, self._skipped = tuple(names), skipped
        self._keys = set(map(name_key, names))
        self._comments = zeek.Comments()
        self._layout: _Layout | None = None
        self._number, self._commented = 0, False
        self._open: list[str] = []

    def records(self, lines: list[str]) -> Iterator[tuple[_Layout, Any]]:
        for line in lines:
            self._number += 1
            try:
                records = self._records(line.removesuffix("\r"))
            except TableError as error:
                self._skipped(f"line {self._number:,} {error}")
                continue
            for record in records:
                assert self._layout is not None
                yield self._layout, record

    def _records(self, line: str) -> list[Any]:
        if len(line) > MAX_CELL_BYTES // 4 and len(line.encode(errors="replace")) > MAX_CELL_BYTES:
            raise TableError(f"is over the limit of {MAX_CELL_BYTES:,} bytes.")
        if self._open:
            return self._continued(line)
        if not line.strip():
            return []
        if line.startswith(zeek.FIRST_COMMENTS) or (line[0] == "#" and self._commented):
            self._comments.read(line)
            self._commented = True
            self._layout = _Zeek(self._comments) if self._comments.fields else self._layout
            return []
        if self._layout is None and self._takes_as_header(line):
            return []
        if isinstance(self._layout, _Delimited) and (renamed := self._layout.renamed_by(line)):
            self._layout = renamed
            return []
        assert self._layout is not None
        try:
            return self._layout.records(self._checked(line))
        except _OpenQuoteError:
            self._open = [line]
            return []

    def _checked(self, line: str) -> str:
        """Treat bytes that are not text as the file readers do."""
        if line.isascii():
            return line
        clean = line.encode(errors="surrogateescape").decode(errors="backslashreplace")
        if clean != line and not isinstance(self._layout, _Zeek | _Log):
            raise TableError("is not text in the stream's encoding; see --encoding.")
        return clean

    def _continued(self, line: str) -> list[Any]:
        """Add a line to a quoted cell, unless it is a whole row: then the quotation was a fault."""
        assert self._layout is not None
        held, self._open = self._open, []
        try:
            records = self._layout.records(self._checked(line))
        except TableError:
            try:
                return self._layout.records(self._checked("\n".join([*held, line])))
            except _OpenQuoteError:
                if len(held) < _LINES_IN_A_CELL:
                    self._open = [*held, line]
                    return []
            except TableError:
                pass
            self._report_open(held)
            raise
        self._report_open(held)
        return records

    def _report_open(self, held: list[str]) -> None:
        for number in range(self._number - len(held), self._number):
            self._skipped(f"line {number:,} is inside a quotation that is not closed.")

    def _takes_as_header(self, line: str) -> bool:
        """Set the layout by a first line, and tell whether that line only names the columns."""
        if line.lstrip().startswith("{"):
            record_of_line(line)
            self._layout = _Json()
            return False
        if log := line_log_of([line]):
            self._layout = _Log(log)
            return False
        try:
            dialect = find_dialect([line])
            cells = next(dialect.reader([line]))
        except csv.Error as error:
            raise TableError(f"cannot be split into cells: {error}.") from None
        named = sum(name_key(cell) in self._keys for cell in cells)
        if not self._names:
            header = find_header([cells])
            self._layout = _Delimited(dialect, header.names)
            return header.skip > 0
        if 2 * named >= min(filled(cells), len(self._names)) and named:
            self._layout = _Delimited(dialect, column_names(cells))
            return True
        if len(cells) != len(self._names):
            raise TableError(f"is no header, nor a row of the {len(self._names)} columns expected.")
        self._layout = _Delimited(dialect, self._names)
        return False
