"""Choose, from a sample, the rows and columns that a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.columns.features import FeatureReader
from helpers.analysis.columns.labels import (
    ANOMALY,
    NORMAL,
    NORMAL_CLASS,
    UNLABELLED,
    Labelling,
    Labels,
)
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.folds import row_hashes
from helpers.analysis.fitting.methods import DEFAULT_METHODS, Task
from helpers.analysis.options import MIN_TRAINING_ROWS
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.tables import Rows


@dataclass(frozen=True)
class Examples:
    """Rows as features, with their labels, the names of their classes and their times."""

    features: pd.DataFrame
    labels: Labels
    classes: NDArray[np.object_]
    times: FloatArray

    @classmethod
    def read(
        cls, batches: Sequence[Rows], reader: FeatureReader, labelling: Labelling | None, task: Task
    ) -> Self:
        """Return the rows that `task` learns from. Without supervision, all count as normal."""
        features, labels = reader.read_all(batches), labels_of(batches, labelling)
        classes = np.full(len(labels), NORMAL_CLASS, dtype=object)
        chosen = np.ones(len(labels), dtype=bool)
        if task.supervised:
            assert labelling is not None
            classes = np.concatenate([labelling.class_names(rows) for rows in batches])
            chosen = labels != UNLABELLED
        else:
            if task.baseline and task.case == "labels":
                chosen = labels == NORMAL
            labels = np.full_like(labels, NORMAL)
        return cls(features, labels, classes, np.full(len(labels), np.nan)).take(chosen)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: BoolArray | IntArray) -> Self:
        """Return some of the rows."""
        parts: dict[str, Any] = {f.name: getattr(self, f.name)[rows] for f in fields(self)[1:]}
        return replace(self, features=self.features.iloc[rows].reset_index(drop=True), **parts)

    def shuffled(self) -> Self:
        """Return the rows in a random order that does not depend on their order in the file."""
        by_content = np.lexsort((self.labels, row_hashes(self.features)))
        return self.take(np.random.default_rng(0).permutation(by_content))

    def check(self, task: Task) -> None:
        """Refuse to learn from too few rows of some kind."""
        check_size(len(self), task.rows_learnt)
        for label, name in ((NORMAL, "normal"), (ANOMALY, "anomalous")):
            if task.supervised and (self.labels == label).sum() < 2:
                raise DetectError(
                    f"Too few {name} rows to learn from: there is one. Choose a --method that "
                    f"needs no labels, such as {DEFAULT_METHODS['no labels']}."
                )


def labels_of(batches: Sequence[Rows], labelling: Labelling | None) -> Labels:
    """Return the label of each row."""
    if labelling is None:
        return np.full(sum(map(len, batches)), UNLABELLED, dtype=np.int8)
    return np.concatenate([labelling.labels(rows) for rows in batches])


def check_size(rows: int, which: str = "rows") -> None:
    """Refuse to learn from a handful of rows."""
    if rows < MIN_TRAINING_ROWS:
        raise DetectError(
            f"Too few {which} to learn from: {rows}, where at least {MIN_TRAINING_ROWS} are needed."
        )


def columns_for(task: Task, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Set aside what this method must not learn from."""

    def why_not(column: Column) -> str | None:
        if task.by_rules and column.role == "text":
            return "text, which rules cannot test"
        return None

    kept = tuple(
        replace(column, role="set aside", why=why) if (why := why_not(column)) else column
        for column in columns
    )
    if all(column.role == "set aside" for column in kept):
        raise DetectError(
            f"No column is left for {task.method} to learn from: it takes no free text, and no "
            "addresses, hosts or users unless --categorical names them."
        )
    return kept
