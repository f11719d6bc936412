"""From a sample of rows to a model."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier

from helpers.analysis import DetectError
from helpers.analysis.columns.features import FeatureReader, check_columns
from helpers.analysis.columns.labels import (
    ANOMALY,
    NORMAL,
    NORMAL_CLASS,
    UNLABELLED,
    Labelling,
    Labels,
)
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.folds import FOLDS, Folds, same_records
from helpers.analysis.fitting.methods import (
    DEFAULT_METHODS,
    RULE_METHODS,
    Case,
    check_method,
    new_detector,
    own_threshold,
)
from helpers.analysis.fitting.model import Model, Threshold
from helpers.analysis.fitting.sampling import Sample
from helpers.analysis.options import DEFAULT_ALERT_RATE, MIN_TRAINING_ROWS, Options
from helpers.analysis.progress import Progress
from helpers.analysis.results.reasons import describe_usual
from helpers.arrays import BoolArray
from helpers.data.tables import Table, name_key
from helpers.data.tables.table import quoted

_FOR_CASE = {
    "no labels": "without labels",
    "baseline": "for a baseline",
    "labels": "with labels",
}


class Training(NamedTuple):
    """A model; its folds, if training rows are also to be scored; and notes for the user."""

    model: Model
    folds: Folds | None
    notes: list[str]


def file_digest(path: Path) -> str:
    """Return what identifies a file under any name."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def train(
    sample: Sample,
    to_score: Sequence[Table],
    columns: tuple[Column, ...],
    labelling: Labelling | None,
    options: Options,
    progress: Progress,
) -> Training:
    """Choose the method, fit it and set its threshold."""
    check_columns(sample.tables, columns)
    reader = FeatureReader(columns)
    features = reader.read_all(sample.batches)
    labels = np.full(len(features), UNLABELLED, dtype=np.int8)
    if labelling:
        labels = np.concatenate([labelling.labels(rows) for rows in sample.batches])
    case = _case(labels, labelling, options)
    method = options.method or DEFAULT_METHODS[case]
    check_method(method, case)
    decides = is_classifier(new_detector(method))
    supervised = decides and case == "labels"

    chosen, which = _chosen_rows(labels, supervised, bool(options.train))
    features = features[chosen]
    labels = labels[chosen] if supervised else np.full(len(features), NORMAL, dtype=np.int8)
    targets = labels.astype(np.int64)
    if method in RULE_METHODS:
        targets = _class_names(sample, labelling if supervised else None)[chosen]

    sources = tuple(file_digest(table.path) for table in sample.tables) if supervised else ()
    rescored = supervised and (
        not options.train
        or any(file_digest(table.path) in sources for table in to_score)
        or any(same_records(features, _first_rows(table, columns)) for table in to_score)
    )
    rate = options.alert_rate or (None if decides else DEFAULT_ALERT_RATE)
    folded = rescored or bool(options.train and rate)
    with progress.stage(f"Training {method}", "fits", 1 + FOLDS * folded) as advance:
        fit = partial(_fit, method, bool(options.train), features, targets, advance)
        detector = fit(np.ones(len(features), dtype=bool))
        folds = Folds.fit(fit, features, labels) if folded else None
    scores = detector.anomaly_score(features)

    reference = np.empty(0) if decides else scores
    if folds:
        reference = folds.scores(features[labels == NORMAL] if options.train else features)
    threshold = Threshold(own_threshold(method), None, np.sort(reference), bool(options.train))
    threshold = threshold.at_rate(rate) if rate else threshold

    usual = describe_usual(features, scores, threshold.value, labels == NORMAL)
    name = method if options.method else f"{method} (the default {_FOR_CASE[case]})"
    history = _history(name, detector, f"{len(features):,} {which}", sample)
    if far := getattr(detector, "n_far_out_", 0):
        history += f", less {far:,} far out, which would have hidden themselves"
    model = Model(method, history, columns, labelling, detector, threshold, usual, sources)
    notes = (reader.notes("training ") if options.train else []) + _spelling_notes(features)
    return Training(model, folds if rescored else None, notes)


def check_size(rows: int, which: str = "rows") -> None:
    """Refuse to learn from a handful of rows."""
    if rows < MIN_TRAINING_ROWS:
        raise DetectError(
            f"Too few {which} to learn from: {rows}, where at least {MIN_TRAINING_ROWS} are needed."
        )


def _first_rows(table: Table, columns: tuple[Column, ...]) -> pd.DataFrame:
    return FeatureReader(columns).read(next(table.batches()))


def _case(labels: Labels, labelling: Labelling | None, options: Options) -> Case:
    if NORMAL in labels and ANOMALY in labels:
        return "labels"
    if options.train and ANOMALY not in labels:
        return "baseline"
    if labelling and (
        options.train or options.method is None or is_classifier(new_detector(options.method))
    ):
        only = "anomalous" if ANOMALY in labels else "normal"
        raise DetectError(
            f"{quoted(labelling.column)} has one class only: every labelled row is {only}. "
            "Leave out --label to rank the rows, or give normal rows as --train."
        )
    return "no labels"


def _chosen_rows(labels: Labels, supervised: bool, baseline: bool) -> tuple[BoolArray, str]:
    """Return the rows to learn from, and what to call them."""
    chosen, which = np.ones(len(labels), dtype=bool), "rows"
    if supervised:
        chosen, which = labels != UNLABELLED, "labelled rows"
    elif baseline and ANOMALY in labels:
        chosen, which = labels == NORMAL, "normal rows"
    check_size(int(chosen.sum()), which)
    for label, name in ((NORMAL, "normal"), (ANOMALY, "anomalous")):
        if supervised and (labels == label).sum() < 2:
            raise DetectError(
                f"Too few {name} rows to learn from: there is one. Choose a --method that needs "
                f"no labels, such as {DEFAULT_METHODS['no labels']}."
            )
    return chosen, which


def _class_names(sample: Sample, labelling: Labelling | None) -> NDArray[Any]:
    if labelling is None:
        return np.full(sample.size, NORMAL_CLASS, dtype=object)
    return np.concatenate([labelling.class_names(rows) for rows in sample.batches])


def _fit(
    method: str,
    baseline: bool,
    features: pd.DataFrame,
    targets: NDArray[Any],
    advance: Callable[[int], object],
    rows: BoolArray,
) -> Any:
    try:
        detector = new_detector(method, baseline=baseline).fit(features[rows], targets[rows])
    except ValueError as error:
        raise DetectError(f"{method} cannot learn from these rows: {error}") from error
    advance(1)
    return detector


def _history(name: str, detector: Any, rows: str, sample: Sample) -> str:
    if hasattr(detector, "alpha_"):
        name += f", as a short list of rules with α = {detector.alpha_:g}"
    text = f"{name}, trained on {rows} of {', '.join(t.path.name for t in sample.tables)}"
    return text + f", from a seeded sample of the {sample.total:,}" * (sample.size < sample.total)


def _spelling_notes(features: pd.DataFrame) -> list[str]:
    """Point out categories that may be one thing typed two ways; in a log they may not be."""
    notes = []
    for name, column in features.select_dtypes("category").items():
        spellings: dict[str, str] = {}
        for value in column.cat.categories:
            other = spellings.setdefault(name_key(value).rstrip("."), value)
            if other != value:
                notes.append(
                    f"In {quoted(str(name))}, {quoted(other)} and {quoted(value)} differ only in "
                    "spelling, and count as different values."
                )
                break
    return notes
