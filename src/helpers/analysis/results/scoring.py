"""Stream files through a model, into ``scores.csv`` and ``alerts.csv``."""

import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from helpers.analysis.columns.features import FeatureReader
from helpers.analysis.columns.labels import UNLABELLED, Labels
from helpers.analysis.columns.roles import RESULT_COLUMNS
from helpers.analysis.fitting.model import Model
from helpers.analysis.incidents import Watch
from helpers.analysis.incidents.events import Events
from helpers.analysis.inputs import Batch, batches_of, short_names
from helpers.analysis.results.alerts import (
    ALERT_KIND,
    SOURCE_FILE,
    SOURCE_ROW,
    FlaggedLines,
    Groups,
)
from helpers.analysis.results.csv_text import csv_header, csv_lines
from helpers.analysis.results.judging import Judged, UnseenValues, judge
from helpers.analysis.results.outputs import ALERTS, SCORES
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, Table
from helpers.data.tables.frames import all_names
from helpers.data.tables.table import column_names, quoted, text_bytes
from helpers.detectors.core.folds import Folds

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
    kind: str = ""


@dataclass(frozen=True)
class Scored:
    """What a pass over the files found.

    Attributes
    ----------
    out_of_fold : int
        The training rows that were scored by a detector that left them out.
    unmeasured : int
        The training rows that a saved model scored, which `labels` counts as unlabelled.
    kinds : dict
        How many alerts are known attacks and how many are novel, if the method tells.
    """

    scores: FloatArray
    labels: Labels | None
    rows_by_file: list[int]
    top: list[TopRow]
    groups: pd.DataFrame | None
    out_of_fold: int
    unmeasured: int
    kinds: dict[str, int]
    notes: list[str]


class _Done(NamedTuple):
    """All that a thread can work out about a batch on its own."""

    batch: Batch
    features: pd.DataFrame
    judged: Judged
    alerts: pd.DataFrame
    lines: pa.Array
    alert_lines: pa.Array
    events: Events | None


