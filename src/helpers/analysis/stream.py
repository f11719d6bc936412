"""Score rows as they arrive, and write each alert at once as a line of JSON."""

import json
from collections.abc import Callable, Iterator
from typing import BinaryIO

from threadpoolctl import threadpool_limits

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model
from helpers.analysis.columns.features import FeatureReader, check_columns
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
    batches = stream_rows(
        source,
        options.encoding,
        lambda why: tell(f"Skipped {why}"),
        decimal=options.decimal,
        names=[column.name for column in model.columns],
    )
    tell("Reading standard input ...")
    count = flagged = 0
    with threadpool_limits(1):
        for rows in batches:
            check_columns([rows.table], model.columns)
            judged = judge(model, reader.read(rows))
            alerts.writelines(_lines(rows, judged, count))
            alerts.flush()
            count, flagged = count + len(rows), flagged + len(judged.alerts)
    for note in reader.notes():
        tell(f"Note: {note}")
    tell(f"{flagged:,} of {count:,} rows flagged.")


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
