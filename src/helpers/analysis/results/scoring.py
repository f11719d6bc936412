"""Stream files through a model, into ``scores.csv`` and ``alerts.csv``."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from helpers.analysis.columns.features import FeatureReader
from helpers.analysis.columns.labels import Labels
from helpers.analysis.columns.roles import RESULT_COLUMNS
from helpers.analysis.fitting.folds import NO_FOLD, Folds
from helpers.analysis.fitting.methods import RULE_METHODS
from helpers.analysis.fitting.model import Model, percent
from helpers.analysis.results.alerts import FlaggedLines, Groups
from helpers.analysis.results.csv_text import csv_header, csv_lines
from helpers.analysis.results.outputs import ALERTS, SCORES
from helpers.analysis.results.reasons import UsualCategories
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, Table
from helpers.data.tables.frames import all_names
from helpers.data.tables.table import column_names, quoted, text_bytes

TOP_ROWS = 25
_THREADS = min(joblib.cpu_count(), 4)


@dataclass(frozen=True)
class TopRow:
    """One of the worst rows. `number` counts its file's data rows from 1."""

    file: str
    number: int
    score: float
    reason: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Scored:
    """What a pass over the files found."""

    scores: FloatArray
    labels: Labels | None
    rows_by_file: list[int]
    top: list[TopRow]
    groups: pd.DataFrame | None
    out_of_fold: int
    notes: list[str]


class _Judged(NamedTuple):
    rows: Rows
    features: pd.DataFrame
    results: pd.DataFrame
    lines: pa.Array
    out_of_fold: int


class Scorer:
    """One pass. It keeps nine bytes for each row, and the place of each flagged one."""

    def __init__(
        self, tables: Sequence[Table], model: Model, folds: Folds | None, group_by: str | None
    ) -> None:
        self._tables, self._model, self._folds = tables, model, folds
        self._names = all_names(tables)
        self._reader = FeatureReader(model.columns)
        self._groups = None if group_by is None else Groups(group_by)
        self._flagged = FlaggedLines()
        self._scores: list[FloatArray] = []
        self._labels: list[Labels] = []
        self._top: list[TopRow] = []
        self._out_of_fold = 0
        self._unseen: Counter[str] = Counter()
        self._unseen_example: dict[str, str] = {}

    def run(self, folder: Path, advance: Callable[[int], object]) -> Scored:
        """Write the two files into `folder`."""
        # The results keep their names; a column of the user's that has one is numbered.
        names = column_names([*RESULT_COLUMNS, *self._names])[len(RESULT_COLUMNS) :]
        header = csv_header([*names, *RESULT_COLUMNS])
        counts = [0] * len(self._tables)
        with (folder / SCORES).open("wb") as file, threadpool_limits(1):
            file.write(header)
            for position, table in enumerate(self._tables):
                for batch in self._judged(table):
                    self._record(batch, counts[position], file)
                    counts[position] += len(batch.rows)
                    advance(len(batch.rows))
        if self._groups:
            self._groups.write(folder / ALERTS)
        else:
            self._flagged.write(header, folder / SCORES, folder / ALERTS)
        notes = self._reader.notes() + self._unseen_notes(sum(counts))
        notes += [
            f"In {SCORES}, your column {quoted(old)} is named {quoted(new)}."
            for old, new in zip(self._names, names, strict=True)
            if old != new
        ]
        return Scored(
            np.concatenate(self._scores),
            np.concatenate(self._labels) if self._labels else None,
            counts,
            self._top,
            self._groups.summary() if self._groups else None,
            self._out_of_fold,
            notes,
        )

    def _judged(self, table: Table) -> Iterator[_Judged]:
        """Yield the batches in order, while threads work on the next few."""
        with ThreadPoolExecutor(_THREADS) as pool:
            waiting: deque[Future[_Judged]] = deque()
            for rows in table.batches():
                waiting.append(pool.submit(self._judge, rows, self._reader.read(rows)))
                if len(waiting) > _THREADS:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _judge(self, rows: Rows, features: pd.DataFrame) -> _Judged:
        folds = self._folds.fold_of(features) if self._folds else np.full(len(rows), NO_FOLD)
        scores, reasons = np.empty(len(rows)), np.empty(len(rows), dtype=object)
        for fold in np.unique(folds):
            model, chosen = self._model, folds == fold
            if self._folds and fold != NO_FOLD:
                model = replace(model, detector=self._folds.detectors[fold])
            scores[chosen], reasons[chosen] = model.judge(features[chosen])
            if fold != NO_FOLD and model.method in RULE_METHODS:
                # Its rules are not those of the saved model, which the report prints.
                reasons[chosen & (reasons != "")] += f" (in the rules of fold {fold + 1})"
        flags = scores > self._model.threshold.value
        added = (
            pc.cast(scores, pa.string()),
            pc.if_else(flags, "True", "False"),
            pa.array(reasons, pa.string()),
        )
        lines = csv_lines([*map(rows.cells, self._names), *added])
        results = pd.DataFrame(dict(zip(RESULT_COLUMNS, (scores, flags, reasons), strict=True)))
        return _Judged(rows, features, results, lines, int((folds != NO_FOLD).sum()))

    def _record(self, batch: _Judged, rows_before: int, file: BinaryIO) -> None:
        rows, features, results, lines, out_of_fold = batch
        scores, flags = results["anomaly_score"].to_numpy(), results["is_anomaly"].to_numpy()
        lengths = pc.binary_length(lines).to_numpy().astype(np.int64)
        starts = file.tell() + lengths.cumsum() - lengths
        file.write(text_bytes(lines))
        self._flagged.add(scores[flags], starts[flags], lengths[flags])
        self._scores.append(scores)
        self._out_of_fold += out_of_fold
        if self._model.labelling:
            self._labels.append(self._model.labelling.labels(rows))
        if self._groups:
            self._groups.add(rows.text(self._groups.column), results)
        self._keep_worst(rows, rows_before, results)
        self._count_unseen(features)

    def _keep_worst(self, rows: Rows, rows_before: int, results: pd.DataFrame) -> None:
        worst = results[results["is_anomaly"]].nlargest(TOP_ROWS, "anomaly_score")
        for row, score, _, reason in worst.itertuples():
            pairs = zip(rows.table.names, rows.columns, strict=True)
            cells = {name: column[row].as_py() for name, column in pairs}
            number = rows_before + row + 1
            self._top.append(TopRow(rows.table.path.name, number, score, reason, cells))
        self._top = sorted(self._top, key=lambda row: -row.score)[:TOP_ROWS]

    def _count_unseen(self, features: pd.DataFrame) -> None:
        for usual in self._model.usual:
            if isinstance(usual, UsualCategories):
                counts = features[usual.name].value_counts()
                unseen = counts[[value not in usual.shares for value in counts.index.tolist()]]
                if len(unseen):
                    self._unseen[usual.name] += int(unseen.sum())
                    self._unseen_example.setdefault(usual.name, unseen.index[0])

    def _unseen_notes(self, rows: int) -> list[str]:
        return [
            f"{count:,} row(s), {percent(count / rows)}, have a value of {quoted(name)} that "
            f"training did not see, such as {quoted(self._unseen_example[name])}."
            + " If that is expected, train with --ignore for it."
            * (count > rows / 10)
            for name, count in self._unseen.items()
        ]
