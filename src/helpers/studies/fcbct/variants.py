"""F-CBCT with one step read otherwise, or taken out."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.fcbct.cuckoo import CuckooDetector
from helpers.evaluation.splits import Split
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.search.cuckoo import levy_steps
from helpers.studies.fcbct.rivals.centroids import kmeans_centroids


class LiteralLevy(FCBCT):
    """Flies by the paper's equation, V + α Lévy(λ), whatever a nest's offset from the best."""

    @staticmethod
    def _flights(
        nests: FloatArray, values: FloatArray, step_size: float, rng: np.random.Generator
    ) -> FloatArray:
        return nests + step_size * levy_steps(nests.shape, rng)


class RawMemberships(FCBCT):
    """Gives the tree the memberships before normalisation."""

    def _tree_features(self, points: FloatArray) -> FloatArray:
        return self.clusters_.memberships(points)


class HalfWidth(FCBCT):
    """Gives the tree the memberships in clusters of half the width."""

    def _tree_features(self, points: FloatArray) -> FloatArray:
        return _halved(self.clusters_).weights(points)


class WithColumns(FCBCT):
    """Gives the tree the columns as well as the weights."""

    def _tree_features(self, points: FloatArray) -> FloatArray:
        return np.hstack([super()._tree_features(points), points])


class KMeansMemberships(FCBCT):
    """Takes the centroids from k-means, in place of the search."""

    def _find_clusters(self, points: FloatArray, counts: IntArray | None = None) -> FuzzyClusters:
        centroids = kmeans_centroids(points, self.n_clusters, self.random_state)
        return FuzzyClusters.around(centroids, points, self.membership, self.fuzzifier, counts)


class KMeansDistances(KMeansMemberships):
    """Gives the tree plain distances to the centroids of k-means."""

    def _tree_features(self, points: FloatArray) -> FloatArray:
        return cdist(points, self.clusters_.centroids)


class KMeansWithColumns(WithColumns, KMeansDistances):
    """Gives the tree the columns as well as those distances."""


def label_free_scores(model: CuckooDetector, split: Split) -> dict[str, Any]:
    """Return 1 − max μ for the test rows, with μ as it is, summing to one, and half as wide."""
    points = model.space_.transform(model.schema_.values(split.test_rows()[0]))
    return {
        "as they are": model.clusters_.anomaly_score(points),
        "summing to one": 1 - model.clusters_.weights(points).max(axis=1),
        "half as wide": _halved(model.clusters_).anomaly_score(points),
    }


def _halved(clusters: FuzzyClusters) -> FuzzyClusters:
    return replace(clusters, widths=clusters.widths / 2)
