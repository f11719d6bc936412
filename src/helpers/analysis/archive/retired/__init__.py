"""The scoring half of detectors that earlier releases saved and this one no longer fits.

Their numbers are fixed for good: a saved model must give the scores that it always gave.
"""

from typing import Any, NoReturn


class Retired:
    """A detector that refuses to learn."""

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        """Say where to start instead."""
        raise TypeError(
            f"{type(self).__name__} comes from an earlier release's model file, and can only "
            "score. To learn from new rows, start from helpers.detectors.make_detector."
        )

    _fit_points = _fit_values = fit
