"""The BETH study's descriptive tables, and the names that its chapters print."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from helpers.data.beth import BETH_COLUMNS, DEFAULT_MOUNT, Beth
from helpers.detectors.core.distinct import distinct_rows
from helpers.evaluation.entrants import named_extras
from helpers.report.theme import method_label

# Column -> what it holds, and what the study makes of it.
_COLUMNS = {
    "timestamp": ("Seconds since the host started", "not used"),
    "processId": ("The process that made the call", "is_system_process: 0, 1 or 2"),
    "threadId": ("Its thread", "threadId"),
    "parentProcessId": ("Its parent process", "is_system_parent: 0, 1 or 2"),
    "userId": ("Its account", "is_regular_user: 1000 or more"),
    "mountNamespace": ("The file systems that it sees", f"is_default_mount: {DEFAULT_MOUNT}"),
    "processName": ("The name of its program", "not used"),
    "hostName": ("The honeypot", "not used"),
    "eventId": ("The kind of call, as a number", "eventId"),
    "eventName": ("The kind of call, as a name", "not used"),
    "stackAddresses": ("Addresses on the call stack", "not used"),
    "argsNum": ("How many arguments the call had", "argsNum"),
    "returnValue": ("What it returned", "returnValue_mapped: 0 zero, 1 positive, 2 negative"),
    "args": ("The arguments", "not used"),
    "sus": ("1 if labelled suspicious", "label"),
    "evil": ("1 if labelled malicious", "label"),
}
_SCORES = {
    "K-Means": "distance to the nearest centre",
    "Gaussian mixture": "negative log likelihood",
    "Spectral": "distance to the nearest centroid",
    "Ward": "distance to the nearest centroid",
    "DBSCAN": "distance to the nearest core point",
    "Isolation Forest": "shortness of the paths",
    "VAE-DoSE": "negative log density of the energy",
}


def named(models: Mapping[str, Any], extra_detectors: Iterable[Any] = ()) -> dict[str, Any]:
    """Return the models, and a reader's own after them, under distinct printed names."""
    everyone = {**models, **named_extras(extra_detectors, {*models, *map(method_label, models)})}
    return {method_label(name): model for name, model in everyone.items()}


def label_counts(beth: Beth) -> pd.DataFrame:
    """Return Table 1: each split's events, and how many have each value of each label."""
    rows = {
        split: {"events": len(events)}
        | {
            f"{label} = {value}": int((events[label] == value).sum())
            for label in ("sus", "evil")
            for value in (0, 1)
        }
        for split, events in beth.events.items()
    }
    return pd.DataFrame(rows).T.rename_axis("split")


def column_table() -> pd.DataFrame:
    """Return Table S1: the files' columns."""
    rows = [(name, *_COLUMNS[name]) for name in BETH_COLUMNS]
    return pd.DataFrame(rows, columns=["column", "meaning", "feature"])


def repeats_table(beth: Beth) -> pd.DataFrame:
    """Return how often each split's feature vectors repeat, and how many are new."""
    splits = {"train": beth.train, "validation": beth.validation, "test": beth.test}
    stacked = pd.concat(splits)
    vectors = pd.Series(distinct_rows(stacked.to_numpy(dtype=float)).inverse, stacked.index)
    rows = [
        {
            "split": split,
            "events": len(vectors[split]),
            "distinct vectors": vectors[split].nunique(),
            "share of the commonest": vectors[split].value_counts(normalize=True).iloc[0],
            "share unseen in training": (~vectors[split].isin(vectors["train"])).mean(),
        }
        for split in splits
    ]
    return pd.DataFrame(rows).set_index("split")


def feature_table(beth: Beth) -> pd.DataFrame:
    """Return each feature's training mean and spread, and its mean in the test classes."""
    evil = beth.events["test"]["evil"]
    return pd.DataFrame(
        {
            "training values": beth.train.nunique(),
            "training mean": beth.train.mean(),
            "training sd": beth.train.std(ddof=0),
            "test mean, evil = 0": beth.test[evil == 0].mean(),
            "test mean, evil = 1": beth.test[evil == 1].mean(),
        }
    ).rename_axis("feature")


def settings_table(models: Mapping[str, Any], fits: pd.DataFrame) -> pd.DataFrame:
    """Return Table S2: each model's settings and score, and the rows that it was fitted to."""

    def settings(model: Any, derived: Mapping[str, float]) -> str:
        found = {name: f"{value:.3g} (derived)" for name, value in derived.items()}
        shown = model.get_params(deep=False) | found
        return ", ".join(f"{name}={value}" for name, value in shown.items() if value is not None)

    rows = {
        name: {
            "settings": settings(model, fits.loc[name, "derived"]),
            "score": _SCORES.get(name, "its own"),
        }
        for name, model in models.items()
    }
    shown = ["rows fitted", "note"] if (fits["note"] != "").any() else ["rows fitted"]
    return pd.DataFrame(rows).T.join(fits[shown]).rename_axis("model")


def two_variants(first: pd.Series, second: pd.Series, names: tuple[str, str]) -> pd.DataFrame:
    """Return Table 3 or 4: two variants' metrics, and the second less the first."""
    table = pd.DataFrame({names[0]: first, names[1]: second, "difference": second - first})
    return table.rename_axis("metric")
