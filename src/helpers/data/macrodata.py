"""Read macrOData's arrays."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from helpers.data import reading
from helpers.data.adbench import adbench_dataset
from helpers.data.catalogue import Part
from helpers.data.dataset import Dataset


def read_macrodata(part: Part, path: Path) -> tuple[Dataset, Dataset]:
    """Return the publisher's training rows, which are all normal, and its test rows."""
    with reading.blaming(path, "an .npz archive of macrOData"), path.open("rb") as file:
        arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
        if not {"train", "test", "test_labels"} <= set(arrays.files):
            raise ValueError("it lacks the array train, test or test_labels")
        train, test, labels = arrays["train"], arrays["test"], arrays["test_labels"]
        if test.ndim != 2 or labels.size != len(test):
            raise ValueError("test is not a table with one row for each of test_labels")
        rows = {"X": np.vstack([train, test]), "y": np.append(np.zeros(len(train)), labels)}
        data = adbench_dataset(part, rows)
    status = part.status(len(data.labels), training=len(train), anomalies=data.labels.sum())
    data = replace(data, source=replace(data.source, status=status))
    return data.take(np.arange(len(train))), data.take(len(train) + np.arange(len(test)))
