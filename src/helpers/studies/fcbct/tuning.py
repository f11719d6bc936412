"""The tuning of F-CBCT's Table 2: over all data sets at once, and nested inside the folds."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from helpers.data.dataset import Dataset
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.fcbct.cuckoo import CuckooDetector
from helpers.fuzzy.shapes import SHAPES
from helpers.search.objectives import FITNESSES
from helpers.studies.fcbct.cross_validation import (
    Fold,
    all_folds,
    holdout_scores,
    percent_scores,
    score_fold,
    summarise_overall,
)
from helpers.studies.fcbct.methods import plain_tree

Settings = dict[str, Any]

RANGES: dict[str, tuple[Any, ...]] = {
    "n_clusters": (2, 3, 5, 7, 10),
    "n_nests": (10, 25, 50),
    "discovery_rate": (0.1, 0.25, 0.5),
    "step_size": (0.01, 0.1, 1.0),
    "max_iter": (50, 100, 200),
    "membership": SHAPES,
    "fuzzifier": (1.5, 2.0, 3.0),
    "fitness": FITNESSES,
}
"""The ends of each of the paper's ranges and its choice, with more values for K."""

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def candidates(grid: Sequence[str] = ()) -> list[Settings]:
    """List changes to the defaults: every combination of those in `grid`, the rest one at a time.

    >>> len(candidates()), len(candidates(["n_clusters", "fuzzifier"]))
    (21, 29)
    """
    if unknown := set(grid) - set(RANGES):
        raise ValueError(f"Cannot tune {sorted(unknown)}. Choose from {', '.join(RANGES)}.")
    crossed = [[(name, value) for value in RANGES[name]] for name in RANGES if name in grid]
    combinations = [dict(pairs) for pairs in product(*crossed)]
    singles = [{name: value} for name in RANGES for value in RANGES[name]]
    changes = map(_without_defaults, [{}, *singles, *combinations])
    return list({describe(change): change for change in changes}.values())


def describe(change: Settings) -> str:
    """Name a candidate by how it differs from the defaults."""
    parts = (f"{name}={value}" for name, value in _without_defaults(change).items())
    return ", ".join(parts) or "Table 2"


def candidate_models(changes: Sequence[Settings]) -> dict[str, FCBCT]:
    """Return one named model for each candidate."""
    return {describe(change): FCBCT(**change) for change in changes}


def threshold_scores(data: Dataset, fold: Fold) -> list[dict[str, Any]]:
    """Sweep τ over the label-free score, fitted on all training rows and on the normal ones."""
    train, test = fold.split(data)
    records = []
    for rows, features in ("all", train.features), ("normal", train.features[train.labels == 0]):
        model = CuckooDetector(min_cluster_size=0, random_state=fold.random_state).fit(features)
        scores = model.anomaly_score(test.features)
        records += [
            {"method": tau, "fitted_on": rows, **percent_scores(test.labels, scores > tau)}
            for tau in THRESHOLDS
        ]
    return records


def sweeps(scores: pd.DataFrame, thresholds: pd.DataFrame) -> pd.DataFrame:
    """Return the mean F-measure for each value of each parameter, with the others at defaults.

    ``error`` is the standard error, over folds, of the difference from the default's F-measure.
    """
    rows = []
    for parameter, values in RANGES.items():
        names = {value: describe({parameter: value}) for value in values}
        rows += _sweep(scores, parameter, names, "Table 2")
    taus = {tau: tau for tau in THRESHOLDS}
    unlabelled = thresholds[thresholds["fitted_on"] == "all"]
    return pd.DataFrame(rows + _sweep(unlabelled, "threshold", taus, CuckooDetector().threshold))


def _sweep(
    scores: pd.DataFrame, parameter: str, names: Mapping[Any, Any], default: Any
) -> list[dict[str, Any]]:
    means = summarise_overall(scores).set_index(["method", "metric"])["mean"]
    folds = scores.pivot(index=["dataset", "repeat", "fold"], columns="method", values="f1")
    errors = folds.sub(folds[default], axis="index").sem()
    return [
        {"parameter": parameter, "value": value, "default": name == default, "error": errors[name]}
        | means[name].drop("rmse").to_dict()
        for value, name in names.items()
    ]


def nested_scores(
    data: Dataset, fold: Fold, changes: Sequence[Settings], inner_folds: int
) -> list[dict[str, Any]]:
    """Choose among `changes` on the fold's training rows alone, then score on its test rows."""
    train, test = fold.split(data)
    models = candidate_models(changes)
    inner = pd.DataFrame(
        record
        for part in all_folds(1, inner_folds, fold.random_state)
        for record in score_fold(train, part, models)
    )
    chosen = inner.groupby("method", sort=False)["f1"].mean().idxmax()
    finalists = {"tuned": models[chosen], "fcbct": FCBCT(), "tree": plain_tree()}
    records = holdout_scores(train, test, finalists, fold.random_state)
    return [record | {"chosen": chosen} for record in records]


def _without_defaults(change: Settings) -> Settings:
    defaults = FCBCT().get_params()
    return {name: value for name, value in change.items() if value != defaults[name]}
