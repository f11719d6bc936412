"""Read a Kitsune capture, or a seeded sample of it, without holding the whole file."""

from itertools import chain, compress, count, filterfalse, islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.arrays import BoolArray, IntArray
from helpers.data import reading
from helpers.data.catalogue import Part
from helpers.data.dataset import Dataset, Source, Status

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


def sample_mask(labels: IntArray, max_rows: int | None, random_state: int) -> BoolArray:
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
        packets = _packet_index(table.get("packet", pd.Series(table.index + 1, name="packet")))
        return reading.binary(table["label"]).set_axis(packets)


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
    return [float(cell) for cell in cells]


def glance(part: Part, features_path: Path, labels_path: Path) -> Status:
    """Return a capture's status from its labels and first packet, sparing gigabytes of reading."""
    with reading.blaming(features_path, "Kitsune features"):
        simulated = _first_packet(features_path)[-1] == STAND_IN_MARK
    return part.status(len(read_labels(labels_path)), simulated=simulated)


def capture_status(part: Part, features_path: Path, labels_path: Path) -> Status:
    """Return a capture's status, once a sample of it has shown that its files pair up."""
    read_kitsune(part, features_path, labels_path, max_rows=1000, random_state=0)
    return glance(part, features_path, labels_path)


def _read_features(path: Path, chosen: BoolArray) -> tuple[pd.DataFrame, int]:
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
    part: Part, features_path: Path, labels_path: Path, max_rows: int | None, random_state: int
) -> Dataset:
    """Return a capture from its two files, whose rows pair up in order."""
    labels = read_labels(labels_path)
    chosen = sample_mask(labels.to_numpy(), max_rows, random_state)
    with reading.blaming(features_path, "Kitsune features"):
        features, rows = _read_features(features_path, chosen)
        if rows != len(labels) or len(features) != chosen.sum():
            raise ValueError(
                f"its {rows:,} rows do not pair with the {len(labels):,} labels in "
                f"{labels_path.name}; one file is cut short, has empty rows or is of another copy"
            )
        numbered = "packet" in features
        features.index = _packet_index(features.pop("packet")) if numbered else labels.index[chosen]
        reading.require_filled(features)
    return kitsune_dataset(part, features, labels[chosen].to_numpy(), rows)


def kitsune_dataset(part: Part, features: pd.DataFrame, attacks: IntArray, total: int) -> Dataset:
    """Return packets drawn from a capture of `total`; fewer than all are an excerpt."""
    labels = pd.Series(attacks, index=features.index, name="label")
    classes = labels.map({0: "normal", 1: part.name}).astype("category").rename("class")
    status = part.status(total, simulated=(features.iloc[:, -1] == STAND_IN_MARK).any())
    digest, file = reading.fingerprint(features, labels), Path(part.files[0]).name
    source = Source(part.title, status, digest, part.command, file, total)
    return Dataset(features, labels, classes, source.sampled(len(labels), total, "packets"))
