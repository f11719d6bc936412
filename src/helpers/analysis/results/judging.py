"""Score one batch of rows. Files and streams share this step, and so their scores."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.analysis.fitting.model import Model, percent
from helpers.analysis.results.reasons import UsualCategories, UsualNumbers, category_text
from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables.table import quoted
from helpers.detectors.core.folds import Folds


@dataclass(frozen=True)
class Judged:
    """The results for a batch.

    Attributes
    ----------
    alerts : DataFrame
        `anomaly_score`, `reason` and `alert_kind` of each flagged row, indexed by its position.
    learnt : array
        Which rows the model was trained on, and told the class of.
    """

    scores: FloatArray
    flags: BoolArray
    alerts: pd.DataFrame
    learnt: BoolArray


def judge(model: Model, features: pd.DataFrame, folds: Folds | None = None) -> Judged:
    """Score the rows; with `folds`, score those of training by a detector that left them out."""
    inputs = model.inputs(features)
    scores = np.empty(len(inputs))
    reasons, kinds = np.full((2, len(inputs)), "", dtype=object)
    learnt = np.zeros(len(inputs), dtype=bool) if folds else model.has_learnt(inputs)
    scorers = folds.scorers(inputs) if folds else [(model.detector, np.arange(len(inputs)))]
    for stand_in, rows in scorers:
        learnt[rows] |= stand_in is not model.detector
        part = inputs if len(rows) == len(inputs) else inputs.iloc[rows]
        scores[rows], reasons[rows] = model.judge(part, stand_in)
        flagged = rows[scores[rows] > model.threshold.value]
        if len(flagged) and model.tells_kinds:
            kinds[flagged] = model.kinds(inputs.iloc[flagged])
    for name in model.blank:
        filled = np.flatnonzero(features[name] != "")
        known = np.append(model.threshold.ordinary, model.threshold.value)
        scores[filled] = np.maximum(scores[filled], known.max()) + (np.ptp(known) or 1.0)
        for row, value in zip(filled, features[name].array[filled], strict=True):
            cause = f"{name} is {category_text(value)} (always empty in training)"
            reasons[row] = "; ".join(filter(None, [cause, reasons[row]]))
    flags = scores > model.threshold.value
    alerts = pd.DataFrame(
        {"anomaly_score": scores[flags], "reason": reasons[flags], "alert_kind": kinds[flags]},
        np.flatnonzero(flags),
    )
    return Judged(scores, flags, alerts, learnt)


class UnseenValues:
    """Counts the rows with a category, or an empty number, that training did not see."""

    def __init__(self, model: Model) -> None:
        self._known = {
            usual.name: pd.Index(list(usual.shares))
            for usual in model.usual
            if isinstance(usual, UsualCategories)
        } | {name: pd.Index([""]) for name in model.blank}
        self._empty = {
            usual.name: 0
            for usual in model.usual
            if isinstance(usual, UsualNumbers) and usual.always_filled
        }
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, features: pd.DataFrame) -> None:
        """Count a batch."""
        for name in self._empty.keys() & set(features):
            self._empty[name] += int(np.isnan(features[name].to_numpy()).sum())
        for name, known in self._known.items():
            column = features[name].array
            unseen = (known.get_indexer(column.categories) < 0)[column.codes]
            if unseen.any():
                self._counts[name] += int(unseen.sum())
                self._examples.setdefault(name, column[unseen.argmax()])

    def notes(self, rows: int) -> list[str]:
        """Describe what was met among so many rows."""
        return [
            f"{count:,} row(s), {percent(count / rows)}, have no number in {quoted(name)}, which "
            "was never empty in training."
            for name, count in self._empty.items()
            if count
        ] + [
            f"{count:,} row(s), {percent(count / rows)}, have a value of {quoted(name)} that "
            f"training did not see, such as {quoted(self._examples[name])}."
            + " If that is expected, train with --ignore for it."
            * (count > rows / 10)
            for name, count in self._counts.items()
        ]
