"""One protocol for every detector: three tracks, and the same rows and metrics within each."""

import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import pandas as pd
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from helpers.detectors import DETECTORS, make_detector
from helpers.detectors.core.sampling import SampledFitWarning
from helpers.evaluation.entrants import named_extras
from helpers.evaluation.metrics import detection_at_false_alarms, pr_auc, roc_auc
from helpers.evaluation.runner import run_experiments
from helpers.evaluation.trial import seeded
from helpers.studies.head_to_head.contests import Contest

NO_LABELS, BASELINE, LABELLED = TRACKS = ("no labels", "clean baseline", "labelled")
FALSE_ALARMS = 0.01

_PYOD = {
    "pyod-iforest": "pyod.models.iforest:IForest",
    "pyod-ecod": "pyod.models.ecod:ECOD",
    "pyod-knn": "pyod.models.knn:KNN",
}


def pyod_references() -> dict[str, Any]:
    """Return PyOD's three detectors with their defaults, or none if PyOD is not installed."""
    return {name: make_detector(path) for name, path in _PYOD.items()} if find_spec("pyod") else {}


def entrants(
    extra_detectors: Iterable[Any] = (), vae_steps: int = 2000
) -> dict[str, dict[str, Any]]:
    """Return each track's detectors. One of the reader's joins the tracks that suit its kind."""
    ours = {
        name: make_detector(name) for name in [*DETECTORS, "ensemble", "fcbct-plus", "rulebook"]
    }
    ours["vae-dose"].set_params(steps=vae_steps)
    references = pyod_references() | {
        "boosted": make_detector(HistGradientBoostingClassifier()),
        "forest": make_detector(RandomForestClassifier()),
    }
    everyone = ours | references | named_extras(extra_detectors, ours | references)
    label_free = {name: model for name, model in everyone.items() if not is_classifier(model)}
    one_class = {name: ours[name] for name in ("ifrscad", "rulebook")}
    one_class["ensemble"] = make_detector("ensemble", baseline=True)
    return {
        NO_LABELS: label_free,
        BASELINE: label_free | one_class,
        LABELLED: {name: model for name, model in everyone.items() if is_classifier(model)},
    }


def play(model: Any, contest: Contest, track: str, seed: int) -> dict[str, float]:
    """Fit a copy of `model` on what the track allows it to see, and score the test rows."""
    model = seeded(model, seed)
    features, labels = contest.train.features, contest.train.labels
    if track == BASELINE:
        features, labels = features[labels == 0], labels[labels == 0]
    with warnings.catch_warnings(action="ignore", category=SampledFitWarning):
        start = time.process_time()
        model.fit(features, labels) if is_classifier(model) else model.fit(features)
        fitted = time.process_time()
    scores = model.anomaly_score(contest.test.features)
    scored = time.process_time()

    truth = contest.test.labels.to_numpy()
    normal_or_new = (truth == 0) | contest.test.classes.isin(contest.unseen_types).to_numpy()
    return {
        "ROC AUC": roc_auc(truth, scores),
        "PR AUC": pr_auc(truth, scores),
        "found at 1%": detection_at_false_alarms(truth, scores, FALSE_ALARMS),
        "new types at 1%": detection_at_false_alarms(
            truth[normal_or_new], scores[normal_or_new], FALSE_ALARMS
        ),
        "fit s": fitted - start,
        "score s": scored - fitted,
    }


def play_all(
    tracks: Mapping[str, Mapping[str, Any]], contests: Sequence[Sequence[Contest]]
) -> pd.DataFrame:
    """Return one row for each track, method, data set and seed; `contests` has a list per seed."""
    rounds = [
        ({"track": track, "method": method, "dataset": contest.name, "seed": seed}, model, contest)
        for seed, drawn in enumerate(contests)
        for contest in drawn
        for track, models in tracks.items()
        for method, model in models.items()
    ]
    tasks = [
        {"model": model, "contest": contest, "track": key["track"], "seed": key["seed"]}
        for key, model, contest in rounds
    ]
    outcomes = run_experiments(play, tasks, label="Head to head")
    return pd.DataFrame(
        [key | outcome for (key, *_), outcome in zip(rounds, outcomes, strict=True)]
    )


def ensemble_ablation() -> dict[str, Any]:
    """Return the ensemble, and the ensemble without each of its parts."""
    changes: dict[str, dict[str, Any]] = {
        "Ensemble": {},
        "without thinning": {"thin": False},
        "without trimming": {"trim": False},
    }
    return {name: make_detector("ensemble", **change) for name, change in changes.items()}


def by_dataset(results: pd.DataFrame, metric: str = "ROC AUC") -> pd.DataFrame:
    """Return one track's mean over seeds, with a row per data set and a column per method."""
    return results.pivot_table(metric, "dataset", "method", sort=False)


def standings(results: pd.DataFrame) -> pd.DataFrame:
    """Sum up one track, best mean rank first.

    `sd` is over the seeds' mean ROC AUCs. Times are medians, since a first call also compiles.
    """
    metrics = results.columns.difference(["track", "method", "dataset", "seed"], sort=False)
    table = results.groupby("method").agg(
        {m: "median" if m.endswith(" s") else "mean" for m in metrics}
    )
    table.insert(1, "sd", results.pivot_table("ROC AUC", "seed", "method").std())
    table.insert(0, "mean rank", by_dataset(results).rank(axis=1, ascending=False).mean())
    return table.sort_values("mean rank")
