"""The BETH study's seven models."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

from helpers.arrays import FloatArray
from helpers.detectors import (
    DBSCANDetector,
    IsolationForestDetector,
    SpectralDetector,
    VAEDoSEDetector,
    WardDetector,
)
from helpers.evaluation.origin import Origin

CLUSTERING = ["K-Means", "Gaussian mixture", "Spectral", "Ward", "DBSCAN"]
BENCHMARK = ["Isolation Forest", "VAE-DoSE"]
FIXED_BY_THE_PAPER = ("K-Means", "Gaussian mixture", "Ward", "Isolation Forest")
"""The models that the book fits once, with the paper's seed and the library's defaults."""

_QUICK_VAE_STEPS, _QUICK_SAMPLE = 100, 1000


class LibraryCall(BaseEstimator):
    """scikit-learn's `KMeans` or `GaussianMixture` on every standardised row, as in the paper.

    Our own two fit distinct rows, so the same seed gives them other starts, and may give them
    another optimum.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Standardise the rows and fit a copy of the estimator."""
        self.scaler_ = StandardScaler().fit(X)
        self.estimator_ = clone(self.estimator).fit(self.scaler_.transform(X))
        return self

    def anomaly_score(self, X: pd.DataFrame) -> FloatArray:
        """Return the distance to the nearest centre, or the negative log likelihood."""
        points = self.scaler_.transform(X)
        if isinstance(self.estimator_, KMeans):
            return self.estimator_.transform(points).min(axis=1)
        return -self.estimator_.score_samples(points)


def vae_settings(origin: Origin) -> dict[str, Any]:
    """Return the VAE's parameters. The quick profile trains it only briefly."""
    settings = {name: origin.settings[name] for name in ("hidden_size", "latent_size", "bandwidth")}
    steps = origin.settings["vae_steps"] or (origin.profile == "quick" and _QUICK_VAE_STEPS)
    return settings | ({"steps": steps} if steps else {})


def sample_size(origin: Origin) -> int | None:
    """Return how many training events Spectral, Ward and DBSCAN see; None is all."""
    rows = origin.settings["sample_rows"] or None
    return min(rows or _QUICK_SAMPLE, _QUICK_SAMPLE) if origin.profile == "quick" else rows


def paper_models(origin: Origin) -> dict[str, Any]:
    """Return the seven models, unfitted, under a run's settings."""
    settings = origin.settings
    k, sampled = settings["n_clusters"], {"max_samples": sample_size(origin)}
    graph = {"affinity": "rbf" if settings["gamma"] else "nearest_neighbors"}
    radius = {name: settings[name] for name in ("eps", "min_samples")}
    return {
        "K-Means": LibraryCall(KMeans(k)),
        "Gaussian mixture": LibraryCall(GaussianMixture(k)),
        "Spectral": SpectralDetector(k, **graph, gamma=settings["gamma"], **sampled, guard=False),
        "Ward": WardDetector(k, **sampled, guard=False),
        "DBSCAN": DBSCANDetector(**radius, **sampled, guard=False),
        "Isolation Forest": IsolationForestDetector(contamination=0.001, guard=False),
        "VAE-DoSE": VAEDoSEDetector(**vae_settings(origin), guard=False),
    }


def k_means_sweep(origin: Origin) -> dict[int, LibraryCall]:
    """Return the models of Figures 5 and 6, by their number of clusters."""
    return {k: LibraryCall(KMeans(k)) for k in range(2, origin.settings["max_clusters"] + 1)}
