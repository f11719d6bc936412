"""Say why a row fails a rule's condition."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray
from helpers.detectors.core.schema import EMPTY, UNSEEN, Schema
from helpers.detectors.rules.conditions import number_text, quoted

_UNSEEN = "a value that no training row had"
_LONGEST_CHOICE = 80  # Characters; a longer list of categories hides the point.


def failures_text(schema: Schema, row: FloatArray, failed: Iterable[tuple[int, str]]) -> str:
    """Set a row of `Schema.values` against the conditions that it fails, each with its column."""
    return "; ".join(_failure(schema, column, row[column], need) for column, need in failed)


def _failure(schema: Schema, column: int, value: float, condition: str) -> str:
    name, categories = quoted(schema.names[column]), schema.categories[column]
    if categories is None:
        cell = "empty" if np.isnan(value) else number_text(value)
    elif value == UNSEEN:
        return f"{name} is {_UNSEEN}"
    else:
        cell = "empty" if categories[int(value)] == EMPTY else quoted(categories[int(value)])
        if len(condition) > _LONGEST_CHOICE:
            return f"{name} is {cell}, which the rule does not list"
    return f"{name} is {cell}, but the rule needs {condition}"


def name_unseen(texts: list[str], schema: Schema, frame: pd.DataFrame) -> list[str]:
    """Put back the categories that `Schema.values` lost because training never had them."""
    rows = [row for row, text in enumerate(texts) if _UNSEEN in text]
    for column, categories in enumerate(schema.categories):
        if categories is None or not rows:
            continue
        name = quoted(schema.names[column])
        cells: list[Any] = frame.iloc[rows, column].tolist()
        for row, cell in zip(rows, cells, strict=True):
            shown = "empty" if pd.isna(cell) is True or cell == EMPTY else quoted(str(cell))
            for opening in (f": {name} is ", f"; {name} is "):
                named = f"{opening}{shown}, which no training row had"
                texts[row] = texts[row].replace(opening + _UNSEEN, named)
    return texts
