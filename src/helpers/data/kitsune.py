"""Read a Kitsune capture, or a seeded sample of it, without holding the whole file."""

from itertools import chain, compress, count, filterfalse, islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.dataset import Dataset, Source, Status, weakest
from helpers.data.errors import DataFileError

DECAY_RATES = (5, 3, 1, 0.1, 0.01)
_ONE_WAY = ("weight", "mean", "variance")
_TWO_WAY = ("weight", "mean", "std", "magnitude", "radius", "covariance", "correlation")
STREAMS = {"MI": _ONE_WAY, "H": _ONE_WAY, "HH": _TWO_WAY, "HH_jit": _ONE_WAY, "HpHp": _TWO_WAY}
KITSUNE_FEATURES = tuple(
    f"{stream}_L{rate}_{statistic}"
    for stream, statistics in STREAMS.items()
    for rate in DECAY_RATES
    for statistic in statistics
)

# The files have no text to mark, so a stand-in has this exact value all down its last column.
STAND_IN_MARK = 0.0123456789

_CHUNK_ROWS = 10_000


def sample_mask(
    labels: NDArray[np.int64], max_rows: int | None, random_state: int
) -> NDArray[np.bool_]:
    """Choose at most `max_rows` packets, each class in proportion and none left out."""
    if max_rows is None or len(labels) <= max_rows:
        return np.ones(len(labels), dtype=bool)
    normal, attack = np.flatnonzero(labels == 0), np.flatnonzero(labels == 1)
    attacks = round(max_rows * len(attack) / len(labels))
    if len(normal) and len(attack):
        attacks = min(max(attacks, 1), max_rows - 1)
    rng = np.random.default_rng(random_state)
    chosen = np.zeros(len(labels), dtype=bool)
    chosen[rng.choice(attack, attacks, replace=False)] = True
    chosen[rng.choice(normal, max_rows - attacks, replace=False)] = True
    return chosen


def read_labels(path: Path) -> pd.Series:
    """Return a capture's labels, indexed by the packet numbers that the file gives, if any."""
    with reading.blaming(path, "Kitsune labels"):
        cells = reading.first_row(path)
        header = cells[-1].isidentifier()
        if len(cells) > 2 or not (header or cells[-1].replace(".", "").isdigit()):
            raise reading.layout_error(cells, "a packet number and a label, or a label alone")
        names = ["packet", "label"][-len(cells) :]
        table = reading.read_columns(path, names, dict.fromkeys(names, pa.float64()), header=header)
        reading.require_filled(table)
        reading.require_binary(table["label"])
        packets = pd.RangeIndex(1, len(table) + 1, name="packet")
        if "packet" in table:
            packets = _packet_index(table["packet"])
        return table["label"].astype("int64").set_axis(packets)


def _packet_index(numbers: pd.Series) -> pd.Index:
    packets = pd.Index(reading.whole_numbers(numbers))
    # Rows pair with labels by position, so a file that was sorted on its own would mislabel them.
    if not (packets.is_monotonic_increasing and packets.is_unique):
        raise ValueError("its packet numbers are not in increasing order")
    return packets


def _first_packet(path: Path) -> list[float]:
    cells = reading.first_row(path)
    if len(cells) not in (len(KITSUNE_FEATURES), len(KITSUNE_FEATURES) + 1):
        raise reading.layout_error(cells, "115 numbers")
    try:
        return [float(cell) for cell in cells]
    except ValueError as error:
        raise ValueError(f"its first line should hold only numbers ({error})") from error


def glance(features_path: Path, labels_path: Path, capture: str) -> Status:
    """Return a capture's status from its labels and first packet, sparing gigabytes of reading."""
    with reading.blaming(features_path, "Kitsune features"):
        simulated = _is_marked(_first_packet(features_path)[-1])
    rows = len(read_labels(labels_path))
    return CATALOGUE["kitsune"][capture].status(rows, {}, simulated=simulated)


def _is_marked(last_column: ArrayLike) -> bool:
    return bool(np.any(np.asarray(last_column) == STAND_IN_MARK))


def _read_features(path: Path, chosen: NDArray[np.bool_]) -> tuple[pd.DataFrame, int]:
    """Return the chosen rows, and how many the file has. The others are never parsed."""
    names = ("packet", *KITSUNE_FEATURES)[-len(_first_packet(path)) :]
    types = dict.fromkeys(names, pa.float64())
    chunks = []
    with reading.open_bytes(path) as file:
        counter = count()
        lines = (line for line, _ in zip(filterfalse(bytes.isspace, file), counter, strict=False))
        wanted = compress(lines, chain(chosen.tobytes(), repeat(0)))
        while text := b"".join(islice(wanted, _CHUNK_ROWS)):
            chunks.append(reading.read_columns(text, names, types, header=False))
    return pd.concat(chunks or [pd.DataFrame()], ignore_index=True), next(counter)


def read_kitsune(
    features_path: Path, labels_path: Path, capture: str, max_rows: int | None, random_state: int
) -> Dataset:
    """Return a capture from its two files, whose rows pair up in order."""
    labels = read_labels(labels_path)
    chosen = sample_mask(labels.to_numpy(), max_rows, random_state)
    with reading.blaming(features_path, "Kitsune features"):
        features, rows = _read_features(features_path, chosen)
        if rows != len(labels) or len(features) != chosen.sum():
            raise DataFileError(
                f"{features_path} has {rows:,} rows but {labels_path} has {len(labels):,} labels, "
                "so they cannot be paired. One of them is cut short, has empty rows or belongs "
                "to another copy; replace both with the publisher's."
            )
        packets = labels.index[chosen]
        if "packet" in features:
            packets = _packet_index(features.pop("packet"))
        features.index = packets
        reading.require_filled(features)
    return kitsune_dataset(features, labels[chosen].to_numpy(), capture, rows)


def kitsune_dataset(
    features: pd.DataFrame, is_attack: NDArray[np.int64], capture: str, capture_rows: int
) -> Dataset:
    """Return packets drawn from a capture of `capture_rows`; fewer than all are an excerpt."""
    official = CATALOGUE["kitsune"][capture]
    labels = pd.Series(is_attack, index=features.index, name="label")
    classes = labels.map({0: "normal", 1: capture}).astype("category").rename("class")
    simulated = _is_marked(features.iloc[:, -1])
    name, status = official.title, official.status(capture_rows, {}, simulated=simulated)
    command = download_command("kitsune", capture)
    if len(features) < capture_rows:
        command = "" if status == "official" else command  # The whole file is at hand.
        status = weakest([status, "excerpt"])
        name += f" ({len(features):,} of {capture_rows:,} packets)"
    source = Source(
        name,
        status,
        reading.fingerprint(features, labels),
        command,
        Path(official.files[0]).name,
        len(features),
    )
    return Dataset(features, labels, classes, source)
