"""Detectors that compare all pairs of rows, and so can fit only a sample of a large table."""

import warnings

import numpy as np
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import GuardedDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.parameters import Count, estimator

NARROW = 10
"""Up to this many coordinates, distances are cheap and neighbour trees work."""

NARROW_LIMIT = 30_000
WIDE_LIMIT = 3_000
"""The default `max_distinct` for narrow points, and for wider ones."""


class SampledFitWarning(UserWarning):
    """A quadratic method met too many distinct rows, and was fitted to a sample."""


@estimator
class QuadraticDetector(GuardedDetector):
    """A detector that compares all pairs of distinct rows, and samples when there are too many.

    The scaling and the threshold always come from all training rows.
    """

    max_samples: Count | None = None
    max_distinct: Count | None = None

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        points = self._fit_encoding(distinct)
        default = NARROW_LIMIT if points.shape[1] <= NARROW else WIDE_LIMIT
        self._fit_within(points, distinct.inverse, self.max_distinct or default)

    def _fit_within(self, points: FloatArray, rows: IntArray, limit: int) -> None:
        """Fit to the longest run of the shuffled rows that has at most `limit` distinct ones."""
        wanted = check_random_state(self.random_state).permutation(rows)[: self.max_samples]
        first_seen = np.sort(np.unique(wanted, return_index=True)[1])
        sample = wanted[: first_seen[limit]] if len(first_seen) > limit else wanted
        kept, counts = np.unique(sample, return_counts=True)
        self._fit_points(points[kept], counts)
        self.n_rows_fitted_ = len(sample)
        if len(sample) < len(wanted):
            warnings.warn(
                f"{type(self).__name__} takes {limit:,} of these {len(first_seen):,} distinct "
                f"rows, so it was fitted to a seeded sample: {len(sample):,} of "
                f"{len(wanted):,} rows.",
                SampledFitWarning,
                stacklevel=4,
            )
