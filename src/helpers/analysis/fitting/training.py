"""From a sample of rows to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from helpers.analysis import DetectError
from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Column, Role, used_columns
from helpers.analysis.columns.features import (
    Oddities,
    check_columns,
    count_unlabelled,
    read_features,
)
from helpers.analysis.columns.labels import ANOMALY, NORMAL, Labelling
from helpers.analysis.columns.sampling import Sample, draw_sample
from helpers.analysis.fitting.bursts import BurstAware, burst_surplus
from helpers.analysis.fitting.drift import without_drift
from helpers.analysis.fitting.examples import Examples, groups_of, labels_of, times_of
from helpers.analysis.fitting.methods import choose_method, columns_for, learns_rules, new_detector
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.reasons import describe_usual
from helpers.analysis.fitting.text import SumOfSurprises, fit_text, with_text_measured
from helpers.analysis.journal import Journal
from helpers.analysis.source import Source
from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables import Rows, name_key, quoted
from helpers.detectors.core.distinct import fingerprints
from helpers.detectors.core.folds import Folds

DEFAULT_ALERT_RATE = 0.01

_ALERTS_TO_COUNT = 200  # Enough to meet a rate to within about 7% of itself.
_FEWEST_ROWS, _MOST_ROWS = 20_000, 200_000
_BLOCKS, _FIRST_BLOCKS, _FEWEST_IN_ORDER = 5, 3, 100
_LATER_ROWS = 20_000
_FILES_NAMED = 5


def rows_for_rate(rate: float | None) -> int:
    """Return how many scores it takes to place a threshold for this rate."""
    return int(np.clip(_ALERTS_TO_COUNT / (rate or DEFAULT_ALERT_RATE), _FEWEST_ROWS, _MOST_ROWS))


class Request(NamedTuple):
    """The method and the alert rate that the user named, if any, and the log's clock."""

    method: str | None
    rate: float | None
    clock: Clock


def fit_model(
    sample: Sample,
    scored: Source,
    columns: tuple[Column, ...],
    labelling: Labelling | None,
    request: Request,
    journal: Journal,
) -> Model:
    """Fit a model with which to score the rows of `scored`."""
    asked, rate, clock = request
    baseline, labels = sample.source is not scored, labels_of(sample.batches, labelling)
    method, why = choose_method(asked, labels, labelling, baseline=baseline)
    detector, title = new_detector(method, baseline=baseline), method + why
    supervised = is_classifier(detector) and ANOMALY in labels
    columns = columns_for(detector, columns, supervised=supervised)
    check_columns([*scored.layouts, *sample.source.layouts], columns)
    times = times_of(sample, clock)
    later = draw_sample(scored, _LATER_ROWS if not labelling else None).batches if baseline else []
    if later:
        normal = labels != ANOMALY
        before, after = (
            read_features(rows, columns, Oddities()) for rows in (sample.batches, later)
        )
        columns = without_drift(
            columns,
            before[normal],
            None if times is None else times[normal],
            after,
            np.concatenate([*map(clock, later)]),
            rate or DEFAULT_ALERT_RATE,
            journal,
        )
    # A file may lack a column that is always empty, and must get the same model. Rules keep it,
    # so that their SQL tests it too.
    shown = [c for c in used_columns(columns) if learns_rules(detector) or not c.is_blank]
    if not asked and all(column.role is Role.TEXT for column in shown):
        detector = SumOfSurprises(contamination=None)
        title = "the surprise of the text (the default where all columns are text)"

    def read(
        batches: Sequence[Rows], oddities: Oddities, periods: FloatArray | None = None
    ) -> Examples:
        features = read_features(batches, shown, oddities)
        return Examples.of(
            features, batches, labelling, periods, supervised=supervised, baseline=baseline
        )

    periods = times
    if supervised and times is None:
        periods = groups_of(sample, columns)
    examples = read(sample.batches, oddities := Oddities(), periods)
    which = (
        "labelled rows"
        if supervised
        else "normal rows"
        if baseline and ANOMALY in labels
        else "rows"
    )
    examples.check(which, supervised=supervised)
    if baseline:
        for rows in sample.batches:
            count_unlabelled(rows, labelling, oddities)
        journal.notes += [f"In training, {note}" for note in oddities.summary(sample.size)]
    journal.notes += _spelling_notes(examples.features, shown)

    with journal.stage(f"Training {method}"):
        text = fit_text(examples.features, shown, detector)
        measured = with_text_measured(examples.features, text, columns)
        examples, spare = examples._replace(features=measured).shuffled(), measured[:0]
        if sample.spare:
            others = read(sample.spare, Oddities())
            spare = with_text_measured(others.features, text, columns)
            spare = spare[others.labels == NORMAL] if baseline else spare
        folds = _fit(method, detector, examples, supervised=supervised)
        surplus = np.zeros(len(measured), dtype=bool)
        if times is not None and not (baseline or supervised):
            surplus = burst_surplus(examples.periods)
        history = f"{title}, {_history(detector, surplus, which, sample)}"
        if surplus.any():
            detector = BurstAware.of(detector, examples.features, surplus)
        _set_threshold(detector, folds, examples, spare, rate, None if baseline else scored.size)
        threshold = detector.alert_threshold_.value
        normal, sampled = (examples.labels == NORMAL) & ~surplus, sample.size < sample.source.size
        usual = describe_usual(examples.features, detector, threshold, normal, sampled=sampled)

    model = Model(method, history, columns, labelling, detector, usual, text=text)
    if not (supervised or (baseline and labelling)):  # A row's being chosen tells its class too.
        return model
    if later:
        folds.release_common(fingerprints(model.inputs(read_features(later, columns, Oddities()))))
    return replace(model, learnt=folds.learnt, folds=folds)


