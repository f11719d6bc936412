"""Read KDD'99 and NSL-KDD files, which share their 41 attributes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from helpers.data import reading
from helpers.data.catalogue import FACTS, Part
from helpers.data.dataset import Dataset, Source

KDD_FEATURES: tuple[str, ...] = tuple(FACTS["kdd99"]["columns"])
KDD_CATEGORICAL = ("protocol_type", "service", "flag")
KDD99_COLUMNS = (*KDD_FEATURES, "label")
# The difficulty is how many of 21 classifiers got the label right, so it is never a feature.
NSL_KDD_COLUMNS = (*KDD99_COLUMNS, "difficulty")

# Starts the name of every attack in a stand-in.
STAND_IN_MARK = "simulated_"

_TEXT = (*KDD_CATEGORICAL, "label")
_COUNTS = tuple(name for name in KDD_FEATURES if name not in _TEXT and not name.endswith("_rate"))


def read_kdd(part: Part, path: Path) -> Dataset:
    """Return the connections in a KDD'99 or NSL-KDD file."""
    with reading.blaming(path, "KDD connection records"):
        cells = reading.first_row(path)
        if len(cells) not in (len(KDD99_COLUMNS), len(NSL_KDD_COLUMNS)):
            raise reading.layout_error(cells, "41 attributes and a label")
        names = NSL_KDD_COLUMNS[: len(cells)]
        header = cells[0].lower() == names[0]
        if header and tuple(cell.lower() for cell in cells[:41]) != KDD_FEATURES:
            raise ValueError("its header does not list the 41 attributes in the publisher's order")
        types = {n: reading.CATEGORY if n in _TEXT else pa.float64() for n in KDD99_COLUMNS}
        records = reading.read_columns(path, names, types, header=header)
        reading.require_filled(records)
        protocols = reading.sorted_categories(records["protocol_type"])
        reading.require(protocols, protocols.isin(["tcp", "udp", "icmp"]), "tcp, udp or icmp")
        records["label"] = records["label"].map(lambda label: label.strip(" .").lower())
        if not any(label[:1].isalpha() for label in records["label"].unique()):
            raise ValueError("its labels are not names such as 'normal' and 'smurf'")
        counts = {name: reading.whole_numbers(records[name]) for name in _COUNTS}
    return kdd_dataset(part, records.assign(**counts))


def kdd_dataset(part: Part, records: pd.DataFrame) -> Dataset:
    """Return the 41 attributes and the label as a set, with the status they earn."""
    features = records[list(KDD_FEATURES)].assign(
        **{name: reading.sorted_categories(records[name]) for name in KDD_CATEGORICAL}
    )
    classes = reading.sorted_categories(records["label"]).rename("class")
    labels = (classes != "normal").astype("int64").rename("label")
    simulated = classes.cat.categories.str.startswith(STAND_IN_MARK).any()
    status = part.status(len(labels), normal=(labels == 0).sum(), simulated=simulated)
    digest = reading.fingerprint(features, classes)
    source = Source(part.title, status, digest, part.command, part.files[0], len(labels))
    return Dataset(features, labels, classes, source)
