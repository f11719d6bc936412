"""The book's own label-free detector: distances to neighbours, as near as the situation allows."""

from copy import copy
from dataclasses import field
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import GuardedDetector
from helpers.detectors.core.codes import CommonCategories
from helpers.detectors.core.distinct import DistinctRows, distinct_rows
from helpers.detectors.core.encoding import Encoding, NumberEncoding
from helpers.detectors.core.parameters import estimator
from helpers.detectors.ensemble.floods import Tails, thinned_weights
from helpers.detectors.ensemble.grid import Grid, cells_of
from helpers.detectors.ensemble.neighbours import ReferenceRows

MEMBERS = ("plain", "whitened")

_ODD_SHARE = 0.1  # So much of an unlabelled table may be anomalous.
_REFERENCES, _BASELINE_REFERENCES = 200, 4000
_MOST_ROWS, _MOST_BASELINE_ROWS = 8000, 32_000
_PROBES, _CALIBRATION_ROWS = 400, 2000
_SHRINKAGE = 0.01
_FEW_ROWS, _THIN_FOLDS = 1_000, 20
_LEAST_SPREAD = 0.1  # Where a member's scores are all but equal, their spread is only rounding.


@estimator
class EnsembleDetector(GuardedDetector):
    """The distance from a row to its neighbours, measured plainly and after whitening.

    Unlabelled rows may hold clumps of anomalies, so by default the neighbour that counts is the
    one beyond the nearest tenth of the rows. That also suits a clean baseline, but
    ``baseline=True``, which asks the nearest two rows, suits it better.

    Parameters
    ----------
    members : sequence of str, default=("plain", "whitened")
        The distances to average. The plain one sees a row with unusual values. The whitened one
        also sees usual values that do not go together.
    baseline : bool, default=False
        Whether the training rows are known to be normal. A kind of row that occurs three times
        among them then counts as normal, and `trim` and `thin` have no effect.
    squash : bool, default=True
        Whether to take the logarithm of the far tails of each numeric column.
    trim : bool, default=True
        Whether to learn a second time, without the oddest tenth of the rows.
    thin : bool, default=True
        Whether to look for floods of near-copies. The share of the rows that they fill widens the
        neighbourhood, and so much of the score goes to the columns' tails, with floods thinned.
    guard : bool, default=True
        Whether to learn without far-out rows, and to flag every glaring one.
    contamination : float or None, default=0.01
        The share of rows like the training rows that lies above the threshold.
    random_state : int, RandomState or None, default=42
        Seeds the sample of a long table. Nothing else is drawn.

    References
    ----------
    Ramaswamy, Rastogi and Shim (2000). Efficient algorithms for mining outliers from large data
    sets.

    Examples
    --------
    >>> usual = np.random.default_rng(0).normal(size=(700, 3))
    >>> clump = usual[:40] / 10 + 4
    >>> model = EnsembleDetector().fit(np.vstack([usual, clump]))
    >>> bool(model.anomaly_score(clump).min() > model.anomaly_score(usual).max())
    True
    """

    _saved: ClassVar[tuple[str, ...]] = ("gaps_", "grid_", "references_", "tails_", "weights_")

    members: Annotated[tuple[str, ...], tuple, list] = field(default=MEMBERS, kw_only=False)
    baseline: bool = False
    squash: bool = True
    trim: bool = True
    thin: bool = True

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        if not self.members or not set(self.members) <= set(MEMBERS):
            raise ValueError(f"members must be some of {MEMBERS}, not {self.members!r}.")
        self.encoding_ = Encoding.fit(self.schema_, distinct.rows, "none", distinct.counts)
        if self.baseline:
            self.encoding_ = _without_lone_categories(self.encoding_, distinct)
        self.gaps_ = np.flatnonzero(np.isnan(distinct.rows).any(axis=0))
        rows = np.repeat(np.arange(len(distinct.rows)), distinct.counts)
        most = _MOST_BASELINE_ROWS if self.baseline else _MOST_ROWS
        if len(rows) > most:
            rows = check_random_state(self.random_state).choice(rows, most, replace=False)
        drawn, counts = np.unique(rows, return_counts=True)
        self._fit_points(self._encoded(distinct.rows[drawn]), counts)

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        numeric = [isinstance(column, NumberEncoding) for column in self.encoding_.columns]
        squashed = np.flatnonzero(np.array(numeric)[self.encoding_.origins] & self.squash)
        points = points.repeat(counts, axis=0)
        self.grid_ = Grid.fit(points, squashed)
        points = self.grid_.transform(points)
        # In this order, every nth row is a fair sample, whatever order the rows came in.
        points = points[np.argsort(np.linalg.norm(points - points.mean(axis=0), axis=1))]

        flooded, self.tails_ = 0.0, None
        if self.thin and not self.baseline:
            weights = thinned_weights(points, _evenly(points, _PROBES))
            flooded = 1 - weights.mean()
            self.tails_ = Tails.fit(points, weights) if flooded else None

        shares = np.isin(MEMBERS, self.members) / len(set(self.members))
        self.references_ = self._references(points, flooded)
        if self.trim and not self.baseline:
            distances = self.references_.distances(points)
            oddness = distances @ (shares / distances.mean(axis=0))
            usual = oddness <= np.quantile(oddness, 1 - _ODD_SHARE) * (1 + 1e-9)
            self.references_ = self._references(points[usual], flooded)

        scores = self._member_scores(_evenly(points, _CALIBRATION_ROWS))
        spreads = np.abs(scores - np.median(scores, axis=0)).mean(axis=0) + _LEAST_SPREAD
        self.weights_ = np.append((1 - flooded) * shares, flooded) / spreads

    def _needs_folds(self, rows: int) -> bool:
        # A new row passes over a reference row in its cell too, which tells among two neighbours.
        return (self.guard and self.baseline) or super()._needs_folds(rows)

    def n_folds(self, rows: int) -> int:
        """Four fifths of a small baseline know much less than the whole, so hold out fewer rows."""
        return _THIN_FOLDS if self.baseline and rows <= _FEW_ROWS else super().n_folds(rows)

    def scores_as_new(self, fold: Self, X: Any) -> FloatArray:
        """Only the weights set the scale.

        Its own scores are no floor: a training row has lost a neighbour, itself, which counts for
        much in a rare category.
        """
        fold = copy(fold)
        fold.weights_ = self.weights_
        return fold.anomaly_score(X)

    def _references(self, points: FloatArray, flooded: float) -> ReferenceRows:
        cells = cells_of(points)
        if self.baseline:
            # A row's own cell and two neighbours: further copies would change no distance.
            cell = pd.Series(distinct_rows(np.rint(points)).inverse)
            cells = _evenly(cells[cell.groupby(cell).cumcount() < 3], _BASELINE_REFERENCES)
            rank = 2
        else:
            cells = _evenly(cells, _REFERENCES)
            # The neighbour must lie outside any clump that is a minority.
            rank = max(2, round(min(_ODD_SHARE + flooded, 0.5) * len(cells)))
        # Few rows for each column give a poor covariance, which is then trusted less.
        shrinkage = _SHRINKAGE + len(self.schema_.names) / len(points)
        return ReferenceRows.fit(cells, points, min(rank, len(cells)), shrinkage)

    def _encoded(self, values: FloatArray) -> FloatArray:
        """Encode the columns, and add whether each number that training found empty is so."""
        points = self.encoding_.transform(values)
        return np.hstack([points, np.isnan(values[:, self.gaps_])]) if len(self.gaps_) else points

    def _member_scores(self, points: FloatArray) -> FloatArray:
        surprise = self.tails_.surprise(points) if self.tails_ else np.zeros(len(points))
        return np.column_stack([self.references_.distances(points), surprise])

    def _score_points(self, points: FloatArray) -> FloatArray:
        return (self._member_scores(self.grid_.transform(points)) * self.weights_).sum(axis=1)

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self._score_points(self._encoded(values))


def _without_lone_categories(encoding: Encoding, distinct: DistinctRows) -> Encoding:
    """Count categories seen just once as unseen, so their rows score as such new rows will."""
    columns = list(encoding.columns)
    for at, column in enumerate(columns):
        if isinstance(column, CommonCategories):
            counts = np.bincount(distinct.rows[:, at].astype(np.int64), distinct.counts)
            columns[at] = CommonCategories(column.common[counts[column.common] > 1])
    return Encoding(tuple(columns))


def _evenly(rows: Any, count: int) -> Any:
    """Return at most `count` rows, evenly spaced."""
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]
