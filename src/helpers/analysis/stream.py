"""Score rows as they arrive, and write each alert at once as a line of JSON."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import BinaryIO

from threadpoolctl import threadpool_limits

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model
from helpers.analysis.columns.answers import named_like_a_label
from helpers.analysis.columns.features import FeatureReader, check_columns
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.model import Model
from helpers.analysis.options import Options
from helpers.analysis.results.alerts import ALERT_KIND, SOURCE_ROW
from helpers.analysis.results.judging import Judged, judge
from helpers.data.tables import Rows, stream_rows
from helpers.data.tables.table import column_names


def detect_stream(
    options: Options, source: BinaryIO, alerts: BinaryIO, tell: Callable[[str], None]
) -> None:
    """Score `source` with the saved model until it ends. `tell` gets all but the alerts."""
    for name in ("label", "normal", "group_by", "time", "by", "allow"):
        if getattr(options, name):
            raise DetectError(
                f"--{name.replace('_', '-')} needs whole files, and a stream is judged row by "
                "row. Leave it out, or name /dev/stdin to read the input to its end as a file."
            )
    assert options.model is not None
    model = load_model(options.model).at_rate(options.alert_rate)
    reader = FeatureReader(model.columns, strict=False)
    tally = _Tally(tell)
    trailing_labels = takewhile(lambda column: _is_label(column, model), reversed(model.columns))
    batches = stream_rows(
        source,
        options.encoding,
        tally.skip,
        decimal=options.decimal,
        names=[column.name for column in model.columns],
        labels=len([*trailing_labels]),
    )
    tell("Reading standard input ...")
    if options.out != Options.out:
        tally.note("A stream writes no files, so --out has no effect.")
    try:
        with threadpool_limits(1):
            for rows in batches:
                try:
                    check_columns([rows.table], model.columns)
                except DetectError:
                    if not rows.table.may_lack_columns:
                        raise
                    # In a file, such a record would be scored beside the others.
                    tally.note("Some records have none of the keys that the model uses.")
                judged = judge(model, reader.read(rows))
                alerts.writelines(_lines(rows, judged, tally.rows))
                alerts.flush()
                tally.rows, tally.flagged = (
                    tally.rows + len(rows),
                    tally.flagged + len(judged.alerts),
                )
                for note in reader.notes():
                    tally.note(note)
    except (KeyboardInterrupt, SystemExit):  # That is how a live stream ends.
        tell(str(tally))
        raise
    if tally.skipped and not tally.rows:
        raise DetectError(
            "No line of standard input could be read. A stream is plain text, a row to a line. For "
            "other formats, and for compressed files, name /dev/stdin instead of -."
        )
    tell(str(tally))


@dataclass
class _Tally:
    """Counts what the stream has held, and tells each note once, as soon as it arises."""

    tell: Callable[[str], None]
    rows: int = 0
    flagged: int = 0
    skipped: int = 0
    told: set[str] = field(default_factory=set)

    def skip(self, why: str) -> None:
        self.skipped += 1
        self.tell(f"Skipped {why}")

    def note(self, note: str) -> None:
        gist = note.lstrip("0123456789,").partition(", such as")[0]  # Less its count and example.
        if gist not in self.told:
            self.told.add(gist)
            self.tell(f"Note: {note}")

    def __str__(self) -> str:
        skipped = f" {self.skipped:,} line(s) skipped." * bool(self.skipped)
        return f"{self.flagged:,} of {self.rows:,} rows flagged.{skipped}"


def _is_label(column: Column, model: Model) -> bool:
    own = model.labelling is not None and column.name == model.labelling.column
    return column.role == "set aside" and (own or named_like_a_label(column.name))


def _lines(rows: Rows, judged: Judged, rows_before: int) -> Iterator[bytes]:
    """Yield each alert: the results, then the row's filled cells as text."""
    results = ["anomaly_score", "is_anomaly", "reason", SOURCE_ROW, ALERT_KIND]
    names = column_names([*results, *rows.table.names])[len(results) :]
    flagged = rows.take(judged.alerts.index.to_numpy())
    records = zip(*(flagged.cells(name).to_pylist() for name in rows.table.names), strict=True)
    for (row, score, reason, kind), cells in zip(judged.alerts.itertuples(), records, strict=True):
        values = score, True, reason, rows_before + row + 1, kind, *cells
        pairs = zip([*results, *names], values, strict=True)
        yield json.dumps({name: value for name, value in pairs if value != ""}).encode() + b"\n"
