"""The rows that a detector learns from, with their classes and periods."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from helpers.analysis import DetectError, check_size
from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Column, Part
from helpers.analysis.columns.labels import (
    ANOMALY,
    NORMAL,
    NORMAL_CLASS,
    UNLABELLED,
    Labelling,
    Labels,
)
from helpers.analysis.columns.sampling import Sample
from helpers.analysis.fitting.methods import WITHOUT_LABELS
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.tables import Rows
from helpers.detectors.core.distinct import fingerprints


class Examples(NamedTuple):
    """Rows as features, with what the detector is told of each."""

    features: pd.DataFrame
    labels: Labels
    classes: NDArray[Any]
    periods: FloatArray

    @classmethod
    def of(
        cls,
        features: pd.DataFrame,
        batches: Sequence[Rows],
        labelling: Labelling | None,
        periods: FloatArray | None,
        *,
        supervised: bool,
        baseline: bool,
    ) -> Self:
        """Keep the labelled rows if `supervised`; else a baseline's normal rows, or all rows."""
        labels = labels_of(batches, labelling)
        periods = np.zeros(len(labels)) if periods is None else periods
        if labelling and supervised:
            classes = np.concatenate([labelling.class_names(rows) for rows in batches])
            return cls(features, labels, classes, periods).take(labels != UNLABELLED)
        classes = np.full(len(labels), NORMAL_CLASS, dtype=object)
        examples = cls(features, np.full_like(labels, NORMAL), classes, periods)
        return examples.take(labels == NORMAL) if baseline and ANOMALY in labels else examples

    def take(self, rows: BoolArray | IntArray) -> Self:
        """Return some of the rows."""
        features, *others = self
        return type(self)(
            features.iloc[rows].reset_index(drop=True), *(each[rows] for each in others)
        )

    def shuffled(self) -> Self:
        """Return the rows in a random order that does not depend on their order in the file."""
        kinds = self.features.select_dtypes("category")
        varied = self.features.drop(columns=kinds.columns[kinds.nunique() == 1])
        by_content = np.lexsort((self.periods, self.labels, fingerprints(varied)))
        return self.take(np.random.default_rng(0).permutation(by_content))

    def check(self, which: str, *, supervised: bool) -> None:
        """Refuse to learn from too few rows of some kind."""
        check_size(len(self.labels), which)
        for label, name in ((NORMAL, "normal"), (ANOMALY, "anomalous")):
            if supervised and (self.labels == label).sum() < 2:
                raise DetectError(
                    f"Too few {name} rows to learn from: there is one. Choose a --method that "
                    f"needs no labels, such as {WITHOUT_LABELS}."
                )


def labels_of(batches: Sequence[Rows], labelling: Labelling | None) -> Labels:
    """Return the label of each row."""
    if labelling is None:
        return np.full(sum(map(len, batches)), UNLABELLED, dtype=np.int8)
    return np.concatenate([labelling.labels(rows) for rows in batches])


def times_of(sample: Sample, clock: Clock) -> FloatArray | None:
    """Return the rows' times, if most have one and they differ."""
    times = np.concatenate([*map(clock, sample.batches)])
    return (
        times if np.isfinite(times).mean() > 0.5 and np.nanmin(times) < np.nanmax(times) else None
    )


def groups_of(sample: Sample, columns: Sequence[Column]) -> FloatArray:
    """Return what parts the rows into groups where they have no time: file, else sender."""
    files, _ = sample.source.places(sample.positions)
    senders = [column.name for column in columns if column.part is Part.WHO]
    if files.any() or not senders:
        return files.astype(np.float64)
    names = pa.chunked_array([rows.text(senders[0]) for rows in sample.batches]).to_pandas()
    return pd.factorize(names, sort=True)[0].astype(np.float64)
