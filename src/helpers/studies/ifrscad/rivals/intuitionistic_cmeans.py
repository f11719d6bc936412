"""The IFRSCAD paper's "Wang et al.", rebuilt as intuitionistic fuzzy c-means within each class."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.parameters import Interval
from helpers.fuzzy.intuitionistic import sugeno_non_membership
from helpers.studies.ifrscad.rivals.log_encoding import LogEncoding

_TOUCHING = 1e-12  # A squared distance that is zero but for rounding.


class IntuitionisticCMeans(AnomalyClassifier):
    """Give a row the class of the most similar intuitionistic prototype.

    A row is an intuitionistic fuzzy set over its scaled attributes, with a membership μ, a
    non-membership ν and a hesitation π for each. Fuzzy c-means finds each class's prototypes
    under the normalised Euclidean distance on (μ, ν, π); similarity is one minus that distance.

    Parameters
    ----------
    n_clusters : int, default=256
        Prototypes per class.
    fuzzifier : float, default=1.5
        The exponent m. Larger values draw the prototypes of a class together.
    hesitancy : float, default=0.5
        λ in Sugeno's non-membership.
    max_rows : int, default=8192
        The prototypes of a larger class are fitted to a sample of this size.
    rounds : int, default=5
        Rounds of c-means after a k-means++ start.
    normal_label : object, default=0
        The class that means normal.
    random_state : int, RandomState or None, default=0
        Seeds the sample and the start.

    Attributes
    ----------
    prototypes_ : tuple of ndarray
        For each class, one row per prototype: all μ, then all ν, then all π.

    References
    ----------
    Xu and Wu, "Intuitionistic fuzzy C-means clustering algorithms", Journal of Systems
    Engineering and Electronics 21, 2010.

    Examples
    --------
    >>> model = IntuitionisticCMeans().fit([[1.0], [2.0], [8.0], [9.0]], [0, 0, 1, 1])
    >>> model.predict([[1.5], [8.5]]).tolist()
    [0, 1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "fuzzifier": [Interval(Real, 1, None, closed="neither")],
        "hesitancy": [Interval(Real, 0, None, closed="left")],
        "max_rows": [Interval(Integral, 1, None, closed="left")],
        "rounds": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 256,
        fuzzifier: float = 1.5,
        hesitancy: float = 0.5,
        max_rows: int = 8192,
        rounds: int = 5,
        normal_label: Any = 0,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.hesitancy = hesitancy
        self.max_rows = max_rows
        self.rounds = rounds
        self.normal_label = normal_label
        self.random_state = random_state

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.encoding_ = LogEncoding.fit(self.schema_, values, "minmax")
        generator = check_random_state(self.random_state)
        prototypes = []
        for code in range(len(self.classes_)):
            sample = generator.permutation(np.flatnonzero(codes == code))[: self.max_rows]
            rows, counts, _ = distinct_rows(values[sample])
            sets = self._as_sets(rows)
            clusters = min(self.n_clusters, len(sets))
            # ν and π follow from μ, which spreads the first prototypes at a third of the cost.
            membership = np.ascontiguousarray(np.hsplit(sets, 3)[0])
            _, first = kmeans_plusplus(
                membership, clusters, sample_weight=counts, random_state=generator, n_local_trials=1
            )
            prototypes.append(fuzzy_cmeans(sets, counts, sets[first], self.fuzzifier, self.rounds))
        self.prototypes_ = tuple(prototypes)

    def _as_sets(self, values: FloatArray) -> FloatArray:
        membership = self.encoding_.transform(values).clip(0, 1)
        non_membership = sugeno_non_membership(membership, self.hesitancy)
        return np.hstack([membership, non_membership, 1 - membership - non_membership])

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        sets = self._as_sets(values)
        lengths = _squared_lengths(sets)
        nearest = [_squared_distances(sets, lengths, own).min(axis=1) for own in self.prototypes_]
        # Memberships among each class's most similar prototype. The floor hides rounding.
        return _memberships(np.column_stack(nearest) + 1e-4, fuzzifier=2.0)


def fuzzy_cmeans(
    points: FloatArray, counts: IntArray, centres: FloatArray, fuzzifier: float, rounds: int
) -> FloatArray:
    """Return the centres after some rounds of Bezdek's updates, each point `counts` times over."""
    lengths = _squared_lengths(points)
    for _ in range(rounds):
        memberships = _memberships(_squared_distances(points, lengths, centres), fuzzifier)
        weights = memberships**fuzzifier * counts[:, None] + np.finfo(np.float64).tiny ** 0.5
        centres = weights.T @ points / weights.sum(axis=0)[:, None]
    return centres


def _memberships(squared_distances: FloatArray, fuzzifier: float) -> FloatArray:
    closeness = squared_distances.min(axis=1, keepdims=True) / squared_distances
    closeness **= 1 / (fuzzifier - 1)
    return closeness / closeness.sum(axis=1, keepdims=True)


def _squared_lengths(points: FloatArray) -> FloatArray:
    return np.einsum("ij,ij->i", points, points)


def _squared_distances(points: FloatArray, lengths: FloatArray, centres: FloatArray) -> FloatArray:
    squared = points @ (-2 * centres.T)
    squared += lengths[:, None]
    squared += _squared_lengths(centres)
    return np.maximum(squared, _TOUCHING, out=squared)
