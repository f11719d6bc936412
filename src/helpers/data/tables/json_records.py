"""JSON, as lines or as documents. Nested objects become columns such as ``source.port``."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from helpers.arrays import IntArray
from helpers.data.tables.arrays import as_text
from helpers.data.tables.names import TableError, name_key
from helpers.data.tables.parser import Parser, Reading
from helpers.data.tables.rows import Layout, Rows

MAX_DOCUMENT_CHARACTERS = 256_000_000

Record = dict[str, Any]
_Filled = tuple[IntArray, list[Any]]

_BATCH_CELLS, _BATCH_ROWS = 20_000_000, 20_000
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\x1e\x1a\0]*")
_ENVELOPE = re.compile(r'\{\s*"Records"')
_WITHIN = "\0."  # Parts the levels of a key, since a flat key may hold a dot too.
# A float stays as it is written, since its cell is text again. As bytes, it differs from a string.
_DECODER = json.JSONDecoder(parse_float=str.encode)
_ARROW_TYPES = {str: pa.string(), bytes: pa.string(), int: pa.int64(), bool: pa.bool_()}


def starts_like_json(text: str) -> bool:
    """Whether the text opens an object, or an array of objects."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', text))


def json_parser(head: bytes, reading: Reading) -> Parser:
    """Return the parser for a file that starts with this text."""
    first, _, rest = head.lstrip().partition(b"\n")
    lined = rest.strip() and _objects_in([first.decode(errors="replace")]) is not None
    return JsonLinesParser(reading) if lined else JsonDocumentParser(reading)


class JsonLinesParser(Parser):
    """Reads an object from each line."""

    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        return _batches(self._records(data.decode(), line, last))

    def _records(self, text: str, line: int, last: bool) -> Iterator[Record]:
        rows = text.split("\n" if "\n" in text else "\r")
        # Parsing all lines at one go is quicker, but does not tell which one is at fault.
        if (records := _objects_in([row for row in rows if row.strip()])) is not None:
            yield from records
            return
        for number, row in enumerate(rows, line):
            if (records := _objects_in([row])) is not None:
                yield from records
            elif row.strip():
                is_last = number == line + len(rows) - 1
                self._reading.bad_line(number, row, "is not one whole JSON object.", cut=is_last)


class JsonDocumentParser(JsonLinesParser):
    """Reads the objects of an array, or ones that follow each other, however they are laid out."""

    _objects = 0
    _too_short = 0  # So much text held no whole object, so the next try waits for twice as much.

    def _end_of_records(self, data: bytes) -> int:
        if self._too_short > MAX_DOCUMENT_CHARACTERS:
            raise TableError(
                f"an object is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. "
                "Save its records as JSON Lines."
            )
        return len(data) if len(data) > 2 * self._too_short else 0

    def _records(self, text: str, line: int, last: bool) -> Iterator[Record]:
        end = 0
        while (start := _next_value(text, end)) < len(text):
            try:
                value, end = _DECODER.raw_decode(text, start)
            except json.JSONDecodeError as error:
                # Only the end of the text can be mended by more of it.
                cut = error.msg.startswith("Unterminated") or len(text) - error.pos < 10
                if cut and not last:
                    self._held, self._too_short = text[start:].encode(), len(text) - start
                    return
                cut &= bool(self._objects or "\n" not in text) and not _ENVELOPE.match(text, start)
                cause = f"is not valid JSON: {error.msg.lower()}."
                rest = text[start:].rstrip()
                return self._reading.bad_line(line + error.lineno - 1, rest, cause, cut=cut)
            if not isinstance(value, dict):
                raise TableError(f"it holds {as_cell(value)[:40]!r} where an object should be.")
            alone = not self._objects and _next_value(text, end) == len(text)
            self._objects, self._too_short = self._objects + 1, 0
            yield from _records_in(value, alone=alone)


def _next_value(text: str, start: int) -> int:
    return _BETWEEN_OBJECTS.match(text, start).end()  # type: ignore[union-attr]


def _objects_in(lines: list[str]) -> list[Record] | None:
    """Return the records of some lines, if each is one whole object."""
    try:
        values = _DECODER.decode("[" + ",\n".join(lines) + "]")
        if len(values) != len(lines) or set(map(type, values)) != {dict}:
            return None
        if any("Records" in value for value in values):
            return [record for value in values for record in _records_in(value)]
        return list(map(_flattened, values))
    except (ValueError, RecursionError):
        return None


