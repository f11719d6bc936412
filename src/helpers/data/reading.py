"""What the readers share: opening a CSV file, saying why it is unreadable, and fingerprints."""

import csv
import hashlib
import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import ArrayLike

from helpers.data.dataset import DataError

CATEGORY = pa.dictionary(pa.int32(), pa.string())
_UNREADABLE = (OSError, ValueError, EOFError, csv.Error, pa.ArrowException, BadZipFile, zlib.error)


@contextmanager
def blaming(path: Path, expected: str) -> Iterator[None]:
    """Turn any failure to read `path` into an error that names the file and the cause."""
    try:
        yield
    except _UNREADABLE as error:
        cause = "".join(c if c.isprintable() else " " for c in str(error))[:300].rstrip(". ")
        raise DataError(
            f"Cannot read {path} as {expected}: {cause}. Replace the file with the publisher's "
            "copy, or move it out of the data folder."
        ) from error


def open_bytes(path: Path) -> BinaryIO:
    """Open a file for reading, through gzip if its name ends in ``.gz``."""
    return io.BufferedReader(pa.input_stream(str(path)), buffer_size=1 << 20)


def first_row(path: Path) -> list[str]:
    """Return the cells of a CSV file's first line, which tell its layout."""
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline="") as text:
        cells = next(filter(None, csv.reader(text)), None)
    if cells is None:
        raise ValueError("it is empty")
    if cells[0].lstrip().startswith("<"):
        raise ValueError("it is a web page, not data")
    return [cell.strip() for cell in cells]


def layout_error(cells: Sequence[str], expected: str) -> ValueError:
    """Return the error for a first line that has none of the known layouts."""
    return ValueError(
        f"its first line should hold {expected}, separated by commas, but has {len(cells)} "
        f"field{'s' * (len(cells) != 1)} and starts {','.join(cells)[:60]!r}"
    )


def read_columns(
    source: Path | bytes, names: Sequence[str], types: Mapping[str, pa.DataType], *, header: bool
) -> pd.DataFrame:
    """Read only the columns in `types`, block by block, from a CSV whose columns are `names`."""
    reading = pyarrow.csv.ReadOptions(
        column_names=names, skip_rows_after_names=int(header), use_threads=False
    )
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(
        column_types=types, include_columns=list(types), null_values=[""], strings_can_be_null=True
    )
    stream = str(source) if isinstance(source, Path) else pa.BufferReader(source)
    try:
        with pyarrow.csv.open_csv(stream, reading, parsing, converting) as reader:
            frame = reader.read_all().to_pandas()
    except pa.ArrowInvalid as error:
        named = re.sub(r"^In CSV column #(\d+)", lambda m: f"in {names[int(m[1])]}", str(error))
        if isinstance(source, bytes):  # Arrow's row number counts from the start of this chunk.
            named = re.sub(r"Row #\d+: ", "", named)
        raise ValueError(named.replace("CSV conversion error to double: ", "")) from error
    if frame.iloc[:, 0].hasnans:  # Spreadsheets save an empty row as a line of commas.
        frame = frame.dropna(how="all", ignore_index=True)
    if frame.empty:
        raise ValueError("it has no rows")
    return frame


def require(column: pd.Series, right: ArrayLike, expected: str) -> None:
    """Raise a ValueError that points at the first cell that is not `right`, if there is one."""
    if not np.all(right):
        row, index = int(np.argmin(right)), column.index
        place = f"{index.name} {index[row]}" if index.name else f"row {row + 1}"
        if pd.isna(value := column.iloc[row]):
            raise ValueError(f"{place} has no value for {column.name}")
        raise ValueError(f"{place} has {column.name} = {value}, not {expected}")


def require_filled(frame: pd.DataFrame) -> None:
    """Require a value, which if a number is finite, in every cell."""
    for _, column in frame.items():
        filled = np.isfinite(column.to_numpy()) if column.dtype.kind == "f" else column.notna()
        require(column, filled, "a finite number")


def binary(labels: pd.Series, *, gaps: bool = False) -> pd.Series:
    """Return labels of 0 and 1 as integers (nullable if gaps are allowed), or else raise."""
    require(labels, labels.isin([0, 1]) | (labels.isna() & gaps), "0 or 1")
    return labels.astype("Int64" if gaps else "int64")


def whole_numbers(column: pd.Series) -> pd.Series:
    """Return a column as integers (nullable if it has gaps), or raise a ValueError."""
    values = column.to_numpy()
    whole = (np.trunc(values) == values) & (np.abs(values) < 2.0**63)
    require(column, whole | np.isnan(values), "a whole number")
    return column.astype("Int64" if column.hasnans else "int64")


def sorted_categories(column: pd.Series) -> pd.Series:
    """Return text as trimmed categories, whose codes do not depend on the order of the rows."""
    column = column.astype("category").map(str.strip, na_action="ignore").astype("category")
    return column.cat.reorder_categories(sorted(column.cat.categories))


def fingerprint(*tables: pd.DataFrame | pd.Series) -> str:
    """Return a digest of the tables' values, which is the same however the file was saved."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
    return digest.hexdigest()[:16]
