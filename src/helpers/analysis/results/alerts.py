"""The flagged rows, worst first, or their sums by group."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.results.csv_text import csv_header, csv_lines
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables.table import column_names, quoted, text_bytes

MAX_GROUPS = 1_000_000
_LINES_AT_ONCE = 65_536


class FlaggedLines:
    """Where each flagged row lies in ``scores.csv``, so that none need stay in memory."""

    def __init__(self) -> None:
        self._parts: list[tuple[FloatArray, IntArray, IntArray]] = []

    def add(self, scores: FloatArray, starts: IntArray, lengths: IntArray) -> None:
        """Record some flagged rows."""
        self._parts.append((scores, starts, lengths))

    def write(self, header: bytes, source: Path, target: Path) -> None:
        """Copy the lines, worst first; equal scores keep their order."""
        scores, starts, lengths = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.argsort(-scores, kind="stable")
        with source.open("rb", buffering=0) as lines, target.open("wb") as file:
            file.write(header)
            for part in np.array_split(order, len(order) // _LINES_AT_ONCE + 1):
                for start, length in zip(
                    starts[part].tolist(), lengths[part].tolist(), strict=True
                ):
                    lines.seek(start)
                    file.write(lines.read(length))


class Groups:
    """Counts of rows and alerts for each value of one column, with its worst row."""

    def __init__(self, column: str) -> None:
        self.column = column
        self._rows: Counter[str] = Counter()
        self._alerts: Counter[str] = Counter()
        self._worst: dict[str, tuple[float, str]] = {}

    def add(self, values: pa.Array, results: pd.DataFrame) -> None:
        """Count a batch, given its values of the column."""
        groups = values.to_pandas()
        self._rows.update(groups.value_counts().to_dict())
        if len(self._rows) > MAX_GROUPS:
            raise DetectError(f"{quoted(self.column)} has over {MAX_GROUPS:,} values to group by.")
        alerts = results.assign(group=groups)[results["is_anomaly"]]
        self._alerts.update(alerts["group"].value_counts().to_dict())
        worst = alerts.loc[alerts.groupby("group")["anomaly_score"].idxmax()]
        for score, _, reason, group in worst.itertuples(index=False):
            if group not in self._worst or score > self._worst[group][0]:
                self._worst[group] = score, reason

    def summary(self) -> pd.DataFrame:
        """Return the groups that have alerts: most alerts first, then the worst score."""
        records = [
            (group, alerts, self._rows[group], *self._worst[group])
            for group, alerts in self._alerts.items()
        ]
        records.sort(key=lambda record: (-record[1], -record[3], record[0]))
        *names, own = column_names(["alerts", "rows", "anomaly_score", "reason", self.column])
        return pd.DataFrame(records, columns=[own, *names])

    def write(self, target: Path) -> None:
        """Write the summary as CSV."""
        summary = self.summary()
        columns = (pa.array(map(str, column), pa.string()) for _, column in summary.items())
        target.write_bytes(csv_header(summary.columns) + text_bytes(csv_lines(columns)))