def _records_in(value: Record, *, alone: bool = False) -> list[Record]:
    """Return the object, or the records for which it is only an envelope, without nesting.

    That is CloudTrail's ``Records``, or in an object that is `alone` in its file, a list of
    objects that makes up nearly all of it, as in the answers of web services.
    """
    lists: list[Any] = [value.get("Records")]
    if alone:
        inner = (item for part in value.values() if type(part) is dict for item in part.values())
        lists = [_rows_of_data_frame(value) or lists[0]]
        lists += [item for item in (*value.values(), *inner) if type(item) is list and item]
    for items in lists:
        objects = type(items) is list and all(type(item) is dict for item in items)
        if objects and (items is lists[0] or len(str(items)) > 0.75 * len(str(value))):
            return list(map(_flattened, items))
    return [_flattened(value)]


def _rows_of_data_frame(value: Record) -> list[Record]:
    """Return the rows of what pandas writes: by default, or with ``orient="split"``."""
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"}:
        return [
            dict(zip(map(as_cell, value["columns"]), row, strict=True)) for row in value["data"]
        ]
    first = next(iter(value.values()), None)
    if type(first) is not dict or not all(map(str.isdecimal, first)):
        return []
    if any(type(column) is not dict or column.keys() != first.keys() for column in value.values()):
        return []
    return [{name: column[row] for name, column in value.items()} for row in first]


def _flattened(record: Record, prefix: str = "") -> Record:
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if type(value) is dict:
            flat |= _flattened(value, f"{prefix}{key}{_WITHIN}")
        else:
            flat[prefix + key] = value
    return flat


def _batches(records: Iterator[Record]) -> Iterator[Rows]:
    """Turn records into rows, up to a bounded number of cells at a time."""
    yield rows_of([])
    while batch := list(islice(records, _BATCH_ROWS)):
        step = _BATCH_CELLS // (len(set().union(*batch)) + 1) + 1
        yield from (rows_of(batch[start : start + step]) for start in range(0, len(batch), step))


def rows_of(records: list[Record]) -> Rows:
    """Keys that differ only in case share a column, as in any two files, unless a row has both."""
    names: dict[str, str] = {}
    merged: dict[str, _Filled] = {}
    nested: dict[str, tuple[str, ...]] = {}
    for key, (rows, values) in _by_key(records).items():
        path = key.encode(errors="backslashreplace").decode().split(_WITHIN)
        name = ".".join(path).strip() or "column"
        while name_key(name) in merged and np.isin(rows, merged[name_key(name)][0]).any():
            name += "_2"
        names.setdefault(name_key(name), name)
        if len(path) > 1:
            nested[name_key(name)] = tuple(path)
        earlier = merged.get(name_key(name))
        merged[name_key(name)] = (
            (np.append(earlier[0], rows), earlier[1] + values) if earlier else (rows, values)
        )
    kinds = {key: set(map(type, values)) for key, (_, values) in merged.items()}
    typed = frozenset(key for key in merged if bytes in kinds[key])
    layout = Layout(
        "JSON", tuple(names.values()), typed=typed, nested=nested, may_lack_columns=True
    )
    return Rows.of(layout, (_column(merged[key], kinds[key], len(records)) for key in merged))


def _by_key(records: list[Record]) -> dict[str, _Filled]:
    """Return for each key the records that have it, and its values there."""
    shapes: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, keys in enumerate(map(tuple, records)):
        shapes[keys].append(row)
    found: dict[str, tuple[list[IntArray], list[Any]]] = defaultdict(lambda: ([], []))
    for keys, rows in shapes.items():
        positions = np.array(rows)
        values = list(chain.from_iterable(map(dict.values, map(records.__getitem__, rows))))
        for column, key in enumerate(keys):
            found[key][0].append(positions)
            found[key][1].extend(values[column :: len(keys)])
    return {key: (np.concatenate(rows), values) for key, (rows, values) in found.items()}


def _column(filled: _Filled, kinds: set[type], size: int) -> pa.Array:
    rows, values = filled
    cells = _as_cells([*values, None], kinds - {type(None)})
    places = np.full(size, len(values), dtype=np.int32)
    places[rows] = np.arange(len(values))
    return cells.take(places)


def _as_cells(values: list[Any], kinds: set[type]) -> pa.Array:
    # Arrow takes neither huge integers nor half of a surrogate pair, which JSON can escape.
    with suppress(OverflowError, UnicodeEncodeError):
        if len(kinds) == 1 and (kind := _ARROW_TYPES.get(*kinds)):
            return as_text(pa.array(values, kind))
    texts = (
        v if type(v) is bytes else as_cell(v).encode(errors="backslashreplace") for v in values
    )
    return pa.array(list(texts), pa.string())


def as_cell(value: Any, of_bytes: Callable[[Any], object] = float) -> str:
    """Return text as it is, nothing as an empty cell, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if type(value) in (int, float):
        return repr(value)
    if type(value) is bool:
        return "true" if value else "false"
    return "" if value is None else _encoder(of_bytes).encode(value)


@cache
def _encoder(default: Callable[[Any], object]) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, default=default)
