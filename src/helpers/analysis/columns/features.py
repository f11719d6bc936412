"""Turn rows of text into the typed columns that a detector sees."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.columns.column import Column, Role, used_columns
from helpers.analysis.columns.labels import UNLABELLED, Labelling, classes_of
from helpers.analysis.journal import percent, some_of
from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables import Layout, Rows, quoted
from helpers.data.tables.categories import Kind
from helpers.data.tables.content import ambiguity
from helpers.data.tables.numbers import NO_NUMBER, parse_numbers

# The features that stand for all the columns that are nearly always empty.
RARE_FILLED, RARE_LARGEST = "(rare columns filled)", "(largest rare number)"
NEWLY_FILLED = "(newly filled column)"


class Oddity(Enum):
    """What may be amiss with a cell, as the note on it."""

    TEXT = (
        "{count} cell(s) of the numeric column {name} hold text, such as {example}, and count as "
        "empty."
    )
    EMPTY = "{count} row(s), {share}, have no number in {name}, which was never empty in training."
    NEW = (
        "{count} row(s), {share}, have a value of {name} that training did not see, such as "
        "{example}."
    )
    UNLABELLED = (
        "{count} row(s) have the label {name}, which counts as none. They are scored, but left out "
        "of training and metrics."
    )


_SUMMED = {
    Oddity.TEXT: "of numbers hold text, which counts as empty",
    Oddity.EMPTY: "that were never empty in training lack a number",
    Oddity.NEW: "have values that training did not see",
}
_FEW_NOTES = 3


class Oddities:
    """Counts odd cells by their kind and column."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[Oddity, str]] = Counter()
        self._examples: dict[tuple[Oddity, str], str] = {}

    def add(self, kind: Oddity, name: str, odd: BoolArray, cells: Any) -> None:
        """Count the `odd` ones among some cells."""
        if odd.any():
            self._count((kind, name), int(odd.sum()), str(cells[int(odd.argmax())]))

    def update(self, other: "Oddities") -> None:
        """Add what another batch had."""
        for key, count in other._counts.items():
            self._count(key, count, other._examples[key])

    def _count(self, key: tuple[Oddity, str], count: int, example: str) -> None:
        self._counts[key] += count
        self._examples[key] = min(example, self._examples.get(key, example))

    def notes(self, rows: int) -> dict[tuple[Oddity, str], str]:
        """Describe what was met among so many rows."""
        notes = {}
        for kind, name in sorted(self._counts, key=lambda key: ([*Oddity].index(key[0]), key[1])):
            count, example = self._counts[kind, name], quoted(self._examples[kind, name])
            notes[kind, name] = kind.value.format(
                count=f"{count:,}", share=percent(count / rows), name=quoted(name), example=example
            )
            if kind is Oddity.NEW and count > rows / 10:
                notes[kind, name] += " If that is expected, train with --ignore for it."
        return notes

    def summary(self, rows: int) -> list[str]:
        """Return the notes, with those of one kind on many columns summed up in one."""
        notes, summary = self.notes(rows), list[str]()
        for kind in Oddity:
            keys = sorted(
                (key for key in notes if key[0] is kind), key=lambda key: -self._counts[key]
            )
            if len(keys) <= _FEW_NOTES or kind not in _SUMMED:
                summary += map(notes.__getitem__, keys)
                continue
            named = some_of([f"{quoted(k[1])} ({percent(self._counts[k] / rows)})" for k in keys])
            summary.append(f"{len(keys):,} columns {_SUMMED[kind]}, in some rows: {named}.")
        return summary


def count_unlabelled(rows: Rows, labelling: Labelling | None, oddities: Oddities) -> None:
    """Count the labels, such as ``unknown``, that say that nobody has judged a row."""
    if labelling and labelling.column in rows.layout:
        names, codes = classes_of(rows, labelling.column)
        for code, name in enumerate(names):
            if name and labelling.label_of(name) == UNLABELLED:
                oddities.add(Oddity.UNLABELLED, name, codes == code, codes)


