"""Turn rows of text into the columns that a detector sees."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.columns.roles import Column
from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables import Rows, Table, name_key
from helpers.data.tables.table import quoted


def used_columns(columns: Iterable[Column]) -> list[Column]:
    """Return the features in order of name, so that a file's own order changes nothing."""
    used = (column for column in columns if column.role != "set aside")
    return sorted(used, key=lambda column: name_key(column.name))


def check_columns(tables: Iterable[Table], columns: Iterable[Column]) -> None:
    """Refuse a file that lacks one of the features."""
    names = [column.name for column in used_columns(columns)]
    for table in tables:
        missing = [name for name in names if table.position(name) is None]
        if missing:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise DetectError(
                f"{table.path} lacks {', '.join(map(quoted, missing[:5]))}{more}, which the model "
                "uses. Add what is missing, or train without it (--ignore)."
            )


class FeatureReader:
    """Reads features, and keeps count of the cells that should have been numbers."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self._columns = used_columns(columns)
        self._strays: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def read(self, rows: Rows) -> pd.DataFrame:
        """Return floats for numbers, and categoricals in which "" is an empty cell."""
        features = {}
        for column in self._columns:
            if column.role == "category":
                features[column.name] = _categories(rows.text(column.name))
                continue
            values, stray = rows.numbers(column.name)
            if stray.any():
                self._count_strays(rows, column.name, stray, values)
            features[column.name] = values + 0.0  # -0.0 becomes 0.0.
        return pd.DataFrame(features, copy=False)

    def read_all(self, batches: Sequence[Rows]) -> pd.DataFrame:
        """Return the features of several batches as one frame."""
        frame = pd.concat(map(self.read, batches), ignore_index=True)
        return frame.astype({c.name: "category" for c in self._columns if c.role == "category"})

    def _count_strays(self, rows: Rows, name: str, stray: BoolArray, values: FloatArray) -> None:
        example = rows.cells(name)[int(stray.argmax())].as_py()
        # A lone bad cell must read the same in a file of one row as in a file of many.
        if np.isnan(values).all() and stray.sum() > 1 and stray.mean() > 0.5:
            raise DetectError(
                f"{rows.table.path}: {quoted(name)} should hold numbers, but holds text such as "
                f"{quoted(example)}."
            )
        self._strays[name] += int(stray.sum())
        self._examples.setdefault(name, example)

    def notes(self, which: str = "") -> list[str]:
        """Describe the stray cells met so far."""
        return [
            f"{count:,} {which}cell(s) of the numeric column {quoted(name)} hold text, such as "
            f"{quoted(self._examples[name])}, and count as empty."
            for name, count in self._strays.items()
        ]


def _categories(text: pa.Array) -> pd.Categorical:
    encoded = text.dictionary_encode()
    # Exporters disagree on 80 or 80.0, and on True or TRUE.
    values = pc.replace_substring_regex(encoded.dictionary, r"^(-?\d+)[.,]0$", r"\1")
    lower = pc.utf8_lower(values)
    merged = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, values)
    merged = merged.dictionary_encode()
    codes = merged.indices.to_numpy()[encoded.indices.to_numpy()]
    return pd.Categorical.from_codes(codes, pd.Index(merged.dictionary.to_pandas()))
