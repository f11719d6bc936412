"""Each weighted fit against scikit-learn, SciPy or torch on the expanded rows."""

import warnings
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import gaussian_kde
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.ensemble import IsolationForest
from sklearn.manifold import spectral_embedding as dense_embedding
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler

from helpers import detectors
from helpers.detectors.classic import spectral, spectral_embedding
from helpers.detectors.classic.kde import KernelDensity
from helpers.detectors.classic.ward import ward_labels
from helpers.detectors.core.sampling import SampledFitWarning

make_detector = partial(detectors.make_detector, guard=False)
QUADRATIC = ["spectral", "ward", "dbscan"]


class Repeated:
    """Shuffled rows with very unequal repeats, unseen rows, and both standardised."""

    def __init__(self, seed, width=3):
        generator = np.random.default_rng(seed)
        distinct = generator.normal(size=(90, width)) + 3 * generator.integers(3, size=(90, 1))
        counts = np.minimum(generator.zipf(1.7, size=90), 40)
        self.rows = generator.permutation(np.repeat(distinct, counts, axis=0))
        self.unseen = generator.normal(3, 4, size=(50, width))
        scaler = StandardScaler().fit(self.rows)
        self.points, self.unseen_points = map(scaler.transform, (self.rows, self.unseen))

    def score(self, name, **parameters):
        return make_detector(name, **parameters).fit(self.rows).anomaly_score(self.unseen)

    def distance_to(self, centres):
        return cdist(self.unseen_points, centres).min(axis=1)


def centroids(points, labels):
    return [points[labels == label].mean(axis=0) for label in np.unique(labels)]


@pytest.fixture(params=[(0, 3), (1, 2), (2, 8), (3, 14)], ids=str)
def data(request):
    return Repeated(*request.param)


@pytest.mark.parametrize("k", [2, 5])
def test_kmeans_matches_from_the_same_start(data, k):
    start = np.unique(data.points, axis=0)[::15][:k]
    expected = KMeans(k, init=start, n_init=1).fit(data.points).transform(data.unseen_points)
    assert data.score("kmeans", n_clusters=k, init=start) == pytest.approx(expected.min(axis=1))


def test_mixture_matches_from_the_same_start(data):
    start = np.unique(data.points, axis=0)[[10, 80]]
    labels = KMeans(2, init=start, n_init=1).fit_predict(data.points)
    groups = [data.points[labels == label] for label in (0, 1)]
    ridge = 1e-6 * np.eye(data.points.shape[1])
    oracle = GaussianMixture(
        2,
        weights_init=np.bincount(labels) / len(labels),
        means_init=centroids(data.points, labels),
        precisions_init=[np.linalg.inv(np.cov(group.T, ddof=0) + ridge) for group in groups],
    ).fit(data.points)
    model = make_detector("gmm", init=start).fit(data.rows)
    assert model.n_iter_ == oracle.n_iter_
    assert model.score_samples(data.unseen) == pytest.approx(
        oracle.score_samples(data.unseen_points)
    )


@pytest.mark.parametrize("k", [2, 3, 20])
def test_ward_matches(data, k):
    labels = AgglomerativeClustering(k).fit_predict(data.points)
    expected = data.distance_to(centroids(data.points, labels))
    assert data.score("ward", n_clusters=k) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_ward_ends_with_k_clusters_when_distances_tie(seed):
    grid = np.unique(np.random.default_rng(seed).integers(5, size=(300, 3)), axis=0) / 3
    assert len(set(ward_labels(grid, np.ones(len(grid), dtype=np.int64), 7))) == 7


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_spectral_matches(data, gamma):
    oracle = SpectralClustering(3, gamma=gamma or 1 / data.points.shape[1], random_state=0)
    labels = oracle.fit_predict(data.points)
    ours = make_detector("spectral", n_clusters=3, gamma=gamma).fit(data.rows)
    assert ours.anomaly_score(data.unseen) == pytest.approx(
        data.distance_to(centroids(data.points, labels))
    )


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize("gap", [2.5, 50], ids=["one part", "two parts"])
def test_spectral_with_nearest_neighbours_matches(gap):
    rows = np.random.default_rng(0).normal(size=(200, 2)) + gap * (np.arange(200) < 70)[:, None]
    points = StandardScaler().fit_transform(rows)
    labels = SpectralClustering(2, affinity="nearest_neighbors", random_state=0).fit_predict(points)
    ours = make_detector("spectral", affinity="nearest_neighbors").fit(rows).anomaly_score(rows)
    assert ours == pytest.approx(cdist(points, centroids(points, labels)).min(axis=1))


