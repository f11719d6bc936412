"""Tell, line by line, what a live stream holds: its layout may start late, or change."""

import csv
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from helpers.data.tables import zeek
from helpers.data.tables.delimited import Dialect, find_dialect, fitted
from helpers.data.tables.header import filled, find_header
from helpers.data.tables.json_records import Keys, record_of_line, records_in
from helpers.data.tables.line_logs import LineLog, line_log_of
from helpers.data.tables.table import (
    MAX_CELL_BYTES,
    MAX_COLUMNS,
    Columns,
    Table,
    TableError,
    column_names,
    name_key,
)

STANDARD_INPUT = Path("-")

_LINES_IN_A_CELL = 100
_NEW_COLUMNS = re.compile(r'("?[^\W\d][\w. ]*"?[,;\t|])+')
_NOT_TEXT = "is not text in the stream's encoding; see --encoding."


def reading(columns: Columns) -> Callable[[], Generator[Columns, None, None]]:
    """Return a table's `read` for cells that are already in memory."""

    def read() -> Generator[Columns, None, None]:
        yield columns

    return read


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
        self.dialect, self.names = dialect, names

    def records(self, line: str) -> list[Any]:
        separator = self.dialect.separator
        if '"' not in line and separator != " ":
            return [fitted(line.split(separator), len(self.names))]
        try:
            padded = Dialect(separator, separator == " " or f'{separator} "' in line)
            try:
                record = fitted(next(self.dialect.reader([line], strict=True)), len(self.names))
            except TableError:
                record = fitted(next(padded.reader([line], strict=True)), len(self.names))
        except csv.Error as error:
            if separator == "\t" and line.count("\t") == len(self.names) - 1:
                return [line.split("\t")]
            kind = _OpenQuoteError if "end of data" in str(error) else TableError
            raise kind("has a quotation mark that is not closed, or not doubled.") from None
        return [record]

    def table(self, records: list[Any]) -> tuple[Table, Columns]:
        dialect, columns = self.dialect, _transposed(records)
        read = reading(columns)
        table = Table(STANDARD_INPUT, dialect.format, self.names, read, separator=dialect.separator)
        return table, columns


Layout = _Json | _Zeek | _Log | _Delimited


