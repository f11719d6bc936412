"""Repeated stratified cross-validation, in which every method meets the same folds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from helpers.arrays import BoolArray, FloatArray
from helpers.data.dataset import Dataset
from helpers.detectors.base import AnomalyClassifier, in_chunks
from helpers.detectors.core.schema import Schema
from helpers.detectors.fcbct.unit_classifier import UnitClassifier
from helpers.detectors.fcbct.unit_space import UnitSpace
from helpers.evaluation.metrics import flag_metrics
from helpers.evaluation.runner import run_experiments
from helpers.evaluation.trial import seeded

METRICS = {
    "recall": "Detection rate",
    "false_positive_rate": "False-positive rate",
    "accuracy": "Accuracy",
    "f1": "F-measure",
}
"""The four rates that a fold reports, in per cent, and their printed names."""


@dataclass(frozen=True)
class Fold:
    """One of `n_folds` parts of one repeat. The same numbers always give the same rows."""

    repeat: int
    number: int
    n_folds: int = 5
    seed: int = 0

    @property
    def random_state(self) -> int:
        """The seed of the models that are fitted on this fold."""
        return (self.seed + self.repeat) * self.n_folds + self.number

    def split(self, data: Dataset) -> tuple[Dataset, Dataset]:
        """Return the training rows and the test rows."""
        splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=self.seed + self.repeat)
        train, test = list(splitter.split(data.labels, data.labels))[self.number]
        return data.take(train), data.take(test)


def all_folds(repeats: int, n_folds: int, seed: int) -> list[Fold]:
    """List the folds of every repeat."""
    if repeats < 1 or n_folds < 2:
        raise ValueError(f"Need at least 1 repeat and 2 folds, not {repeats} and {n_folds}.")
    return [Fold(r, number, n_folds, seed) for r in range(repeats) for number in range(n_folds)]


def holdout_scores(
    train: Dataset, test: Dataset, models: Mapping[str, Any], random_state: int
) -> list[dict[str, Any]]:
    """Fit a copy of each model and return its `METRICS` and RMSE on the test rows.

    A classifier is judged by its predicted class, and any other detector by `is_anomaly`.
    """
    labels, prepared, rows = train.labels.to_numpy(), {}, []
    for name, template in models.items():
        model = seeded(template, random_state)
        if isinstance(model, UnitClassifier):
            if model.max_correlation not in prepared:
                prepared[model.max_correlation] = unit_points(train, test, model.max_correlation)
            train_points, test_points = prepared[model.max_correlation]
            model.fit_points(train_points, labels)
            chances = in_chunks(model.point_probabilities, test_points)[:, 1]
            scores = percent_scores(test.labels, chances > 0.5, chances)
        elif isinstance(model, AnomalyClassifier):
            chances = model.fit(train.features, labels).predict_proba(test.features)[:, 1]
            scores = percent_scores(test.labels, chances > 0.5, chances)
        else:
            flags = model.fit(train.features, labels).is_anomaly(test.features)
            scores = percent_scores(test.labels, flags)
        rows.append({"method": name, **scores})
    return rows


def unit_points(
    train: Dataset, test: Dataset, max_correlation: float
) -> tuple[FloatArray, FloatArray]:
    """Return both parts' coordinates, in a space that is learned from the training rows alone."""
    schema = Schema.of(train.features)
    space, points = UnitSpace.fit_transform(schema, schema.values(train.features), max_correlation)
    return points, space.transform(schema.values(test.features))


def percent_scores(
    labels: Any, flags: BoolArray, chances: FloatArray | None = None
) -> dict[str, float]:
    """Return `METRICS` in per cent, and the RMSE between `chances` and the 0/1 labels."""
    rates = flag_metrics(labels, flags)
    rmse = np.nan if chances is None else np.sqrt(np.mean((chances - np.asarray(labels)) ** 2))
    return {metric: 100 * rates[metric] for metric in METRICS} | {"rmse": float(rmse)}


def score_fold(data: Dataset, fold: Fold, models: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return `holdout_scores` on one fold."""
    return holdout_scores(*fold.split(data), models, fold.random_state)


def over_folds(
    function: Callable[..., list[dict[str, Any]]],
    datasets: Mapping[str, Dataset],
    repeats: int | Mapping[str, int],
    n_folds: int = 5,
    seed: int = 0,
    **arguments: Any,
) -> pd.DataFrame:
    """Gather the records of ``function(data, fold, **arguments)`` for every data set and fold.

    `repeats` is one number, or a number for each data set.
    """
    counts = repeats if isinstance(repeats, Mapping) else dict.fromkeys(datasets, repeats)
    places = [(name, fold) for name in datasets for fold in all_folds(counts[name], n_folds, seed)]
    tasks = [{"data": datasets[name], "fold": fold} for name, fold in places]
    results = run_experiments(function, tasks, shared=arguments, label="Folds")
    return pd.DataFrame(
        {"dataset": name, "repeat": fold.repeat, "fold": fold.number, **record}
        for (name, fold), records in zip(places, results, strict=True)
        for record in records
    )


def cross_validate(
    models: Mapping[str, Any],
    datasets: Mapping[str, Dataset],
    repeats: int | Mapping[str, int],
    n_folds: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Return one row of scores for each data set, repeat, fold and method."""
    if not models:
        return pd.DataFrame()
    return over_folds(score_fold, datasets, repeats, n_folds, seed, models=dict(models))


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Return, by data set, method and metric, the ``mean`` and the ``sd`` over whole repeats."""
    keys = ["dataset", "method"]
    repeats = scores.groupby([*keys, "repeat"], sort=False)[[*METRICS, "rmse"]].mean()
    tidy = repeats.reset_index().drop(columns="repeat").melt(keys, var_name="metric")
    grouped = tidy.groupby([*keys, "metric"], sort=False)["value"]
    # Equal repeats must show no spread, in whatever order their folds were summed.
    return grouped.agg(mean="mean", sd="std").round({"sd": 12}).reset_index()


def summarise_overall(scores: pd.DataFrame) -> pd.DataFrame:
    """Return `summarise` for the mean over the data sets, each counting equally.

    The ``sd`` is over the repeats that were run on every data set.
    """
    keys = ["method", "metric"]
    by_set = scores.groupby(["method", "repeat", "dataset"], sort=False)[[*METRICS, "rmse"]].mean()
    n_sets = by_set.groupby(["method", "repeat"])["rmse"].transform("size")
    overall = summarise(by_set[n_sets == n_sets.max()].reset_index().assign(dataset="Mean"))
    means = summarise(scores).groupby(keys)["mean"].mean()
    return overall.assign(mean=means.reindex(pd.MultiIndex.from_frame(overall[keys])).to_numpy())
