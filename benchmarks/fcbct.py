"""One F-CBCT fit, beside NiaPy's cuckoo search on Vehicle and a random forest on KDDTrain+."""

import numpy as np
from measure import Result, isolated, main, timed
from niapy.algorithms.basic import CuckooSearch
from niapy.problems import Problem
from niapy.task import Task
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from helpers.data import load_nsl_kdd, load_uci
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.search.cuckoo import cuckoo_evaluations

SEEDS = range(3)


class PlainFitness(Problem):
    """F-CBCT's fitness for one nest at a time, in NumPy, with the rows' distances cached.

    The silhouette is one matrix product, several times faster than scikit-learn's
    `silhouette_score` on the same precomputed distances.
    """

    def __init__(self, points: np.ndarray, model: FCBCT) -> None:
        super().__init__(model.n_clusters * points.shape[1], lower=0.0, upper=1.0)
        self.points, self.model, self.distances = points, model, cdist(points, points)

    def _evaluate(self, x: np.ndarray) -> float:
        points, model = self.points, self.model
        nest = x.reshape(model.n_clusters, -1)
        squares = cdist(points, nest, "sqeuclidean")
        members = squares.argmin(axis=1)[:, None] == np.arange(model.n_clusters)
        filled = members.any(axis=0)
        clusters = FuzzyClusters.around(nest, points, model.membership, model.fuzzifier)
        error = (clusters.weights(points) * squares).sum(axis=1).mean()
        silhouette = self._silhouette(members[:, filled]) if filled.sum() > 1 else 0.0
        return (error - silhouette) / 2 + (2 + points.shape[1]) * (~filled).sum()

    def _silhouette(self, members: np.ndarray) -> float:
        sums, sizes = self.distances @ members.astype(float), members.sum(axis=0)
        others = members @ sizes - 1
        within = sums[members] / np.maximum(others, 1)
        between = np.where(members, np.inf, sums / sizes).min(axis=1)
        return np.mean((others > 0) * (between - within) / np.maximum(within, between))


def search_with_niapy(problem: PlainFitness, seed: int) -> float:
    """Return NiaPy's best fitness. Like ours, its first nests are rows of the data."""
    model, points = problem.model, problem.points

    def first_nests(task, population_size, rng, **_):
        rows = [rng.choice(points, model.n_clusters, replace=False) for _ in range(population_size)]
        nests = np.reshape(rows, (population_size, -1))
        return nests, np.apply_along_axis(task.eval, 1, nests)

    search = CuckooSearch(
        model.n_nests, model.discovery_rate, initialization_function=first_nests, seed=seed
    )
    budget = cuckoo_evaluations(model.n_nests, model.discovery_rate, model.max_iter)
    return search.run(Task(problem, max_evals=budget))[1]


def on_vehicle() -> tuple[float, float, float, float]:
    """Return our median seconds and NiaPy's, then our median fitness and NiaPy's."""
    threadpool_limits(1)  # On so few rows, more threads would only slow the peer down.
    data = load_uci("vehicle")
    FCBCT(max_iter=1).fit(data.features, data.labels)  # Loads the compiled loops.
    runs = []
    for seed in SEEDS:
        model, ours = timed(FCBCT(random_state=seed).fit, data.features, data.labels)
        # The last coordinate is zero on training rows, and would only slow the peer down.
        points = model.space_.transform(model.schema_.values(data.features))[:, :-1]
        problem = PlainFitness(points, model)
        peer_fitness, peer = timed(search_with_niapy, problem, seed)
        fitness = problem.evaluate(model.clusters_.centroids[:, :-1].ravel())
        runs.append((ours, peer, fitness, peer_fitness))
    return tuple(np.median(runs, axis=0))


def fcbct_on_nsl_kdd() -> tuple[float, str]:
    data = load_nsl_kdd("train")
    fits = (FCBCT(random_state=seed).fit for seed in SEEDS)
    return np.median([timed(fit, data.features, data.labels)[1] for fit in fits]), data.status


def forest_on_nsl_kdd() -> float:
    data = load_nsl_kdd("train")
    codes = {name: c.cat.codes for name, c in data.features.select_dtypes("category").items()}
    columns = data.features.assign(**codes).to_numpy(dtype=np.float32)
    fits = (RandomForestClassifier(100, n_jobs=-1, random_state=seed).fit for seed in SEEDS)
    return np.median([timed(fit, columns, data.labels)[1] for fit in fits])


def run() -> list[Result]:
    (ours, peer, fitness, peer_fitness), peak = isolated(on_vehicle)
    note = (
        f"Peer: NiaPy, with cached distances and equal evaluations. Median fitness over "
        f"{len(SEEDS)} seeds (lower is better): {fitness:.4f}, peer {peer_fitness:.4f}"
    )
    vehicle = Result("fcbct_vehicle", ours, peer, peak, note)
    (ours, status), peak = isolated(fcbct_on_nsl_kdd)
    peer, _ = isolated(forest_on_nsl_kdd)
    note = f"Peer: a 100-tree random forest on every core. KDDTrain+ ({status})"
    return [vehicle, Result("fcbct_nsl_kdd", ours, peer, peak, note)]


if __name__ == "__main__":
    main(run)
