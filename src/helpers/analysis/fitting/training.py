"""From a sample of rows to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.features import FeatureReader, check_columns
from helpers.analysis.columns.labels import NORMAL, Labelling
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.examples import Examples, columns_for, labels_of, periods_of
from helpers.analysis.fitting.methods import Task, new_detector
from helpers.analysis.fitting.model import Model, is_blank, with_text_measured
from helpers.analysis.fitting.sampling import Sample, draw_sample
from helpers.analysis.fitting.text import SumOfSurprises, measure_text, wordy_categories
from helpers.analysis.inputs import short_names
from helpers.analysis.options import Options
from helpers.analysis.progress import Progress
from helpers.analysis.results.reasons import describe_usual
from helpers.data.tables import Table, name_key
from helpers.data.tables.table import quoted
from helpers.detectors.core.distinct import fingerprints
from helpers.detectors.core.folds import Folds
from helpers.features.text import TextFeatures

_FILES_NAMED = 5


class Training(NamedTuple):
    """A model; its folds, if it must not score its own training rows; and notes for the user."""

    model: Model
    folds: Folds | None
    notes: list[str]


def train(
    sample: Sample,
    to_score: Sequence[Table],
    columns: tuple[Column, ...],
    labelling: Labelling | None,
    options: Options,
    progress: Progress,
) -> Training:
    """Choose the method, fit it and set its threshold."""
    task = Task.of(options, labels_of(sample.batches, labelling))
    columns = columns_for(task, columns)
    check_columns([*to_score, *sample.tables], columns)
    # A file may lack a column that is always empty, and must get the same model. The rules
    # keep it, so that their SQL tests it too.
    columns_learnt = [c for c in columns if task.by_rules or not is_blank(c)]
    reader = FeatureReader(columns_learnt)
    periods = periods_of(sample, columns, options.time) if task.tests_on_periods else None
    examples = Examples.read(sample.batches, reader, labelling, task, periods)
    examples.check(task)
    notes = reader.notes("training ") if task.baseline else []
    notes += _spelling_notes(examples.features, columns_learnt)

    with progress.stage(f"Training {task.method}"):
        texts = [column.name for column in columns if column.role == "text"]
        alone = options.method is None and len(texts) == examples.features.shape[1]
        task = replace(task, only_text=alone)
        if not task.decides:
            texts += wordy_categories(examples.features, columns_learnt)
        text = measure_text(examples.features[sorted(texts)], alone=alone) if texts else None
        examples = _measured(examples, text, columns).shuffled()
        spare = examples.take(np.arange(0))
        if sample.spare:
            spare = _measured(Examples.read(sample.spare, reader, labelling, task), text, columns)
        detector, folds = _fit(task, examples)
        _threshold(task, detector, folds, examples, spare, sample.total)
        normal = examples.labels == NORMAL
        usual = describe_usual(examples.features, detector, detector.alert_threshold_.value, normal)

    history = _history(task, detector, len(examples), sample)
    model = Model(task.method, history, columns, labelling, detector, usual, text=text)
    if not task.knows_answers:
        return Training(model, None, notes)
    if task.baseline and (later := draw_sample(to_score, None, None).batches):
        folds.release_common(fingerprints(model.inputs(FeatureReader(columns).read_all(later))))
    return Training(replace(model, learnt=folds.learnt), folds, notes)


def _measured(examples: Examples, text: TextFeatures | None, columns: Sequence[Column]) -> Examples:
    return replace(examples, features=with_text_measured(examples.features, text, columns))


def _fit(task: Task, examples: Examples) -> tuple[Any, Folds]:
    detector = new_detector(task.method, baseline=task.baseline)
    if task.only_text:
        detector = SumOfSurprises()
    targets = examples.classes if task.by_rules else examples.labels.astype(np.int64)
    groups = {"groups": examples.periods} if examples.periods.any() else {}
    if not task.decides:
        detector.set_params(contamination=None)  # The threshold is ours to set.
    try:
        detector.fit(examples.features, targets, **groups)
        return detector, Folds(detector, examples.features, targets, **groups)
    except ValueError as error:
        raise DetectError(f"{task.method} cannot learn from these rows: {error}") from error


def _threshold(
    task: Task, detector: Any, folds: Folds, examples: Examples, spare: Examples, total: int
) -> None:
    """Set it on the scores that an alert rate refers to: of normal rows, or of the whole file."""
    scores, excess = np.empty(0), np.empty(0)
    if not task.baseline:
        share = min(1, len(spare) / (total - len(examples))) if len(spare) else 1
        parts = [
            p for p in (examples.features[: round(share * len(examples))], spare.features) if len(p)
        ]
        if task.supervised:
            scores = np.concatenate(
                [
                    scorer.anomaly_score(part.iloc[rows])
                    for part in parts
                    for scorer, rows in folds.scorers(part)
                ]
            )
        else:
            scores = np.concatenate([detector.anomaly_score(part) for part in parts])
            excess = np.concatenate([detector.range_excess(part) for part in parts])
    elif task.rate:
        scores, excess = folds.held_out_scores(
            rows_for_rate(task.rate) / 2, spare.features[spare.labels == NORMAL]
        )
    detector.set_threshold(task.rate, scores, excess, false_alarms=task.baseline)


def rows_for_rate(rate: float) -> int:
    """Return how many scores it takes to place a threshold for this rate."""
    return int(np.clip(200 / rate, 20_000, 200_000))


def _history(task: Task, detector: Any, rows: int, sample: Sample) -> str:
    names = short_names(sample.tables)
    files = ", ".join(names[:_FILES_NAMED])
    if len(names) > _FILES_NAMED:
        files += f" and {len(names) - _FILES_NAMED:,} more files"
    text = f"{task}, trained on {rows:,} {task.rows_learnt} of {files}"
    if sample.size < sample.total:
        text += f", from a seeded sample of the {sample.total:,}"
    if far := getattr(detector, "n_far_out_", 0):
        text += f", less {far:,} far out, which would have hidden themselves"
    if (fitted := getattr(detector, "n_rows_fitted_", rows)) < rows - far:
        text += f"; it compares all pairs, so it was fitted to a seeded sample of {fitted:,}"
    return text


def _spelling_notes(features: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Point out categories that may be one thing typed two ways; in a log they may not be."""
    notes = []
    for name in (column.name for column in columns if column.role == "category"):
        spellings: dict[str, str] = {}
        for value in features[name].cat.categories:
            other = spellings.setdefault(name_key(value).rstrip("."), value)
            if other != value:
                notes.append(
                    f"In {quoted(name)}, {quoted(other)} and {quoted(value)} differ only in "
                    "spelling, and count as different values."
                )
                break
    return notes
