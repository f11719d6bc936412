"""Everything that scoring a new file needs."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.roles import Column
from helpers.analysis.fitting.methods import RULE_METHODS
from helpers.analysis.incidents import Behaviour
from helpers.analysis.results.reasons import Usual, explain
from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.distinct import Hashes, fingerprints
from helpers.detectors.core.threshold import Threshold
from helpers.features.text import TextFeatures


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
    usual: tuple[Usual, ...]
    sources: tuple[str, ...] = ()
    learnt: Hashes = field(default_factory=lambda: np.empty(0, dtype=np.uint64))
    text: TextFeatures | None = None
    behaviour: Behaviour | None = None

    @property
    def threshold(self) -> Threshold:
        """The detector's threshold."""
        return self.detector.alert_threshold_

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
        if rate is None:
            return self
        if len(self.threshold.scores) == 0:
            raise DetectError("This model has no alert rate to change. Train with --alert-rate.")
        detector = copy(self.detector)
        detector.alert_threshold_ = self.threshold.at_rate(rate)
        return replace(self, detector=detector)

    def inputs(self, features: pd.DataFrame) -> pd.DataFrame:
        """Return the features as the detector, and the methods below, take them."""
        return with_text_measured(features.drop(columns=self.blank), self.text, self.columns)

    def has_learnt(self, features: pd.DataFrame) -> BoolArray:
        """Mark the rows whose class it was told in training."""
        if len(self.learnt) == 0:
            return np.zeros(len(features), dtype=bool)
        return pd.Index(self.learnt).get_indexer(fingerprints(features)) >= 0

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
            by_rule = self.detector.anomaly_score(features) > self.detector.decision_threshold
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
