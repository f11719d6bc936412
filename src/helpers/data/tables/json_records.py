"""JSON, as lines or as documents. Nested objects become columns such as ``source.port``."""

import json
import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from helpers.data.tables.arrays import NOTHING
from helpers.data.tables.streams import TextFile, half_written, is_unfinished, lines_of
from helpers.data.tables.table import (
    BATCH_BYTES,
    Columns,
    Table,
    TableError,
    check_width,
    name_key,
)

MAX_DOCUMENT_CHARACTERS = 256_000_000

Record = dict[str, Any]

_BATCH_CELLS = 20_000_000
_IN_MEMORY = 200_000
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\x1e]*")
_ENVELOPE = re.compile(r'\{\s*"Records"')
_DECODER = json.JSONDecoder()
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def starts_like_json(text: str) -> bool:
    """Whether the text opens an object, or an array of objects."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', text))


def as_cell(value: Any) -> str:
    """Return text as it is, nothing as an empty cell, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if type(value) in (int, float):
        return repr(value)
    if type(value) is bool:
        return "true" if value else "false"
    return "" if value is None else _ENCODER.encode(value)


class Keys:
    """The columns met so far. Keys that differ only in case share one, as in any two files."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.typed: set[str] = set()

    def columns(self, records: list[Record]) -> dict[str, pa.Array]:
        """Return the columns in which these records have a key."""
        found: dict[str, dict[int, Any]] = {}
        for row, record in enumerate(records):
            _gather(record, "", row, found)
        merged: dict[str, dict[int, Any]] = {}
        for key, values in found.items():
            name = key.strip().encode(errors="backslashreplace").decode() or "column"
            while not merged.get(name_key(name), {}).keys().isdisjoint(values):
                name += "_2"
            self.names.setdefault(name_key(name), name)
            merged.setdefault(name_key(name), {}).update(values)
        check_width(len(self.names))
        names = self.names
        return {names[k]: self._column(names[k], v, len(records)) for k, v in merged.items()}

    def _column(self, name: str, values: dict[int, Any], size: int) -> pa.Array:
        kinds = set(map(type, values.values()))
        if float in kinds:
            self.typed.add(name)
        texts = list(map(repr if kinds <= {int, float} else as_cell, values.values()))
        try:
            cells = pa.array([*texts, ""], pa.string())
        except UnicodeEncodeError:  # JSON can escape half of a surrogate pair.
            cells = pa.array(
                [t.encode(errors="backslashreplace") for t in [*texts, ""]], pa.string()
            )
        places = np.full(size, len(texts), dtype=np.int32)
        places[np.fromiter(values, np.int64, len(texts))] = np.arange(len(texts))
        return cells.take(places)

    def table(self, path: Path, read: Any) -> Table:
        """Return a table of all the columns."""
        names, typed = tuple(self.names.values()), frozenset(self.typed)
        return Table(path, "JSON", names, read, typed=typed, may_lack_columns=True)


def _gather(record: Record, prefix: str, row: int, found: dict[str, dict[int, Any]]) -> None:
    for key, value in record.items():
        if type(value) is dict:
            _gather(value, f"{prefix}{key}.", row, found)
        else:
            try:
                found[prefix + key][row] = value
            except KeyError:
                found[prefix + key] = {row: value}


class _Shelf:
    """Parsed batches, compressed, in memory or in a nameless file: parsing again costs far more."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._ends = [0]
        self._first: list[pa.RecordBatch] = []
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, columns: dict[str, pa.Array]) -> None:
        batch, sink = pa.record_batch(columns), pa.BufferOutputStream()
        if not self._first and len(self._ends) == 1 and batch.get_total_buffer_size() < _IN_MEMORY:
            self._first = [batch]
            return
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        self._ends.append(self._ends[-1] + self._file.write(sink.getvalue()))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        yield from self._first
        for start, end in zip(self._ends, self._ends[1:], strict=False):
            with self._lock:
                self._file.seek(start)
                data = self._file.read(end - start)
            yield pa.ipc.open_stream(data).read_next_batch()


