"""Score a source's batches, side by side, into ``scores.csv`` and Parquet parts.

========================== ===============================================================
row                        Its position in the source, which has its cells
score, flagged, reason     The results
kind, learnt               See `Judged`
alert                      If it is flagged, its line of ``alerts.csv``
label                      See `Labelling`
group                      Its value of ``--group-by``
party, time and the like   See `events`; only for a log with incidents
========================== ===============================================================
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from helpers.analysis.columns.features import Oddities, count_unlabelled, read_features
from helpers.analysis.executors import Executor
from helpers.analysis.fitting.examples import labels_of
from helpers.analysis.fitting.judging import count_unseen, judge
from helpers.analysis.fitting.model import Model
from helpers.analysis.journal import Journal
from helpers.analysis.outputs import ORIGIN_COLUMNS, RESULT_COLUMNS, SCORES, names_beside
from helpers.analysis.scoring.allow import Entry
from helpers.analysis.scoring.csv_text import csv_header, csv_lines, extended
from helpers.analysis.scoring.events import EventReader
from helpers.analysis.source import Source, Stretch
from helpers.data.tables import Layout, quoted
from helpers.data.tables.arrays import text_bytes


@dataclass(frozen=True)
class Parts:
    """A folder with the rows of a `source`, and their events if there is a `reader`.

    `ceiling` is the highest score of a baseline's held-out normal rows.
    """

    folder: Path
    source: Source
    reader: EventReader | None
    ceiling: float | None = None


class Scorer:
    """Writes ``scores.csv`` and the parts into `scratch`, for one kind of log after another."""

    def __init__(
        self,
        names: Sequence[str],
        group_by: str | None,
        scratch: Path,
        journal: Journal,
        *,
        tells_kinds: bool,
    ) -> None:
        self._names, self._group_by, self._scratch, self._journal = (
            names,
            group_by,
            scratch,
            journal,
        )
        self._origins = ORIGIN_COLUMNS[: 3 if tells_kinds else 2]
        renamed = names_beside([*RESULT_COLUMNS, *self._origins], names)
        self.alerts_header = csv_header([*renamed, *RESULT_COLUMNS, *self._origins])
        (scratch / SCORES).write_bytes(
            csv_header([*names_beside(RESULT_COLUMNS, names), *RESULT_COLUMNS])
        )
        journal.notes += [
            f"In the results, your column {quoted(old)} is named {quoted(new)}."
            for old, new in zip(names, renamed, strict=True)
            if old != new
        ]

    def score(
        self, source: Source, model: Model, reader: EventReader | None, executor: Executor
    ) -> Parts:
        """Score every row."""
        normal = model.threshold.ordinary if model.threshold.false_alarms else ()
        parts = Parts(Path(mkdtemp(dir=self._scratch)), source, reader, max(normal, default=None))
        oddities = Oddities()
        # Even without rows there is a part, for the queries to find its columns.
        nothing = [Stretch(0, Layout("", tuple(self._names)), [])]
        work = partial(self._score_batch, parts, model)
        scored = executor.map(work, source.stretches() if source.size else nothing)
        with (
            self._journal.stage("Scoring", source.size) as advance,
            (self._scratch / SCORES).open("ab") as file,
        ):
            for lines, odd, allowed in scored:
                file.write(text_bytes(lines))
                oddities.update(odd)
                if reader and reader.allow:
                    reader.allow.matched |= allowed
                advance(len(lines))
        self._journal.notes += oddities.summary(source.size)
        return parts

    def _score_batch(
        self, parts: Parts, model: Model, stretch: Stretch
    ) -> tuple[pa.Array, Oddities, set[Entry]]:
        """Write a part. Return its lines, its odd cells, and the allow list's matches."""
        start, rows, oddities, reader = stretch.start, stretch.rows(), Oddities(), parts.reader
        features = read_features([rows], model.columns, oddities)
        count_unseen(model, features, oddities)
        count_unlabelled(rows, model.labelling, oddities)
        judged = judge(model, features)
        scores, flags = pa.array(judged.scores), pa.array(judged.flags)
        reasons, kinds = (pa.array(texts, pa.string()) for texts in (judged.reasons, judged.kinds))
        texts = [scores, pc.if_else(flags, "True", "False"), reasons]
        lines = csv_lines([*map(rows.cells, self._names), *texts])

        files, numbers = parts.source.places(start + np.flatnonzero(judged.flags))
        origins = [
            pa.array(parts.source.files).take(files),
            pa.array(numbers),
            kinds.filter(flags),
        ]
        alerts = extended(lines.filter(flags), origins[: len(self._origins)])
        results = {"score": scores, "flagged": flags, "reason": reasons, "kind": kinds}
        results["alert"] = pc.replace_with_mask(pa.nulls(len(rows), pa.string()), flags, alerts)
        results |= {"learnt": judged.learnt, "label": labels_of([rows], model.labelling)}
        results |= {"group": rows.text(self._group_by)} if self._group_by else {}
        _write(parts.folder, start, results | (reader.read(rows, features) if reader else {}))
        return lines, oddities, reader.allow.matched.copy() if reader and reader.allow else set()


def write_events(baseline: Source, reader: EventReader, scratch: Path, executor: Executor) -> Parts:
    """Write all of a baseline's rows as events, unscored. A sample would break its rhythms."""
    parts = Parts(Path(mkdtemp(dir=scratch)), baseline, reader)
    deque(executor.map(partial(_write_events, parts.folder, reader), baseline.stretches()), 0)
    return parts


def _write_events(folder: Path, reader: EventReader, stretch: Stretch) -> None:
    rows = stretch.rows()
    unscored = {"score": np.zeros(len(rows)), "flagged": np.zeros(len(rows), dtype=bool)}
    _write(folder, stretch.start, unscored | reader.read(rows, pd.DataFrame()))


def _write(folder: Path, start: int, columns: dict[str, Any]) -> None:
    table = pa.table(columns)
    table = table.append_column("row", [start + np.arange(len(table))])
    coded = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    with (folder / f"{start:015}.parquet").open("wb") as file:
        pyarrow.parquet.write_table(
            table, file, use_dictionary=coded, compression="lz4", write_statistics=False
        )
