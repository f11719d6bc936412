"""Read rows from a pipe as they arrive, with the parsers that files get."""

import re
import select
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, BinaryIO

from helpers.data.tables.delimited import DelimitedParser, Dialect, split_line
from helpers.data.tables.fillers import tidied
from helpers.data.tables.header import filled
from helpers.data.tables.json_records import JsonLinesParser, starts_like_json
from helpers.data.tables.line_logs import TEXT_LOG, LineLogParser, line_log_of
from helpers.data.tables.marks import marked_columns, marks_of
from helpers.data.tables.names import MAX_COLUMNS, TableError, column_names, name_key
from helpers.data.tables.numbers import Mark
from helpers.data.tables.parser import MAX_CELL_BYTES, Parser, Reading
from helpers.data.tables.rows import Rows
from helpers.data.tables.zeek import FIRST_COMMENTS, ZeekParser

_BATCH_BYTES = 2_000_000
_GATHER_SECONDS = 0.05
_REMEMBERED_ROWS = 200
_BETWEEN_WORDS = re.compile(r'[\s",;|]+')
_NEW_COLUMNS = re.compile(r'("?[^\W\d][\w. ]*"?[,;\t|])*')


def stream_rows(
    source: BinaryIO,
    encoding: str,
    skipped: Callable[[str], None],
    names: Sequence[str],
    *,
    labels: int = 0,
    others: Sequence[Sequence[str]] = (),
    decimal: Mark | None = None,
) -> Iterator[Rows]:
    """Yield the rows of whatever whole lines have arrived, without waiting for more.

    The lines may be JSON, Zeek's, delimited text, an access log or syslog.

    Parameters
    ----------
    skipped : callable
        Told of each bad line, which is then left out.
    names : sequence of str
        The columns to expect. They tell a header from a row, and stand in for a header that has
        scrolled by, as with ``tail -f``.
    labels : int
        How many of the last `names` are labels, which rows without a header may lack.
    others : sequence
        The columns of further kinds of log, which are expected only under their header.
    """
    kinds = [set(map(name_key, each)) for each in (names, *others)]
    reading, earlier = Reading(encoding, skipped, fields=set().union(*kinds)), None
    for parsed in _Router(reading, names, labels, kinds).rows(_arriving(source, reading)):
        if len(rows := tidied(parsed, reading)):
            # The first rows show how the stream writes its numbers, as a file's first rows do.
            layout, known = rows.layout, rows
            if earlier and earlier.layout.names == layout.names:
                known = Rows.joined(layout, [earlier, rows])
            earlier = Rows(layout, known.batch[:_REMEMBERED_ROWS])
            marks = marks_of(marked_columns(known.batch), layout.typed, layout.separator, decimal)
            yield Rows(replace(layout, marks=marks, written=time.time()), rows.batch)


