"""Detectors as users call them in Python, with default settings, beside scikit-learn's."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import joblib
import numpy as np
from measure import RUNS, Result, main, timed
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from helpers.detectors import make_detector

SIZES = {"500": 500, "100k": 100_000}
TRAINED = ("ensemble", "kmeans", "gmm", "vae-dose", "cuckoo", "fcbct")


def rows(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return twelve skewed, correlated columns, and labels of which a twentieth are anomalies."""
    rng = np.random.default_rng(seed)
    labels = rng.random(count) < 0.05
    mixing = np.random.default_rng(0).normal(size=(12, 12)) / 6
    return np.exp((rng.normal(size=(count, 12)) + labels[:, None]) @ mixing), labels.astype(int)


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    """Return the median time, after a first call that loads and compiles."""
    work(*arguments)
    return statistics.median(timed(work, *arguments)[1] for _ in range(RUNS))


def ours(name: str, X: np.ndarray) -> np.ndarray:
    return make_detector(name).fit(X).anomaly_score(X)


def forest(X: np.ndarray) -> np.ndarray:
    return IsolationForest(random_state=0).fit(X).score_samples(X)


def kmeans(X: np.ndarray, starts: int = 1) -> np.ndarray:
    clusters, points = make_detector("kmeans").n_clusters, StandardScaler().fit_transform(X)
    return KMeans(clusters, n_init=starts, random_state=0).fit_transform(points).min(axis=1)


def spin() -> None:
    while True:
        pass


def training_cpu(X: np.ndarray, y: np.ndarray) -> float:
    start = time.process_time()
    for name in TRAINED:
        make_detector(name).fit(X, y)
    return time.process_time() - start


def on_a_busy_machine() -> Result:
    """Compare the CPU time of training as it comes with that under a limit of one thread."""
    X, y = rows(5_000)
    training_cpu(X[:300], y[:300])
    context = multiprocessing.get_context("spawn")
    with context.Pool(joblib.cpu_count(), initializer=spin):  # Leaving it ends the processes.
        free = statistics.median(training_cpu(X, y) for _ in range(RUNS))
        with threadpool_limits(1):
            limited = statistics.median(training_cpu(X, y) for _ in range(RUNS))
    note = f"CPU seconds to fit {', '.join(TRAINED)} with every core busy; the peer has one thread"
    return Result("training_busy", free, limited, np.nan, note)


def run() -> list[Result]:
    """Fit and score a small table and a large one."""
    results = []
    for size, count in SIZES.items():
        X, _ = rows(count)
        for name, peer in {"iforest": forest, "kmeans": kmeans, "vae-dose": None}.items():
            times = seconds(ours, name, X), seconds(peer, X) if peer else np.nan
            note = f"fit and score {count:,} simulated rows; " + (
                "the peer is scikit-learn's, with no threshold" if peer else "no peer"
            )
            results.append(Result(f"{name.replace('-', '_')}_{size}", *times, np.nan, note))
        times = seconds(ours, "kmeans", X), seconds(partial(kmeans, starts=10), X)
        note = "the same, but scikit-learn's k-means takes ten starts, as ours does"
        results.append(Result(f"kmeans_ten_starts_{size}", *times, np.nan, note))
    known, (new, _) = rows(10_000, seed=1), rows(SIZES["100k"])
    scorers = (
        make_detector("ifrscad").fit(*known).anomaly_score,
        RandomForestClassifier(random_state=0, n_jobs=-1).fit(*known).predict_proba,
    )
    note = "score 100,000 simulated rows after learning 10,000; the peer is a random forest"
    results.append(Result("ifrscad_score", *(seconds(s, new) for s in scorers), np.nan, note))
    return [*results, on_a_busy_machine()]


if __name__ == "__main__":
    main(run)
