"""The BETH study's descriptive tables."""

import pandas as pd

from helpers.data.beth import BETH_COLUMNS, DEFAULT_MOUNT, Beth
from helpers.detectors.core.distinct import distinct_rows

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


def settings_table(fits: pd.DataFrame) -> pd.DataFrame:
    """Return Table S2: each model's settings and score, and the rows that it was fitted to."""
    table = fits.assign(score=[_SCORES.get(name, "its own") for name in fits.index])
    table["settings"] = table["settings"].str.removeprefix("estimator=")
    return table[["settings", "score", "rows fitted", *["note"] * int((fits["note"] != "").any())]]
