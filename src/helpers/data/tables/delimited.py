"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median
from typing import Any

import pyarrow as pa
import pyarrow.csv

from helpers.data.tables.arrays import holds_any
from helpers.data.tables.fillers import skipped_footer, without_footer
from helpers.data.tables.header import HEAD_RECORDS, filled, find_header, usual_width, widths_of
from helpers.data.tables.line_logs import LEADING_TIME
from helpers.data.tables.names import TableError
from helpers.data.tables.parser import (
    MAX_CELL_BYTES,
    Parser,
    Reading,
    first_lines,
    is_unfinished,
    split_lines,
)
from helpers.data.tables.rows import Layout, Rows

# Where several fit equally well, the first wins: commas also occur inside numbers.
_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_FOOTER_LINES = 20
_THREAD_BYTES = 2**21
_OPEN_QUOTATION = "has a quotation mark that is not closed, or not doubled inside a quoted cell."
_PAIR = re.compile(r"(?:^|[ >])[A-Za-z_][\w.-]*=")
_TIME_THEN_WORDS = re.compile(rf"(?>{LEADING_TIME}) +[^\s,;|]")
_SUMMARY = re.compile(r"\W*(summary|statistics|totals?)\b", re.IGNORECASE)
_REMARK = re.compile(r"\s*([^\W\d][\w ]*: |[#(*=]|[-+]-|\d+ (row|record|line|packet|flow)s?\b)")


@dataclass(frozen=True)
class Dialect:
    """How a file parts and quotes its cells."""

    separator: str
    padded: bool = False
    quoting: bool = True

    def layout(self, names: tuple[str, ...]) -> Layout:
        """Return the layout of such a file."""
        return Layout(f"{_SEPARATORS[self.separator]}-separated text", names, self.separator)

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


class DelimitedParser(Parser):
    """Reads rows of the columns `names`. Without them, it finds its dialect and header itself."""

    def __init__(
        self, reading: Reading, dialect: Dialect | None = None, names: tuple[str, ...] = ()
    ) -> None:
        super().__init__(reading)
        self._dialect = dialect or Dialect(",")
        self._layout = self._dialect.layout(names)

    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        above = []
        if data and not self._layout.names:
            above = self._read_header(first_lines(data, HEAD_RECORDS))
        start = len("".join(above).encode())
        if columns := read_regular(data, self._dialect, len(self._layout.names), start):
            rows = Rows.of(self._layout, columns)
        else:
            records = self._records(split_lines(data[start:].decode()), line + len(above), last)
            rows = Rows.of_records(self._layout, [*records])
        yield without_footer(rows, self._reading) if last else rows

    def _read_header(self, head: list[str]) -> list[str]:
        """Take the layout from the first lines, and return those that lie above the rows."""
        if next(filter(str.strip, head), "").count("\0") > 1:
            raise TableError("it is not a text table, or needs --encoding utf-16.")
        try:
            self._dialect = find_dialect(head)
            reader = self._dialect.reader(head)
            records, ends = zip(*((record, reader.line_num) for record in reader), strict=True)
        except csv.Error as error:
            raise TableError(f"it {_cause(error)}") from error
        header = find_header(records)
        if len(header.names) == 1 and _is_lined_up(header.names[0]):
            raise TableError(
                "its columns are lined up with spaces, which also occur inside names or cells. "
                "Export it as CSV or JSON."
            )
        self._layout = self._dialect.layout(header.names)
        self._reading.notes += header.notes
        return head[: ends[header.skip - 1]] if header.skip else []

    def _records(self, lines: list[str], first: int, last: bool) -> Iterator[list[str]]:
        """Read record by record, and name the line of any fault."""
        width, start = len(self._layout.names), 0
        while start < len(lines):
            record, end, cause = self._record_at(lines, start)
            line, unclosed = lines[start], end > len(lines)
            # In a stream, a quotation that whole rows go by in was never closed.
            if self._reading.skipped and self._has_row(lines[start + 1 : end - 1]):
                record, cause = [], _OPEN_QUOTATION
            elif unclosed and not last:
                self._held = "".join(lines[start:]).encode() + self._held
                return
            cut = unclosed or 0 < len(record) < width
            if not cause:
                yield record
            elif record and line.startswith("#") and len(record) < max(2, width - 1):
                self._reading.note("Comments, which start with #, were skipped.")
            elif other := self._in_another_dialect(line):
                yield other
            elif (
                last
                and record
                and not (cut and is_unfinished(line))
                and self._skips_footer(lines, start, len(record))
            ):
                return
            elif line.strip() and (filled(record) or not record):
                self._reading.bad_line(first + start, line, cause, cut=cut)
            start = start + 1 if cause else end

    def _record_at(self, lines: list[str], start: int) -> tuple[list[str], int, str]:
        """Return a record, where it ends, and what is wrong with it, if anything.

        One whose quotation is still open ends beyond the lines.
        """
        rest = chain(map(lines.__getitem__, range(start, len(lines))), [""])
        reader, record, cause = self._dialect.reader(rest, strict=True), [], ""
        try:
            record = next(reader)
            record = fitted(record, len(self._layout.names))
        except (csv.Error, TableError) as error:
            cause = _cause(error)
        end = start + reader.line_num
        return ([], end, _OPEN_QUOTATION) if end > len(lines) else (record, end, cause)

    def _has_row(self, lines: list[str]) -> bool:
        records = self._dialect.reader(lines) if lines else ()
        return any(len(record) == len(self._layout.names) for record in records)

    def _in_another_dialect(self, line: str) -> list[str] | None:
        """Read a line whose quotation marks are of a kind that the first lines did not show."""
        separator, record = self._dialect.separator, []
        if f'{separator} "' in line:
            record = next(Dialect(separator, padded=True).reader([line]))
        elif separator == "\t":
            record = line.rstrip("\r\n").split(separator)
        return record if len(record) == len(self._layout.names) else None

    def _skips_footer(self, lines: list[str], start: int, cells: int) -> bool:
        """Whether the rest of the file is a few lines of remarks, as tools end their output."""
        rest, first = lines[start:], lines[start].strip()
        after_a_gap = start > 0 and not lines[start - 1].strip()
        remark = _REMARK.match(first) or (first[:1].isalpha() and (cells == 1 or after_a_gap))
        summary = _SUMMARY.match(first)
        # A summary may be a table of its own, with a header and one row.
        own_table = summary and len(rest) == 3 and not re.search(r"\d", rest[1])
        rows_follow = not own_table and self._has_row(rest)
        if len(rest) > _FOOTER_LINES or rows_follow or not (summary or remark):
            return False
        self._reading.note(skipped_footer(sum(bool(line.strip()) for line in rest), first))
        return True