class _Router:
    """Hands each line to the parser of its format, which may start late or change.

    A whole JSON object is a record wherever it stands. Any other line goes with the last header
    or, before there is one, with the first line that fits the expected names.
    """

    def __init__(
        self, reading: Reading, names: Sequence[str], labels: int, kinds: Sequence[set[str]]
    ) -> None:
        self._reading, self._names, self._labels = reading, tuple(names), labels
        self._kinds = kinds
        self._first_words = {_BETWEEN_WORDS.split(key)[0] for keys in kinds for key in keys}
        self._json, self._zeek = JsonLinesParser(reading), ZeekParser(reading)
        self._current: Parser | None = None
        self._header, self._separator, self._width = "", "", 0  # Of delimited text.
        self._commented = self._in_quotation = False

    def rows(self, arrivals: Iterator[list[str]]) -> Iterator[Rows]:
        number, feeding = 1, None
        for lines in arrivals:
            # Each rotated file may start with a byte-order mark.
            lines = [line.removeprefix("\ufeff") for line in lines]
            routed = [(self._route(line, n), line) for n, line in enumerate(lines, number)]
            for parser, run in groupby(routed, key=lambda pair: pair[0]):
                if feeding and feeding is not parser:
                    yield from feeding.feed(b"", number, last=True)
                texts, feeding = [line for _, line in run], parser
                if parser:
                    yield from parser.feed(
                        "\n".join([*texts, ""]).encode(errors="surrogatepass"), number
                    )
                number += len(texts)
        if feeding:
            yield from feeding.feed(b"", number, last=True)

    def _route(self, line: str, number: int) -> Parser | None:
        """Return the line's parser; None for a header, or for a bad line, which is reported."""
        try:
            return self._parser_for(line.removesuffix("\r"))
        except TableError as error:
            self._reading.bad_line(number, line, str(error))
            return None

    def _parser_for(self, line: str) -> Parser | None:
        if len(line) > MAX_CELL_BYTES // 4 and len(line.encode(errors="replace")) > MAX_CELL_BYTES:
            raise TableError(f"is over the limit of {MAX_CELL_BYTES:,} bytes.")
        text, current = line.strip(), self._current
        fits = line.count(self._separator) == self._width - 1
        if isinstance(current, DelimitedParser) and self._goes_on_quoting(line, fits):
            return current
        if not text:
            return current
        if text[-1] == "}" and starts_like_json(text) and not isinstance(current, LineLogParser):
            self._current = current or self._json
            return self._json
        if line.startswith(FIRST_COMMENTS) or (text[0] == "#" and self._commented):
            self._commented = True
            self._current = self._zeek if line[:7].lower() == "#fields" else current
            return self._zeek
        before_header = line.removesuffix(self._header)
        if before_header != line and not _NEW_COLUMNS.fullmatch(before_header):
            raise TableError("is half-written.")  # The log was rotated in mid-line.
        # Nearly every row fits, and starts with no column's name.
        words = _BETWEEN_WORDS.split(line[:200].lower(), 4)[:4]
        misfit = isinstance(current, DelimitedParser) and not fits
        if current is None or misfit or not self._first_words.isdisjoint(words):
            dialect, cells = split_line(line.encode(errors="replace").decode())
            if self._expects(cells) and (current is None or filled(cells) > 1):
                self._current = self._delimited(dialect, column_names(cells[:MAX_COLUMNS]))
                self._header = line if len(cells) > 1 else ""
                return None
        self._current = current or self._first(line)
        return self._current

    def _goes_on_quoting(self, line: str, fits: bool) -> bool:
        """Whether the line opens a quoted cell or lies in one. A whole row ends a faulty one."""
        inside = self._in_quotation and not (fits and line.count('"') % 2 == 0)
        self._in_quotation = inside != (line.count('"') % 2 == 1)
        return inside or self._in_quotation

    def _delimited(self, dialect: Dialect, names: tuple[str, ...]) -> Parser:
        self._separator, self._width = dialect.separator, len(names)
        return DelimitedParser(self._reading, dialect, names)

    def _expects(self, names: Sequence[str]) -> bool:
        """Whether most of these names are expected, or most expected names are among them."""
        own = set(map(name_key, names))
        return any(2 * len(own & keys) > min(filled(names), len(keys)) for keys in self._kinds)

    def _first(self, line: str) -> Parser:
        """Return the parser for a stream that starts without a header."""
        if (log := line_log_of([line])) and self._expects(log.layout.names):
            return LineLogParser(self._reading, log)
        if any(keys >= set(TEXT_LOG.names) for keys in self._kinds):
            return LineLogParser(self._reading, TEXT_LOG)
        dialect, cells = split_line(line)
        unlabelled = len(self._names) - self._labels
        broken = line.lstrip()[0] == "{" or line.rstrip()[-1] == "}" or "\0" in line.strip("\0")
        if broken or len(cells) not in (len(self._names), unlabelled):
            raise TableError(
                f"is no header, nor a row of the {len(self._names)} columns expected. "
                "`tail -n +1 -F` passes the header on."
            )
        names = self._names[: len(cells)]
        if len(cells) == unlabelled and cells[-1].count("   ") == self._labels:
            names = (*names[:-1], "   ".join(self._names[unlabelled - 1 :]))  # `tidied` parts them.
        return self._delimited(dialect, names)


def _arriving(source: Any, reading: Reading) -> Iterator[list[str]]:
    """Yield the whole lines that have come, without their ends. An endless one is cut short."""
    decoder, pending = reading.decoder(), ""
    while data := source.read1(_BATCH_BYTES):
        # A pipe holds little at a time, and larger batches score faster.
        chunks, deadline = [data], time.monotonic() + _GATHER_SECONDS
        while data and sum(map(len, chunks)) < _BATCH_BYTES and _has_more(source, deadline):
            chunks.append(data := source.read1(_BATCH_BYTES))
        *lines, pending = (pending + decoder.decode(b"".join(chunks))).split("\n")
        pending = pending[: MAX_CELL_BYTES + 1]
        yield lines
    if pending := pending + decoder.decode(b"", final=True):
        yield [pending]


def _has_more(source: Any, deadline: float) -> bool:
    try:
        return time.monotonic() < deadline and bool(select.select([source], [], [], 0.002)[0])
    except (OSError, ValueError):  # Windows cannot ask a pipe, and a buffer has no descriptor.
        return False