def _fit(method: str, detector: Any, examples: Examples, *, supervised: bool) -> Folds:
    targets = examples.classes if learns_rules(detector) else examples.labels.astype(np.int64)
    grouped = supervised and has_fit_parameter(detector, "groups")
    groups = {"groups": examples.periods} if grouped and examples.periods.any() else {}
    try:
        detector.fit(examples.features, targets, **groups)
    except ValueError as error:
        raise DetectError(f"{method} cannot learn from these rows: {error}") from error
    return Folds(detector, examples.features, targets, **groups)


def _set_threshold(
    detector: Any,
    folds: Folds,
    examples: Examples,
    spare: pd.DataFrame,
    rate: float | None,
    ranked: int | None,
) -> None:
    """Hand the detector the scores that a rate refers to.

    Those are a baseline's held-out normal rows or else, where so many rows are themselves to be
    `ranked`, a fair sample of those.
    """
    rate = rate or (None if is_classifier(detector) else DEFAULT_ALERT_RATE)
    scores, excess, trained = np.empty(0), np.empty(0), examples.features
    if (
        ranked is None
        and rate
        and examples.periods.any()
        and not is_classifier(detector)
        and len(trained) >= _FEWEST_IN_ORDER
    ):
        scores, excess = _latest_scores(detector, examples, rows_for_rate(rate) / 2)
    elif ranked is None and rate:
        scores, excess = folds.held_out_scores(rows_for_rate(rate) / 2, spare)
    elif ranked is not None:
        share = min(1, len(spare) / (ranked - len(trained))) if len(spare) else 1
        parts = [part for part in (trained[: round(share * len(trained))], spare) if len(part)]
        if is_classifier(detector):
            scored = (
                fold.anomaly_score(p.iloc[at]) for p in parts for fold, at in folds.scorers(p)
            )
            scores = np.concatenate([*scored])
        else:
            scores = np.concatenate([*map(detector.anomaly_score, parts)])
            excess = np.concatenate([*map(detector.range_excess, parts)])
    detector.set_threshold(rate, scores, excess, false_alarms=ranked is None)


def _latest_scores(
    detector: Any, examples: Examples, enough: float
) -> tuple[FloatArray, FloatArray]:
    """Score a baseline's latest rows by fits to the rows before, which prices in its novelty."""
    order = np.argsort(np.nan_to_num(examples.periods, nan=-np.inf), kind="stable")
    blocks, scores, excess = np.array_split(order, _BLOCKS), list[FloatArray](), []
    while len(blocks) > _FIRST_BLOCKS and sum(map(len, scores)) < enough:
        latest = examples.features.iloc[blocks.pop()]
        earlier = clone(detector).fit(examples.features.iloc[np.sort(np.concatenate(blocks))])
        scores.append(detector.scores_as_new(earlier, latest))
        excess.append(earlier.range_excess(latest))
    return np.concatenate(scores), np.concatenate(excess)


def _history(detector: Any, surplus: BoolArray, which: str, sample: Sample) -> str:
    names, rows = sample.source.files, len(surplus)
    text = f"trained on {rows:,} {which} of {', '.join(names[:_FILES_NAMED])}"
    if len(names) > _FILES_NAMED:
        text += f" and {len(names) - _FILES_NAMED:,} more files"
    if sample.size < sample.source.size:
        text += f", from a seeded sample of the {sample.source.size:,}"
    if far := detector.n_far_out_:
        text += f", less {far:,} far out, which would have hidden themselves"
    if (fitted := getattr(detector, "n_rows_fitted_", rows)) < rows - far:
        text += f"; it compares all pairs, so it was fitted to a seeded sample of {fitted:,}"
    if surplus.any():
        text += f"; and again without {surplus.sum():,} rows of bursts, which would look usual"
    return text


def _spelling_notes(features: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Point out categories that may be one thing typed two ways; in a log they may not be."""
    notes = []
    for name in (column.name for column in columns if column.role is Role.CATEGORY):
        spellings: dict[str, str] = {}
        for value in features[name].cat.categories:
            other = spellings.setdefault(name_key(value).rstrip("."), value)
            if other != value:
                notes.append(
                    f"In {quoted(name)}, {quoted(other)} and {quoted(value)} differ only in "
                    "spelling, and count as different values."
                )
                break
    return (
        notes[:1]
        if len(notes) < 2
        else [f"{notes[0]} So do values in {len(notes) - 1} more column(s)."]
    )
