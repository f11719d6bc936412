"""IFRSCAD's granules, merged and pruned into a list of rules short enough to read."""

from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.schema import as_frame
from helpers.detectors.ifrscad.conditions import Choice, Range, conditions_for
from helpers.detectors.ifrscad.failures import failure_text, name_unseen
from helpers.detectors.ifrscad.granules import distinct_points
from helpers.detectors.ifrscad.levels import Codes, encode, fit_scales, total_excess
from helpers.detectors.rulebook.alpha_search import best_alpha, decoy_count, try_alphas
from helpers.detectors.rulebook.box_scores import deciding_box, gaps_to, oddness
from helpers.detectors.rulebook.boxes import column_starts, constrained
from helpers.detectors.rulebook.covering import RANGE_CHECK, Plan, Points, choose_boxes
from helpers.detectors.rulebook.export import Rule, rules_json, rules_sql, rules_text, verdict_text

_POINTS, _DECOYS = 60_000, 40_000  # At most, in the search.
_FEWEST_TO_HOLD_OUT = 40
_SMALL_TABLE_ALPHA = 0.7


class RuleBook(AnomalyClassifier):
    """A short ordered list of rules, which is itself the model.

    The first rules name known anomalies, the next one checks each column's usual range, and the
    rest describe normal rows. A row that none of them covers is an anomaly, so the list also
    finds kinds that it never saw, and can be learned from normal rows alone. Each rule starts as
    one of IFRSCAD's granules, merges its neighbours and drops the conditions that do no work.

    `anomaly_score` is above 1 for flagged rows and below 1 for the others. On each side it grows
    with the distance from the normal rules and with nearness to the anomaly rules.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        IFRSCAD's α: the higher, the tighter the normal rules. "auto" holds out normal rows and
        whole anomalous classes of the training rows (with one such class, groups of similar
        anomalies), and takes the strictest α within `max_false_alarms` that is about as accurate
        as the best.
    max_rules : int, default=100
        The most rules, not counting the closing "otherwise".
    max_conditions : int, default=16
        The most conditions in any rule but the range check. The mean is held to 8.
    max_false_alarms : float, default=0.025
        The share of held-out normal rows that "auto" may flag.
    levels : int, default=65
        The steps of each numeric scale, between which a limit can fall.
    range_check, anomaly_rules, decoys, graded : bool, default=True
        Switch off, in turn: the range check; the rules for known anomalies; the altered normal rows
        that keep the normal rules tight; the distances in `anomaly_score`.
    normal_label : object, default=0
        The class that means normal.
    random_state : int or None, default=0
        Seeds the decoys and the granules from which rules start.

    Attributes
    ----------
    classes_ : array
        The training classes.
    alpha_ : float
        The α in use.
    trials_ : tuple of Trial
        How each α fared on held-out rows; empty if there was no search.

    References
    ----------
    The granules are those of Mazarbhuiya and Shenify, "An Intuitionistic Fuzzy-Rough Set-Based
    Classification for Anomaly Detection", Applied Sciences, 2023. The list is this book's own.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"logins": [0, 1, 2, 1, 0, 9, 8, 9]})
    >>> model = RuleBook().fit(rows, [0, 0, 0, 0, 0, 1, 1, 1])
    >>> model.explain(pd.DataFrame({"logins": [7]}))
    ['Rule 1, anomaly (class 1): logins ≥ 4.5']
    """

    _saved = (
        "scales_",
        "boxes_",
        "counts_",
        "line_classes_",
        "line_flags_",
        "column_kinds_",
        "alpha_",
        "graded",
    )
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "alpha": [Interval(Real, 0, 1, closed="right"), StrOptions({"auto"})],
        "max_rules": [Interval(Integral, 1, None, closed="left")],
        "max_conditions": [Interval(Integral, 1, None, closed="left")],
        "max_false_alarms": [Interval(Real, 0, 1, closed="both")],
        "levels": [Interval(Integral, 2, 1025, closed="both")],
        **{name: ["boolean"] for name in ("range_check", "anomaly_rules", "decoys", "graded")},
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        alpha: float | Literal["auto"] = "auto",
        *,
        max_rules: int = 100,
        max_conditions: int = 16,
        max_false_alarms: float = 0.025,
        levels: int = 65,
        range_check: bool = True,
        anomaly_rules: bool = True,
        decoys: bool = True,
        graded: bool = True,
        normal_label: Any = 0,
        random_state: int | None = 0,
    ) -> None:
        self.alpha = alpha
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_false_alarms = max_false_alarms
        self.levels = levels
        self.range_check = range_check
        self.anomaly_rules = anomaly_rules
        self.decoys = decoys
        self.graded = graded
        self.normal_label = normal_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules from the rows `X` and their classes `y`."""
        super().fit(X, y)
        dtypes = X.infer_objects().dtypes if isinstance(X, pd.DataFrame) else None
        self.column_kinds_ = tuple(
            _column_kind(None if dtypes is None else dtypes.iloc[column], categories is None)
            for column, categories in enumerate(self.schema_.categories)
        )
        return self

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.scales_ = fit_scales(self.schema_, values, self.levels)
        rows, classes, counts = distinct_points(encode(self.scales_, values), codes)
        points = Points(rows, classes, counts.astype(np.float64))
        normal = self._normal_code() if self.normal_label in self.classes_.tolist() else -1
        parts = self.anomaly_rules, self.decoys, self.range_check
        plan = Plan(self.scales_, normal, self.max_rules, self.max_conditions, *parts)
        for_search, generator = np.random.default_rng(self.random_state).spawn(2)
        searches = self.alpha == "auto" and (classes == normal).sum() >= _FEWEST_TO_HOLD_OUT
        self.trials_ = try_alphas(plan, points, for_search) if searches else ()
        self.alpha_ = _SMALL_TABLE_ALPHA if self.alpha == "auto" else float(self.alpha)
        if searches:
            self.alpha_ = best_alpha(self.trials_, self.max_false_alarms)
        sample, decoys = points.thinned(normal, _POINTS, generator), decoy_count(points, _DECOYS)
        self.boxes_ = choose_boxes(plan, sample, self.alpha_, decoys, generator)

        # One line for each box, and a last one for "otherwise".
        named = np.append(self.boxes_.classes, RANGE_CHECK)
        self.counts_ = np.zeros((len(named), len(self.classes_)), dtype=np.int64)
        np.add.at(self.counts_, (self._lines(rows), classes), counts)
        commonest = ((self.counts_ + 1) * (np.arange(len(self.classes_)) != normal)).argmax(axis=1)
        self.line_classes_ = np.where(named == RANGE_CHECK, commonest, named)
        self.line_flags_ = named != normal

    def _lines(self, codes: Codes) -> IntArray:
        return deciding_box(self.scales_, self.boxes_, codes)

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
        codes, normal = encode(self.scales_, values), self._normal_code()
        flags = self.line_flags_[self._lines(codes)]
        if not self.graded:
            return flags + 0.5
        grades = 0.5 + np.arctan(oddness(self.scales_, self.boxes_, normal, codes) / 10) / np.pi
        return grades + flags * (1 + total_excess(self.scales_, values))

    def apply(self, X: Any) -> IntArray:
        """Return the number of the rule that decides each row."""
        return self._per_row(lambda rows: self._lines(encode(self.scales_, rows)) + 1, X)

    def _conditions(self, box: BoolArray) -> tuple[Range | Choice, ...]:
        return tuple(
            conditions_for(self.schema_, column, self.scales_[column], allowed)[0]
            for column, allowed in enumerate(np.split(box, column_starts(self.scales_)[1:-1]))
            if not allowed.all()
        )

    def _rules(self) -> list[Rule]:
        check_is_fitted(self)
        labels = self.classes_.tolist()
        usual = np.array([label == self.normal_label for label in labels])
        applies: list[Any] = ["unless" if c == RANGE_CHECK else "if" for c in self.boxes_.classes]
        applies.append("otherwise")
        conditions = [*map(self._conditions, self.boxes_.allowed), ()]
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
        columns = [
            "rule",
            "applies",
            "class",
            "anomaly",
            "support",
            "errors",
            "length",
            "conditions",
        ]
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
        return normal[gaps_to(self.scales_, self.boxes_.allowed[normal], codes).argmin(axis=1)]

    def _explain_values(self, values: FloatArray) -> NDArray[np.object_]:
        codes, rules = encode(self.scales_, values), self._rules()
        lines, starts = self._lines(codes), column_starts(self.scales_)
        matched = [
            f"Rule {r.number}, {verdict_text(r, self.normal_label)}: {r.premise}" for r in rules
        ]
        texts = np.array([*matched[:-1], "No rule covers this row."], dtype=object)[lines]
        # The range check and "otherwise" are explained by the conditions that the row fails.
        uncovered = lines == len(rules) - 1
        against = np.where(np.array([r.applies == "unless" for r in rules])[lines], lines, -1)
        against[uncovered] = self._nearest_normal(codes[uncovered])
        for line in np.unique(against[against >= 0]):
            box, rows = self.boxes_.allowed[line], np.flatnonzero(against == line)
            columns = np.flatnonzero(constrained(box, starts)).tolist()
            needs = dict(zip(columns, map(str, rules[line].conditions), strict=True))
            opening = "No rule covers this row. Nearest normal rule,"
            opening = opening if rules[line].applies == "if" else "Range check, rule"
            for row, holds in zip(rows, box[starts[:-1] + codes[rows]], strict=True):
                failed = (
                    failure_text(self.schema_, column, values[row, column], needs[column])
                    for column in np.flatnonzero(~holds).tolist()
                )
                texts[row] = f"{opening} {line + 1}: {'; '.join(failed)}"
        return texts


def _column_kind(dtype: Any, numeric: bool) -> str:
    """Say how SQL must read a column to see what the model saw."""
    if numeric:
        return "time" if dtype is not None and dtype.kind in "mM" else "number"
    coded = isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "bfiumM"
    return "code" if coded else "text"
