"""Read the logs of connections and of domain names, and credit their publishers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.dataset import Dataset, Source, Status
from helpers.data.tables import read_table

DOMAIN_NAMES = "domain_names"
RITA_BEACON = "73.54.23.243"  # Named in the README beside RITA's files.

CREDITS = {
    "RITA": "Active Countermeasures; GPL-3.0",
    "IoT-23": "Garcia, Parmisano and Erquiaga, 2020; CC BY 4.0",
    "Stratosphere": "Stratosphere Laboratory; GPL-2.0",
    "Domain names": "Cucchiarelli, Morbidoni, Spalazzi and Baldi, 2021; free for research",
}

_NEEDED = ["ts", "id.orig_h", "id.resp_h", "id.resp_p", "conn_state", "orig_bytes", "resp_bytes"]


def read_log(paths: Sequence[Path], part: str) -> Dataset:
    """Return a part's rows without their labels' columns, and the status that its counts earn."""
    official = CATALOGUE["logs"][part]
    with reading.blaming(paths[0], official.title):
        features, classes = _names(paths[0]) if part == DOMAIN_NAMES else _connections(paths, part)
    labels = (classes != "benign").astype("int64")
    status = official.status(len(labels), {"malicious": int(labels.sum())}, simulated=False)
    return log_dataset(features, classes, official.title, status)


def log_dataset(features: pd.DataFrame, classes: pd.Series, title: str, status: Status) -> Dataset:
    """Return a log in which every class but "benign" is malicious."""
    labels = (classes != "benign").astype("int64")
    digest = reading.fingerprint(features, labels)
    source = Source(title, status, digest, download_command("logs", ""), rows=len(labels))
    return Dataset(features, labels, classes.astype("category"), source)


def credit(title: str) -> str:
    """Return who published a log, and under which licence."""
    return next((text for name, text in CREDITS.items() if title.startswith(name)), "simulated")


def _connections(paths: Sequence[Path], part: str) -> tuple[pd.DataFrame, pd.Series]:
    rows = read_table(*paths)
    labelled = bool(CATALOGUE["logs"][part].counts)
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
