"""The 43 tables of ADBench (Han et al., 2022) that the book uses, in two groups.

The book's detectors were developed on one group. The other was never scored while they were made.
"""

import csv
from importlib.resources import files
from typing import NamedTuple

DEVELOPMENT, UNSEEN = "development", "unseen"


class AdbenchSet(NamedTuple):
    """A table's number in ADBench, its group in this book, its counts and its file's checksum."""

    number: int
    group: str
    rows: int
    columns: int
    anomalies: int
    sha256: str


_LINES = files("helpers.data").joinpath("adbench_sets.csv").read_text("utf-8").splitlines()

ADBENCH = {
    name: AdbenchSet(int(number), group, int(rows), int(columns), int(anomalies), sha256)
    for number, name, group, rows, columns, anomalies, sha256 in csv.reader(_LINES[1:])
}
