"""Parquet files, and folders of them. Structs become columns such as ``flow.bytes``."""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from helpers.data.tables.arrays import NOTHING
from helpers.data.tables.json_records import as_cell
from helpers.data.tables.table import BATCH_BYTES, Columns, Table, TableError, column_names

MAGIC = b"PAR1"

_BATCH_CELLS = 2_000_000
# One long text, stored once, can stand for gigabytes. Real tables unpack to tens of times.
_MAX_GROWTH, _ANY_GROWTH_UP_TO = 1_000, 200_000_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_parts(folder: Path) -> list[Path]:
    """Return the files under a folder, without writers' own, if they are all Parquet."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    for path in files:
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                return []
    return files


def open_parquet(path: Path, parts: list[Path]) -> Table:
    """Open `parts` as one table. Its values become the shortest text that reads back exactly."""
    types: dict[str, pa.DataType] = {}
    for part in parts:
        empty = _flattened(pyarrow.parquet.read_schema(part).empty_table())
        types |= {
            name: column.type
            for name, column in empty.items()
            if column.type != pa.null() or name not in types
        }
    partitions = {part: _partition(part.relative_to(path).parent) for part in parts}
    stored = list(types | {key: None for keys in partitions.values() for key in keys})

    def read() -> Generator[Columns, None, None]:
        for part in parts:
            for batch in _batches(part):
                cells = {name: _as_text(column) for name, column in _flattened(batch).items()}
                yield [
                    cells[name]
                    if name in cells
                    else pa.repeat(partitions[part].get(name, ""), len(batch))
                    for name in stored
                ]

    names = column_names(stored)

    def columns_where(*tests: Callable[[pa.DataType], bool]) -> frozenset[str]:
        pairs = zip(names, types.values(), strict=False)
        return frozenset(name for name, kind in pairs if any(test(kind) for test in tests))

    return Table(
        path,
        "Parquet",
        names,
        read,
        categorical=columns_where(pa.types.is_dictionary) | set(names[len(types) :]),
        typed=columns_where(pa.types.is_floating, pa.types.is_decimal),
    )


def _partition(folders: Path) -> dict[str, str]:
    """Return the columns that folders named like ``site=a`` stand for."""
    pairs = (part.split("=", 1) for part in folders.parts if "=" in part)
    return {unquote(key): unquote(value).replace(_NO_PARTITION, "") for key, value in pairs}


def _batches(path: Path) -> Iterator[pa.Table]:
    """Yield batches of bounded size, measuring repeated text before it is unpacked."""
    metadata = pyarrow.parquet.read_metadata(path)
    leaves = [metadata.schema.column(n) for n in range(metadata.num_columns)]
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
    rows = min(
        65_536, _BATCH_CELLS // len(leaves), 4 * BATCH_BYTES * metadata.num_rows // (packed + 1)
    )
    limit, total = max(_ANY_GROWTH_UP_TO, _MAX_GROWTH * path.stat().st_size), 0
    with pyarrow.parquet.ParquetFile(path, metadata=metadata, read_dictionary=texts) as file:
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
                step = len(batch) // (size // (4 * BATCH_BYTES) + 1) + 1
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
