"""Whole files as typed data frames."""

import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from helpers.arrays import FloatArray
from helpers.data.tables.arrays import matches, text_bytes
from helpers.data.tables.content import Content, ambiguity, comma_notes
from helpers.data.tables.files import UTF_8, open_table
from helpers.data.tables.marks import Marks
from helpers.data.tables.names import TableError, column_names, distinct_names, name_key, quoted
from helpers.data.tables.numbers import NOT_LEARNT, Mark
from helpers.data.tables.rows import Layout, Rows
from helpers.data.tables.units import is_unit

_TRUTHS = ("true", "false")


def read_table(
    *paths: str | os.PathLike[str],
    categorical: Iterable[str] = (),
    encoding: str = UTF_8,
    decimal: Mark | None = None,
) -> pd.DataFrame:
    """Read one or more files with the same columns into a data frame.

    The formats are delimited text, JSON, ARFF, Zeek logs, access logs and syslog, each compressed
    or not, Parquet and Excel. A column of numbers stays one if a few cells hold other text: those
    become NaN, with a warning. ``attrs["notes"]`` lists what was skipped or assumed, and
    ``attrs["units"]`` what the numbers count where the cells named a unit.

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
    tables = [open_table(path, encoding, decimal) for path in paths]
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
        columns[name] = _typed(content := Content(batches, name), name_key(name) in as_text)
        if columns[name].dtype.kind in "iuf" and is_unit(content.unit):
            units[name] = content.unit
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs |= {"units": units, "escaped": any(layout.escaped for layout in layouts)}
    frame.attrs["notes"] = []
    for table in tables:
        commas = (comma_notes(table.layout, n, NOT_LEARNT) for n in frame.select_dtypes("number"))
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


def _typed(content: Content, as_text: bool) -> pd.Series:
    text, name = content.text, content.name
    as_text = as_text or content.is_declared_category
    numbers = None if as_text else content.numbers
    if numbers is not None and (numbers.is_numeric or not numbers.stray.any()):
        if numbers.ambiguous.any():
            row = int(numbers.ambiguous.argmax())
            batch = int((np.cumsum([*map(len, content.batches)]) <= row).sum())
            raise ambiguity(content.batches[batch].layout, name, text[row].as_py())
        if numbers.stray.any():
            warnings.warn(
                f"{numbers.stray.sum():,} cell(s) of the numeric column {name!r}, such as "
                f"{quoted(text[numbers.stray.argmax()].as_py())}, are not numbers and were read "
                "as NaN.",
                stacklevel=3,
            )
        return pd.Series(_narrowed(numbers.values, text), copy=False)
    truths = all(cell.lower() in _TRUTHS for cell in content.examples[:1])
    if not as_text and truths and matches(text, "(?i)true|false").all():
        return pd.Series(matches(text, "(?i)true"))
    empty = pc.equal(pc.binary_length(text), 0)
    return (pc.if_else(empty, None, text) if empty.true_count else text).to_pandas()


def _narrowed(values: FloatArray, text: pa.Array) -> NDArray[Any]:
    """Keep whole numbers as integers, which stay exact where floats would not."""
    if not text_bytes(text).translate(None, b"-0123456789") and np.isfinite(values).all():
        if np.abs(values).max(initial=0) < 2**53:
            return values.astype(np.int64)
        for kind in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return np.array(text.cast(kind))
    return np.array(values)
