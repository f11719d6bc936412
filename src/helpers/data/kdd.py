"""Read KDD'99 and NSL-KDD files, which share their 41 attributes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from helpers.data import reading
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.dataset import Dataset, Source

KDD_FEATURES = (
    "duration",
    "protocol_type",
    "service",
    "flag",
    "src_bytes",
    "dst_bytes",
    "land",
    "wrong_fragment",
    "urgent",
    "hot",
    "num_failed_logins",
    "logged_in",
    "num_compromised",
    "root_shell",
    "su_attempted",
    "num_root",
    "num_file_creations",
    "num_shells",
    "num_access_files",
    "num_outbound_cmds",
    "is_host_login",
    "is_guest_login",
    "count",
    "srv_count",
    "serror_rate",
    "srv_serror_rate",
    "rerror_rate",
    "srv_rerror_rate",
    "same_srv_rate",
    "diff_srv_rate",
    "srv_diff_host_rate",
    "dst_host_count",
    "dst_host_srv_count",
    "dst_host_same_srv_rate",
    "dst_host_diff_srv_rate",
    "dst_host_same_src_port_rate",
    "dst_host_srv_diff_host_rate",
    "dst_host_serror_rate",
    "dst_host_srv_serror_rate",
    "dst_host_rerror_rate",
    "dst_host_srv_rerror_rate",
)
KDD_CATEGORICAL = ("protocol_type", "service", "flag")
KDD99_COLUMNS = (*KDD_FEATURES, "label")
# The difficulty is how many of 21 classifiers got the label right, so it is never a feature.
NSL_KDD_COLUMNS = (*KDD99_COLUMNS, "difficulty")

# Starts the name of every attack in a stand-in.
STAND_IN_MARK = "simulated_"

_TEXT = (*KDD_CATEGORICAL, "label")
_COUNTS = tuple(name for name in KDD_FEATURES if name not in _TEXT and not name.endswith("_rate"))


def read_kdd(path: Path) -> pd.DataFrame:
    """Return the 41 attributes and the label of a KDD'99 or NSL-KDD file."""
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
        for protocol in records["protocol_type"].unique():
            if protocol.strip() not in ("tcp", "udp", "icmp"):
                raise ValueError(f"it has the protocol {protocol!r}, not tcp, udp or icmp")
        records["label"] = records["label"].map(lambda label: label.strip(" .").lower())
        if not any(label[:1].isalpha() for label in records["label"].unique()):
            raise ValueError("its labels are not names such as 'normal' and 'smurf'")
        return records.assign(**{name: reading.whole_numbers(records[name]) for name in _COUNTS})


def kdd_dataset(records: pd.DataFrame, data_set: str, part: str) -> Dataset:
    """Return records as a part of ``"kdd99"`` or ``"nsl-kdd"``, with the status they earn."""
    features = records[list(KDD_FEATURES)].assign(
        **{name: reading.sorted_categories(records[name]) for name in KDD_CATEGORICAL}
    )
    classes = reading.sorted_categories(records["label"]).rename("class")
    labels = (classes != "normal").astype("int64").rename("label")
    official = CATALOGUE[data_set][part]
    status = official.status(
        len(labels),
        {"normal": int((labels == 0).sum())},
        simulated=classes.cat.categories.str.startswith(STAND_IN_MARK).any(),
    )
    digest = reading.fingerprint(features, classes)
    command = download_command(data_set, part)
    source = Source(official.title, status, digest, command, official.files[0], len(labels))
    return Dataset(features, labels, classes, source)
