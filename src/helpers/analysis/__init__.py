"""The work of ``anomalybook detect``. Start at `run.py`, which follows a row through its steps."""

MIN_TRAINING_ROWS = 10


class DetectError(ValueError):
    """The user's files or options do not allow the work. The message says why, in one line."""


def check_size(rows: int, which: str = "rows") -> None:
    """Refuse to learn from a handful of rows."""
    if rows < MIN_TRAINING_ROWS:
        raise DetectError(
            f"Too few {which} to learn from: {rows}, where at least {MIN_TRAINING_ROWS} are needed."
        )
