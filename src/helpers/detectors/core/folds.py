"""Score training rows with copies of a detector that never saw them.

A detector finds its own training rows milder than new ones, most of all in a wide table, and it
may know their labels by heart.
"""

from collections.abc import Iterator
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import Hashes, fingerprints

_NO_FOLD = -1
_COMMON_COPIES = 20
_FITTING = RLock()  # Not an attribute, for folds must travel to a cluster's workers.


class Folds:
    """The fold of each training row, and for each fold a detector that learnt from the others.

    Copies of a row stay together, so that none is scored by a detector that learnt its twin. The
    exception is a row with so many copies that any new file would hold it too: to know it is no
    leak, and a detector that had never met it would misjudge it.

    Parameters
    ----------
    detector : Detector
        Fitted to all of `X`, `y` and the further arguments of its `fit`.

    Attributes
    ----------
    learnt : array
        The sorted fingerprints of the rows that the detector could know by heart.
    """

    def __init__(
        self, detector: Any, X: pd.DataFrame, y: NDArray[Any] | None = None, **more: NDArray[Any]
    ) -> None:
        self._detector, self._rows = detector, X
        self._arguments = more if y is None else {"y": y, **more}
        self._fitted: dict[int, Any] = {_NO_FOLD: detector}
        self._anomalous = np.zeros(len(X), dtype=bool)
        if is_classifier(detector):
            self._anomalous = np.asarray(y != detector.normal_label)
        hashes = fingerprints(X)
        self._assigned, common = _dealt(hashes, self._anomalous, detector.n_folds(len(X)))
        self.learnt, first = np.unique(hashes[~common], return_index=True)
        self._folds = np.append(self._assigned[~common][first], _NO_FOLD)

    def release_common(self, hashes: Hashes) -> None:
        """Stop holding out the rows that are common among these, the rows to be scored."""
        copies = pd.Series(hashes).value_counts().reindex(self.learnt, fill_value=0)
        self._folds[np.flatnonzero(copies >= _COMMON_COPIES)] = _NO_FOLD

    def scorers(self, X: pd.DataFrame) -> Iterator[tuple[Any, IntArray]]:
        """Yield detectors, each with the positions of the rows that it is to score."""
        folds = self._folds[pd.Index(self.learnt).get_indexer(fingerprints(X))]
        for fold in np.unique(folds):
            yield self._without(fold), np.flatnonzero(folds == fold)

    def held_out_scores(
        self, enough: float, spare: pd.DataFrame | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Return the scores and the range excess of normal rows, as if they were new.

        Any `spare` rows, which training left over, come first. Folds are fitted only until
        `enough` rows are scored.
        """
        whole, scores, excess = self._detector, [], []
        if spare is not None and len(spare):
            scores, excess = [whole.anomaly_score(spare)], [whole.range_excess(spare)]
        for fold in np.unique(self._assigned[~self._anomalous]):
            if sum(map(len, scores)) >= enough:
                break
            held_out = self._rows[~self._anomalous & (self._assigned == fold)]
            for scorer, positions in self.scorers(held_out):
                rows = held_out.iloc[positions]
                scores.append(whole.scores_as_new(scorer, rows))
                excess.append(scorer.range_excess(rows))
        return np.concatenate(scores), np.concatenate(excess)

    def _without(self, fold: int) -> Any:
        with _FITTING:
            if fold not in self._fitted:
                copy, kept = clone(self._detector), self._assigned != fold
                if not is_classifier(copy):
                    copy.set_params(contamination=None)  # It needs no folds of its own.
                arguments = {name: values[kept] for name, values in self._arguments.items()}
                self._fitted[fold] = copy.fit(self._rows[kept], **arguments)
            return self._fitted[fold]


def _dealt(hashes: Hashes, anomalous: BoolArray, count: int) -> tuple[IntArray, BoolArray]:
    """Deal each class's rows round the folds. Return their folds, and which rows are common."""
    groups, distinct = pd.factorize(hashes)
    copies, classes = np.bincount(groups)[groups], anomalous.astype(np.int64)
    common = (copies >= _COMMON_COPIES) | (2 * copies > np.bincount(classes)[classes])
    singles = len(distinct) + np.arange(len(groups))
    _, first, hands = np.unique(
        np.where(common, singles, groups), return_index=True, return_inverse=True
    )
    order = np.lexsort((groups[first], classes[first]))
    return (np.argsort(order) % count)[hands], common