def open_json(file: TextFile) -> Table:
    """Open the file, reading it through once, since a key may first appear in any record."""
    keys, shelf = Keys(), _Shelf()
    notes: list[str] = []
    with file.open() as stream:
        start = stream.readline(BATCH_BYTES)
        try:
            record_of_line(start)
            sized = _from_lines(chain([start], lines_of(stream)), notes.append)
        except TableError:
            sized = _from_documents(start, stream, notes.append)
        for batch in _batched(_unwrapped(sized), keys):
            if columns := keys.columns(batch):
                shelf.add(columns)

    def read() -> Generator[Columns, None, None]:
        for batch in shelf:
            found = dict(zip(map(name_key, batch.schema.names), batch.columns, strict=True))
            empty = pa.repeat(NOTHING, len(batch))
            yield [found.get(name_key(name), empty) for name in table.names]

    table = keys.table(file.path, read)
    table.notes.extend(notes)
    return table


def record_of_line(line: str) -> Record:
    """Return the object that is all of a line, or raise a `TableError`."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise TableError("is not one whole JSON object.")
    return value


def _from_lines(lines: Iterable[str], note: Callable[[str], None]) -> Iterator[tuple[Record, int]]:
    """Yield each object with the length of its text."""
    for number, line in enumerate(lines, start=1):
        try:
            yield record_of_line(line), len(line)
        except TableError as error:
            if line.isspace():
                continue
            if not is_unfinished(line):
                raise TableError(f"line {number:,} {error}") from None
            note(half_written(line))


def _from_documents(
    text: str, stream: TextIO, note: Callable[[str], None]
) -> Iterator[tuple[Record, int]]:
    """Yield the objects of an array, or ones that follow each other, however they are laid out."""
    start, lines_before, whole = 0, 0, 0
    while True:
        start = _BETWEEN_OBJECTS.match(text, start).end()  # type: ignore[union-attr]
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line = lines_before + error.lineno
            # Only the end of the text can be mended by more of it.
            cut = error.msg.startswith("Unterminated") or len(text) - error.pos < 10
            if cut and len(text) - start > MAX_DOCUMENT_CHARACTERS:
                raise TableError(
                    f"an object is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. "
                    "Save its records as JSON Lines."
                ) from None
            if cut and (more := stream.read(max(BATCH_BYTES, len(text) - start))):
                lines_before += text.count("\n", 0, start)
                text, start = text[start:] + more, 0
                continue
            if start == len(text):
                return
            if cut and (whole or "\n" not in text) and not _ENVELOPE.match(text, start):
                note(half_written(text[start:]))
                return
            raise TableError(f"line {line:,} is not valid JSON: {error.msg.lower()}.") from None
        if not isinstance(value, dict):
            raise TableError(f"it holds {as_cell(value)[:40]!r} where an object should be.")
        yield value, end - start
        start, whole = end, whole + 1


def _unwrapped(sized: Iterator[tuple[Record, int]]) -> Iterator[tuple[Record, int]]:
    first = list(islice(sized, 2))
    for value, size in chain(first, sized):
        records = records_in(value, alone=len(first) == 1)
        for record in records:
            yield record, size // len(records)


def records_in(value: Record, *, alone: bool = False) -> list[Record]:
    """Return the object, or the records for which it is only an envelope.

    That is CloudTrail's ``Records``, or in an object that is `alone` in its file, a list of
    objects that makes up nearly all of it, as in the answers of web services.
    """
    if alone and (records := _rows_of_data_frame(value)):
        return records
    lists: list[Any] = [value.get("Records")]
    if alone:
        inner = (item for part in value.values() if type(part) is dict for item in part.values())
        lists += [item for item in (*value.values(), *inner) if type(item) is list and item]
    for items in lists:
        objects = type(items) is list and all(type(item) is dict for item in items)
        if objects and (items is lists[0] or len(str(items)) > 0.75 * len(str(value))):
            return items
    return [value]


def _rows_of_data_frame(value: Record) -> list[Record]:
    """Return the rows of what pandas writes: by default, or with ``orient="split"``."""
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"}:
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    first = next(iter(value.values()), None)
    if type(first) is not dict or not all(map(str.isdecimal, first)):
        return []
    if any(type(column) is not dict or column.keys() != first.keys() for column in value.values()):
        return []
    return [{name: column[row] for name, column in value.items()} for row in first]


def _batched(sized: Iterable[tuple[Record, int]], keys: Keys) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record, length in sized:
        batch.append(record)
        size += length
        if size > BATCH_BYTES or len(batch) * max(len(keys.names), 1000) > _BATCH_CELLS:
            yield batch
            batch, size = [], 0
    yield batch
