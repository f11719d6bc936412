"""Read raw mixed columns into one float matrix, the same way at fit and at scoring time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from helpers.arrays import FloatArray

UNSEEN = -1
"""The code of a category that no training row had."""

EMPTY = ""
"""The category of an empty cell."""


@dataclass(frozen=True)
class Schema:
    """The training columns: their names and, for categorical ones, their categories.

    Attributes
    ----------
    names : tuple of str
        Column names; ``x0``, ``x1``, ... for an array.
    categories : tuple
        For each column its categories as sorted text, or ``None`` if it is numeric.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        """Describe `frame`. Numbers, booleans and times are numeric; the rest is categorical."""
        categories = tuple(
            None if _is_numeric(column) else tuple(sorted(set(_as_text(column)[1])))
            for _, column in frame.infer_objects().items()
        )
        return cls(tuple(str(name) for name in frame.columns), categories)

    def values(self, frame: pd.DataFrame) -> FloatArray:
        """Return numbers as they are (NaN and inf too), and each category's position or UNSEEN."""
        values = np.empty(frame.shape, order="F")
        for position, column in enumerate(self.columns(frame)):
            values[:, position] = column
        return values

    def columns(self, frame: pd.DataFrame) -> Iterator[NDArray[Any]]:
        """Yield the columns of `values`. Numbers keep their own type, and so need no copy."""
        for position, (_, column) in enumerate(frame.items()):
            if self.categories[position] is None:
                yield _as_numbers(column, self.names[position])
            else:
                codes, texts = _as_text(column)
                known = self._positions[position]
                yield np.array([known.get(text, UNSEEN) for text in texts])[codes]

    def frame(self, values: FloatArray, names: pd.Index) -> pd.DataFrame:
        """Undo `values` for training rows, as floats and categoricals."""
        columns = (
            column
            if categories is None
            else pd.Categorical.from_codes(column.astype(int), categories)
            for column, categories in zip(values.T, self.categories, strict=True)
        )
        return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [{name: at for at, name in enumerate(names or ())} for names in self.categories]


def as_frame(estimator: BaseEstimator, X: Any, *, reset: bool) -> pd.DataFrame:
    """Check `X` as scikit-learn would, but keep mixed columns and accept them in any order."""
    if not isinstance(X, pd.DataFrame):
        X = X.toarray() if issparse(X) else X
        dtype = object if isinstance(X, list) else None
        array = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
        validate_data(estimator, array, reset=reset, skip_check_array=True)
        return pd.DataFrame(array).add_prefix("x")
    if 0 in X.shape:
        raise ValueError(f"X has {X.shape[0]} rows and {X.shape[1]} columns; it cannot be empty.")
    if not reset and set(X.columns) == set(getattr(estimator, "feature_names_in_", ())):
        X = X[list(estimator.feature_names_in_)]
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def _is_numeric(column: pd.Series) -> bool:
    if types.is_object_dtype(column):
        kinds = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
        return types.infer_dtype(column, skipna=True) in kinds
    return types.is_numeric_dtype(column) or column.dtype.kind in "mM"


def _as_numbers(column: pd.Series, name: str) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} held numbers in training, but here: {error}") from error


def _as_text(column: pd.Series) -> tuple[Any, list[str]]:
    """Return each cell's position among the column's distinct values, and those values as text."""
    if isinstance(cells := column.array, pd.Categorical) and cells.categories.dtype == "str":
        codes, used = pd.factorize(cells.codes)
        return codes, [*map([*cells.categories.tolist(), EMPTY].__getitem__, used.tolist())]
    try:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # Lists and dicts cannot be hashed.
        codes, distinct = pd.factorize(column.map(str))
    values = distinct.tolist() if types.is_string_dtype(distinct) else distinct
    return codes, [cell if type(cell) is str else _category_name(cell) for cell in values]


def _category_name(value: Any) -> str:
    if pd.isna(value) is True:
        return EMPTY
    # One empty cell turns a column of ports into floats; 80.0 must remain port 80.
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)
