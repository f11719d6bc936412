"""The data sets, folds, models and rates of the F-CBCT study."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from helpers.data import UCI_SETS, load_nsl_kdd, load_uci
from helpers.data.dataset import Dataset
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.evaluation.metrics import flag_metrics
from helpers.evaluation.origin import Origin
from helpers.evaluation.splits import Split, folds
from helpers.evaluation.trial import Trial, Trials
from helpers.search.cuckoo import cuckoo_evaluations
from helpers.studies.fcbct.rivals.centroids import CSO, PSO, KMeansClassifier

STUDY_SETS = ("Zoo", "Diabetes", "Iris", "Vehicle", "Wine", "Glass", "NSL-KDD")

STANDARD_RIVALS = ("kmeans", "tree", "pso", "cso-mse", "cso-si", "cso-both")

METRICS = {
    "recall": "Detection rate",
    "false_positive_rate": "False-positive rate",
    "accuracy": "Accuracy",
    "f1": "F-measure",
}
"""The four rates that the paper reports, and their printed names."""

_FOREST_BOOTSTRAP = 20_000


def load_study_sets(
    names: Iterable[str] = STUDY_SETS, nsl_kdd_rows: int = 0, anomalous_classes: Iterable[str] = ()
) -> dict[str, Dataset]:
    """Load data sets by their printed names.

    NSL-KDD is KDDTrain+, whole if `nsl_kdd_rows` is 0. Entries of `anomalous_classes`, such as
    ``"Vehicle:bus"``, replace the book's choice for the small sets that they name.
    """
    datasets = {}
    for name in names:
        if name.lower() in UCI_SETS:
            datasets[name.capitalize()] = load_uci(name.lower())
        elif name.upper() == "NSL-KDD":
            datasets["NSL-KDD"] = load_nsl_kdd("train").sample(nsl_kdd_rows)
        else:
            raise ValueError(f"Unknown data set {name!r}. Choose from {', '.join(STUDY_SETS)}.")
    chosen: dict[str, list[str]] = {}
    for entry in anomalous_classes:
        name, _, label = entry.capitalize().partition(":")
        if name not in datasets or label not in set(datasets[name].classes):
            raise ValueError(f"{entry!r} is not a class of a small set, such as 'Vehicle:bus'.")
        chosen.setdefault(name, []).append(label)
    for name, labels in chosen.items():
        if datasets[name].classes.isin(labels).all():
            raise ValueError(f"anomalous_classes leaves {name} without a normal class.")
        datasets[name] = with_anomalous(datasets[name], labels)
    return datasets


def with_anomalous(data: Dataset, classes: Iterable[str]) -> Dataset:
    """Return the same rows, with other classes as the anomalies."""
    return replace(data, labels=data.classes.isin(classes).astype("int64"))


def study_folds(
    datasets: Mapping[str, Dataset],
    origin: Origin,
    repeats: int,
    nsl_kdd_repeats: float = 1,
    seed: int = 0,
) -> list[Split]:
    """Return every data set's folds: two to a repeat under `quick`. No two seeds share a repeat.

    NSL-KDD's folds are slow and much alike, so it may have part of a repeat, down to two folds.
    """
    n_folds = 2 if origin.profile == "quick" else origin.settings["n_folds"]
    splits = []
    for name, data in datasets.items():
        count = nsl_kdd_repeats if name == "NSL-KDD" else repeats
        chosen = folds(data, math.ceil(count), n_folds, 1000 * seed)
        splits += [split.named(dataset=name) for split in chosen[: max(2, round(count * n_folds))]]
    return splits


def folds_text(trials: Trials) -> str:
    """Say how many folds were run, as in "4 × 5 folds, and 10 folds on NSL-KDD"."""
    keys = {tuple(trial.key[part] for part in ("dataset", "repeat", "fold")) for trial in trials}
    small = [(repeat, fold) for name, repeat, fold in keys if name != "NSL-KDD"]
    parts = ["{} × {} folds".format(*np.max(small, axis=0) + 1)] if small else []
    large = len(keys) - len(small)
    return ", and ".join(parts + [f"{large} folds on NSL-KDD"] * bool(large))


def fcbct_parameters(origin: Origin) -> dict[str, Any]:
    """Return the run's settings of `FCBCT`, as published. `quick` runs a tenth of the rounds."""
    names = FCBCT().get_params()
    parameters = {name: value for name, value in origin.settings.items() if name in names}
    if origin.profile == "quick":
        parameters["max_iter"] //= 10
    return parameters | {"guard": False}


def matched(kind: Any, fcbct: FCBCT, **changes: Any) -> Any:
    """Return a model of another class with the settings of `fcbct`, and its search's budget."""
    budget = cuckoo_evaluations(fcbct.n_nests, fcbct.discovery_rate, fcbct.max_iter)
    settings = fcbct.get_params() | {"population": fcbct.n_nests, "evaluations": budget}
    shared = {name: settings[name] for name in kind().get_params() if name in settings}
    return kind(**shared | changes)


def varied(fcbct: FCBCT, parameter: str, values: Iterable[Any]) -> dict[Any, FCBCT]:
    """Return `fcbct` with each of some values for one parameter."""
    return {value: matched(FCBCT, fcbct, **{parameter: value}) for value in values}


def specified_models(origin: Origin) -> dict[str, Any]:
    """Return the models of the comparison that have a say in a verdict."""
    fcbct = FCBCT(**fcbct_parameters(origin))
    return {
        "fcbct": fcbct,
        "kmeans": matched(KMeansClassifier, fcbct),
        "tree": DecisionTreeClassifier(),
        "pso": matched(PSO, fcbct, fitness="mse"),
        "cso-mse": matched(CSO, fcbct, fitness="mse"),
        "cso-si": matched(CSO, fcbct, fitness="silhouette"),
        "cso-both": matched(CSO, fcbct, fitness="both"),
    }


class BoundedForest(RandomForestClassifier):
    """A random forest whose trees each draw at most 20,000 rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Fit as scikit-learn does, with smaller bootstraps on a large table."""
        self.max_samples = min(len(X), _FOREST_BOOTSTRAP)
        return super().fit(X, y, sample_weight)


def rates(trial: Trial) -> dict[str, float]:
    """Return the `METRICS` of the predicted class, and the RMSE of the anomaly's probability."""
    labels = trial.labels.to_numpy()
    rmse = float(np.sqrt(np.mean((trial.chances - labels) ** 2)))
    return percent_rates(labels, trial.chances > 0.5) | {"rmse": rmse}


def pooled_rates(trials: Trials) -> pd.DataFrame:
    """Return `METRICS` over the test rows of all data sets together, on the folds that all have."""

    def together(own: Trials) -> dict[str, Any]:
        labels, chances = zip(*((trial.labels, trial.chances) for trial in own), strict=True)
        found = percent_rates(np.concatenate(labels), np.concatenate(chances) > 0.5)
        return {"dataset": "all rows", "sets": len(own), **found}

    table = trials.summary(together, "repeat", "fold", "method")
    return table[table["sets"] == table["sets"].max()]


def percent_rates(labels: Any, flags: Any) -> dict[str, float]:
    """Return `METRICS` in per cent."""
    shares = flag_metrics(labels, flags)
    return {metric: 100 * shares[metric] for metric in METRICS}
