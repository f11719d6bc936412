"""The flagged rows, worst first, or their sums by group."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.results.csv_text import csv_header, csv_lines
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables.table import column_names, quoted, text_bytes

MAX_GROUPS = 1_000_000
SOURCE_FILE, SOURCE_ROW, ALERT_KIND = "source_file", "source_row", "alert_kind"
_OF_THE_WORST = ["anomaly_score", "reason", SOURCE_FILE, SOURCE_ROW]
_LINES_AT_ONCE = 65_536


class FlaggedLines:
    """The lines of the flagged rows, which wait in a file so that none need stay in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._scores: list[FloatArray] = [np.empty(0)]
        self._lengths: list[IntArray] = [np.empty(0, dtype=np.int64)]

    def add(self, lines: pa.Array, scores: FloatArray) -> None:
        """Record some flagged rows."""
        self._file.write(text_bytes(lines))
        self._scores.append(scores)
        self._lengths.append(pc.binary_length(lines).to_numpy())

    def write(self, header: bytes, target: Path) -> None:
        """Write the lines, worst first; equal scores keep their order."""
        order = np.argsort(-np.concatenate(self._scores), kind="stable")
        lengths = np.concatenate(self._lengths)
        starts = lengths.cumsum() - lengths
        with target.open("wb") as file:
            file.write(header)
            for part in np.array_split(order, len(order) // _LINES_AT_ONCE + 1):
                places = zip(starts[part].tolist(), lengths[part].tolist(), strict=True)
                for start, length in places:
                    self._file.seek(start)
                    file.write(self._file.read(length))


class Groups:
    """Counts of rows and alerts for each value of one column, with its worst row."""

    def __init__(self, column: str) -> None:
        self.column = column
        self._rows: Counter[str] = Counter()
        self._alerts: Counter[str] = Counter()
        self._worst: dict[str, tuple[float, str, str, int]] = {}

    def add(self, values: pa.Array, alerts: pd.DataFrame) -> None:
        """Count a batch, given its values of the column and its alerts, indexed by position."""
        groups = values.to_pandas()
        self._rows.update(groups.value_counts().to_dict())
        if len(self._rows) > MAX_GROUPS:
            raise DetectError(f"{quoted(self.column)} has over {MAX_GROUPS:,} values to group by.")
        alerts = alerts[_OF_THE_WORST].assign(group=groups.to_numpy()[alerts.index])
        self._alerts.update(alerts["group"].value_counts().to_dict())
        worst = alerts.loc[alerts.groupby("group")["anomaly_score"].idxmax()]
        for score, reason, file, row, group in worst.itertuples(index=False):
            if group not in self._worst or score > self._worst[group][0]:
                self._worst[group] = score, reason, file, row

    def summary(self) -> pd.DataFrame:
        """Return the groups that have alerts: most alerts first, then the worst score."""
        records = [
            (group, alerts, self._rows[group], *self._worst[group])
            for group, alerts in self._alerts.items()
        ]
        records.sort(key=lambda record: (-record[1], -record[3], record[0]))
        *names, own = column_names(["alerts", "rows", *_OF_THE_WORST, self.column])
        return pd.DataFrame(records, columns=[own, *names])

    def write(self, target: Path) -> None:
        """Write the summary as CSV."""
        summary = self.summary()
        columns = (pa.array(map(str, column), pa.string()) for _, column in summary.items())
        target.write_bytes(csv_header(summary.columns) + text_bytes(csv_lines(columns)))