def test_neighbours_in_many_parts_give_vectors_of_the_least_eigenvalue():
    points = np.random.default_rng(0).normal(size=(30, 2)).repeat(np.arange(10, 40), axis=0)
    links = kneighbors_graph(points, 10, include_self=True).toarray()
    links = (links + links.T) / 2 - np.diag(links.diagonal())
    embedding, degrees = spectral._neighbour_embedding(points, 3, 0), links.sum(axis=1)[:, None]
    np.testing.assert_allclose(links @ embedding, degrees * embedding)
    np.testing.assert_allclose(embedding.T @ (degrees * embedding), np.eye(3), atol=1e-12)


def test_spectral_embedding_matches_from_a_short_factor(monkeypatch):
    monkeypatch.setattr(spectral_embedding, "MAX_RANK", 250)
    generator = np.random.default_rng(0)
    points, counts = generator.normal(size=(500, 2)) * [1.5, 1], generator.integers(1, 3, 500)
    affinity = rbf_kernel(np.repeat(points, counts, axis=0), gamma=0.3)
    expected = dense_embedding(affinity, n_components=3, random_state=0)
    ours = spectral_embedding.spectral_embedding(points, counts, 4, 0.3, 0).repeat(counts, axis=0)
    np.testing.assert_allclose(ours * np.sign(ours[0] * expected[0]), expected, atol=1e-8)


def test_spectral_separates_unconnected_groups_and_survives_isolated_rows():
    rows = np.array([0.0, 0.01, 0.02, 10.0, 10.01, 10.02, 5.0])[:, None]
    scores = make_detector("spectral", gamma=500).fit(rows).anomaly_score(rows)
    assert scores.argmax() == 6
    assert scores.min() == pytest.approx(0, abs=1e-9)


def test_spectral_samples_when_the_factor_would_be_too_long(monkeypatch):
    for module in (spectral, spectral_embedding):
        monkeypatch.setattr(module, "MAX_RANK", 40)
    with pytest.warns(SampledFitWarning, match="40 of these 90"):
        make_detector("spectral").fit(Repeated(0, 8).rows)


@pytest.mark.parametrize("eps", [None, 0.4, 1.5])
def test_dbscan_has_the_same_core_points(data, eps):
    model = make_detector("dbscan", eps=eps).fit(data.rows)
    cores = np.unique(DBSCAN(model.eps_).fit(data.points).components_, axis=0)
    np.testing.assert_allclose(np.unique(model.core_points_, axis=0), cores, atol=1e-12)
    assert model.anomaly_score(data.unseen) == pytest.approx(data.distance_to(cores))


def test_dbscan_without_core_points_says_what_to_do():
    with pytest.raises(ValueError, match=r"no core points.*Raise eps above"):
        make_detector("dbscan", eps=1e-6).fit(np.arange(20.0)[:, None])


@pytest.mark.parametrize("max_samples", [3, 64, 256])
def test_isolation_forest_grows_the_same_trees(max_samples):
    data = Repeated(0)
    parameters = {"n_estimators": 20, "max_samples": max_samples, "random_state": 7}
    oracle = IsolationForest(**parameters).fit(data.points)
    assert data.score("iforest", **parameters) == pytest.approx(
        -oracle.score_samples(data.unseen_points)
    )


def test_max_samples_draws_the_rows_that_numpy_draws():
    data = Repeated(0)
    sample = data.points[np.random.RandomState(42).choice(len(data.rows), 100, replace=False)]
    expected = data.distance_to(centroids(sample, AgglomerativeClustering().fit_predict(sample)))
    assert data.score("ward", max_samples=100) == pytest.approx(expected)


@pytest.mark.parametrize("name", QUADRATIC)
def test_past_the_limit_a_seeded_sample_is_fitted_and_announced(name):
    data = Repeated(0)
    with pytest.warns(SampledFitWarning, match="30 of these 90 distinct rows"):
        model = make_detector(name, max_distinct=30).fit(data.rows)
    assert 30 <= model.n_rows_fitted_ < len(data.rows)
    with warnings.catch_warnings(action="error"):
        same = data.score(name, max_samples=model.n_rows_fitted_)
        assert make_detector(name, max_distinct=90).fit(data.rows).n_rows_fitted_ == len(data.rows)
    assert model.anomaly_score(data.unseen) == pytest.approx(same)


