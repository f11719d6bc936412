"""What the user asked for. The command line and the notebook are both made from this class."""

# ruff: noqa: RUF009  (`_option` is `field`.)
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field
from pathlib import Path
from typing import Any

from helpers.analysis import MIN_TRAINING_ROWS, DetectError

_DECIMAL_MARKS = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}


def _option(default: Any, metavar: str, text: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": text})


@dataclass(frozen=True)
class Options:
    """The options of ``anomalybook detect``, under the same names."""

    files: Sequence[Path] = _option(
        MISSING,
        "FILE...",
        "Tables or logs (CSV, Parquet, Excel, JSON, Zeek and more), or folders of them. "
        "- is standard input; with --model, its alerts are printed as they come.",
    )
    train: Sequence[Path] = _option(
        (), "FILE...", "A baseline to learn from, as files or a folder. It may be all normal."
    )
    label: str | None = _option(
        None, "COLUMN", "The known classes, to learn from and to measure against."
    )
    normal: Sequence[str] = _option((), "VALUE", "The label that means normal, if not evident.")
    method: str | None = _option(
        None,
        "NAME",
        "ensemble, iforest, kmeans, gmm, spectral, ward, dbscan, vae-dose or cuckoo; with "
        "labels also fcbct and fcbct-plus; with labels or a baseline, rulebook and ifrscad.",
    )
    alert_rate: float | None = _option(
        None,
        "SHARE",
        "The share of rows to flag or, with --train, the false-alarm rate on the baseline. "
        "Default: 0.01, or a supervised method's own decision.",
    )
    ignore: Sequence[str] = _option((), "COLUMN", "Set a column aside.")
    categorical: Sequence[str] = _option((), "COLUMN", "Use a column as categories, such as ports.")
    numeric: Sequence[str] = _option((), "COLUMN", "Use a column as numbers.")
    group_by: str | None = _option(None, "COLUMN", "Sum up alerts.csv by this column.")
    max_train_rows: int | None = _option(
        None, "N", "Past this, train on a seeded sample. Default: up to 100000."
    )
    model: Path | None = _option(None, "FILE", "Score with a saved model.zip.")
    out: Path = _option(Path("detect-results"), "DIR", "The folder for the results.")
    report: bool = _option(True, "", "Write no report.html.")
    encoding: str = _option("utf-8-sig", "NAME", "That of text files, such as cp1252 or utf-16.")
    time: str | None = _option(None, "COLUMN", "The time of each row, if it is not found.")
    by: Sequence[str] = _option(
        (),
        "COLUMN",
        "The actor in incidents, if it is not found; a|b is the first filled of two columns. "
        "Repeat for its partner.",
    )
    allow: Path | None = _option(
        None, "FILE", "Parties known to be harmless, to leave out of the incidents."
    )
    sql_dialect: str = _option(
        "duckdb",
        "NAME",
        "The database for rules.sql: duckdb, sqlite, postgres, mysql, spark, bigquery, "
        "snowflake or trino.",
    )
    decimal: str | None = _option(
        None, "point|comma", "The decimal mark, where 1.234 could be read either way."
    )
    dates: str | None = _option(
        None,
        "ORDER",
        "day-first, month-first or year-first, where dates such as 03/04/24 leave it open.",
    )
    scheduler: str | None = _option(
        None, "ADDRESS", "Read and score on this Dask cluster, whose workers see the same folders."
    )

    def __post_init__(self) -> None:
        if not self.files:
            raise DetectError("Name at least one file to score.")
        if self.alert_rate is not None and not 0 < self.alert_rate < 1:
            raise DetectError(
                f"--alert-rate is a share between 0 and 1, such as 0.01, not {self.alert_rate:g}."
            )
        if self.max_train_rows is not None and self.max_train_rows < MIN_TRAINING_ROWS:
            raise DetectError(f"--max-train-rows must be at least {MIN_TRAINING_ROWS}.")
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise DetectError(f"--encoding: unknown encoding {self.encoding!r}.") from None
        if self.decimal not in _DECIMAL_MARKS:
            raise DetectError(f"--decimal is point or comma, not {self.decimal!r}.")
        if self.dates not in (None, "day-first", "month-first", "year-first"):
            raise DetectError(f"--dates is day-, month- or year-first, not {self.dates!r}.")
        if self.normal and self.label is None and self.model is None:
            raise DetectError("--normal needs --label, the column that holds that value.")
        for name in ("train", "method", "ignore", "categorical", "numeric", "max_train_rows"):
            if self.model and getattr(self, name):
                raise DetectError(
                    f"--{name.replace('_', '-')} is for training, and the --model is already "
                    "trained. Leave out one of the two."
                )

    @property
    def decimal_mark(self) -> Any:
        """The `decimal` as a character, if one is named."""
        return _DECIMAL_MARKS[self.decimal]

    @property
    def streams(self) -> bool:
        """Whether alerts are to be printed as rows arrive on standard input."""
        return self.model is not None and list(self.files) == [Path("-")]
