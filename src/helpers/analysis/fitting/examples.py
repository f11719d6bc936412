"""Choose, from a sample, the rows and columns that a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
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
from helpers.analysis.columns.roles import TIMESTAMP, Column
from helpers.analysis.fitting.methods import DEFAULT_METHODS, Task
from helpers.analysis.fitting.sampling import Sample
from helpers.analysis.options import MIN_TRAINING_ROWS
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.tables import Rows
from helpers.detectors.core.distinct import fingerprints


@dataclass(frozen=True)
class Examples:
    """Rows as features, with their labels, the names of their classes and their periods."""

    features: pd.DataFrame
    labels: Labels
    classes: NDArray[np.object_]
    periods: FloatArray

    @classmethod
    def read(
        cls,
        batches: Sequence[Rows],
        reader: FeatureReader,
        labelling: Labelling | None,
        task: Task,
        periods: FloatArray | None = None,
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
        periods = np.zeros(len(labels)) if periods is None else periods
        return cls(features, labels, classes, periods).take(chosen)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: BoolArray | IntArray) -> Self:
        """Return some of the rows."""
        parts: dict[str, Any] = {f.name: getattr(self, f.name)[rows] for f in fields(self)[1:]}
        return replace(self, features=self.features.iloc[rows].reset_index(drop=True), **parts)

    def shuffled(self) -> Self:
        """Return the rows in a random order that does not depend on their order in the file."""
        kinds = self.features.select_dtypes("category")
        varied = self.features.drop(columns=kinds.columns[kinds.nunique() == 1])
        by_content = np.lexsort((self.periods, self.labels, fingerprints(varied)))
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


def periods_of(sample: Sample, columns: Sequence[Column], time: str | None) -> FloatArray:
    """Return what parts the rows into periods or groups: their time, else file, else sender."""
    clocks = [time] if time else [column.name for column in columns if column.why == TIMESTAMP]
    for name in clocks:
        times = np.concatenate([rows.times(name) for rows in sample.batches])
        if np.isfinite(times).mean() > 0.5 and np.nanmin(times) < np.nanmax(times):
            return times
    senders = [column.name for column in columns if column.identity]
    if sample.files.any() or not senders:
        return sample.files.astype(np.float64)
    names = pa.chunked_array([rows.text(senders[0]) for rows in sample.batches]).to_pandas()
    return pd.factorize(names, sort=True)[0].astype(np.float64)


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
        if task.supervised and column.identity and column.role != "set aside":
            return "says who and not what, so it would not carry over to other hosts"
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
