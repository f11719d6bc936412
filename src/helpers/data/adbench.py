"""Read ADBench's arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.data import reading
from helpers.data.catalogue import Part
from helpers.data.dataset import Dataset, Source

# The name of an extra array that only a stand-in has.
STAND_IN_MARK = "simulated"


def read_adbench(part: Part, path: Path) -> Dataset:
    """Return the set in an ``.npz`` file with the arrays ``X`` and ``y``."""
    with reading.blaming(path, "an .npz archive of ADBench"), path.open("rb") as file:
        arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        if not {"X", "y"} <= arrays.keys():
            raise ValueError("it lacks the array X or y")
        if arrays["X"].ndim != 2 or arrays["y"].size != len(arrays["X"]):
            raise ValueError("X is not a table with one row for each label in y")
        return adbench_dataset(part, arrays)


def adbench_dataset(part: Part, arrays: Mapping[str, NDArray[Any]]) -> Dataset:
    """Return arrays as a set with the status they earn. ADBench does not name its columns."""
    features = pd.DataFrame(arrays["X"].astype("float64")).rename(columns=lambda n: f"x{n + 1}")
    labels = reading.binary(pd.Series(arrays["y"].ravel(), name="label"))
    classes = labels.map({0: "normal", 1: "anomaly"}).astype("category").rename("class")
    status = part.status(len(labels), anomalies=labels.sum(), simulated=STAND_IN_MARK in arrays)
    source = Source(part.title, status, reading.fingerprint(features, labels), part.command)
    return Dataset(features, labels, classes, source)
