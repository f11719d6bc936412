"""The book's own label-free detector: the sum of a few small scorers."""

from dataclasses import field, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray
from helpers.detectors.base import GuardedDetector
from helpers.detectors.core.codes import CommonCategories
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.parameters import estimator
from helpers.detectors.ensemble.columns import Extreme, RareCategories, RareValue, Tails
from helpers.detectors.ensemble.distances import LocalRatio, Nearest, Plain, Whitened
from helpers.detectors.ensemble.member import Member, Training
from helpers.detectors.ensemble.rows import Rows
from helpers.detectors.ensemble.space import Grid, Points, evenly

MEMBERS: dict[str, type[Member]] = {
    "nearest": Nearest,
    "local ratio": LocalRatio,
    "extreme": Extreme,
    "rare value": RareValue,
    "plain": Plain,
    "whitened": Whitened,
    "tails": Tails,
    "rare categories": RareCategories,
}
FOR_BASELINE = ("nearest", "local ratio", "extreme", "rare value")
FOR_UNLABELLED = ("plain", "whitened", "tails", "rare value", "rare categories")

_MOST_ROWS, _MOST_BASELINE_ROWS = 8000, 32_000
_CALIBRATION_ROWS = 1000
_FEW_ROWS, _THIN_FOLDS = 1_000, 20


@estimator
class EnsembleDetector(GuardedDetector):
    """The sum of a few members' scores, each in units of its spread over the training rows.

    Unlabelled rows may hold clumps of anomalies, so by default a row is compared with a tenth of
    the others. That also suits a clean baseline, but ``baseline=True``, which asks the nearest
    few, suits it better.

    Parameters
    ----------
    members : sequence of str or None, default=None
        The scorers to add. By default "plain", "whitened", "tails", "rare value" and "rare
        categories"; for a baseline "nearest", "local ratio", "extreme" and "rare value".
    baseline : bool, default=False
        Whether the training rows are known to be normal.
    guard : bool, default=True
        Whether to learn without far-out rows, and to flag every glaring one.
    contamination : float or None, default=0.01
        The share of rows like the training rows that lies above the threshold.
    random_state : int, RandomState or None, default=42
        Seeds the sample of a long table. Nothing else is drawn.

    Examples
    --------
    >>> usual = np.random.default_rng(0).normal(size=(700, 3))
    >>> clump = usual[:40] / 10 + 4
    >>> model = EnsembleDetector().fit(np.vstack([usual, clump]))
    >>> bool(model.anomaly_score(clump).min() > model.anomaly_score(usual).max())
    True
    """

    _saved: ClassVar[tuple[str, ...]] = (
        *("gaps_", "grid_", "neighbours_"),
        *("members_", "medians_", "weights_"),
    )

    members: Annotated[tuple[str, ...], tuple, list] | None = field(default=None, kw_only=False)
    baseline: bool = False

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        kinds = self._kinds()
        training = Training(distinct, self._fit_space(distinct), self.baseline)
        self.members_ = tuple(kind.fit(training) for kind in kinds)
        self.neighbours_ = training.neighbours if any(k.reads_neighbours for k in kinds) else None
        probes = evenly(training.sample, _CALIBRATION_ROWS)
        scores = self._member_scores(probes)
        self.medians_ = np.median(scores, axis=0)
        spreads = np.abs(scores - self.medians_).mean(axis=0) + [k.least_spread for k in kinds]
        weights = np.array([kind.weight(training) for kind in kinds])
        self.weights_ = (weights if weights.any() else 1) / spreads

    def _kinds(self) -> list[type[Member]]:
        usual = FOR_BASELINE if self.baseline else FOR_UNLABELLED
        names = usual if self.members is None else self.members
        if not names or not set(names) <= set(MEMBERS):
            raise ValueError(f"members must be some of {tuple(MEMBERS)}, not {self.members!r}.")
        return [MEMBERS[name] for name in dict.fromkeys(names)]

    def _fit_space(self, distinct: DistinctRows) -> Rows:
        """Learn the encoding and the grid, and return a sample of the rows."""
        self.encoding_ = Encoding.fit(self.schema_, distinct.rows, "none", distinct.counts)
        if self.baseline:
            self.encoding_ = _without_lone_categories(self.encoding_, distinct)
        self.gaps_ = np.flatnonzero(np.isnan(distinct.rows).any(axis=0))
        drawn = np.repeat(np.arange(len(distinct.rows)), distinct.counts)
        most = _MOST_BASELINE_ROWS if self.baseline else _MOST_ROWS
        if len(drawn) > most:
            drawn = check_random_state(self.random_state).choice(drawn, most, replace=False)
        values = distinct.rows[drawn]
        encoded = self._encoded(values)
        self.grid_ = Grid.fit(encoded, self.schema_.categories.count(None))
        rows = self._placed(values, encoded)
        # In this order, every nth row is a fair sample, whatever order the rows came in.
        points = rows.points.toarray()
        return rows[np.argsort(np.linalg.norm(points - points.mean(axis=0), axis=1))]

    def _needs_folds(self, rows: int) -> bool:
        # A new row passes over a reference row in its cell too, which tells among two neighbours.
        return (self.guard and self.baseline) or super()._needs_folds(rows)

    def n_folds(self, rows: int) -> int:
        """Four fifths of a small baseline know much less than the whole, so hold out fewer rows."""
        return _THIN_FOLDS if self.baseline and rows <= _FEW_ROWS else super().n_folds(rows)

    def scores_as_new(self, fold: Self, X: Any) -> FloatArray:
        """A fold centres and scales its own members, so its scores need no floor.

        A training row has lost a neighbour, itself, which counts for much in a rare category.
        """
        return fold.anomaly_score(X)

    def _encoded(self, values: FloatArray) -> Points:
        """Encode the columns, and add whether each number that training found empty is so."""
        numbers = self.encoding_.numbers(values)
        with_gaps = np.hstack([numbers, np.isnan(values[:, self.gaps_])])
        return Points(with_gaps, self.encoding_.indicators(values))

    def _placed(self, values: FloatArray, encoded: Points) -> Rows:
        categorical = [categories is not None for categories in self.schema_.categories]
        return Rows(values, self.grid_.transform(encoded), values[:, categorical].astype(np.int32))

    def _member_scores(self, rows: Rows) -> FloatArray:
        if self.neighbours_:
            rows = replace(rows, near=self.neighbours_.of(rows))
        return np.array([member.score(rows) for member in self.members_]).T

    def _score_values(self, values: FloatArray) -> FloatArray:
        values = np.asfortranarray(values)  # Most steps work column by column.
        scores = self._member_scores(self._placed(values, self._encoded(values)))
        return ((scores - self.medians_) * self.weights_).sum(axis=1)


def _without_lone_categories(encoding: Encoding, distinct: DistinctRows) -> Encoding:
    """Count categories seen just once as unseen, so their rows score as such new rows will."""
    columns = list(encoding.columns)
    for at, column in enumerate(columns):
        if isinstance(column, CommonCategories):
            counts = np.bincount(distinct.rows[:, at].astype(np.int64), distinct.counts)
            columns[at] = CommonCategories(column.common[counts[column.common] > 1])
    return Encoding(tuple(columns))