def check_columns(layouts: Iterable[Layout], columns: Iterable[Column]) -> None:
    """Refuse a file that lacks one of the features, unless that only means that it is empty."""
    needed = [
        c for c in used_columns(columns) if c.kind is not Kind.EMPTY and c.role is not Role.RARE
    ]
    for layout in layouts:
        missing = [column.name for column in needed if not column.is_in(layout)]
        # A JSON file that has none of the keys is another kind of log.
        if missing and not (layout.may_lack_columns and len(missing) < len(needed)):
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise DetectError(
                f"{layout.path} lacks {', '.join(map(quoted, missing[:5]))}{more}, which the model "
                "uses. Add what is missing, or train without it (--ignore)."
            )


def read_features(
    batches: Sequence[Rows], columns: Iterable[Column], oddities: Oddities, *, strict: bool = True
) -> pd.DataFrame:
    """Return floats for numbers, and otherwise categoricals in which "" is an empty cell.

    Unless it is `strict`, no cell is refused: one that cannot be read counts as empty.
    """
    features: dict[str, Any] = {}
    used = used_columns(columns)
    for column in used:
        if column.role is Role.NUMBER:
            values = [_numbers(rows, column, oddities, strict) for rows in batches]
            features[column.name] = np.concatenate(values) + 0.0  # -0.0 becomes 0.0.
        elif column.role is not Role.RARE:
            cells = pa.concat_arrays([column.categories(rows) for rows in batches])
            names = pd.Index(pd.array(cells.dictionary, dtype="str"))
            features[column.name] = pd.Categorical.from_codes(cells.indices, names, validate=False)
    if rare := [column for column in used if column.role is Role.RARE]:
        parts = zip(*(_summed_up(rows, rare) for rows in batches), strict=True)
        filled, largest, new = map(np.concatenate, parts)
        features |= {RARE_FILLED: filled, RARE_LARGEST: largest}
        features[NEWLY_FILLED] = pd.Categorical(pd.array(new, dtype="str"))
    return pd.DataFrame(features, copy=False)


def _numbers(rows: Rows, column: Column, oddities: Oddities, strict: bool) -> FloatArray:
    values, stray, ambiguous = column.numbers(rows)
    name, cells = column.name, rows.cells(column.name)
    if strict and ambiguous.any():
        raise ambiguity(rows.layout, name, cells[int(ambiguous.argmax())].as_py())
    # A lone bad cell must read the same in a file of one row as in a file of many.
    if strict and stray.sum() > max(1, len(rows) / 2) and np.isnan(values).all():
        raise DetectError(
            f"{rows.layout.path}: {quoted(name)} should hold numbers, but holds text such as "
            f"{quoted(cells[int(stray.argmax())].as_py())}."
        )
    oddities.add(Oddity.TEXT, name, stray | ambiguous, cells)
    return values


def _summed_up(rows: Rows, columns: Sequence[Column]) -> tuple[FloatArray, FloatArray, Any]:
    """Return how many of the columns each row fills, their largest number, and a new one's name."""
    filled, largest = np.zeros((2, len(rows)))
    new = np.full(len(rows), "", dtype=object)
    for column in (column for column in columns if column.is_in(rows.layout)):
        cells = rows.cells(column.name)
        places = np.flatnonzero(pc.binary_length(cells).to_numpy())
        cells = cells.take(places)
        if column.kind is None:
            values = parse_numbers(cells, rows.layout.notation(column.name, column.notation)).values
            largest[places] = np.fmax(largest[places], abs(values))
        places = places[[cell.strip().lower() not in NO_NUMBER for cell in cells.to_pylist()]]
        filled[places] += 1
        if column.kind is Kind.EMPTY:
            new[places] = column.name
    return filled, largest, new
