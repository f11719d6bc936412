"""Read the logs of connections and of domain names, and credit their publishers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, Part
from helpers.data.dataset import Dataset, Source, Status
from helpers.data.tables import read_table

DOMAIN_NAMES = "domain_names"
RITA_BEACON = "73.54.23.243"  # Named in the README beside RITA's files.

_NEEDED = ["ts", "id.orig_h", "id.resp_h", "id.resp_p", "conn_state", "orig_bytes", "resp_bytes"]


def read_log(part: Part, *paths: Path) -> Dataset:
    """Return a part's rows without their labels' columns, and the status that its counts earn."""
    with reading.blaming(paths[0], part.title):
        rows, classes = _names(paths[0]) if part.name == DOMAIN_NAMES else _connections(part, paths)
    status = part.status(len(rows), malicious=(classes != "benign").sum())
    return log_dataset(rows, classes, part.title, status)


def log_dataset(features: pd.DataFrame, classes: pd.Series, title: str, status: Status) -> Dataset:
    """Return a log in which every class but "benign" is malicious."""
    labels = (classes != "benign").astype("int64")
    digest = reading.fingerprint(features, labels)
    source = Source(
        title, status, digest, CATALOGUE["logs"][DOMAIN_NAMES].command, rows=len(labels)
    )
    return Dataset(features, labels, classes.astype("category"), source)


def credit(title: str) -> str:
    """Return who published a log, and under which licence."""
    return next((p.credit for p in CATALOGUE["logs"].values() if p.title == title), "simulated")


def _connections(part: Part, paths: Sequence[Path]) -> tuple[pd.DataFrame, pd.Series]:
    rows = read_table(*paths)
    labelled = bool(part.counts)
    if missing := [name for name in _NEEDED + ["label"] * labelled if name not in rows]:
        raise ValueError(f"it has no column {missing[0]}")
    if labelled:  # Rows that the publisher left as background count as benign.
        malicious = rows["label"].astype("str").str.lower().str.startswith("malicious")
    else:
        malicious = rows["id.orig_h"] == RITA_BEACON
    features = rows.drop(columns=rows.filter(like="label").columns)
    for name in ("orig_bytes", "resp_bytes"):  # Some copies write an unknown size as a dash.
        features[name] = pd.to_numeric(features[name].astype(object), errors="coerce")
    return features, malicious.map({True: "malicious", False: "benign"})


def _names(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    rows = pd.read_csv(path, names=["label", "family", "query"], dtype="str", na_filter=False)
    rows = rows[rows["label"].isin(["dga", "legit"])].reset_index(drop=True)  # Without a header.
    if rows.empty:
        raise ValueError("no line starts with dga or legit")
    return rows[["query"]], rows["family"].where(rows["label"] == "dga", "benign")
