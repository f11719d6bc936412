"""F-CBCT without its search, for the ablation: k-means clusters feed the same tree."""

from numbers import Integral, Real
from typing import Any, ClassVar

from scipy.spatial.distance import cdist
from sklearn.utils._param_validation import Interval, StrOptions

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.trees import as_tree_input
from helpers.detectors.fcbct.classifier import grow_tree
from helpers.detectors.fcbct.unit_classifier import UnitClassifier
from helpers.detectors.fcbct.unit_space import MAX_CORRELATION
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.fuzzy.shapes import SHAPES
from helpers.studies.fcbct.rivals.centroids import kmeans_centroids


class KMeansTree(UnitClassifier):
    """A decision tree on each row's memberships in k-means clusters.

    The parameters are `FCBCT`'s. With ``membership=None`` the tree gets plain distances.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **UnitClassifier._parameter_constraints,
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "membership": [StrOptions(set(SHAPES)), None],
        "fuzzifier": [Interval(Real, 1, None, closed="neither")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        *,
        n_clusters: int = 5,
        membership: str | None = "psigmf",
        fuzzifier: float = 2.0,
        min_samples_leaf: int = 5,
        max_correlation: float = MAX_CORRELATION,
        normal_label: Any = 0,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.membership = membership
        self.fuzzifier = fuzzifier
        self.min_samples_leaf = min_samples_leaf
        self.max_correlation = max_correlation
        self.normal_label = normal_label
        self.random_state = random_state

    def _fit_points(self, points: FloatArray, codes: IntArray) -> None:
        self.centroids_ = kmeans_centroids(points, self.n_clusters, self.random_state)
        if self.membership:
            self.clusters_ = FuzzyClusters.around(
                self.centroids_, points, self.membership, self.fuzzifier
            )
        features = self._features(points)
        self.tree_ = grow_tree(features, codes, self.min_samples_leaf, self.random_state)

    def _features(self, points: FloatArray) -> FloatArray:
        return self.clusters_.weights(points) if self.membership else cdist(points, self.centroids_)

    def point_probabilities(self, points: FloatArray) -> FloatArray:
        """Return one column per class for rows that are already in unit coordinates."""
        return self.tree_.predict(as_tree_input(self._features(points)))
