import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from helpers.fuzzy.clusters import FuzzyClusters
from helpers.fuzzy.shapes import SHAPES
from helpers.search.objectives import (
    ClusteringObjective,
    FuzzyCMeansObjective,
    centroid_problem,
    sample_rows,
)
from helpers.search.silhouette import Silhouettes

POINTS = np.random.default_rng(0).random((120, 3)) ** 2
NESTS = POINTS[:24].reshape(6, 4, 3) + 0.01


def test_silhouettes_equal_scikit_learn_after_a_long_chain_of_updates():
    rng = np.random.default_rng(0)
    points = np.vstack([POINTS, POINTS[:30]])
    silhouettes, labellings = Silhouettes(points, 5), rng.integers(3, size=(7, len(points)))
    for _ in range(300):
        moved = rng.random(labellings.shape) < 0.1
        labellings[moved] = rng.integers(3, size=moved.sum())
        labellings[:, 0] = 4  # Cluster 4 is a single point, and cluster 3 is empty.
        ours = silhouettes(labellings)
    assert ours == pytest.approx([silhouette_score(points, row) for row in labellings], abs=1e-6)


def test_a_far_outlier_costs_the_other_points_no_precision():
    points, labels = np.vstack([POINTS * 1e-4, [[1, 1, 1]]]), (np.arange(121) // 40)[None]
    expected = silhouette_score(cdist(points, points), labels[0], metric="precomputed")
    assert Silhouettes(points, 4)(labels)[0] == pytest.approx(expected, abs=1e-6)


def test_one_cluster_scores_zero_and_bad_labels_are_refused():
    silhouettes = Silhouettes(POINTS, 2)
    assert silhouettes(np.ones((1, 120), dtype=int)).tolist() == [0]
    for labelling in (np.full((1, 120), 2), np.full((1, 120), -1), np.zeros((1, 5))):
        with pytest.raises(ValueError, match="each point in one of the clusters"):
            silhouettes(labelling)


@pytest.mark.parametrize("weight", [0, 0.3, 1])
@pytest.mark.parametrize(
    ("shape", "fuzzifier"), [(None, 2), ("gbellmf", 3), ("gaussmf", 1.5)] + [(s, 2) for s in SHAPES]
)
def test_the_fitness_equals_its_plain_form(weight, shape, fuzzifier):
    def plain(nest):
        squares = cdist(POINTS, nest, "sqeuclidean")
        errors = squares.min(axis=1)
        if shape:
            weights = FuzzyClusters.around(nest, POINTS, shape, fuzzifier).weights(POINTS)
            errors = (weights * squares).sum(axis=1)
        silhouette = silhouette_score(POINTS, squares.argmin(axis=1))
        return (1 - weight) * errors.mean() - weight * silhouette

    ours = ClusteringObjective(POINTS, 4, weight, shape, fuzzifier)(NESTS)
    assert ours == pytest.approx([plain(nest) for nest in NESTS], abs=1e-5 if shape else 1e-6)


def test_an_empty_cluster_is_worse_than_any_full_nest():
    wasteful = NESTS.copy()
    wasteful[:, 0] = 9
    objective = ClusteringObjective(POINTS, 4, 1)
    assert objective(wasteful).min() > objective(NESTS).max()


def test_fuzzy_c_means_equals_its_definition():
    squares = cdist(POINTS, NESTS[0], "sqeuclidean")
    memberships = 1 / (squares[:, :, None] / squares[:, None, :]).sum(axis=2)
    expected = (memberships**2 * squares).sum(axis=1).mean()
    assert FuzzyCMeansObjective(POINTS)(NESTS)[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("size", [50, 10_000])
def test_sampling_with_counts_equals_sampling_the_repeated_rows(size):
    counts = np.arange(120) % 4 + 1
    weighted = sample_rows(POINTS, size, np.random.default_rng(1), counts)
    expanded = sample_rows(POINTS.repeat(counts, axis=0), size, np.random.default_rng(1))
    assert len(weighted) == min(size, counts.sum())
    np.testing.assert_array_equal(weighted, expanded)


def test_first_nests_hold_distinct_rows_even_among_repeats():
    points = POINTS[:4].repeat([100, 1, 1, 1], axis=0)
    problem = centroid_problem(np.sum, points, 4, 10, np.random.default_rng(0))
    assert all(len(np.unique(nest, axis=0)) == 4 for nest in problem.start)
