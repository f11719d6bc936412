"""RIPPER (Cohen, 1995) as a detector: the peer of every method that writes rules."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from helpers.arrays import BoolArray, FloatArray


class Ripper(ClassifierMixin, BaseEstimator):
    """wittgenstein's RIPPER with its defaults, on at most `max_rows` random rows: it is slow."""

    def __init__(self, max_rows: int = 5_000, random_state: int = 0) -> None:
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Learn rules for the class 1."""
        import wittgenstein

        rows = np.random.default_rng(self.random_state).permutation(len(X))[: self.max_rows]
        self.model_ = wittgenstein.RIPPER(random_state=self.random_state)
        with warnings.catch_warnings(action="ignore"):
            self.model_.fit(_plain(X.iloc[rows]), np.asarray(y)[rows], pos_class=1)
        self.lengths_ = [len(rule.conds) for rule in self.model_.ruleset_.rules]
        return self

    def is_anomaly(self, X: pd.DataFrame) -> BoolArray:
        """Return whether a rule matches each row."""
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(self.model_.predict(_plain(X)), dtype=bool)

    def anomaly_score(self, X: pd.DataFrame) -> FloatArray:
        """Return wittgenstein's `predict_proba`, worked out a rule at a time, not row by row."""
        with warnings.catch_warnings(action="ignore"):
            rows = self.model_.bin_transformer_.transform(_plain(X))
        counts, rules = np.zeros((len(rows), 2)), self.model_.ruleset_
        for rule in rules.rules:
            counts[rule.covers(rows).index] += rule.smoothed_class_freqs_
        counts[~counts.any(axis=1)] = rules.smoothed_uncovered_class_freqs_
        return counts[:, 1] / counts.sum(axis=1)


def _plain(features: pd.DataFrame) -> pd.DataFrame:
    """wittgenstein expects text as objects, and a default index."""
    text = features.columns.difference(features.select_dtypes("number").columns)
    return features.astype(dict.fromkeys(text, object)).reset_index(drop=True)
