"""Score rows as they arrive, and write each alert at once as a line of JSON."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import BinaryIO

import numpy as np
from threadpoolctl import threadpool_limits

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model
from helpers.analysis.columns.column import Column, Role
from helpers.analysis.columns.features import Oddities, check_columns, read_features
from helpers.analysis.columns.names import Hint
from helpers.analysis.fitting.judging import Judged, judge
from helpers.analysis.fitting.model import Model
from helpers.analysis.options import Options
from helpers.analysis.outputs import ORIGIN_COLUMNS, RESULT_COLUMNS, names_beside
from helpers.data.tables import Rows, stream_rows

_SKIPS_TOLD = 20  # After these, only the hundredth, the thousandth and so on.


def detect_stream(
    options: Options, source: BinaryIO, alerts: BinaryIO, tell: Callable[[str], None]
) -> None:
    """Score `source` with the saved model until it ends. `tell` gets all but the alerts."""
    for name in ("label", "normal", "group_by", "time", "by", "allow", "scheduler"):
        if getattr(options, name):
            raise DetectError(
                f"--{name.replace('_', '-')} needs whole files, and a stream is judged row by "
                "row. Leave it out, or name /dev/stdin to read the input to its end as a file."
            )
    assert options.model is not None
    model = saved = load_model(options.model).at_rate(options.alert_rate)
    tally, oddities = _Tally(tell), Oddities()
    labels = len([*takewhile(lambda column: _is_label(column, model), reversed(model.columns))])
    names, *others = ([column.name for column in part.columns] for part in (model, *model.others))
    batches = stream_rows(
        source,
        options.encoding,
        tally.skip,
        names,
        labels=labels,
        others=others,
        decimal=options.decimal_mark,
    )
    tell("Reading standard input ...")
    if options.out != Options.out:
        tally.note("A stream writes no files, so --out has no effect.")
    try:
        with threadpool_limits(1):
            for rows in batches:
                model = saved.part_for(rows.layout.names) or model
                try:
                    check_columns([rows.layout], model.columns)
                except DetectError:
                    if not rows.layout.may_lack_columns:
                        raise
                    # In a file, such a record would be scored beside the others.
                    tally.note("Some records have none of the keys that the model uses.")
                judged = judge(model, read_features([rows], model.columns, oddities, strict=False))
                alerts.writelines(_lines(rows, judged, tally.rows))
                alerts.flush()
                tally.rows += len(rows)
                tally.flagged += int(judged.flags.sum())
                for topic, note in oddities.notes(tally.rows).items():
                    tally.note(note, topic)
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
    told: set[object] = field(default_factory=set)

    def skip(self, why: str) -> None:
        self.skipped += 1
        if self.skipped <= _SKIPS_TOLD:
            self.tell(f"Skipped {why}")
        elif str(self.skipped).rstrip("0") == "1":
            self.tell(f"Skipped {self.skipped:,} lines so far. The latest: {why}")

    def note(self, note: str, topic: object = None) -> None:
        if (topic or note) not in self.told:
            self.told.add(topic or note)
            self.tell(f"Note: {note}")

    def __str__(self) -> str:
        skipped = f" {self.skipped:,} line(s) skipped." * bool(self.skipped)
        return f"{self.flagged:,} of {self.rows:,} rows flagged.{skipped}"


def _is_label(column: Column, model: Model) -> bool:
    own = model.labelling is not None and column.name == model.labelling.column
    return column.role is Role.ASIDE and (own or Hint.LABEL.fits(column.name))


def _lines(rows: Rows, judged: Judged, rows_before: int) -> Iterator[bytes]:
    """Yield each alert: the results, then the row's filled cells as text."""
    results, names = [*RESULT_COLUMNS, *ORIGIN_COLUMNS[1:]], rows.layout.names
    keys, flagged = [*results, *names_beside(results, names)], np.flatnonzero(judged.flags)
    records = zip(*(rows.cells(name).take(flagged).to_pylist() for name in names), strict=True)
    for row, cells in zip(flagged.tolist(), records, strict=True):
        values = (
            judged.scores[row],
            True,
            judged.reasons[row],
            rows_before + row + 1,
            judged.kinds[row],
        )
        pairs = zip(keys, (*values, *cells), strict=True)
        yield json.dumps({key: value for key, value in pairs if value != ""}).encode() + b"\n"
