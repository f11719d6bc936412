"""Score a source's batches, in threads, into ``scores.csv`` and Parquet parts.

========================== ===============================================================
row                        Its position in the source, which has its cells
score, flagged, reason     The results
kind, learnt               See `Judged`
alert                      If it is flagged, its line of ``alerts.csv``
label                      See `Labelling`
group                      Its value of ``--group-by``
actor, time and the like   See `EventReader`; only for a log with incidents
========================== ===============================================================
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from threadpoolctl import threadpool_limits

from helpers.analysis.columns.features import Oddities, read_features
from helpers.analysis.fitting.examples import labels_of
from helpers.analysis.fitting.model import Model
from helpers.analysis.journal import Journal
from helpers.analysis.outputs import ORIGIN_COLUMNS, RESULT_COLUMNS, SCORES, names_beside
from helpers.analysis.scoring.csv_text import csv_header, csv_lines, extended
from helpers.analysis.scoring.events import EventReader
from helpers.analysis.scoring.judging import count_unseen, judge
from helpers.analysis.source import Source
from helpers.data.tables import Layout, Rows, quoted
from helpers.data.tables.arrays import text_bytes

THREADS = min(joblib.cpu_count(), 4)


@dataclass(frozen=True)
class Parts:
    """A folder with the rows of a `source`, and the first line of ``alerts.csv``."""

    folder: Path
    source: Source
    alerts_header: bytes = b""


def score(
    source: Source,
    model: Model,
    events: EventReader | None,
    group_by: str | None,
    scratch: Path,
    journal: Journal,
) -> Parts:
    """Score every row, and write ``scores.csv`` and the parts into `scratch`."""
    names, oddities = source.names or tuple(column.name for column in model.columns), Oddities()
    added = [*RESULT_COLUMNS, *ORIGIN_COLUMNS[: 3 if model.tells_kinds else 2]]
    renamed = names_beside(added, names)
    parts = Parts(scratch / "scored", source, csv_header([*renamed, *added]))

    def work(start: int, rows: Rows) -> pa.Array:
        features = read_features([rows], model.columns, oddities)
        count_unseen(model, features, oddities)
        judged = judge(model, features)
        scores, flags = pa.array(judged.scores), pa.array(judged.flags)
        reasons, kinds = (pa.array(texts, pa.string()) for texts in (judged.reasons, judged.kinds))
        texts = [scores.cast(pa.string()), pc.if_else(flags, "True", "False"), reasons]
        lines = csv_lines([*map(rows.cells, names), *texts])

        files, numbers = source.places(start + np.flatnonzero(judged.flags))
        origins = [
            pa.array(source.files).take(files),
            pa.array(numbers).cast(pa.string()),
            kinds.filter(flags),
        ]
        alerts = extended(lines.filter(flags), origins[: len(added) - len(RESULT_COLUMNS)])
        results = {"score": scores, "flagged": flags, "reason": reasons, "kind": kinds}
        results["alert"] = pc.replace_with_mask(pa.nulls(len(rows), pa.string()), flags, alerts)
        results |= {"learnt": judged.learnt, "label": labels_of([rows], model.labelling)}
        results |= {"group": rows.text(group_by)} if group_by else {}
        _write(parts.folder, start, results | (events.read(rows, features) if events else {}))
        return lines

    # Even without rows there is a part, for the queries to find its columns.
    nothing = [(0, Rows.of_records(Layout("", names), []))]
    batches = source.batches() if source.size else nothing
    with journal.stage("Scoring", source.size) as advance, (scratch / SCORES).open("wb") as file:
        file.write(csv_header([*names_beside(RESULT_COLUMNS, names), *RESULT_COLUMNS]))
        for lines in _in_threads(work, batches):
            file.write(text_bytes(lines))
            advance(len(lines))
    journal.notes += oddities.notes(source.size).values()
    journal.notes += [
        f"In the results, your column {quoted(old)} is named {quoted(new)}."
        for old, new in zip(names, renamed, strict=True)
        if old != new
    ]
    return parts


def write_events(baseline: Source, events: EventReader, scratch: Path) -> Parts:
    """Write all of a baseline's rows as events, unscored. A sample would break its rhythms."""
    parts = Parts(scratch / "baseline", baseline)
    for start, rows in baseline.batches():
        _write(parts.folder, start, events.read(rows, pd.DataFrame()))
    return parts


def _write(folder: Path, start: int, columns: dict[str, Any]) -> None:
    table = pa.table(columns)
    table = table.append_column("row", [start + np.arange(len(table))])
    folder.mkdir(exist_ok=True)
    with (folder / f"{start:015}.parquet").open("wb") as file:
        pyarrow.parquet.write_table(
            table, file, use_dictionary=False, compression="lz4", write_statistics=False
        )


def _in_threads(
    work: Callable[[int, Rows], pa.Array], batches: Iterable[tuple[int, Rows]]
) -> Iterator[pa.Array]:
    """Yield the results in order, while threads work on the next few batches."""
    with threadpool_limits(1), ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[pa.Array]] = deque()
        for batch in batches:
            waiting.append(pool.submit(work, *batch))
            if len(waiting) > THREADS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