def split_line(line: str) -> tuple[Dialect, list[str]]:
    """Return the dialect and the cells of a line on its own."""
    try:
        dialect = find_dialect([line])
        return dialect, next(dialect.reader([line]))
    except csv.Error as error:
        raise TableError(_cause(error)) from None


def find_dialect(head: list[str]) -> Dialect:
    """Return the dialect in which these lines are most alike in their number of cells."""
    text = "".join(head)

    def variants(separator: str) -> Iterator[Dialect]:
        mark = re.escape(separator)
        if '"' in text and re.search(rf'{mark} +"[^"{mark}\r\n]', text):
            yield Dialect(separator, padded=True)
        yield Dialect(separator)

    if '"' in text and _has_bare_quotes(head):
        return Dialect("\t", quoting=False)
    marks = [mark for mark in _SEPARATORS if mark != " " and mark in text]
    fits = {dialect: _regularity(dialect, head) for mark in marks for dialect in variants(mark)}
    if any(fits.values()):
        return max(fits, key=fits.__getitem__)
    spaces = Dialect(" ", padded=True)
    lines = [line for line in head if line.strip()]
    widths = [len(row) for row in spaces.reader(lines)]
    end = next((n for n, width in enumerate(widths) if width != widths[0]), len(widths))
    # Words part at spaces too, so only a footer or a half-written line may differ.
    regular = end == len(widths) or (end > 2 and _ends_the_table(lines[end]))
    return spaces if widths and widths[0] > 1 and regular else Dialect(",")


def is_free_text(head: list[str]) -> bool:
    """Whether these are the lines of some program's log, and no table."""
    lines = [line.strip() for line in head if line.strip()]

    def is_paired(line: str) -> bool:
        words = re.sub(f"^{LEADING_TIME}", "", line).split()
        return 2 * len(_PAIR.findall(line)) > max(len(words), 2)

    def is_timed(line: str) -> bool:
        return bool(_TIME_THEN_WORDS.match(line))

    if is_paired(lines[0]) and 2 * sum(map(is_paired, lines)) > len(lines):
        return True
    timed = is_timed(lines[0]) and 2 * sum(map(is_timed, lines)) >= len(lines)
    wordy = len(lines[0].split()) > 2 and median(len(line.split()) for line in lines) > 2
    # Names that are lined up with spaces get a message of their own.
    lined_up = _is_lined_up(lines[0]) and not re.search(r"\d", lines[0])
    if not timed and (lined_up or not wordy):
        return False
    try:
        dialect = find_dialect(head)
        # A time such as [Thu Mar 14 ...] shows a log, though every line has as many words.
        parted = dialect.separator == " " and not (timed and re.match(r"\[[A-Z]", lines[0]))
        return not parted and (timed or _regularity(dialect, head) < 0.6)
    except csv.Error:
        return False


def _is_lined_up(line: str) -> bool:
    return len(re.findall(r"\S  +\S", line)) > 1


def _regularity(dialect: Dialect, head: list[str]) -> float:
    """Return the share of the records that have the usual number of cells, if that is over one."""
    counts = widths_of(islice(dialect.reader(head), HEAD_RECORDS))
    width = usual_width(counts)
    return counts[width] / counts.total() if width > 1 else 0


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


def read_regular(
    block: bytes, dialect: Dialect, width: int, start: int = 0
) -> list[pa.Array] | None:
    """Read quickly if each line from byte `start` on is one whole row; otherwise return None."""
    if dialect.padded or len(block) == start:
        return None
    names = [str(n) for n in range(width)]
    data = block if block.endswith((b"\n", b"\r")) else block + b"\n"
    share = max(len(data) // pa.cpu_count() + 1, _THREAD_BYTES)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=share, use_threads=share < len(data)
            ),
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
    if b'"' in block and any(holds_any(cells, b"\r\n") for cells in columns):
        return None
    return columns


def fitted(record: list[str], width: int) -> list[str]:
    """Return the record without blank cells past the last column, or raise a `TableError`."""
    if len(record) < width or filled(record[width:]):
        raise TableError(f"has {len(record)} field(s), but the table has {width} columns.")
    return record[:width]


def _cause(error: Exception) -> str:
    if isinstance(error, TableError):
        return str(error)
    if "limit" in str(error):
        return f"has a cell over the limit of {MAX_CELL_BYTES:,} bytes, or an unclosed quotation."
    return _OPEN_QUOTATION
