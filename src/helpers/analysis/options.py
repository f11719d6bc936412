"""What the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from helpers.analysis import DetectError

DEFAULT_OUT = Path("detect-results")
DEFAULT_ALERT_RATE = 0.01
MIN_TRAINING_ROWS = 10
STDIN = Path("-")
DECIMAL_MARKS: dict[str | None, Any] = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Options:
    """The options of ``anomalybook detect``, under the same names."""

    files: Sequence[Path]
    train: Sequence[Path] = ()
    label: str | None = None
    normal: Sequence[str] = ()
    method: str | None = None
    alert_rate: float | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    group_by: str | None = None
    max_train_rows: int | None = None
    model: Path | None = None
    out: Path = DEFAULT_OUT
    report: bool = True
    encoding: str = "utf-8-sig"
    time: str | None = None
    by: Sequence[str] = ()
    allow: Path | None = None
    sql_dialect: str = "duckdb"
    decimal: Literal[".", ","] | None = None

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
        if self.decimal not in (None, ".", ","):
            raise DetectError(f"--decimal is point or comma, not {self.decimal!r}.")
        if self.normal and self.label is None and self.model is None:
            raise DetectError("--normal needs --label, the column that holds that value.")
        for name in ("train", "method", "ignore", "categorical", "numeric", "max_train_rows"):
            if self.model and getattr(self, name):
                raise DetectError(
                    f"--{name.replace('_', '-')} is for training, and the --model is already "
                    "trained. Leave out one of the two."
                )

    @property
    def streams(self) -> bool:
        """Whether alerts are to be printed as rows arrive on standard input."""
        return self.model is not None and list(self.files) == [STDIN]
