"""Score one batch of rows. Files, streams and frames share this, and so their scores."""

from collections.abc import Container
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis.columns.features import Oddities, Oddity
from helpers.analysis.fitting.methods import learns_rules
from helpers.analysis.fitting.reasons import UsualCategories, category_text, explain
from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.distinct import distinct_rows, fingerprints
from helpers.detectors.core.range_check import RangeCheck

if TYPE_CHECKING:
    from helpers.analysis.fitting.model import Model


class Judged(NamedTuple):
    """The results for a batch.

    Attributes
    ----------
    reasons, kinds : array
        Why each flagged row is, and whether it is a known attack or novel, if the method tells.
    learnt : array
        Which rows the model was trained on, and told the class of.
    """

    scores: FloatArray
    flags: BoolArray
    reasons: NDArray[np.object_]
    kinds: NDArray[np.object_]
    learnt: BoolArray


def judge(model: "Model", features: pd.DataFrame, *, explained: bool = True) -> Judged:
    """Score the rows. If the model has folds, a training row is scored by the one that lacks it."""
    size, threshold = len(features), model.threshold
    scores, learnt = np.empty(size), np.zeros(size, dtype=bool)
    reasons, kinds = np.full((2, size), "", dtype=object)
    if size == 0:
        return Judged(scores, learnt, reasons, kinds, learnt)
    inputs = model.inputs(features)
    if model.folds is None and len(model.learnt):
        learnt = pd.Index(model.learnt).get_indexer(fingerprints(inputs)) >= 0
    scorers = model.folds.scorers(inputs) if model.folds else [(model.detector, np.arange(size))]
    for detector, rows in scorers:
        learnt[rows] |= detector is not model.detector
        scores[rows] = detector.anomaly_score(inputs if len(rows) == size else inputs.iloc[rows])
        if explained and len(flagged := rows[scores[rows] > threshold.value]):
            reasons[flagged] = _reasons(model, detector, inputs.iloc[flagged], scores[flagged])
    if model.tells_kinds and (flags := scores > threshold.value).any():
        known = model.detector.verdicts(inputs[flags]) == "known"
        kinds[flags] = np.where(known, "known attack", "novel")
    # A filled cell of a blank column is out of range, but the detector does not see that column.
    for name in model.blank:
        if (filled := np.asarray(features[name] != "")).any():
            ordinary = np.append(threshold.ordinary, threshold.value)
            check = RangeCheck((), ordinary.max(), (np.ptp(ordinary) or 1.0) / 2)
            scores = check.lift(scores, filled.astype(np.float64))
        for row, value in zip(np.flatnonzero(filled), features[name].array[filled], strict=True):
            cause = f"{name} is {category_text(value)} (always empty in training)"
            reasons[row] = "; ".join(filter(None, [cause, reasons[row]]))
    return Judged(scores, scores > threshold.value, reasons, kinds, learnt)


def _reasons(
    model: "Model", scorer: object, flagged: pd.DataFrame, scores: FloatArray
) -> NDArray[np.object_]:
    """Explain each distinct row once."""
    codes = [c.cat.codes if c.dtype == "category" else c for _, c in flagged.items()]
    copies = distinct_rows(np.column_stack(codes).astype(np.float64)).inverse
    firsts = np.unique(copies, return_index=True)[1]
    rows, scores, saved = flagged.iloc[firsts], scores[firsts], model.detector
    # Only the saved rules are ever shown, so only they are cited. A row that they let pass
    # (flagged out of fold, or by a high alert rate) is explained by its cells.
    reasons, by_rule = np.empty(len(rows), dtype=object), np.zeros(len(rows), dtype=bool)
    if learns_rules(saved):
        by_rule = saved.anomaly_score(rows) > saved.decision_threshold
    if by_rule.any():
        reasons[by_rule] = saved.explain(rows[by_rule])
    reasons[~by_rule] = explain(
        scorer, model.threshold.value, model.usual, rows[~by_rule], scores[~by_rule]
    )
    return reasons[copies]


def count_unseen(model: "Model", features: pd.DataFrame, oddities: Oddities) -> None:
    """Count the categories, and the empty numbers, that training did not see."""
    known: dict[str, Container[str]] = {name: {""} for name in model.blank}
    for usual in model.usual:
        if isinstance(usual, UsualCategories):
            known[usual.name] = usual.shares
        elif usual.always_filled and usual.name in features:
            numbers = features[usual.name].to_numpy()
            oddities.add(Oddity.EMPTY, usual.name, np.isnan(numbers), numbers)
    for name, values in known.items():
        column = features[name].array
        unseen = np.array([value not in values for value in column.categories.tolist()], dtype=bool)
        oddities.add(Oddity.NEW, name, unseen[column.codes], column)
