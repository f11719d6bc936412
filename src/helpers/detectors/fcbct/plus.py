"""The book's variant of F-CBCT: clusters within each class, and a tree that sees the columns."""

from typing import Annotated, Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.covariance import ledoit_wolf
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier, in_chunks
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.parameters import Seed, estimator, whole
from helpers.detectors.core.threads import one_thread
from helpers.detectors.core.trees import Tree, as_tree_input
from helpers.detectors.fcbct.clustering import Fitness
from helpers.detectors.fcbct.ellipsoids import Ellipsoid, shrunk_covariance
from helpers.detectors.fcbct.unit_space import UnitSpace
from helpers.fuzzy.clusters import FuzzyClusters, nearest_centroid
from helpers.search.cuckoo import cuckoo_search
from helpers.search.objectives import (
    ClusteringObjective,
    centroid_problem,
    sample_rows,
    silhouette_weight_of,
)

_N_NESTS = 25
_ROWS_PER_CLUSTER = 8
_SEARCH_ROWS = 400
_WEIGHING_ROWS = 10_000
_LEAST_SCALE = 0.02  # Keeps a rare category's indicator from being blown up.
_RIDGE = 1e-3
_UNLIKE = 0.5
_LEAST_SQUARE = 1e-9  # Keeps the logarithm of a distance finite at a centroid.


