"""The rule book of format version 1: an ordered list of boxes over IFRSCAD's rounded cells."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from helpers.analysis.archive.retired import refuse_to_fit
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.schema import as_frame
from helpers.detectors.ifrscad.conditions import Choice, Range, conditions_for
from helpers.detectors.ifrscad.failures import failure_text, name_unseen
from helpers.detectors.ifrscad.levels import Codes, NumberScale, Scale, encode, total_excess
from helpers.detectors.rulebook.export import Rule, rules_json, rules_sql, rules_text, verdict_text

_RANGE_CHECK = -2  # In place of a class: this box applies to the rows outside it.


class FirstRuleBook(AnomalyClassifier):
    """Rules for known anomalies, a range check, normal rules, and "otherwise" an anomaly.

    A box has a flag for each code of each column. A line is a box, or the closing "otherwise".
    """

    _saved = (
        *("scales_", "column_kinds_", "alpha_"),
        *("allowed_", "box_classes_", "risks_"),
        *("counts_", "line_classes_", "line_flags_"),
    )
    scales_: tuple[Scale, ...]
    column_kinds_: tuple[str, ...]
    allowed_: BoolArray
    box_classes_: IntArray
    risks_: FloatArray
    counts_: IntArray
    line_classes_: IntArray
    line_flags_: BoolArray

    fit = _fit_values = refuse_to_fit

    def _starts(self) -> IntArray:
        return np.cumsum([0, *(scale.size for scale in self.scales_[:-1])])

    def _by_column(self, flags: BoolArray) -> list[BoolArray]:
        return np.split(flags, self._starts()[1:])

    def _lines(self, codes: Codes) -> IntArray:
        """Return the first line that applies to each row."""
        inside = np.ones((len(codes), len(self.allowed_) + 1), dtype=bool)
        for allowed, column in zip(self._by_column(self.allowed_.T), codes.T, strict=True):
            inside[:, :-1] &= allowed[column]
        return (inside ^ np.append(self.box_classes_ == _RANGE_CHECK, False)).argmax(axis=1)

    def _gaps(self, boxes: BoolArray, codes: Codes) -> FloatArray:
        """Return how far each row lies outside each box, summed over the conditions it fails."""
        total = np.zeros((len(codes), len(boxes)))
        for scale, inside, column in zip(
            self.scales_, self._by_column(boxes.T), codes.T, strict=True
        ):
            gap = np.full(inside.shape, 0.25)
            if isinstance(scale, NumberScale):
                places = scale.positions[:, None]
                low = np.where(inside[:-1], places[:-1], 1).min(axis=0)
                high = np.where(inside[:-1], places[:-1], 0).max(axis=0)
                gap[:-1] = np.maximum(low - places, places - high).clip(0)[:-1]
                gap[scale.far] += 0.5
            total += np.where(inside, 0, gap + 0.1)[column]
        return total

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        counts = self.counts_.astype(np.float64)
        # A line's own class always leads, even where no training row reached it.
        counts[np.arange(len(counts)), self.line_classes_] = counts.max(axis=1) + 1
        shares = counts / counts.sum(axis=1, keepdims=True)
        return shares[self._lines(encode(self.scales_, values))]

    def _flag_values(self, values: FloatArray) -> BoolArray:
        self._normal_code()
        return self.line_flags_[self._lines(encode(self.scales_, values))]

    def _score_values(self, values: FloatArray) -> FloatArray:
        codes = encode(self.scales_, values)
        usual, check = self.box_classes_ == self._normal_code(), self.box_classes_ == _RANGE_CHECK
        odds = np.zeros(len(codes))
        if usual.any():
            gaps = self._gaps(self.allowed_[usual] & self.allowed_[check].all(axis=0), codes)
            odds -= logsumexp(-gaps / 0.075 - np.log(self.risks_[usual]), axis=1)
        if (anomalous := ~usual & ~check).any():
            odds += logsumexp(-self._gaps(self.allowed_[anomalous], codes) / 0.075, axis=1)
        grades = 0.5 + np.arctan(odds / 10) / np.pi
        flags = self.line_flags_[self._lines(codes)]
        return grades + flags * (1 + total_excess(self.scales_, values))

    def apply(self, X: Any) -> IntArray:
        """Return the number of the rule that decides each row."""
        return self._per_row(lambda rows: self._lines(encode(self.scales_, rows)) + 1, X)

    def _conditions(self, box: BoolArray) -> tuple[Range | Choice, ...]:
        return tuple(
            conditions_for(self.schema_, column, self.scales_[column], allowed)[0]
            for column, allowed in enumerate(self._by_column(box))
            if not allowed.all()
        )

    def _rules(self) -> list[Rule]:
        labels = self.classes_.tolist()
        usual = np.array([label == self.normal_label for label in labels])
        applies: list[Any] = ["unless" if c == _RANGE_CHECK else "if" for c in self.box_classes_]
        applies.append("otherwise")
        conditions = [*map(self._conditions, self.allowed_), ()]
        return [
            Rule(
                line + 1,
                applies[line],
                conditions[line],
                labels[self.line_classes_[line]],
                bool(self.line_flags_[line]),
                int(counts.sum()),
                int(counts[usual == self.line_flags_[line]].sum()),
            )
            for line, counts in enumerate(self.counts_)
        ]

    def rules(self) -> pd.DataFrame:
        """Return the rules in order, without the closing "otherwise".

        `applies` is "if" or, for the range check, "unless". `support` counts the training rows
        that the rule decides, `errors` those that it flags wrongly, and `length` its conditions.
        """
        columns = "rule applies class anomaly support errors length conditions".split()  # noqa: SIM905
        cells = [
            (
                r.number,
                r.applies,
                r.label,
                r.anomaly,
                r.support,
                r.errors,
                len(r.conditions),
                r.premise,
            )
            for r in self._rules()[:-1]
        ]
        return pd.DataFrame(cells, columns=columns)

    def to_text(self) -> str:
        """Return the rules, one to a line."""
        return rules_text(self._rules(), self.normal_label)

    def to_json(self) -> str:
        """Return the rules as a JSON list, with the fields of `Rule`."""
        return rules_json(self._rules())

    def to_sql(self, result: Literal["class", "anomaly", "rule"] | None = None) -> str:
        """Return a SQL ``CASE`` expression over the training columns; an empty cell is ``NULL``.

        Parameters
        ----------
        result : {"class", "anomaly", "rule"}, optional
            Give what `predict`, `is_anomaly` or `apply` gives. The default is "class", or
            "anomaly" if there was only one training class.
        """
        rules = self._rules()
        if result not in (None, "class", "anomaly", "rule"):
            raise ValueError(f"result must be 'class', 'anomaly' or 'rule', not {result!r}.")
        kinds = dict(zip(self.schema_.names, self.column_kinds_, strict=True))
        return rules_sql(rules, kinds, result or ("class" if len(self.classes_) > 1 else "anomaly"))

    def explain(self, X: Any) -> list[str]:
        """Return the rule that decides each row, or what parts it from the nearest normal rule."""
        texts = self._per_row(self._explain_values, X).tolist()
        return name_unseen(texts, self.schema_, as_frame(self, X, reset=False))

    def nearest_normal_rule(self, X: Any) -> IntArray:
        """Return the number of the normal rule that each row misses by least; 0 if none is."""
        return self._per_row(lambda rows: self._nearest_normal(encode(self.scales_, rows)) + 1, X)

    def _nearest_normal(self, codes: Codes) -> IntArray:
        normal = np.flatnonzero(~self.line_flags_)
        if len(normal) == 0:
            return np.full(len(codes), -1)
        return normal[self._gaps(self.allowed_[normal], codes).argmin(axis=1)]

    def _explain_values(self, values: FloatArray) -> NDArray[np.object_]:
        codes, rules = encode(self.scales_, values), self._rules()
        lines, starts = self._lines(codes), self._starts()
        matched = [
            f"Rule {r.number}, {verdict_text(r, self.normal_label)}: {r.premise}" for r in rules
        ]
        texts = np.array([*matched[:-1], "No rule covers this row."], dtype=object)[lines]
        # The range check and "otherwise" are explained by the conditions that the row fails.
        uncovered = lines == len(rules) - 1
        against = np.where(np.array([r.applies == "unless" for r in rules])[lines], lines, -1)
        against[uncovered] = self._nearest_normal(codes[uncovered])
        for line in np.unique(against[against >= 0]):
            box, rows = self.allowed_[line], np.flatnonzero(against == line)
            columns = np.flatnonzero(~np.logical_and.reduceat(box, starts)).tolist()
            needs = dict(zip(columns, map(str, rules[line].conditions), strict=True))
            opening = "No rule covers this row. Nearest normal rule,"
            opening = opening if rules[line].applies == "if" else "Range check, rule"
            for row, holds in zip(rows, box[starts + codes[rows]], strict=True):
                failed = (
                    failure_text(self.schema_, column, values[row, column], needs[column])
                    for column in np.flatnonzero(~holds).tolist()
                )
                texts[row] = f"{opening} {line + 1}: {'; '.join(failed)}"
        return texts
