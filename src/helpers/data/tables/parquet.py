"""Parquet files, and folders of them. Structs become columns such as ``flow.bytes``."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from helpers.data.tables.arrays import NOTHING
from helpers.data.tables.json_records import as_cell
from helpers.data.tables.names import TableError, column_names, name_key
from helpers.data.tables.rows import Layout, Rows

MAGIC = b"PAR1"

_BATCH_CELLS, _BATCH_BYTES = 2_000_000, 32_000_000
# One long text, stored once, can stand for gigabytes. Real tables unpack to tens of times.
_MAX_GROWTH, _ANY_GROWTH_UP_TO = 1_000, 200_000_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def folder_rows(folder: Path) -> Iterator[Rows]:
    """Read the files under a folder, without writers' own. A folder ``site=a`` adds a column."""
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        *folders, name = path.relative_to(folder).parts
        if any(part[0] in "._" for part in (*folders, name)):
            continue
        pairs = (map(unquote, part.split("=", 1)) for part in folders if "=" in part)
        partition = {key: value.replace(_NO_PARTITION, "") for key, value in pairs}
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise TableError("it is a folder. Name the files to read.")
            yield from file_rows(file, partition)


def file_rows(file: BinaryIO, partition: dict[str, str] | None = None) -> Iterator[Rows]:
    """Read a file. Its values become the shortest text that reads back exactly."""
    schema = pyarrow.parquet.read_schema(file)
    stored = _flattened(schema.empty_table())
    added = {key: value for key, value in (partition or {}).items() if key not in stored}
    names = column_names([*stored, *added])

    def keys_where(*tests: Callable[[pa.DataType], bool]) -> frozenset[str]:
        typed = (name for name, column in stored.items() if any(t(column.type) for t in tests))
        return frozenset(map(name_key, typed))

    layout = Layout(
        "Parquet",
        names,
        categorical=keys_where(pa.types.is_dictionary) | set(map(name_key, added)),
        typed=keys_where(pa.types.is_floating, pa.types.is_decimal),
        nested={name_key(".".join(path)): path for path in _paths(schema) if len(path) > 1},
    )
    yield Rows.of_records(layout, [])
    for batch in _batches(file):
        constants = (pa.repeat(value, len(batch)) for value in added.values())
        yield Rows.of(layout, [*map(_as_text, _flattened(batch).values()), *constants])


def _batches(source: BinaryIO) -> Iterator[pa.Table]:
    """Yield batches of bounded size, measuring repeated text before it is unpacked."""
    metadata = pyarrow.parquet.read_metadata(source)
    leaves = [metadata.schema.column(n) for n in range(metadata.num_columns)]
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
    rows = min(
        65_536, _BATCH_CELLS // len(leaves), _BATCH_BYTES * metadata.num_rows // (packed + 1)
    )
    limit, total = max(_ANY_GROWTH_UP_TO, _MAX_GROWTH * source.seek(0, os.SEEK_END)), 0
    with pyarrow.parquet.ParquetFile(source, metadata=metadata, read_dictionary=texts) as file:
        # Arrow cannot read nested dictionaries across row groups.
        for group in range(metadata.num_row_groups):
            for batch in file.iter_batches(max(rows, 1), [group], use_threads=False):
                size = sum(map(_unpacked_size, batch.columns))
                total += size
                if max(total, packed) > limit:
                    raise TableError(
                        f"its text unpacks to over {_MAX_GROWTH:,} times the file's size. Save it "
                        "without the column of long, repeated cells."
                    )
                step = len(batch) // (size // _BATCH_BYTES + 1) + 1
                for start in range(0, len(batch), step):
                    yield pa.table(batch.slice(start, step))


def _unpacked_size(column: pa.Array) -> int:
    if isinstance(column, pa.StructArray):
        return sum(map(_unpacked_size, column.flatten()))
    if isinstance(column, pa.ListArray | pa.LargeListArray):
        return _unpacked_size(column.values)
    if isinstance(column, pa.DictionaryArray) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _paths(fields: pa.Schema | pa.StructType) -> Iterator[tuple[str, ...]]:
    for field in fields:
        inner = _paths(field.type) if pa.types.is_struct(field.type) else [()]
        yield from ((field.name, *path) for path in inner)


def _flattened(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return dict(zip(column_names(table.column_names), table.columns, strict=True))


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    values = column.combine_chunks()
    try:
        return pc.cast(values, pa.string()).fill_null(NOTHING)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, maps and raw bytes.
        return pa.array([as_cell(value) for value in values.to_pylist()], pa.string())