@pytest.mark.parametrize("seed", range(4))
def test_kernel_density_matches_scipy_into_the_tails(seed):
    generator = np.random.default_rng(seed)
    values, counts = generator.lognormal(0, 0.5 + seed, 600), generator.integers(1, 9, 600)
    queries = np.concatenate([values[:50], np.linspace(-3, 3, 200) * values.max(), [1e7]])
    expected = gaussian_kde(np.repeat(values, counts)).logpdf(queries)
    ours = KernelDensity.fit(values, counts).log_density(queries)
    np.testing.assert_allclose(ours, expected, rtol=1e-10, atol=1e-10)


def test_dose_is_the_log_density_of_torchs_energies():
    import torch
    from torch.distributions import Normal, kl_divergence

    data = Repeated(0)
    model = make_detector("vae-dose", steps=50, bandwidth=0.3).fit(data.rows)
    w, b = (
        [torch.from_numpy(array) for array in arrays]
        for arrays in (model.autoencoder_.weights, model.autoencoder_.biases)
    )

    def error_and_energy(points):
        points = torch.from_numpy(points)
        mean, log_variance = ((points @ w[0] + b[0]).relu() @ w[1] + b[1]).chunk(2, dim=1)
        error = ((mean @ w[2] + b[2]).relu() @ w[3] + b[3] - points).square().sum(dim=1)
        divergence = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1))
        return error.numpy(), (error + divergence.sum(dim=1)).numpy()

    (_, training), (error, energy) = map(error_and_energy, (data.points, data.unseen_points))
    kernels = -(((energy[:, None] - training) / 0.3) ** 2) / 2 - np.log(0.3 * np.sqrt(2 * np.pi))
    assert model.score_samples(data.unseen) == pytest.approx(
        logsumexp(kernels, axis=1) - np.log(len(training))
    )
    assert data.score("vae-dose", steps=50, scoring="reconstruction") == pytest.approx(error)


def test_the_training_loss_is_the_networks_and_its_gradient_is_autograds():
    import torch

    from helpers.detectors.classic.vae import Autoencoder
    from helpers.detectors.classic.vae_training import losses_and_gradients

    rng = np.random.default_rng(0)
    shapes = [(5, 4), (4, 5), (4, 1), (5, 3), (3, 5), (3, 1)]
    arrays = [rng.normal(size=(2, *shape)) for shape in shapes]
    arrays[2][1, 2] = -40  # The second network's first variance is cut off.
    rows, weights, noise = rng.normal(size=(9, 3)), rng.random(9), rng.normal(size=(9, 2))
    batch = tuple(map(torch.from_numpy, (np.vstack([rows.T, np.ones(9)]), weights, noise.T)))
    parameters = [torch.tensor(array, requires_grad=True) for array in arrays]
    losses, gradients = losses_and_gradients(parameters, batch)
    for ours, theirs in zip(gradients, torch.autograd.grad(losses.sum(), parameters), strict=True):
        torch.testing.assert_close(ours, theirs)
    w1, w2, b2, w3, w4, b4 = (array[0].T.copy() for array in arrays)
    network = Autoencoder((w1[:-1], w2, w3[:-1], w4), (w1[-1], b2[0], w3[-1], b4[0]))
    assert losses[0].item() == pytest.approx(network.losses(rows, noise).sum(axis=1) @ weights)


def test_starts_tried_on_a_sample_end_at_the_centres_of_all_rows():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(16_000, 2)) + rng.choice([0, 8, 20], size=(16_000, 1))
    model = make_detector("kmeans", n_clusters=3).fit(rows)
    points = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    expected = KMeans(3, n_init=10, random_state=0).fit_transform(points).min(axis=1)
    assert model.anomaly_score(rows) == pytest.approx(expected, abs=1e-3)


def test_training_on_counts_minimises_the_loss_of_the_expanded_rows():
    # The rows are too close for the latent code to pay, so the best output is their mean.
    points, counts = np.array([[0.0], [0.8]]), np.array([70, 30])
    from helpers.detectors.classic.vae_training import train_autoencoder

    settings = {
        "hidden_size": 8,
        "latent_size": 1,
        "n_init": 4,
        "steps": 500,
        "learning_rate": 0.03,
    }
    network = train_autoencoder(points, counts, make_detector("vae-dose", **settings))
    assert np.sqrt(network.losses(points)[:, 0]) == pytest.approx([0.24, 0.56], abs=0.02)
