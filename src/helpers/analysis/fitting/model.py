"""Everything that scoring a new file needs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.folds import row_hashes
from helpers.analysis.fitting.methods import RULE_METHODS, own_threshold
from helpers.analysis.results.reasons import Usual, explain
from helpers.arrays import FloatArray
from helpers.detectors.core.threshold import threshold_for_share


@dataclass(frozen=True)
class Threshold:
    """Rows that score above `value` are flagged.

    Attributes
    ----------
    rate : float or None
        The alert rate that was asked for; None for a supervised method's own decision.
    scores : array
        The training scores that an alert rate refers to.
    false_alarms : bool
        Whether those are held-out scores of a baseline's normal rows.
    """

    value: float
    rate: float | None
    scores: FloatArray
    false_alarms: bool

    def at_rate(self, rate: float) -> Self:
        """Return the threshold that comes as near to `rate` as tied scores allow."""
        if len(self.scores) == 0:
            raise DetectError("This model has no alert rate to change. Train with --alert-rate.")
        value = threshold_for_share(self.scores, rate)
        # A ranking must flag something, but a baseline need not raise false alarms.
        if self.false_alarms and (self.scores > value).mean() > 2 * rate:
            value = threshold_for_share(self.scores.max(keepdims=True), rate)
        return replace(self, value=value, rate=rate)

    def __str__(self) -> str:
        if self.rate is None:
            return f"{self.value:.4g}, where the method itself calls a row anomalous"
        share = percent((self.scores > self.value).mean())
        rows = "the baseline's held-out normal rows" if self.false_alarms else "the training rows"
        return f"{self.value:.4g}, which flags {share} of {rows} (asked: {percent(self.rate)})"


@dataclass(frozen=True)
class Model:
    """A fitted detector, with the columns that it reads and the threshold for its scores.

    Attributes
    ----------
    method : str
        The name given to ``--method``.
    history : str
        What it learnt from, as a sentence.
    usual : tuple
        What reasons compare a row with.
    sources : tuple of str
        SHA-256 digests of the files whose labels it learnt.
    """

    method: str
    history: str
    columns: tuple[Column, ...]
    labelling: Labelling | None
    detector: Any
    threshold: Threshold
    usual: tuple[Usual, ...]
    sources: tuple[str, ...]

    def judge(self, features: pd.DataFrame) -> tuple[FloatArray, NDArray[np.object_]]:
        """Return each row's score, and its reason if it is flagged."""
        scores = self.detector.anomaly_score(features)
        reasons = np.full(len(scores), "", dtype=object)
        flagged = np.flatnonzero(scores > self.threshold.value)
        if len(flagged):
            hashes = row_hashes(features.iloc[flagged])
            _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
            distinct = flagged[first]
            reasons[flagged] = self._reasons(features.iloc[distinct], scores[distinct])[copies]
        return scores, reasons

    def _reasons(self, features: pd.DataFrame, scores: FloatArray) -> NDArray[np.object_]:
        reasons = np.empty(len(features), dtype=object)
        # A high alert rate also flags rows that the rules let pass; no rule explains those.
        by_rule = (scores > own_threshold(self.method)) & (self.method in RULE_METHODS)
        if by_rule.any():
            reasons[by_rule] = self.detector.explain(features[by_rule])
        rest = features[~by_rule]
        reasons[~by_rule] = explain(self.detector, self.threshold.value, self.usual, rest)
        return reasons


def percent(share: float) -> str:
    """Print a share with three significant digits."""
    return f"{float(f'{100 * share:.3g}'):g}%"
