"""The usual label-free detectors, on standardised columns, each scoring a row on its own."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import LocalOutlierFactor

from helpers.arrays import FloatArray
from helpers.detectors.base import in_chunks
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.schema import Schema


class Peer(BaseEstimator, ABC):
    """A detector that only scores: the contest reads no flags, and a threshold takes time."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Learn from all rows of `X`."""
        self.schema_ = Schema.of(X)
        values = self.schema_.values(X)
        self.encoding_ = Encoding.fit(self.schema_, values, "standard")
        self._fit_points(self.encoding_.transform(values))
        return self

    def anomaly_score(self, X: pd.DataFrame) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return self._score_points(self.encoding_.transform(self.schema_.values(X)))

    @abstractmethod
    def _fit_points(self, points: FloatArray) -> None: ...

    @abstractmethod
    def _score_points(self, points: FloatArray) -> FloatArray: ...


class KNN(Peer):
    """The distance to the `k`-th nearest training row; a `k` below 1 is a share of those rows."""

    def __init__(self, k: float = 5) -> None:
        self.k = k

    def _fit_points(self, points: FloatArray) -> None:
        self.points_ = points
        k = self.k * len(points) if self.k < 1 else self.k
        self.k_ = int(np.clip(round(k), 1, len(points)))

    def _score_points(self, points: FloatArray) -> FloatArray:
        norms = (self.points_**2).sum(axis=1)

        def distances(chunk: FloatArray) -> FloatArray:
            squares = euclidean_distances(chunk, self.points_, Y_norm_squared=norms, squared=True)
            squares.partition(self.k_ - 1, axis=1)
            return np.sqrt(squares[:, self.k_ - 1])

        return in_chunks(distances, points, len(self.points_))


class LOF(Peer):
    """scikit-learn's local outlier factor (Breunig et al., 2000), with its 20 neighbours."""

    def _fit_points(self, points: FloatArray) -> None:
        neighbours = min(20, len(points) - 1)
        # It warns of repeated rows, which most logs have.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self.model_ = LocalOutlierFactor(neighbours, algorithm="brute", novelty=True).fit(
                points
            )

    def _score_points(self, points: FloatArray) -> FloatArray:
        return -np.asarray(self.model_.score_samples(points))


class ECOD(Peer):
    """ECOD (Li et al., 2022), as PyOD scores a row that it is given alone.

    Given a batch, PyOD ranks its rows among each other too, so a batch of attacks hides itself.
    """

    def _fit_points(self, points: FloatArray) -> None:
        self.columns_ = np.sort(points.T, axis=1)

    def _score_points(self, points: FloatArray) -> FloatArray:
        rows, scores = self.columns_.shape[1], np.zeros(len(points))
        for known, column in zip(self.columns_, points.T, strict=True):
            below, above = known.searchsorted(column, "right"), rows - known.searchsorted(column)
            scores -= np.log((np.minimum(below, above) + 1) / (rows + 1))
        return scores
