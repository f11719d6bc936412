"""Detectors that draw training rows, and so need to know the rows' order."""

import warnings
from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.parameters import Interval

NARROW = 10
"""Up to this many coordinates, distances are cheap and neighbour trees work."""

NARROW_LIMIT = 30_000
WIDE_LIMIT = 3_000
"""The default `max_distinct` for narrow points, and for wider ones."""


class SampledFitWarning(UserWarning):
    """A quadratic method met too many distinct rows, and was fitted to a sample."""


class SamplingDetector(OutlierDetector):
    """A detector whose seed draws the very rows that it would draw from the whole table."""

    @abstractmethod
    def _fit_rows(self, points: FloatArray, rows: IntArray) -> None:
        """Fit to ``points[rows]``, which is never built."""

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        self._fit_rows(points, np.repeat(np.arange(len(points)), counts))

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        self._fit_rows(self._fit_encoding(distinct), distinct.inverse)


class QuadraticDetector(SamplingDetector):
    """A detector that compares all pairs of distinct rows, and samples when there are too many.

    The scaling and the threshold always come from all training rows.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **OutlierDetector._parameter_constraints,
        "max_samples": [Interval(Integral, 1, None, closed="left"), None],
        "max_distinct": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    }
    max_samples: int | None
    max_distinct: int | None
    random_state: Any

    @abstractmethod
    def _fit_sample(self, points: FloatArray, counts: IntArray) -> None:
        """Fit as if each point were repeated `counts` times."""

    def _fit_rows(self, points: FloatArray, rows: IntArray) -> None:
        default = NARROW_LIMIT if points.shape[1] <= NARROW else WIDE_LIMIT
        self._fit_within(points, rows, self.max_distinct or default)

    def _fit_within(self, points: FloatArray, rows: IntArray, limit: int) -> None:
        """Fit to the longest run of the shuffled rows that has at most `limit` distinct ones."""
        wanted = check_random_state(self.random_state).permutation(rows)[: self.max_samples]
        first_seen = np.sort(np.unique(wanted, return_index=True)[1])
        sample = wanted[: first_seen[limit]] if len(first_seen) > limit else wanted
        kept, counts = np.unique(sample, return_counts=True)
        self._fit_sample(points[kept], counts)
        self.n_rows_fitted_ = len(sample)
        if len(sample) < len(wanted):
            warnings.warn(
                f"{type(self).__name__} takes {limit:,} of these {len(first_seen):,} distinct "
                f"rows, so it was fitted to a seeded sample: {len(sample):,} of "
                f"{len(wanted):,} rows.",
                SampledFitWarning,
                stacklevel=4,
            )
