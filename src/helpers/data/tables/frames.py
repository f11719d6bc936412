"""Whole files as typed data frames."""

import os
import warnings
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from helpers.data.tables.arrays import empty_or_among, is_text, with_nulls
from helpers.data.tables.content import Content, ambiguity, comma_notes
from helpers.data.tables.files import UTF_8, open_table
from helpers.data.tables.marks import Marks
from helpers.data.tables.names import TableError, column_names, distinct_names, name_key, quoted
from helpers.data.tables.numbers import NOT_LEARNT, Mark, whole_numbers
from helpers.data.tables.rows import Layout, Rows
from helpers.data.tables.units import is_unit

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def read_table(
    *paths: str | os.PathLike[str],
    categorical: Iterable[str] = (),
    encoding: str = UTF_8,
    decimal: Mark | None = None,
) -> pd.DataFrame:
    """Read one or more files with the same columns into a data frame.

    The formats are delimited text, JSON, ARFF, Zeek logs, access logs and syslog, each compressed
    or not, Parquet and Excel. A column of numbers stays one if a few cells hold other text: those
    become NaN, with a warning. Parquet's numbers, truth values and timestamps keep their types;
    times in other formats are text. ``attrs["notes"]`` lists what was skipped or assumed,
    and ``attrs["units"]`` what the numbers count where the cells named a unit.

    Parameters
    ----------
    *paths : path
        The files, whose rows follow one another.
    categorical : iterable of str
        Columns to keep as text even if they hold numbers, such as ports.
    encoding : str
        The encoding of text files.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as ``1.234`` where the file does not show it.

    Raises
    ------
    TableError
        A `ValueError` that names the file and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "flows.csv")
    ...     _ = path.write_text("host;seconds\\nweb;0,5\\ndb;12\\n")
    ...     read_table(path)
      host  seconds
    0  web      0.5
    1   db     12.0
    """
    if not paths:
        raise TypeError("read_table needs at least one file.")
    tables = [open_table(path, encoding, decimal, keeps_types=True) for path in paths]
    layouts = [table.layout for table in tables]
    names = distinct_names(name for layout in layouts for name in layout.names)
    if not names:
        raise TableError(f"{layouts[0].path}: it is empty.")
    categorical = [categorical] if isinstance(categorical, str) else list(categorical)
    for layout in layouts:
        for name in (*names, *categorical):
            if name not in layout and not (layout.may_lack_columns and name in names):
                raise TableError(f"{layout.path}: it has no column {quoted(name)}.")
    as_text = set(map(name_key, categorical))
    batches = [rows for table in tables for rows in table.batches()]
    columns, units = {}, {}
    for name in names:
        columns[name], unit = _column(Content(batches, name), name_key(name) in as_text)
        if is_unit(unit):
            units[name] = unit
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs |= {"units": units, "escaped": any(layout.escaped for layout in layouts)}
    frame.attrs["notes"] = []
    numeric = [name for name, values in columns.items() if values.dtype.kind in "iuf"]
    for table in tables:
        commas = (comma_notes(table.layout, name, NOT_LEARNT) for name in numeric)
        notes = dict.fromkeys(chain(table.notes, *commas))
        frame.attrs["notes"] += [f"{table.layout.path}: {note}" for note in notes]
    return frame


def rows_of_frame(frame: pd.DataFrame) -> Rows:
    """Undo `read_table`: return a frame's cells as text that reads back as the same values."""
    names, units = column_names([*map(str, frame.columns)]), frame.attrs.get("units", {})
    columns, marks = [], {}
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        text = cells.astype("str").mask(cells.isna())
        if cells.dtype.kind in "iuf":
            text += units.get(name, "")
            marks[name_key(name)] = Marks("decimal", None, "decimal", "unknown", has_commas=False)
        columns.append(pa.array(text.fillna("").to_numpy(), pa.string()))
    escaped = frame.attrs.get("escaped", False)
    layout = Layout("frame", names, escaped=escaped, marks=marks, path=Path("The frame"))
    return Rows.of(layout, columns)


def _stored(content: Content) -> Any:
    """Return a column that all files store as the same type of number, truth value or time."""
    parts = [rows.stored(content.name) for rows in content.batches]
    if not parts or any(is_text(part) or part.type != parts[0].type for part in parts):
        return None
    column = pa.chunked_array(parts)
    if pa.types.is_timestamp(column.type):
        return column.to_pandas().array
    if pa.types.is_boolean(column.type) and column.null_count:
        return None
    values = np.concatenate([np.asarray(part) for part in parts])
    narrow = values.dtype.kind in "iu" and values.itemsize < 8
    return values.astype(np.int64) if narrow else values


def _column(content: Content, as_text: bool) -> tuple[Any, str]:
    """Return a column's values, and the unit that its cells name."""
    as_text = as_text or content.is_declared_category
    if not as_text:
        if (values := _stored(content)) is not None:
            return values, ""
        if content.looks_numeric and (values := _numbers(content)) is not None:
            return values, content.unit
        if content.is_full and content.holds_only(("true", "false")):
            return np.asarray(pc.binary_length(content.text)) == len("true"), ""
    cells = with_nulls(content.text, empty_or_among(content.text)).cast(pa.large_string())
    return pd.arrays.ArrowStringArray(cells, dtype=_TEXT), ""


def _numbers(content: Content) -> NDArray[Any] | None:
    """Return whole numbers as integers, which stay exact, and any others as floats."""
    text, name = content.text, content.name
    if content.is_full and (whole := whole_numbers(text)) is not None:
        return np.array(whole)
    numbers = content.numbers
    if numbers is None or (numbers.stray.any() and not numbers.is_numeric):
        return None
    if numbers.ambiguous.any():
        row = int(numbers.ambiguous.argmax())
        batch = int((np.cumsum([*map(len, content.batches)]) <= row).sum())
        raise ambiguity(content.batches[batch].layout, name, text[row].as_py())
    if numbers.stray.any():
        warnings.warn(
            f"{numbers.stray.sum():,} cell(s) of the numeric column {name!r}, such as "
            f"{quoted(text[numbers.stray.argmax()].as_py())}, are not numbers and were read "
            "as NaN.",
            stacklevel=4,
        )
    return np.require(numbers.values, requirements="W")
