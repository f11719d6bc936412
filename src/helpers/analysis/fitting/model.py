"""Everything that scoring a new file needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.folds import Hashes, row_hashes
from helpers.analysis.fitting.methods import RULE_METHODS
from helpers.analysis.incidents import Behaviour
from helpers.analysis.results.reasons import Usual, explain
from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.threshold import threshold_below_glare, threshold_for_share
from helpers.features.text import TextFeatures

# Equal rows are a crowd if they pass all three: so many times the rate, this share and this count.
_CROWD_TIMES, _CROWD_SHARE, _CROWD_ROWS = 5, 0.05, 3


@dataclass(frozen=True)
class Threshold:
    """Rows that score above `value` are flagged.

    Attributes
    ----------
    rate : float or None
        The alert rate that was asked for; None for a supervised method's own decision.
    scores : array
        The scores that an alert rate refers to.
    false_alarms : bool
        Whether those are held-out scores of a baseline's normal rows.
    glare : array
        How glaring each row is, if known. A few corrupt ones must not raise a baseline's threshold.
    """

    value: float
    rate: float | None
    scores: FloatArray
    false_alarms: bool
    glare: FloatArray = field(default_factory=lambda: np.empty(0))

    def at_rate(self, rate: float) -> Self:
        """Return the threshold that comes as near to `rate` as tied scores allow."""
        if len(self.scores) == 0:
            raise DetectError("This model has no alert rate to change. Train with --alert-rate.")
        glare = self.glare if len(self.glare) else np.zeros(len(self.scores))
        ordinary, asked = self.scores[glare == 0], rate * len(self.scores)
        # A baseline need not raise false alarms. A ranking flags its top rows, unless they are a
        # crowd of equal rows with nothing glaring about them.
        if self.false_alarms:
            value, most = threshold_below_glare(self.scores, glare, rate), 2 * asked
        else:
            value = threshold_for_share(self.scores, rate)
            crowd = max(_CROWD_TIMES * asked, _CROWD_SHARE * len(self.scores), _CROWD_ROWS)
            most = crowd if len(self.glare) else np.inf
        if (ordinary > value).sum() > most:
            value = threshold_for_share(ordinary.max(keepdims=True), rate)
        return replace(self, value=value, rate=rate)

    def lifted(self, scores: FloatArray) -> FloatArray:
        """Raise scores above the threshold, and above those of the ordinary rows it was set on."""
        ordinary = self.scores[self.glare == 0] if len(self.glare) else self.scores
        known = np.append(ordinary, self.value)
        return np.maximum(scores, known.max()) + (np.ptp(known) or 1.0)

    def __str__(self) -> str:
        if self.rate is None:
            return f"{self.value:.4g}, where the method itself calls a row anomalous"
        share = percent((self.scores > self.value).mean())
        rows = (
            "the baseline's held-out normal rows" if self.false_alarms else "the rows it was set on"
        )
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
        In files of format 1, the SHA-256 digests of the files whose labels it learnt.
    learnt : array
        The hashes of the training rows whose class it could know by heart.
    text : TextFeatures or None
        Turns the columns of text into numbers.
    behaviour : Behaviour or None
        What is usual for actors and conversations, if the log has them.
    """

    method: str
    history: str
    columns: tuple[Column, ...]
    labelling: Labelling | None
    detector: Any
    threshold: Threshold
    usual: tuple[Usual, ...]
    sources: tuple[str, ...] = ()
    learnt: Hashes = field(default_factory=lambda: np.empty(0, dtype=np.uint64))
    text: TextFeatures | None = None
    behaviour: Behaviour | None = None

    @property
    def rule_book(self) -> Any:
        """The detector, if it is a list of rules that can be printed; else None."""
        return self.detector if hasattr(self.detector, "to_sql") else None

    @property
    def tells_kinds(self) -> bool:
        """Whether it learnt kinds of attack as rules, and so can tell them from mere novelty."""
        return hasattr(self.detector, "verdicts") and len(self.detector.classes_) > 1

    @cached_property
    def blank(self) -> list[str]:
        """The columns that training found empty, and that the detector was not shown."""
        shown = {usual.name for usual in self.usual}
        return [c.name for c in self.columns if is_blank(c) and c.name not in shown]

    def at_rate(self, rate: float | None) -> Self:
        """Return the model with another alert rate, if one is given."""
        return self if rate is None else replace(self, threshold=self.threshold.at_rate(rate))

    def inputs(self, features: pd.DataFrame) -> pd.DataFrame:
        """Return the features as the detector, and the methods below, take them."""
        return with_text_measured(features.drop(columns=self.blank), self.text, self.columns)

    def has_learnt(self, features: pd.DataFrame) -> BoolArray:
        """Mark the rows whose class it was told in training."""
        if len(self.learnt) == 0:
            return np.zeros(len(features), dtype=bool)
        return pd.Index(self.learnt).get_indexer(row_hashes(features)) >= 0

    def judge(
        self, features: pd.DataFrame, stand_in: Any = None
    ) -> tuple[FloatArray, NDArray[np.object_]]:
        """Return each row's score, and its reason if it is flagged.

        A `stand_in` detector, which never saw these rows, scores them in place of the model's own.
        """
        detector = self.detector if stand_in is None else stand_in
        scores = detector.anomaly_score(features)
        reasons = np.full(len(scores), "", dtype=object)
        flagged = np.flatnonzero(scores > self.threshold.value)
        if len(flagged):
            hashes = pd.util.hash_pandas_object(features.iloc[flagged], index=False)
            _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
            reasons[flagged] = self._reasons(features.iloc[flagged[first]], detector)[copies]
        return scores, reasons

    def kinds(self, flagged: pd.DataFrame) -> NDArray[np.str_]:
        """Return whether each flagged row matches a saved rule for an attack, or is novel."""
        return np.where(self.detector.verdicts(flagged) == "known", "known attack", "novel")

    def _reasons(self, features: pd.DataFrame, detector: Any) -> NDArray[np.object_]:
        reasons = np.empty(len(features), dtype=object)
        # Only the saved rules are ever shown, so only they are cited. A row that they let pass
        # (flagged out of fold, or by a high alert rate) is explained by its cells.
        by_rule = np.zeros(len(features), dtype=bool)
        if self.method in RULE_METHODS:
            by_rule = self.detector.is_anomaly(features)
        if by_rule.any():
            reasons[by_rule] = self.detector.explain(features[by_rule])
        reasons[~by_rule] = explain(detector, self.threshold.value, self.usual, features[~by_rule])
        return reasons


def is_blank(column: Column) -> bool:
    """Whether the column is in use, though no training row filled it."""
    return column.role == "category" and column.kind == "empty"


def with_text_measured(
    features: pd.DataFrame, text: TextFeatures | None, columns: Sequence[Column]
) -> pd.DataFrame:
    """Swap each column of text for its measures. A category that is measured stays as well."""
    if text is None:
        return features
    others = features.drop(columns=[column.name for column in columns if column.role == "text"])
    measures = text.transform(features[text.feature_names_in_])
    taken = {name: f"{name} (measured)" for name in measures if name in others}
    return pd.concat([others, measures.rename(columns=taken)], axis=1)


def percent(share: float) -> str:
    """Print a share with three significant digits."""
    return f"{float(f'{100 * share:.3g}'):g}%"
