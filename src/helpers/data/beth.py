"""Read BETH's process events, and derive the benchmark's features from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, FACTS, Part
from helpers.data.dataset import DataError, Source, Status, weakest

BETH_COLUMNS: tuple[str, ...] = tuple(FACTS["beth"]["columns"])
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
    wanted = [n for n in BETH_COLUMNS if n in EVENT_COLUMNS or (arguments and n == "args")]
    with reading.blaming(path, "BETH process events"):
        cells = reading.first_row(path)
        if "dnsquery" in map(str.lower, cells):
            raise ValueError("it is one of BETH's DNS logs, which are not part of the benchmark")
        names = [_SPELLINGS.get(cell.lower(), cell) for cell in cells]
        if not set(names) & set(_NUMBERS):
            raise reading.layout_error(cells, "column names such as processId and userId")
        if repeated := [name for name in EVENT_COLUMNS if names.count(name) > 1]:
            raise ValueError(f"it has more than one column named {repeated[0]}")
        text = (*_NAMES, "args")
        types = {n: reading.CATEGORY if n in text else pa.float64() for n in wanted if n in names}
        events = reading.read_columns(path, names, types, header=True)
        for name in events.columns.intersection(_NUMBERS):
            events[name] = reading.whole_numbers(events[name])
        for name in events.columns.intersection(_NAMES):
            events[name] = reading.sorted_categories(events[name])
        for name, labels in events.reindex(columns=_LABELS).items():
            events[name] = reading.binary(labels, gaps=True)
        return events.filter(wanted)


def _features_in(events: pd.DataFrame) -> set[str]:
    """Return the features that can be derived for every one of the events."""
    filled = {name for name in _NUMBERS if name in events and not events[name].hasnans}
    return {feature for feature, (column, _) in _FEATURES.items() if column in filled}


def split_status(part: Part, events: pd.DataFrame) -> Status:
    """Return the status of one split. An official one has every feature and every label."""
    hosts = events["hostName"].dropna().unique() if "hostName" in events else []
    simulated = any(host.lower().startswith(STAND_IN_MARK) for host in hosts)
    counts = {name: events[name].sum() for name in _LABELS if not events[name].hasnans}
    status = part.status(len(events), simulated=simulated, **counts)
    return status if _features_in(events) == set(_FEATURES) else weakest([status, "excerpt"])


def beth_dataset(events: Mapping[str, pd.DataFrame]) -> Beth:
    """Return the three splits' events with their shared features and the status they earn."""
    shared = set.intersection(*map(_features_in, events.values()))
    if not shared:
        raise DataError(
            "The three BETH files have no feature in common. Each needs columns such as userId "
            "and argsNum, with a value in every row."
        )
    recipes = [(name, *recipe) for name, recipe in _FEATURES.items() if name in shared]
    features = {
        split: pd.DataFrame({name: make(rows[of]) for name, of, make in recipes}).astype("int64")
        for split, rows in events.items()
    }
    parts, tables = CATALOGUE["beth"], events.values()
    status = weakest(split_status(parts[split], rows) for split, rows in events.items())
    digest = reading.fingerprint(*(rows.drop(columns="args", errors="ignore") for rows in tables))
    source = Source("BETH", status, digest, parts["train"].command, _FILES, sum(map(len, tables)))
    dropped = tuple(name for name in _FEATURES if name not in shared)
    return Beth(**features, events=dict(events), dropped_features=dropped, source=source)