@estimator
class FCBCTPlus(AnomalyClassifier):
    """F-CBCT, changed so that its memberships add to the columns instead of replacing them.

    A cuckoo search clusters each class. The tree then sees how much more a row belongs to one
    class's clusters than to the others', as well as the row's own columns. Rows unlike all
    training rows are flagged and ranked as in `FCBCT`.

    Parameters
    ----------
    n_clusters : int, default=5
        The most clusters in a class. A small class gets one for every eight rows.
    max_iter : int, default=30
        The rounds of each search.
    fitness : {"mse", "silhouette", "both"}, default="mse"
        What the searches optimise, with crisp clusters.
    per_class : bool, default=True
        Cluster each class on its own. Otherwise the clusters ignore the labels.
    feature_weights : bool, default=True
        Weigh each coordinate of the search by its importance in a few randomised trees.
    ellipsoids : bool, default=True
        Add memberships that follow the covariance of each cluster and of each class.
    with_columns : bool, default=True
        Give the tree the columns as well as the memberships.
    prune : bool, default=True
        Remove the splits that gain less than setting one row apart does.
    balance : bool, default=True
        In the tree, weigh a row by the inverse square root of its class's size.
    normal_label : object, default=0
        The class that means normal.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int or None, default=0
        Seeds the samples, the searches and the trees.

    Attributes
    ----------
    centroids_ : tuple of ndarray
        Each class's centroids, in the weighted coordinates of the search.
    tree_ : Tree
        The decision tree. Its features are the memberships, then the encoded columns.

    References
    ----------
    Lodhi, Nagarch and Nema (2026), doi:10.11648/j.mlr.20261102.11, for F-CBCT itself.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(300, 2))
    >>> model = FCBCTPlus().fit(rows, (rows.sum(axis=1) > 1).astype(int))
    >>> model.is_anomaly([[-1.0, 1.0], [1.0, 1.0], [-40.0, 0.0]]).tolist()
    [False, True, True]
    """

    _saved = (
        "space_",
        "columns_",
        "scales_",
        "weights_",
        "centroids_",
        "parts_",
        "wholes_",
        "evidence_scales_",
        "tree_",
        "known_",
        "unlike_",
        "least_square_",
        "ellipsoids",
        "with_columns",
    )

    n_clusters: Annotated[int, whole(1, _SEARCH_ROWS)] = 5
    max_iter: Annotated[int, whole(0)] = 30
    fitness: Fitness = "mse"
    per_class: bool = True
    feature_weights: bool = True
    ellipsoids: bool = True
    with_columns: bool = True
    prune: bool = True
    balance: bool = True
    normal_label: Any = 0
    guard: bool = True
    random_state: Seed = 0

    @one_thread()
    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        rng = np.random.default_rng(self.random_state)
        self.unlike_, self.least_square_ = _UNLIKE, _LEAST_SQUARE
        self.space_, unit = UnitSpace.fit_transform(self.schema_, values, max_correlation=1.0)
        # Unscaled, since scaling a heavy tail pushes small values closer than a tree can split.
        self.columns_ = Encoding.fit(self.schema_, values, "none")
        self.scales_ = unit.std(axis=0).clip(_LEAST_SCALE)
        points = unit / self.scales_
        self.weights_ = self._fit_weights(points, codes, rng)
        self._fit_clusters(points, codes, rng)
        centroids = np.vstack([e.centre for part in self.parts_ for e in part]) * self.scales_
        self.known_ = FuzzyClusters.around(centroids, unit, "psigmf", 2.0).covering(unit)

        evidence = in_chunks(self._evidence, points)
        self.evidence_scales_ = evidence.std(axis=0).clip(1e-9)
        sizes = np.bincount(codes)
        # Setting one row apart from a large pure node gains a Gini impurity of just under 2 / n.
        least_gain = min(2, sizes.min() / 2) / len(codes) if self.prune else 0.0
        tree = DecisionTreeClassifier(ccp_alpha=least_gain, random_state=self.random_state)
        row_weights = sizes[codes] ** -0.5 if self.balance else None
        self.tree_ = Tree.of(tree.fit(self._tree_input(evidence, values), codes, row_weights))
        self.n_iter_ = self.max_iter

    def _fit_weights(
        self, points: FloatArray, codes: IntArray, rng: np.random.Generator
    ) -> FloatArray:
        even = np.full(points.shape[1], points.shape[1] ** -0.5)
        if not self.feature_weights:
            return even
        rows = rng.permutation(len(points))[:_WEIGHING_ROWS]
        trees = ExtraTreesClassifier(15, max_features=0.5, random_state=self.random_state)
        importances = trees.fit(points[rows], codes[rows]).feature_importances_
        return np.sqrt(importances.clip(0)) if importances.sum() > 0 else even

    def _fit_clusters(self, points: FloatArray, codes: IntArray, rng: np.random.Generator) -> None:
        """Shape each cluster after its class, and each class after all classes together."""
        groups = [points[codes == code] for code in range(len(self.classes_))]
        if not self.per_class:
            groups = self._partition(points, rng)
        residuals = np.vstack([group - group.mean(axis=0) for group in groups])
        pooled = _RIDGE * np.eye(points.shape[1])
        if len(residuals) > 1:
            pooled += ledoit_wolf(residuals, assume_centered=True)[0]
        self.wholes_ = tuple(Ellipsoid.around(group, pooled) for group in groups)
        parts = []
        for group in groups:
            clusters = self._partition(group, rng) if self.per_class else [group]
            prior = shrunk_covariance(group, pooled)
            parts.append(tuple(Ellipsoid.around(cluster, prior) for cluster in clusters))
        self.parts_ = tuple(parts)
        self.centroids_ = tuple(
            np.array([e.centre for e in part]) * self.weights_ for part in parts
        )

    def _partition(self, points: FloatArray, rng: np.random.Generator) -> list[FloatArray]:
        n_clusters = min(self.n_clusters, len(points) // _ROWS_PER_CLUSTER)
        if n_clusters < 2:
            return [points]
        weighted = points * self.weights_
        sample = sample_rows(weighted, _SEARCH_ROWS, rng)
        objective = ClusteringObjective(sample, n_clusters, silhouette_weight_of(self.fitness))
        problem = centroid_problem(objective, sample, n_clusters, _N_NESTS, rng)
        best = cuckoo_search(problem, rng, max_iter=self.max_iter).best
        labels, _ = nearest_centroid(weighted, best)
        return [points[labels == label] for label in np.unique(labels)]

    def _evidence(self, points: FloatArray) -> FloatArray:
        """Return log-odds of membership, with the shape (rows, kinds of membership, classes)."""
        weighted = points * self.weights_
        nearest = [cdist(weighted, c, "sqeuclidean").min(axis=1) for c in self.centroids_]
        kinds = [-np.log(np.array(nearest) + self.least_square_)]
        if self.ellipsoids:
            by_cluster = ([e.log_membership(points) for e in part] for part in self.parts_)
            kinds.append(np.array([logsumexp(logs, axis=0) for logs in by_cluster]))
            kinds.append(np.array([whole.log_membership(points) for whole in self.wholes_]))
        return _log_odds(np.array(kinds).transpose(2, 0, 1))

    def _tree_input(self, evidence: FloatArray, values: FloatArray) -> Any:
        features = [evidence.reshape(len(values), -1)]
        if self.ellipsoids:
            features.append((evidence / self.evidence_scales_).sum(axis=1))
        if self.with_columns:
            features.append(self.columns_.transform(values))
        return np.hstack([as_tree_input(block) for block in features])

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        evidence = self._evidence(self.space_.transform(values) / self.scales_)
        return self.tree_.predict(self._tree_input(evidence, values))

    def _score_values(self, values: FloatArray) -> FloatArray:
        novelty = self.known_.anomaly_score(self.space_.transform(values))
        return np.where(novelty > self.unlike_, 1 + novelty, super()._score_values(values))

    def _flag_values(self, values: FloatArray) -> BoolArray:
        novelty = self.known_.anomaly_score(self.space_.transform(values))
        return super()._flag_values(values) | (novelty > self.unlike_)


def _log_odds(logs: FloatArray) -> FloatArray:
    """Set each class on the last axis against the best other; two classes need one column."""
    if logs.shape[-1] <= 2:
        return logs[..., -1:] - logs[..., :1]
    second, best = np.split(np.sort(logs, axis=-1)[..., -2:], 2, axis=-1)
    return logs - np.where(logs == best, second, best)
