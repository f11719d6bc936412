"""The rule book of format version 1: an ordered list of boxes over IFRSCAD's rounded cells."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from helpers.analysis.archive.version_1 import Retired
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.codes import Codes
from helpers.detectors.ifrscad.levels import NumberScale, Scale, encode, total_excess
from helpers.detectors.rulebook.export import Rule
from helpers.detectors.rulebook.listing import RuleListing
from helpers.detectors.rules.conditions import Condition, conditions_for

_RANGE_CHECK = -2  # In place of a class: this box applies to the rows outside it.


class FirstRuleBook(Retired, RuleListing):
    """Rules for known anomalies, a range check, normal rules, and "otherwise" an anomaly.

    A box has a flag for each code of each column. A line is a box, or the closing "otherwise".
    """

    _saved: ClassVar[tuple[str, ...]] = (
        *("scales_", "alpha_"),
        *("allowed_", "box_classes_", "risks_"),
        *("line_classes_", "line_flags_"),
    )
    scales_: tuple[Scale, ...]
    allowed_: BoolArray
    box_classes_: IntArray
    risks_: FloatArray
    line_classes_: IntArray
    line_flags_: BoolArray

    def _starts(self) -> IntArray:
        return np.cumsum([0, *(scale.size for scale in self.scales_[:-1])])

    def _by_column(self, flags: BoolArray) -> list[BoolArray]:
        return np.split(flags, self._starts()[1:])

    def _lines(self, values: FloatArray) -> IntArray:
        codes = encode(self.scales_, values)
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
        flags = self.line_flags_[self._lines(values)]
        return grades + flags * (1 + total_excess(self.scales_, values))

    def _conditions(self, box: BoolArray) -> tuple[Condition, ...]:
        return tuple(
            conditions_for(self.schema_, column, self.scales_[column], allowed)[0]
            for column, allowed in enumerate(self._by_column(box))
            if not allowed.all()
        )

    @cached_property
    def rules_(self) -> tuple[Rule, ...]:  # type: ignore[override]
        """The boxes in words."""
        labels, usual = self.classes_.tolist(), self._is_normal()
        applies: list[Any] = ["unless" if c == _RANGE_CHECK else "if" for c in self.box_classes_]
        applies.append("otherwise")
        conditions = [*map(self._conditions, self.allowed_), ()]
        return tuple(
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
        )
