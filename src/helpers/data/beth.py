"""Read BETH's process events, and derive the benchmark's features from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.dataset import Source, Status, weakest
from helpers.data.errors import DataFileError

BETH_COLUMNS = (
    "timestamp",
    "processId",
    "threadId",
    "parentProcessId",
    "userId",
    "mountNamespace",
    "processName",
    "hostName",
    "eventId",
    "eventName",
    "stackAddresses",
    "argsNum",
    "returnValue",
    "args",
    "sus",
    "evil",
)
DEFAULT_MOUNT = 4026531840

# Starts the name of every host in a stand-in.
STAND_IN_MARK = "simulated-"

# Feature -> the column that it comes from, and how.
_FEATURES: dict[str, tuple[str, Callable[[pd.Series], pd.Series]]] = {
    "threadId": ("threadId", lambda ids: ids),
    "eventId": ("eventId", lambda ids: ids),
    "argsNum": ("argsNum", lambda counts: counts),
    "is_system_process": ("processId", lambda ids: ids.isin([0, 1, 2])),
    "is_system_parent": ("parentProcessId", lambda ids: ids.isin([0, 1, 2])),
    "is_regular_user": ("userId", lambda ids: ids >= 1000),
    "is_default_mount": ("mountNamespace", lambda ids: ids == DEFAULT_MOUNT),
    "returnValue_mapped": ("returnValue", lambda values: (values > 0) + 2 * (values < 0)),
}
BETH_FEATURES = tuple(_FEATURES)

_FILES = "labelled_{training,validation,testing}_data.csv"
_LABELS = ("sus", "evil")
_NAMES = ("processName", "hostName", "eventName")
_NUMBERS = tuple(column for column, _ in _FEATURES.values())
# `args` and `stackAddresses` are most of a file's bytes, so they are not read unasked.
EVENT_COLUMNS = tuple(name for name in BETH_COLUMNS if name not in ("args", "stackAddresses"))
_SPELLINGS = {name.lower(): name for name in BETH_COLUMNS} | {"sus_label": "sus"}


@dataclass(frozen=True)
class Beth:
    """The three splits of BETH.

    Attributes
    ----------
    train, validation, test : DataFrame of int
        The benchmark's features, not yet standardised: those that all three splits have.
    events : dict of str to DataFrame
        For ``"train"``, ``"validation"`` and ``"test"``, row for row: the file's own columns
        except ``stackAddresses`` and, unless asked for, ``args``. ``sus`` and ``evil`` are always
        there, as nullable integers that are missing where the file gives no label.
    dropped_features : tuple of str
        The features left out because some split lacks their column, or has gaps in it.
    source : Source
        Where the rows came from. Its status is that of the weakest split.
    """

    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame
    events: dict[str, pd.DataFrame]
    dropped_features: tuple[str, ...]
    source: Source

    @property
    def status(self) -> Status:
        """Whether the rows are official, an excerpt or simulated."""
        return self.source.status


def read_beth(path: Path, *, arguments: bool = False) -> pd.DataFrame:
    """Return the events of one file: a split, a host's log, or DataCamp's copy of a split."""
    wanted = [
        name for name in BETH_COLUMNS if name in EVENT_COLUMNS or (arguments and name == "args")
    ]
    with reading.blaming(path, "BETH process events"):
        cells = reading.first_row(path)
        if "dnsquery" in (cell.lower() for cell in cells):
            raise ValueError(
                "it is one of BETH's DNS logs, which have other columns and are not part of the "
                "benchmark"
            )
        names = [_SPELLINGS.get(cell.lower(), cell) for cell in cells]
        if not set(names) & set(_NUMBERS):
            raise reading.layout_error(cells, "column names such as processId and userId")
        if repeated := [name for name in EVENT_COLUMNS if names.count(name) > 1]:
            raise ValueError(f"it has more than one column named {repeated[0]}")
        types = {
            name: reading.CATEGORY if name in (*_NAMES, "args") else pa.float64()
            for name in wanted
            if name in names
        }
        events = reading.read_columns(path, names, types, header=True)
        for name in events.columns.intersection(_NUMBERS):
            events[name] = reading.whole_numbers(events[name])
        for name in events.columns.intersection(_NAMES):
            events[name] = reading.sorted_categories(events[name])
        for name in _LABELS:
            if name not in events:
                events[name] = np.nan
            reading.require_binary(events[name])
        return events.astype(dict.fromkeys(_LABELS, "Int64"))[
            [name for name in wanted if name in events]
        ]


def available_features(events: pd.DataFrame) -> list[str]:
    """Return the features that can be derived for every one of the events."""
    return [
        feature
        for feature, (column, _) in _FEATURES.items()
        if column in events and not events[column].hasnans
    ]


def split_status(events: pd.DataFrame, split: str) -> Status:
    """Return the status of one split. An official one has every feature and every label."""
    hosts = events["hostName"].dropna().unique() if "hostName" in events else []
    status = CATALOGUE["beth"][split].status(
        len(events),
        {name: int(events[name].sum()) for name in _LABELS if not events[name].hasnans},
        simulated=any(host.strip().lower().startswith(STAND_IN_MARK) for host in hosts),
    )
    lacks_features = len(available_features(events)) < len(_FEATURES)
    return "excerpt" if status == "official" and lacks_features else status


def beth_dataset(events: Mapping[str, pd.DataFrame]) -> Beth:
    """Return the three splits' events with their shared features and the status they earn."""
    available = [available_features(split) for split in events.values()]
    shared = [name for name in _FEATURES if all(name in names for names in available)]
    if not shared:
        raise DataFileError(
            "The three BETH files have no feature in common. Each needs columns such as userId "
            "and argsNum, with a value in every row."
        )
    features = {
        split: pd.DataFrame(
            {name: _FEATURES[name][1](rows[_FEATURES[name][0]]) for name in shared}
        ).astype("int64")
        for split, rows in events.items()
    }
    statuses = [split_status(rows, split) for split, rows in events.items()]
    status = weakest(statuses)
    digest = reading.fingerprint(
        *(e.drop(columns="args", errors="ignore") for e in events.values())
    )
    rows = sum(map(len, events.values()))
    return Beth(
        features["train"],
        features["validation"],
        features["test"],
        dict(events),
        tuple(name for name in _FEATURES if name not in shared),
        Source("BETH", status, digest, download_command("beth", "train"), _FILES, rows),
    )
