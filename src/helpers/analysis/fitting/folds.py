"""Score training rows with detectors that never saw them."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis.columns.labels import Labels
from helpers.arrays import BoolArray, IntArray

FOLDS = 5
NO_FOLD = -1
COMMON_COPIES = 20
_ODD_NUMBER = np.uint64(0x9E37_79B9_7F4A_7C15)  # Multiplying by it stirs the bits and loses none.

Hashes = NDArray[np.uint64]


def row_hashes(features: pd.DataFrame) -> Hashes:
    """Return a number that equal rows share, also when one was saved with fewer digits."""
    hashes = np.zeros(len(features), dtype=np.uint64)
    for _, column in features.items():
        if column.dtype.kind == "f":
            with np.errstate(over="ignore"):
                short = column.to_numpy(np.float32)
            cells = np.where(np.isnan(short), np.float32("nan"), short).view(np.uint32)
        else:
            cells = pd.util.hash_array(column.array)
        hashes = (hashes ^ cells) * _ODD_NUMBER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def is_common(hashes: Hashes, labels: Labels) -> BoolArray:
    """Mark the rows with so many copies that any new file would hold them too.

    To know such a row is no leak, and a detector that had never met it would misjudge it.
    """
    groups, _ = pd.factorize(hashes)
    copies = np.bincount(groups)[groups]
    return (copies >= COMMON_COPIES) | (2 * copies > np.bincount(labels)[labels])


def assign_folds(hashes: Hashes, labels: Labels, count: int = FOLDS) -> IntArray:
    """Deal the rows of each class round the folds.

    Copies of a row stay together, so that none is scored by a detector that learnt its twin.
    Copies of a common row are dealt out singly.
    """
    groups, distinct = pd.factorize(hashes)
    singles = len(distinct) + np.arange(len(groups))
    _, first, hands = np.unique(
        np.where(is_common(hashes, labels), singles, groups), return_index=True, return_inverse=True
    )
    order = np.lexsort((groups[first], labels[first]))
    return (np.argsort(order) % count)[hands]


class Folds:
    """The fold of each of some shuffled training rows, and detectors that leave one fold out.

    Attributes
    ----------
    assigned : array
        Each training row's fold.
    learnt : array
        The sorted hashes of the rows that a detector could know by heart: all but common ones.
    """

    def __init__(
        self, fit: Callable[[BoolArray], Any], hashes: Hashes, labels: Labels, count: int
    ) -> None:
        self._fit, self._lock = fit, Lock()
        self._detectors: dict[int, Any] = {}
        self.assigned = assign_folds(hashes, labels, count)
        rare = ~is_common(hashes, labels)
        self.learnt, first = np.unique(hashes[rare], return_index=True)
        self._folds = np.append(self.assigned[rare][first], NO_FOLD)

    def detector(self, fold: int) -> Any:
        """Return the detector of the other folds. It is fitted only if some row needs it."""
        with self._lock:
            if fold not in self._detectors:
                self._detectors[fold] = self._fit(self.assigned != fold)
            return self._detectors[fold]

    def release_common(self, hashes: Hashes) -> None:
        """Stop holding out the rows that are common among these, the rows to be scored."""
        copies = pd.Series(hashes).value_counts().reindex(self.learnt, fill_value=0)
        self._folds[np.flatnonzero(copies >= COMMON_COPIES)] = NO_FOLD

    def fold_of(self, features: pd.DataFrame) -> IntArray:
        """Return the fold that holds out each row, or NO_FOLD if none does."""
        return self._folds[pd.Index(self.learnt).get_indexer(row_hashes(features))]
