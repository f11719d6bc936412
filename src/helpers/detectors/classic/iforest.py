"""Score a row by how few random cuts isolate it."""

from dataclasses import field
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_random_state
from sklearn.utils.random import sample_without_replacement

from helpers.arrays import FloatArray
from helpers.detectors.base import GuardedDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.encoding import most_coordinates
from helpers.detectors.core.parameters import Count, estimator, whole
from helpers.detectors.core.trees import Tree, as_tree_input

_SEEDS = np.iinfo(np.int32).max


@estimator
class IsolationForestDetector(GuardedDetector):
    """Isolation Forest, with the trees that scikit-learn grows from the same seed.

    Each tree's subsample is drawn from all rows, repeats included: weighting distinct rows
    would be another method. ``contamination=0.001, guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_samples : int, default=256
        The rows that each tree sees.
    contamination : float or None, default=0.01
        The share of rows like the training rows to flag. ``None`` flags only those that outscore
        the training rows.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds the subsamples and the cuts.

    Attributes
    ----------
    trees_ : tuple of Tree
        Each leaf holds its path length, as a share of the usual one.

    References
    ----------
    Liu, Ting and Zhou (2008). Isolation forest.

    Examples
    --------
    >>> rows = [[0.0], [0.1], [0.2], [0.3], [0.4], [5.0]]
    >>> model = IsolationForestDetector().fit(rows)
    >>> model.is_anomaly([[0.2], [6.0]]).tolist()
    [False, True]
    """

    _saved = ("trees_",)

    n_estimators: Count = field(default=100, kw_only=False)
    max_samples: Annotated[int, whole(2)] = 256

    def _needs_folds(self, rows: int) -> bool:
        # Random cuts learn next to nothing by heart, unless the table is nearly as wide as long.
        return rows < 10 * most_coordinates(self.schema_) and super()._needs_folds(rows)

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        points, rows = self._fit_encoding(distinct), distinct.inverse
        # scikit-learn's own forest passes over all rows for each tree: 3 times as slow on BETH.
        size = min(self.max_samples, len(rows))
        trees, generator = [], np.random.RandomState()  # To make one takes longer than to seed it.
        for seed in check_random_state(self.random_state).randint(_SEEDS, size=self.n_estimators):
            generator.seed(seed)
            # scikit-learn draws the columns first, though it takes them all.
            sample_without_replacement(points.shape[1], points.shape[1], random_state=generator)
            drawn = sample_without_replacement(len(rows), size, random_state=generator)
            generator.seed(seed)
            trees.append(_grow(points[rows[drawn]], generator.randint(_SEEDS)))
        self.trees_ = tuple(trees)

    def _score_points(self, points: FloatArray) -> FloatArray:
        return isolation_scores(self.trees_, points)


def isolation_scores(trees: tuple[Tree, ...], points: FloatArray) -> FloatArray:
    """Return 2 to the power of minus each point's mean path length."""
    rounded = as_tree_input(points)
    total = np.zeros(len(points))
    for tree in trees:
        total += tree.predict(rounded)
    return np.exp2(-total / len(trees))


def _grow(sample: FloatArray, seed: int) -> Tree:
    size = max(len(sample), 2)
    cutter = ExtraTreeRegressor(
        max_features=1, max_depth=int(np.ceil(np.log2(size))), random_state=seed
    )
    # Targets that never tie keep it cutting; they play no part in where it cuts.
    targets = np.random.default_rng(seed).random(len(sample))
    with config_context(skip_parameter_validation=True):
        nodes = cutter.fit(as_tree_input(sample), targets, check_input=False).tree_
    lengths = nodes.compute_node_depths() - 1 + _usual_path_length(nodes.n_node_samples)
    return Tree.of(cutter, lengths / _usual_path_length(size))


def _usual_path_length(rows: ArrayLike) -> FloatArray:
    """Return Liu, Ting and Zhou's c(n): the mean depth in a random tree of n rows."""
    n = np.asarray(rows, dtype=np.float64)
    harmonic = np.log(np.maximum(n - 1, 1)) + np.euler_gamma
    return np.where(n > 2, 2 * harmonic - 2 * (n - 1) / n, n - 1)
