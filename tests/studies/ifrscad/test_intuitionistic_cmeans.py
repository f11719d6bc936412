import numpy as np
import pytest

from helpers.studies.ifrscad.rivals.intuitionistic_cmeans import IntuitionisticCMeans, fuzzy_cmeans


def test_weighted_cmeans_equals_scikit_fuzzy_on_the_repeated_points():
    skfuzzy = pytest.importorskip("skfuzzy")
    rng = np.random.default_rng(0)
    points, counts = rng.random((40, 3)), rng.integers(1, 4, 40)
    repeated = np.repeat(points, counts, axis=0)
    start = rng.dirichlet(np.ones(4), len(repeated)).T
    first, last = (
        skfuzzy.cmeans(repeated.T, 4, 1.5, error=0, maxiter=rounds, init=start)[0]
        for rounds in (1, 6)
    )
    np.testing.assert_allclose(fuzzy_cmeans(points, counts, first, 1.5, 5), last)


def test_one_prototype_is_the_mean_intuitionistic_set():
    rows = np.expm1([[0.0], [0.5], [1.0], [1.0]])
    normal, attack = IntuitionisticCMeans(n_clusters=1).fit(rows, [0, 0, 1, 1]).prototypes_
    # μ = 0.5 has ν = 0.5 / 1.25 = 0.4 and π = 0.1; μ = 0 has ν = 1.
    np.testing.assert_allclose(normal, [[0.25, 0.7, 0.05]])
    np.testing.assert_allclose(attack, [[1, 0, 0]], atol=1e-12)


def test_a_row_takes_the_class_of_the_most_similar_prototype():
    rng = np.random.default_rng(0)
    rows = np.vstack([np.zeros(3), np.ones(3), rng.random((200, 3))])
    model = IntuitionisticCMeans(n_clusters=5).fit(np.expm1(rows), rng.integers(0, 2, 202))
    against = (1 - rows) / (1 + 0.5 * rows)
    sets = np.hstack([rows, against, 1 - rows - against])
    similarity = [
        (1 - np.sqrt(((sets[:, None] - own) ** 2).sum(axis=2) / 6)).max(axis=1)
        for own in model.prototypes_
    ]
    assert model.predict(np.expm1(rows)).tolist() == np.argmax(similarity, axis=0).tolist()
