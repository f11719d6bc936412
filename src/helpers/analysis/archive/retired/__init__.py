"""The scoring half of detectors that earlier releases saved and this one no longer fits.

Their numbers are fixed for good: a saved model must give the scores that it always gave.
"""

from typing import Any, NoReturn


def refuse_to_fit(detector: Any, *_: Any) -> NoReturn:
    """Stand in for each step of fitting."""
    raise TypeError(
        f"{type(detector).__name__} comes from an earlier release's model file, and can only "
        "score. To learn from new rows, start from helpers.detectors.make_detector."
    )
