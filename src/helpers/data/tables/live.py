"""Read rows from a pipe as they arrive, with the values that a file of them would give."""

import codecs
import select
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any, BinaryIO

import pyarrow as pa

from helpers.data.tables.joined import split_joined
from helpers.data.tables.live_lines import Layout, LineParser, reading
from helpers.data.tables.numbers import Mark
from helpers.data.tables.streams import MAX_LINE_CHARACTERS
from helpers.data.tables.table import Columns, Rows, Table, TableError

_BATCH_BYTES = 2_000_000
_GATHER_SECONDS = 0.05
_REMEMBERED_ROWS = 200


def _mark_bad_bytes(error: Any) -> tuple[str, int]:
    """Like ``surrogateescape``, which refuses some of UTF-16's bad bytes."""
    return "".join(chr(0xDC80 | byte) for byte in error.object[error.start : error.end]), error.end


_MARKING = "mark bad bytes"
codecs.register_error(_MARKING, _mark_bad_bytes)


def stream_rows(
    source: BinaryIO,
    encoding: str,
    skipped: Callable[[str], None],
    *,
    decimal: Mark | None = None,
    names: Sequence[str] = (),
    labels: int = 0,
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
    labels : int
        How many of the last `names` are labels, which rows without a header may lack.
    """
    parser = LineParser(names, labels, skipped)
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
            table.read = reading(known)
            table = split_joined(table)
            table.decimal = decimal
            start = len(known[0]) - len(columns[0])
            rows = Rows(table, [cells[start:] for cells in table.first_columns()]).without_fillers()
            if len(rows):
                yield rows
    parser.close()


def _tables(
    layout: Layout, records: list[Any], skipped: Callable[[str], None]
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


def _arriving(source: Any, encoding: str) -> Iterator[list[str]]:
    """Yield the whole lines that have come, without their ends. An endless one is cut short."""
    decoder = codecs.getincrementaldecoder(encoding)(_MARKING)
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
