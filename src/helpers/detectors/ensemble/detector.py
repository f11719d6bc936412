"""The book's own label-free detector: five views of a row, fitted so that floods cannot hide."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector, in_chunks
from helpers.detectors.classic.iforest import IsolationForestDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.encoding import NumberEncoding, Scaling
from helpers.detectors.ensemble.clumps import thinned_weights
from helpers.detectors.ensemble.far_out import far_out_rows
from helpers.detectors.ensemble.prototypes import Prototypes
from helpers.detectors.ensemble.tails import CategoryTail, NumberTail, ScoreTail

MEMBERS = ("forest", "all tails", "worst tail", "distance by spread", "distance by range")

_TRUSTED_SHARE = 0.8  # Rows that rank above it are never prototypes.
_PROTOTYPES, _DRAWS = 16, 32
_FOREST_ROWS = 25_000


class EnsembleDetector(OutlierDetector):
    """The mean surprise of five scores, each calibrated on the training rows.

    The members are Isolation Forest; the sum and the largest of the columns' tail surprises; and
    the distance to a few random training rows, with columns scaled by spread and by range. A
    score of s means that, in a typical member, about one training row in exp(s) scores as high.

    Clumps of training rows are thinned first, so that a flood of attacks cannot define what is
    normal. The distances are then drawn a second time, without the oddest fifth of the rows.

    Parameters
    ----------
    members : sequence of str, default=all five
        Any of "forest", "all tails", "worst tail", "distance by spread", "distance by range".
    thin : bool, default=True
        Whether to thin clumps.
    trim : bool, default=True
        Whether to draw the distances' rows again, without the oddest.
    skip_far_out : bool, default=True
        Whether to learn without the few rows that lie far from all others in some column, which
        would otherwise hide themselves. Turn it off for rows that are known to be normal.
    contamination : float, default=0.01
        The share of training rows above the threshold.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds every draw.

    Attributes
    ----------
    n_far_out_ : int
        The number of training rows that were skipped as far out.

    References
    ----------
    Liu, Ting and Zhou (2008). Isolation forest.

    Li et al. (2022). ECOD: unsupervised outlier detection using empirical cumulative
    distribution functions.

    Sugiyama and Borgwardt (2013). Rapid distance-based outlier detection via sampling.

    Examples
    --------
    >>> usual = np.random.default_rng(0).normal(size=(700, 3))
    >>> flood = np.full((300, 3), 6.0)
    >>> model = EnsembleDetector().fit(np.vstack([usual, flood]))
    >>> bool(model.anomaly_score(flood).min() > np.quantile(model.anomaly_score(usual), 0.95))
    True
    """

    _saved = ("forest_", "tails_", "prototypes_", "calibrations_", "members")
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **OutlierDetector._parameter_constraints,
        "members": [tuple, list],
        "thin": ["boolean"],
        "trim": ["boolean"],
        "skip_far_out": ["boolean"],
        "random_state": ["random_state"],
    }
    _scaling: ClassVar[Scaling] = "minmax"

    def __init__(
        self,
        members: tuple[str, ...] = MEMBERS,
        *,
        thin: bool = True,
        trim: bool = True,
        skip_far_out: bool = True,
        contamination: float = 0.01,
        guard: bool = True,
        random_state: Any = 42,
    ) -> None:
        self.members = members
        self.thin = thin
        self.trim = trim
        self.skip_far_out = skip_far_out
        self.contamination = contamination
        self.guard = guard
        self.random_state = random_state

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        rows, counts, _ = distinct
        far = np.zeros(len(rows), dtype=bool)
        if self.skip_far_out:
            far = far_out_rows(self.schema_, rows.repeat(counts, axis=0))[counts.cumsum() - 1]
        self.n_far_out_ = int(counts[far].sum())
        super()._fit_distinct(distinct.where(~far))

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        if not self.members or not set(self.members) <= set(MEMBERS):
            raise ValueError(f"members must be some of {MEMBERS}, not {self.members!r}.")
        generator = check_random_state(self.random_state)
        thinned = counts.astype(np.float64)
        if self.thin:
            thinned = thinned_weights(points / self._spreads(points, thinned), counts, generator)
        # Some clumps are normal, such as rows of zeros, so the members that count rows hedge.
        hedged = np.sqrt(thinned * counts)
        self._fit_counting_members(points, hedged, generator)
        self._fit_distances(points, thinned, thinned, generator)
        scores = self._calibrate(points, thinned)
        if self.trim:
            limit = np.quantile(scores, _TRUSTED_SHARE, weights=thinned, method="inverted_cdf")
            self._fit_distances(points, thinned, thinned * (scores <= limit), generator)
            self._calibrate(points, thinned)

    def _fit_counting_members(
        self, points: FloatArray, weights: FloatArray, generator: np.random.RandomState
    ) -> None:
        floor = 1 / weights.sum()
        self.forest_ = IsolationForestDetector(random_state=generator.randint(2**31 - 1))
        rows = generator.choice(len(points), _FOREST_ROWS, p=weights * floor)
        self.forest_._fit_rows(points, rows)
        self.tails_ = tuple(
            (NumberTail if column.ndim == 1 else CategoryTail).fit(column, weights, floor)
            for column in self._columns(points)
        )

    def _fit_distances(
        self,
        points: FloatArray,
        weights: FloatArray,
        chances: FloatArray,
        generator: np.random.RandomState,
    ) -> None:
        shape = min(_PROTOTYPES, len(points) // 4 + 1), _DRAWS
        self.prototypes_ = tuple(
            Prototypes.fit(points, chances, scale, shape, generator)
            for scale in (self._spreads(points, weights), np.ones(points.shape[1]))
        )

    def _calibrate(self, points: FloatArray, weights: FloatArray) -> FloatArray:
        """Put the members on one scale, and return the training rows' mean over all of them."""
        scores = in_chunks(self._member_scores, points)
        floor = 1 / weights.sum()
        self.calibrations_ = tuple(ScoreTail.fit(member, weights, floor) for member in scores.T)
        return self._combine(scores, MEMBERS)

    def _spreads(self, points: FloatArray, weights: FloatArray) -> FloatArray:
        """Return each numeric coordinate's standard deviation, and 1 for the others."""
        shares = weights / weights.sum()
        spreads = np.sqrt(shares @ (points - shares @ points) ** 2)
        numeric = np.array(
            [isinstance(column, NumberEncoding) for column in self.encoding_.columns]
        )
        return np.where(numeric[self.encoding_.origins] & (spreads > 1e-9), spreads, 1.0)

    def _columns(self, points: FloatArray) -> Iterator[FloatArray]:
        """Yield a numeric column's coordinate, or a categorical column's indicators."""
        start = 0
        for column in self.encoding_.columns:
            numeric = isinstance(column, NumberEncoding)
            yield points[:, start] if numeric else points[:, start : start + column.width]
            start += column.width

    def _member_scores(self, points: FloatArray) -> FloatArray:
        pairs = zip(self.tails_, self._columns(points), strict=True)
        tails = np.array([tail.surprise(column) for tail, column in pairs])
        distances = [prototypes.distance(points) for prototypes in self.prototypes_]
        forest = self.forest_._score_points(points)
        return np.column_stack([forest, tails.sum(axis=0), tails.max(axis=0), *distances])

    def _combine(self, scores: FloatArray, members: tuple[str, ...]) -> FloatArray:
        chosen = map(MEMBERS.index, members)
        return np.mean([self.calibrations_[n].surprise(scores[:, n]) for n in chosen], axis=0)

    def _score_points(self, points: FloatArray) -> FloatArray:
        scores = self._member_scores(points)
        surprise = self._combine(scores, self.members)
        if "worst tail" in self.members:
            # One value unlike any in training is enough, and must not be averaged away.
            worst = MEMBERS.index("worst tail")
            surprise += (scores[:, worst] - self.calibrations_[worst].levels[-1]).clip(0)
        return surprise
