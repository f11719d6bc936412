"""The fuzzy cuckoo-based clustering technique: a decision tree on fuzzy memberships."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.parameters import Count, estimator
from helpers.detectors.core.trees import Tree, as_tree_input
from helpers.detectors.fcbct.clustering import CuckooClusteringMixin
from helpers.detectors.fcbct.unit_classifier import UnitClassifier


@estimator
class FCBCT(CuckooClusteringMixin, UnitClassifier):
    """Classify rows by their memberships in fuzzy clusters that a cuckoo search finds.

    `predict` and `predict_proba` are the tree's, as in the paper, whose Table 2 gives the
    defaults. A tree has no answer for a row unlike all training rows, so `is_anomaly` flags
    such a row too, and `anomaly_score`, otherwise the tree's probability that the row is not
    normal, ranks it above one.

    Parameters
    ----------
    n_clusters : int, default=5
        K, the number of centroids in a nest.
    n_nests : int, default=25
        N, the size of the population.
    discovery_rate : float, default=0.25
        Pa, the share of the nests that is abandoned in each round.
    step_size : float, default=0.1
        α, the scale of the Lévy flights.
    max_iter : int, default=100
        The number of rounds.
    membership : {"trimf", "trapmf", "gaussmf", "gbellmf", "psigmf"}, default="psigmf"
        The shape of a cluster's membership, as a function of the distance to its centroid.
    fuzzifier : float, default=2.0
        m: a row's weight in a cluster goes as its membership to the power 1 / (m - 1).
    fitness : {"mse", "silhouette", "both"}, default="both"
        What the search optimises.
    silhouette_weight : float, default=0.5
        The silhouette's weight when `fitness` is ``"both"``; the MSE has the rest.
    threshold : float, default=0.5
        τ: a row is unlike the training rows when one minus its largest membership exceeds it,
        in clusters widened so that no training row does at 0.5.
    min_samples_leaf : int, default=5
        The fewest rows in a leaf; several, so that probabilities are graded.
    sample_size : int, default=1000
        The most rows on which the fitness is computed. Memory grows with its square.
    max_correlation : float, default=0.98
        A column that correlates more strongly with an earlier one is dropped.
    normal_label : object, default=0
        The class that means normal.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int or None, default=0
        Seeds the sample and the search.

    Attributes
    ----------
    clusters_ : FuzzyClusters
        The clusters, in the coordinates of `space_`.
    tree_ : Tree
        The decision tree; its feature k is the row's weight in cluster k.
    history_ : ndarray of shape (max_iter + 1,)
        The best fitness at the start and after each round.

    References
    ----------
    Lodhi, Nagarch and Nema (2026). Improving anomaly detection accuracy using fuzzy
    cuckoo-inspired clustering and optimization techniques. doi:10.11648/j.mlr.20261102.11

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(200, 2))
    >>> rows[:40] += 6
    >>> model = FCBCT().fit(rows, [1] * 40 + [0] * 160)
    >>> model.is_anomaly([[0.0, 0.0], [6.0, 6.0], [-40.0, 0.0]]).tolist()
    [False, True, True]
    """

    _saved = ("clusters_", "known_", "tree_", "threshold")

    min_samples_leaf: Count = 5

    def _fit_points(self, points: FloatArray, codes: IntArray) -> None:
        self.clusters_ = self._find_clusters(points)
        self.known_ = self.clusters_.covering(points)
        features = self._tree_features(points)
        self.tree_ = grow_tree(features, codes, self.min_samples_leaf, self.random_state)

    def _tree_features(self, points: FloatArray) -> FloatArray:
        return self.clusters_.weights(points)

    def point_probabilities(self, points: FloatArray) -> FloatArray:
        """Return one column per class for rows that are already in unit coordinates."""
        return self.tree_.predict(as_tree_input(self._tree_features(points)))

    def _score_values(self, values: FloatArray) -> FloatArray:
        points = self.space_.transform(values)
        novelty = self.known_.anomaly_score(points)
        abnormal = 1 - self.point_probabilities(points)[:, self._normal_code()]
        return np.where(novelty > self.threshold, 1 + novelty, abnormal)

    def _flag_values(self, values: FloatArray) -> BoolArray:
        points = self.space_.transform(values)
        abnormal = self.point_probabilities(points).argmax(axis=1) != self._normal_code()
        return abnormal | (self.known_.anomaly_score(points) > self.threshold)


def grow_tree(
    features: FloatArray, codes: IntArray, min_samples_leaf: int, random_state: int | None
) -> Tree:
    """Fit a decision tree whose leaves are never larger than the rarest class can fill."""
    leaf = min(min_samples_leaf, int(np.bincount(codes).min()))
    tree = DecisionTreeClassifier(min_samples_leaf=leaf, random_state=random_state)
    return Tree.of(tree.fit(as_tree_input(features), codes))
