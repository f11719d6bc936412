"""The work of ``anomalybook detect``. Start at `run.py`, which follows a row through its steps."""

MIN_TRAINING_ROWS = 10


class DetectError(ValueError):
    """The user's files or options do not allow the work. The message says why, in one line."""


class NothingToLearnError(DetectError):
    """The rows are too few or too plain for a model."""


def check_size(rows: int, which: str = "rows") -> None:
    """Refuse to learn from a handful of rows."""
    if rows < MIN_TRAINING_ROWS:
        raise NothingToLearnError(
            f"Too few {which} to learn from: {rows}, where at least {MIN_TRAINING_ROWS} are needed."
        )