class Scorer:
    """One pass. It keeps nine bytes for each row, and sixteen more for each flagged one."""

    def __init__(
        self,
        tables: Sequence[Table],
        model: Model,
        folds: Folds | None,
        group_by: str | None,
        watch: Watch | None,
    ) -> None:
        self._tables, self._model, self._folds, self._watch = tables, model, folds, watch
        self._names = all_names(tables) or [column.name for column in model.columns]
        self._files = np.array(short_names(tables), dtype=object)
        self._origin = [SOURCE_FILE, SOURCE_ROW, *[ALERT_KIND] * model.tells_kinds]
        self._reader = FeatureReader(model.columns)
        self._groups = None if group_by is None else Groups(group_by)
        self._unseen = UnseenValues(model)
        self._scores: list[FloatArray] = [np.empty(0)]
        self._labels: list[Labels] = [np.empty(0, dtype=np.int8)]
        self._rows_by_file = np.zeros(len(tables), dtype=np.int64)
        self._top: list[TopRow] = []
        self._kinds: Counter[str] = Counter()
        self._learnt = 0

    def run(self, folder: Path, advance: Callable[[int], object]) -> Scored:
        """Write the two files into `folder`."""
        names, alert_names = map(self._header, (RESULT_COLUMNS, [*RESULT_COLUMNS, *self._origin]))
        with (
            (folder / SCORES).open("wb") as file,
            tempfile.TemporaryFile(dir=folder) as waiting,
            threadpool_limits(1),
        ):
            flagged = FlaggedLines(waiting)
            file.write(csv_header(names))
            for done in self._done():
                self._record(done, file)
                flagged.add(done.alert_lines, done.alerts["anomaly_score"].to_numpy())
                advance(len(done.lines))
            if self._groups:
                self._groups.write(folder / ALERTS)
            else:
                flagged.write(csv_header(alert_names), folder / ALERTS)
        notes = self._reader.notes() + self._unseen.notes(int(self._rows_by_file.sum()))
        notes += [
            f"In the results, your column {quoted(old)} is named {quoted(new)}."
            for old, new in zip(self._names, alert_names, strict=False)
            if old != new
        ]
        return Scored(
            np.concatenate(self._scores),
            np.concatenate(self._labels) if self._model.labelling else None,
            self._rows_by_file.tolist(),
            self._top,
            self._groups.summary().iloc[:, :-2] if self._groups else None,
            self._learnt if self._folds else 0,
            0 if self._folds else self._learnt,
            dict(sorted(self._kinds.items())),
            notes,
        )

    def _header(self, results: Sequence[str]) -> list[str]:
        """The results keep their names; a column of the user's that has one is numbered."""
        return [*column_names([*results, *self._names])[len(results) :], *results]

    def _done(self) -> Iterator[_Done]:
        """Yield the batches in order, while threads work on the next few."""
        with ThreadPoolExecutor(_THREADS) as pool:
            waiting: deque[Future[_Done]] = deque()
            for batch in batches_of(self._tables):
                waiting.append(pool.submit(self._work, batch))
                if len(waiting) > _THREADS:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _work(self, batch: Batch) -> _Done:
        features = self._reader.read(batch.rows)
        judged = judge(self._model, features, self._folds)
        flagged = judged.alerts.index.to_numpy()
        origins = {
            SOURCE_FILE: self._files[batch.files[flagged]],
            SOURCE_ROW: batch.numbers[flagged],
        }
        alerts = judged.alerts.assign(**origins)
        nothing = pa.repeat("", len(features))
        cells = [
            *map(batch.rows.cells, self._names),
            pc.cast(judged.scores, pa.string()),
            pc.if_else(judged.flags, "True", "False"),
            pc.replace_with_mask(nothing, judged.flags, _texts(alerts["reason"])),
        ]
        alert_cells = [column.take(flagged) for column in cells]
        alert_cells += [_texts(alerts[name]) for name in self._origin]
        events = None
        if self._watch:
            events = self._watch.events(batch.rows, features, judged.scores, judged.flags)
        lines, alert_lines = csv_lines(cells), csv_lines(alert_cells)
        return _Done(batch, features, judged, alerts, lines, alert_lines, events)

    def _record(self, done: _Done, file: BinaryIO) -> None:
        rows, judged = done.batch.rows, done.judged
        shown = done.alerts
        if self._watch and done.events:
            lengths = pc.binary_length(done.lines).to_numpy().astype(np.int64)
            self._watch.add(done.events, file.tell() + lengths.cumsum() - lengths)
            shown = shown[~done.events.allowed[shown.index]]
        file.write(text_bytes(done.lines))
        self._scores.append(judged.scores)
        self._rows_by_file += np.bincount(done.batch.files, minlength=len(self._tables))
        self._learnt += int(judged.learnt.sum())
        if self._model.labelling:
            labels = self._model.labelling.labels(rows)
            if not self._folds:
                labels[judged.learnt] = UNLABELLED
            self._labels.append(labels)
        if self._model.tells_kinds:
            self._kinds.update(done.alerts[ALERT_KIND].tolist())
        if self._groups:
            self._groups.add(rows.text(self._groups.column), done.alerts)
        self._keep_worst(rows, shown)
        self._unseen.add(done.features)

    def _keep_worst(self, rows: Rows, alerts: pd.DataFrame) -> None:
        if len(self._top) == TOP_ROWS:
            alerts = alerts[alerts["anomaly_score"] > self._top[-1].score]
        worst = alerts.sort_values("anomaly_score", ascending=False, kind="stable")[:TOP_ROWS]
        for row, score, reason, kind, file, number in worst.itertuples():
            cells = {name: rows.cells(name)[row].as_py() for name in rows.table.names}
            self._top.append(TopRow(file, number, score, reason, cells, kind))
        self._top = sorted(self._top, key=lambda row: -row.score)[:TOP_ROWS]


def _texts(column: pd.Series) -> pa.Array:
    return pa.array([*map(str, column.tolist())], pa.string())
