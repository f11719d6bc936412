"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from helpers.data.tables.arrays import text_bytes
from helpers.data.tables.header import HEAD_RECORDS, filled, find_header, usual_width
from helpers.data.tables.streams import (
    TextFile,
    blocks_of,
    half_written,
    is_unfinished,
    lines_of,
    split_lines,
)
from helpers.data.tables.table import (
    BATCH_BYTES,
    MAX_CELL_BYTES,
    Columns,
    Table,
    TableError,
    columns_of,
    skipped_footer,
)

# Where several fit equally well, the first wins: commas also occur inside numbers.
_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_FOOTER_LINES = 20
_SUMMARY = re.compile(r"\W*(summary|statistics|totals?)\b", re.IGNORECASE)
_REMARK = re.compile(r"\s*([^\W\d][\w ]*: |[#(*=]|[-+]-|\d+ (row|record|line|packet|flow)s?\b)")


@dataclass(frozen=True)
class Dialect:
    """How a file parts and quotes its cells."""

    separator: str
    padded: bool = False
    quoting: bool = True

    @property
    def format(self) -> str:
        """The name of the format."""
        return f"{_SEPARATORS[self.separator]}-separated text"

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        """Return a `csv.reader` of the lines."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        if self.separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            strict=strict and not self.padded,
        )


def open_delimited(file: TextFile, head: list[str]) -> Table:
    """Open a file whose first lines are `head`."""
    try:
        dialect = find_dialect(head)
        reader = dialect.reader(head)
        records = [(record, reader.line_num) for record in islice(reader, HEAD_RECORDS)]
    except csv.Error as error:
        raise TableError(_cause(error)) from error
    header = find_header([record for record, _ in records])
    skipped_lines = records[header.skip - 1][1] if header.skip else 0

    width = len(header.names)
    if width == 1 and len(re.findall(r"\S  +\S", header.names[0])) > 1:
        raise TableError(
            "its columns are lined up with spaces, which also occur inside names or cells. "
            "Export it as CSV or JSON."
        )

    def read() -> Generator[Columns, None, None]:
        with file.open() as stream:
            lines = lines_of(stream)
            done = len(list(islice(lines, skipped_lines)))
            for block in blocks_of(stream, BATCH_BYTES):
                if columns := read_regular(block, dialect, width):
                    done += block.count("\n") or block.count("\r")
                    yield columns
                else:
                    careful = _CarefulReader(table, dialect, split_lines(block), lines, done)
                    yield from columns_of(careful.records())
                    done = careful.lines_read

    table = Table(
        file.path, dialect.format, header.names, read, header.notes, separator=dialect.separator
    )
    return table


def find_dialect(head: list[str]) -> Dialect:
    """Return the dialect in which these lines are most alike in their number of cells."""
    text = "".join(head)

    def regularity(dialect: Dialect) -> float:
        records = [row for row in islice(dialect.reader(head), HEAD_RECORDS) if filled(row)]
        width = usual_width(records) if records else 1
        return sum(len(row) == width for row in records) / len(records) if width > 1 else 0

    def variants(separator: str) -> Iterator[Dialect]:
        mark = re.escape(separator)
        if '"' in text and re.search(rf'{mark} +"[^"{mark}\r\n]', text):
            yield Dialect(separator, padded=True)
        yield Dialect(separator)

    if '"' in text and _has_bare_quotes(head):
        return Dialect("\t", quoting=False)
    marks = [mark for mark in _SEPARATORS if mark != " " and mark in text]
    fits = {dialect: regularity(dialect) for mark in marks for dialect in variants(mark)}
    if any(fits.values()):
        return max(fits, key=fits.__getitem__)
    spaces = Dialect(" ", padded=True)
    lines = [line for line in head if line.strip()]
    widths = [len(row) for row in spaces.reader(lines)]
    end = next((n for n, width in enumerate(widths) if width != widths[0]), len(widths))
    # Words part at spaces too, so only a footer or a half-written line may differ.
    regular = end == len(widths) or (end > 2 and _ends_the_table(lines[end]))
    return spaces if widths and widths[0] > 1 and regular else Dialect(",")


def _ends_the_table(line: str) -> bool:
    return is_unfinished(line) or bool(_SUMMARY.match(line) or _REMARK.match(line))


def _has_bare_quotes(head: list[str]) -> bool:
    """Whether this is the kind of TSV in which a quotation mark is ordinary text."""
    tabs = {line.count("\t") for line in head if line.strip()}
    if len(tabs) != 1 or tabs == {0}:
        return False
    try:
        list(Dialect("\t").reader(head, strict=True))
    except csv.Error:
        return True
    return False


def read_regular(block: str, dialect: Dialect, width: int) -> Columns | None:
    """Read quickly if each line is one whole row; otherwise return None."""
    if dialect.padded:
        return None
    names = [str(n) for n in range(width)]
    data = block.encode() + b"\n" * is_unfinished(block)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char='"' if dialect.quoting else False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    # Arrow lets a quotation that is never closed swallow the rows after it.
    if '"' in block and any(b"\n" in text or b"\r" in text for text in map(text_bytes, columns)):
        return None
    return columns


def fitted(record: list[str], width: int) -> list[str]:
    """Return the record without blank cells past the last column, or raise a `TableError`."""
    if len(record) < width or filled(record[width:]):
        raise TableError(f"has {len(record)} field(s), but the table has {width} columns.")
    return record[:width]


class _CarefulReader:
    """Reads the records that start in a block of lines, and names the line of any fault."""

    def __init__(
        self, table: Table, dialect: Dialect, block: list[str], rest: Iterator[str], before: int
    ) -> None:
        self._table, self._dialect, self._before = table, dialect, before
        self._block, self._rest = block, rest
        self._reader = dialect.reader(chain(block, rest), strict=True)

    @property
    def lines_read(self) -> int:
        return self._before + self._reader.line_num

    def records(self) -> Iterator[list[str]]:
        width = len(self._table.names)
        while (start := self._reader.line_num) < len(self._block):
            line, number = self._block[start], self._before + start + 1
            try:
                record = next(self._reader)
            except csv.Error as error:
                if is_unfinished(line) and "end of data" in str(error):
                    return self._table.note(half_written(line))
                raise TableError(f"line {number:,}: {_cause(error)}") from error
            if len(record) == width:
                yield record
            elif line.startswith("#") and len(record) < max(2, width - 1):
                self._table.note("Comments, which start with #, were skipped.")
            elif filled(record):
                try:
                    yield fitted(record, width)
                except TableError as error:
                    if len(record) < width and is_unfinished(line):
                        return self._table.note(half_written(line))
                    if self._skips_footer(start, len(record)):
                        return None
                    raise TableError(f"line {number:,} {error}") from None
        return None

    def _skips_footer(self, start: int, cells: int) -> bool:
        """Whether the rest of the file is a few lines of remarks, as tools end their output."""
        lines = list(islice(chain(self._block[start:], self._rest), _FOOTER_LINES + 1))
        first, width = lines[0].strip(), len(self._table.names)
        after_a_gap = start > 0 and not self._block[start - 1].strip()
        remark = _REMARK.match(first) or (first[:1].isalpha() and (cells == 1 or after_a_gap))
        rows_follow = any(len(record) == width for record in self._dialect.reader(lines))
        if len(lines) > _FOOTER_LINES or not (
            _SUMMARY.match(first) or (remark and not rows_follow)
        ):
            return False
        count = sum(bool(line.strip()) for line in lines)
        self._table.note(skipped_footer(count, first))
        return True


def _cause(error: csv.Error) -> str:
    if "limit" in str(error):
        return (
            f"a cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a quotation is not closed."
        )
    return "a quotation mark is not closed, or not doubled inside a quoted cell."
