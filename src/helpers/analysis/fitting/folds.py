"""Score training rows with detectors that never saw them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis.columns.labels import Labels
from helpers.arrays import BoolArray, FloatArray, IntArray

FOLDS = 5
NO_FOLD = -1
COMMON_COPIES = 20
_SHARED, _FEWEST_SHARED = 0.9, 10


def row_hashes(features: pd.DataFrame) -> NDArray[np.uint64]:
    """Return a number that equal rows share."""
    return pd.util.hash_pandas_object(features, index=False).to_numpy()


def same_records(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether one table is largely a copy of the other, or of part of it.

    Only rows that occur once count: new traffic repeats the common ones too.
    """
    ours, theirs = (pd.Series(row_hashes(t)).drop_duplicates(keep=False) for t in (first, second))
    shared = int(ours.isin(theirs).sum())
    return shared >= max(_FEWEST_SHARED, _SHARED * min(len(ours), len(theirs)))


def assign_folds(hashes: NDArray[np.uint64], labels: Labels) -> IntArray:
    """Deal the rows of each class round the folds.

    Copies of a row stay together, so that none is scored by a detector that learnt its twin.
    Copies of a common row are dealt out singly: a new file would hold that row too, and a
    detector that had never met it would misjudge it.
    """
    groups, distinct = pd.factorize(hashes)
    copies = np.bincount(groups)[groups]
    common = (copies >= COMMON_COPIES) | (2 * copies > np.bincount(labels)[labels])
    singles = len(distinct) + np.arange(len(groups))
    _, first, hands = np.unique(
        np.where(common, singles, groups), return_index=True, return_inverse=True
    )
    shuffled = np.random.default_rng(0).permutation(len(distinct))
    order = np.lexsort((shuffled[groups[first]], labels[first]))
    return (np.argsort(order) % FOLDS)[hands]


@dataclass(frozen=True)
class Folds:
    """One detector per fold, and the fold that holds out each distinct training row."""

    detectors: tuple[Any, ...]
    hashes: pd.Index
    folds: IntArray

    @classmethod
    def fit(cls, fit: Callable[[BoolArray], Any], features: pd.DataFrame, labels: Labels) -> Self:
        """Call `fit` with the rows of all folds but one, in turn."""
        hashes = row_hashes(features)
        folds = assign_folds(hashes, labels)
        detectors = tuple(fit(folds != n) for n in range(FOLDS))
        # Equal rows must score alike, so all go by the fold of the first.
        distinct, first = np.unique(hashes, return_index=True)
        return cls(detectors, pd.Index(distinct), folds[first])

    def fold_of(self, features: pd.DataFrame) -> IntArray:
        """Return each row's fold, or NO_FOLD if no training row equals it."""
        positions = self.hashes.get_indexer(row_hashes(features))
        return np.where(positions < 0, NO_FOLD, self.folds[positions])

    def scores(self, features: pd.DataFrame) -> FloatArray:
        """Return the out-of-fold scores of training rows."""
        folds, scores = self.fold_of(features), np.empty(len(features))
        for fold in np.unique(folds):
            scores[folds == fold] = self.detectors[fold].anomaly_score(features[folds == fold])
        return scores