class LineParser:
    """Turns lines into records. `stream_rows` describes the arguments.

    A whole JSON object is a record wherever it stands. Any other line is read in the layout of the
    last header or, before there is one, of the first line that fits the expected names.
    """

    def __init__(self, names: Sequence[str], labels: int, skipped: Callable[[str], None]) -> None:
        self._names, self._labels, self._skipped = tuple(names), labels, skipped
        self._keys = set(map(name_key, names))
        self._comments, self._json = zeek.Comments(), _Json()
        self._layout: Layout | None = None
        self._number, self._commented, self._met_json = 0, False, False
        self._open: list[str] = []
        self._header = ""

    def records(self, lines: list[str]) -> Iterator[tuple[Layout, Any]]:
        """Yield each record with its layout, and report each line that gives none."""
        for line in lines:
            self._number += 1
            try:
                yield from self._records(line)
            except TableError as error:
                self._skipped(f"line {self._number:,} {error}")

    def close(self) -> None:
        """Report a quotation that the stream ended in."""
        self._number += 1
        self._report_open(self._open)

    def _records(self, whole: str) -> list[tuple[Layout, Any]]:
        if (
            len(whole) > MAX_CELL_BYTES // 4
            and len(whole.encode(errors="replace")) > MAX_CELL_BYTES
        ):
            raise TableError(f"is over the limit of {MAX_CELL_BYTES:,} bytes.")
        if self._open:
            return self._continued(whole)
        line = whole.removesuffix("\r").removeprefix("\ufeff")  # Each rotated file may have a mark.
        if not line.strip():
            return []
        if line.startswith(zeek.FIRST_COMMENTS) or (line[0] == "#" and self._commented):
            self._read_comment(line)
            return []
        if line.lstrip()[0] == "{" and not isinstance(self._layout, _Log):
            with suppress(TableError):
                records = self._in(self._json, line)
                self._met_json = True
                return records
        if self._layout is None:
            return self._first(line)
        before = line.removesuffix(self._header)
        if before not in ("", line) and not _NEW_COLUMNS.fullmatch(before):
            raise TableError("is half-written.")  # The log was rotated in mid-line.
        if self._starts_with_a_name(line) and self._takes_as_header(line):
            return []
        try:
            return self._in(self._layout, line)
        except _OpenQuoteError:
            self._open = [whole]
            return []
        except TableError:
            if self._takes_as_header(line):
                return []
            raise

    def _in(self, layout: Layout, line: str) -> list[tuple[Layout, Any]]:
        """Read a line in a layout. Bytes that are not text are treated as the file readers do."""
        if not line.isascii():
            clean = line.encode(errors="surrogateescape").decode(errors="backslashreplace")
            if clean != line and not isinstance(layout, _Zeek | _Log):
                raise TableError(_NOT_TEXT)
            line = clean
        return [(layout, record) for record in layout.records(line)]

    def _read_comment(self, line: str) -> None:
        try:
            self._comments.read(line)
        except ValueError:
            raise TableError("is a damaged header.") from None
        self._commented = True
        self._layout = _Zeek(self._comments) if self._comments.fields else self._layout

    def _continued(self, whole: str) -> list[tuple[Layout, Any]]:
        """Add a line to a quoted cell. If it is a whole row instead, the quotation was a fault."""
        assert self._layout is not None
        held, self._open, line = self._open, [], whole.removesuffix("\r")
        try:
            return self._in(self._layout, "\n".join([*held, line]))
        except TableError as error:
            goes_on = isinstance(error, _OpenQuoteError) and len(held) < _LINES_IN_A_CELL
        try:
            return self._in(self._layout, line)
        except TableError:
            if not goes_on:
                raise
            self._open, held = [*held, whole], []
            return []
        finally:
            self._report_open(held)

    def _report_open(self, held: list[str]) -> None:
        for number in range(self._number - len(held), self._number):
            if held[number - self._number].strip():
                self._skipped(f"line {number:,} is inside a quotation that is not closed.")

    def _first(self, line: str) -> list[tuple[Layout, Any]]:
        """Let a line set the first layout, if it fits one."""
        log = line_log_of([line])
        if log and self._expects(log.table(STANDARD_INPUT, None).names):
            self._layout = _Log(log)
        elif "\0" in line.strip("\0"):
            raise TableError(_NOT_TEXT)
        elif self._takes_as_header(line):
            return []
        elif self._met_json or line.lstrip()[0] == "{" or line.rstrip()[-1] == "}":
            return self._in(self._json, line)
        elif self._names:
            layout = self._without_header(line)
            records = self._in(layout, line)
            self._layout = layout
            return records
        else:
            dialect, cells = _split(line)
            header = find_header([cells])
            self._layout = _Delimited(dialect, header.names)
            self._keys = set(map(name_key, header.names))
            if header.skip:
                return []
        return self._in(self._layout, line)

    def _without_header(self, line: str) -> "_Delimited":
        dialect, cells = _split(line)
        unlabelled = len(self._names) - self._labels
        if len(cells) not in (len(self._names), unlabelled):
            raise TableError(
                f"is no header, nor a row of the {len(self._names)} columns expected. "
                "`tail -n +1 -F` passes the header on."
            )
        names = self._names[: len(cells)]
        if len(cells) == unlabelled and cells[-1].count("   ") == self._labels:
            names = (*names[:-1], "   ".join(self._names[unlabelled - 1 :]))  # See `split_joined`.
        return _Delimited(dialect, names)

    def _expects(self, names: Sequence[str]) -> bool:
        """Whether most of these names are expected, or most expected names are among them."""
        known = len(self._keys.intersection(map(name_key, names)))
        return not self._keys or 2 * known > min(filled(names), len(self._keys))

    def _starts_with_a_name(self, line: str) -> bool:
        """A quick test that lets nearly every row go by without being tried as a header."""
        if not isinstance(self._layout, _Delimited):
            return False
        cells = line.lower().replace('"', "").split(self._layout.dialect.separator, 3)
        return not self._keys.isdisjoint(map(str.strip, cells[:3]))

    def _takes_as_header(self, line: str) -> bool:
        """Follow the line if it names the columns. One name alone cannot replace a layout."""
        with suppress(TableError):
            dialect, cells = _split(line)
            if self._keys and self._expects(cells) and (self._layout is None or filled(cells) > 1):
                self._layout = _Delimited(dialect, column_names(cells[:MAX_COLUMNS]))
                self._header = line if len(cells) > 1 else ""
                return True
        return False


def _split(line: str) -> tuple[Dialect, list[str]]:
    try:
        dialect = find_dialect([line])
        return dialect, next(dialect.reader([line]))
    except csv.Error as error:
        raise TableError(f"cannot be split into cells: {error}.") from None
