"""Parquet files, and folders of them. Structs become columns such as ``flow.bytes``."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from helpers.data.tables.arrays import as_text
from helpers.data.tables.json_records import as_cell
from helpers.data.tables.names import TableError, column_names, name_key
from helpers.data.tables.parser import Reading
from helpers.data.tables.rows import Layout, Rows

MAGIC = b"PAR1"

_BATCH_CELLS, _BATCH_BYTES = 2_000_000, 32_000_000
# One long text, stored once, can stand for gigabytes. Real tables unpack to tens of times.
_MAX_GROWTH, _ANY_GROWTH_UP_TO = 1_000, 200_000_000
_SHORT_BYTES, _VARIED_BYTES = 256, 2_000_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def folder_rows(folder: Path, reading: Reading) -> Iterator[Rows]:
    """Read the files under a folder, without writers' own. A folder ``site=a`` adds a column."""
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        *folders, name = path.relative_to(folder).parts
        if any(part[0] in "._" for part in (*folders, name)):
            continue
        pairs = (map(unquote, part.split("=", 1)) for part in folders if "=" in part)
        partition = {key: value.replace(_NO_PARTITION, "") for key, value in pairs}
        with pa.OSFile(os.fsencode(path)) as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise TableError("it is a folder. Name the files to read.")
            yield from file_rows(file, reading, partition)


def file_rows(
    file: BinaryIO, reading: Reading, partition: dict[str, str] | None = None
) -> Iterator[Rows]:
    """Read a file, with the columns of its `partition` added."""
    metadata = pyarrow.parquet.read_metadata(file)
    leaves = list(_leaves(metadata.schema.to_arrow_schema()))
    spellings = column_names([".".join(path) for path, _ in leaves])
    stored = dict(zip(spellings, (kind for _, kind in leaves), strict=True))
    added = {key: value for key, value in (partition or {}).items() if key not in stored}
    names = column_names([*stored, *added])

    def keys_where(*tests: Callable[[pa.DataType], bool]) -> frozenset[str]:
        typed = (name for name, kind in stored.items() if any(t(kind) for t in tests))
        return frozenset(map(name_key, typed))

    layout = Layout(
        "Parquet",
        names,
        categorical=keys_where(pa.types.is_dictionary) | set(map(name_key, added)),
        typed=keys_where(pa.types.is_floating, pa.types.is_decimal),
        nested={name_key(".".join(path)): path for path, _ in leaves if len(path) > 1},
    )
    if not metadata.num_rows:
        yield Rows.of_records(layout, [])
    for batch in _batches(file, metadata):
        constants = (pa.repeat(value, len(batch)) for value in added.values())
        columns = (_cells(column, reading) for column in _flattened(batch.columns))
        yield Rows.of(layout, [*columns, *constants])


def _batches(source: BinaryIO, metadata: Any) -> Iterator[pa.RecordBatch]:
    """Yield batches of bounded size, measuring repeated text before it is unpacked."""
    leaves = [metadata.schema.column(n) for n in range(metadata.num_columns)]
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
    rows = min(
        65_536, _BATCH_CELLS // len(leaves), _BATCH_BYTES * metadata.num_rows // (packed + 1)
    )
    limit, total = max(_ANY_GROWTH_UP_TO, _MAX_GROWTH * source.seek(0, os.SEEK_END)), 0
    # Arrow's threads must not call into a Python file, which can crash the program as it ends.
    threads = isinstance(source, pa.OSFile)
    # Arrow cannot read nested dictionaries across row groups.
    for group in range(metadata.num_row_groups):
        plain = _short_and_varied(source, metadata, group)
        repeated = [path for path in texts if path not in plain]
        with pyarrow.parquet.ParquetFile(
            source, metadata=metadata, read_dictionary=repeated
        ) as file:
            for batch in file.iter_batches(max(rows, 1), [group], use_threads=threads):
                size = sum(map(_unpacked_size, batch.columns))
                total += size
                if max(total, packed) > limit:
                    raise TableError(
                        f"its text unpacks to over {_MAX_GROWTH:,} times the file's size. Save it "
                        "without the column of long, repeated cells."
                    )
                step = len(batch) // (size // _BATCH_BYTES + 1) + 1
                for start in range(0, len(batch), step):
                    yield batch.slice(start, step)


def _short_and_varied(source: BinaryIO, metadata: Any, group: int) -> list[str]:
    """Return the columns of text that are slow to read as dictionaries, and safe to unpack."""
    chunks = map(metadata.row_group(group).column, range(metadata.num_columns))
    varied = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY"
        and chunk.total_uncompressed_size > max(8 * chunk.num_values, _VARIED_BYTES)
        and "." not in chunk.path_in_schema
    ]
    if not varied:
        return []
    with pyarrow.parquet.ParquetFile(source, metadata=metadata, read_dictionary=varied) as file:
        first = next(file.iter_batches(1, [group], varied, use_threads=False))
    # The first row comes with every text that later ones may repeat.
    long = {
        name
        for name, cells in zip(first.column_names, first.columns, strict=True)
        if isinstance(cells, pa.DictionaryArray)
        and (pc.max(pc.binary_length(cells.dictionary)).as_py() or 0) > _SHORT_BYTES
    }
    return [name for name in varied if name not in long]


def _unpacked_size(column: pa.Array) -> int:
    if isinstance(column, pa.StructArray):
        return sum(map(_unpacked_size, column.flatten()))
    if isinstance(column, pa.ListArray | pa.LargeListArray):
        return _unpacked_size(column.values)
    if isinstance(column, pa.DictionaryArray) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _leaves(fields: pa.Schema | pa.StructType) -> Iterator[tuple[tuple[str, ...], pa.DataType]]:
    """Yield the names that lead to each field that is no struct, and its type."""
    for field in fields:
        inner = _leaves(field.type) if pa.types.is_struct(field.type) else [((), field.type)]
        yield from (((field.name, *path), kind) for path, kind in inner)


def _flattened(columns: list[pa.Array]) -> Iterator[pa.Array]:
    for column in columns:
        yield from _flattened(column.flatten()) if isinstance(column, pa.StructArray) else [column]


def _cells(values: pa.Array, reading: Reading) -> pa.Array:
    kept = (
        pa.lib.IntegerArray | pa.FloatArray | pa.DoubleArray | pa.BooleanArray | pa.TimestampArray
    )
    if reading.keeps_types and isinstance(values, kept):
        return values
    try:
        return as_text(values)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, maps and raw bytes.
        return pa.array([as_cell(value, str) for value in values.to_pylist()], pa.string())
