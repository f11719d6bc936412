"""Turn rows of text into the columns that a detector sees."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.columns.rare import FILLED, LARGEST, NEW, rare_features
from helpers.analysis.columns.roles import Column
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, Table, name_key
from helpers.data.tables.content import ambiguity
from helpers.data.tables.table import quoted

_JOINT = "   "


def used_columns(columns: Iterable[Column]) -> list[Column]:
    """Return the features in order of name, so that a file's own order changes nothing."""
    used = (column for column in columns if column.role != "set aside")
    return sorted(used, key=lambda column: name_key(column.name))


def check_columns(tables: Iterable[Table], columns: Iterable[Column]) -> None:
    """Refuse a file that lacks one of the features, unless that only means that it is empty."""
    needed = [
        column.name
        for column in used_columns(columns)
        if column.kind != "empty" and column.role != "rare"
    ]
    for table in filter(lambda table: table.names, tables):
        missing = [
            name for name in needed if table.position(name) is None and not _was_split(table, name)
        ]
        # A JSON file that has none of the keys is another kind of log.
        optional = table.may_lack_columns and len(missing) < len(needed)
        if missing and not optional and next(table.batches(), None) is not None:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise DetectError(
                f"{table.path} lacks {', '.join(map(quoted, missing[:5]))}{more}, which the model "
                "uses. Add what is missing, or train without it (--ignore)."
            )


def _was_split(table: Table, name: str) -> bool:
    """Whether the table has the parts of a column that a version-1 model knows joined."""
    return _JOINT in name and all(table.position(part) is not None for part in name.split(_JOINT))


class FeatureReader:
    """Reads features, in any number of threads, and counts the cells that should be numbers.

    Unless it is `strict`, no cell is refused: one that cannot be read counts as empty.
    """

    def __init__(self, columns: Iterable[Column], *, strict: bool = True) -> None:
        used, self._strict = used_columns(columns), strict
        self._columns = [column for column in used if column.role != "rare"]
        self._rare = [column for column in used if column.role == "rare"]
        self._strays: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._lock = threading.Lock()

    def read(self, rows: Rows) -> pd.DataFrame:
        """Return floats for numbers, and otherwise categoricals in which "" is an empty cell."""
        return self.read_all([rows])

    def read_all(self, batches: Sequence[Rows]) -> pd.DataFrame:
        """Return the features of several batches as one frame."""
        features: dict[str, FloatArray | pd.Categorical] = {}
        for column in self._columns:
            if column.role == "number":
                values = np.concatenate([self._numbers(rows, column) for rows in batches])
                features[column.name] = values + 0.0  # -0.0 becomes 0.0.
            else:
                features[column.name] = _categorical([_categories(r, column) for r in batches])
        if self._rare:
            rare = pd.concat(rare_features(rows, self._rare) for rows in batches)
            features |= {FILLED: rare[FILLED].to_numpy(), LARGEST: rare[LARGEST].to_numpy()}
            features[NEW] = pd.Categorical(rare[NEW])
        return pd.DataFrame(features, copy=False)

    def _numbers(self, rows: Rows, column: Column) -> FloatArray:
        name = column.name
        values, stray, ambiguous = rows.numbers(name, column.notation)
        unread = stray | ambiguous
        if not unread.any():
            return values
        cells = rows.cells(name)
        if self._strict and ambiguous.any():
            raise ambiguity(rows.table, name, cells[int(ambiguous.argmax())].as_py())
        example = cells[int(unread.argmax())].as_py()
        # A lone bad cell must read the same in a file of one row as in a file of many.
        if self._strict and np.isnan(values).all() and stray.sum() > 1 and stray.mean() > 0.5:
            raise DetectError(
                f"{rows.table.path}: {quoted(name)} should hold numbers, but holds text such as "
                f"{quoted(example)}."
            )
        with self._lock:
            self._strays[name] += int(unread.sum())
            self._examples[name] = min(example, self._examples.get(name, example))
        return values

    def notes(self, which: str = "") -> list[str]:
        """Describe the stray cells met so far."""
        return [
            f"{count:,} {which}cell(s) of the numeric column {quoted(name)} hold text, such as "
            f"{quoted(self._examples[name])}, and count as empty."
            for name, count in sorted(self._strays.items())
        ]


def _categories(rows: Rows, column: Column) -> pa.DictionaryArray:
    cells, table = rows.cells(column.name), rows.table
    if table.position(column.name) is None and _was_split(table, column.name):
        cells = pc.binary_join_element_wise(*map(rows.cells, column.name.split(_JOINT)), _JOINT)
    return table.categories(cells, column.name, column.kind)


def _categorical(parts: Sequence[pa.DictionaryArray]) -> pd.Categorical:
    merged = pa.concat_arrays([part.dictionary for part in parts]).dictionary_encode()
    starts = np.cumsum([0, *(len(part.dictionary) for part in parts)])
    places = [part.indices.to_numpy() + start for part, start in zip(parts, starts, strict=False)]
    codes = merged.indices.to_numpy()[np.concatenate(places)]
    names = pd.Index(pd.array(merged.dictionary, dtype="str"))
    return pd.Categorical.from_codes(codes, names, validate=False)
