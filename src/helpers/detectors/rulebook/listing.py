"""What any fitted list of rules can do: decide rows, give reasons, and be exported."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.schema import Schema, as_frame
from helpers.detectors.rulebook.export import Rule, rules_json, rules_text
from helpers.detectors.rulebook.sql import SqlWriter
from helpers.detectors.rulebook.sql_cells import Cells, InexpressibleError
from helpers.detectors.rules.conditions import holds
from helpers.detectors.rules.failures import failures_text, name_unseen

_MOST_NAMED = 4


def deciding_lines(schema: Schema, rules: Sequence[Rule], values: FloatArray) -> IntArray:
    """Return the position of the first rule that applies to each row."""
    lines, values = np.zeros(len(values), dtype=np.int64), np.asfortranarray(values)
    for at, rule in reversed(list(enumerate(rules))):
        lines[holds(schema, rule.conditions, values).all(axis=0) != (rule.applies == "unless")] = at
    return lines


class RuleListing(AnomalyClassifier):
    """A classifier that is an ordered list of rules.

    `rules_` has the lines, with the closing "otherwise", and `counts_` the training rows of each
    class that each decides. `column_kinds_` says how SQL must read each column: see `column_kind`.
    """

    _saved: ClassVar[tuple[str, ...]] = ("counts_", "column_kinds_")
    rules_: tuple[Rule, ...]
    counts_: IntArray
    column_kinds_: tuple[str, ...]

    def _lines(self, values: FloatArray) -> IntArray:
        return deciding_lines(self.schema_, self.rules_, values)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        counts, classes = self.counts_.astype(np.float64), self.classes_.tolist()
        # A line's own class always leads, even where no training row reached it.
        own = [classes.index(rule.label) for rule in self.rules_]
        counts[np.arange(len(counts)), own] = counts.max(axis=1) + 1
        return (counts / counts.sum(axis=1, keepdims=True))[self._lines(values)]

    def _flag_values(self, values: FloatArray) -> BoolArray:
        self._normal_code()
        return np.array([rule.anomaly for rule in self.rules_])[self._lines(values)]

    def apply(self, X: Any) -> IntArray:
        """Return the number of the rule that decides each row."""
        return self._in_chunks(self._lines, self._read(X)) + 1

    def verdicts(self, X: Any) -> NDArray[np.object_]:
        """Return "known" where an attack rule fires, "novel" for any other alert, or "normal"."""
        lines = self.apply(X) - 1
        return np.array([rule.verdict for rule in self.rules_], dtype=object)[lines]

    def explain(self, X: Any, *, numbered: bool = True) -> list[str]:
        """Return the rule that decides each row or, for a novel row, the conditions that it fails.

        Pass ``numbered=False`` if the reader will not see this list, and so cannot use its numbers.
        """
        texts = self._per_row(lambda rows: self._reasons(rows, numbered), X).tolist()
        return name_unseen(texts, self.schema_, as_frame(self, X, reset=False))

    def _reasons(self, values: FloatArray, numbered: bool) -> NDArray[np.object_]:
        rules, lines = self.rules_, self._lines(values)
        normal = [rule for rule in rules[:-1] if not rule.anomaly]
        texts = np.empty(len(values), dtype=object)
        for line in np.unique(lines):
            rule, rows = rules[line], np.flatnonzero(lines == line)
            opening = f"Rule {rule.number}, {rule.conclusion}"
            opening = opening if numbered else rule.conclusion[0].upper() + rule.conclusion[1:]
            if rule.applies == "if":
                texts[rows] = f"{opening}: {rule.premise}"
            elif rule.applies == "unless":
                texts[rows] = self._failures(f"{opening}: ", rule, values[rows])
            elif rule.anomaly and normal:
                misses = [(~holds(self.schema_, r.conditions, values[rows])).sum(0) for r in normal]
                nearest = np.argmin(misses, axis=0)
                for at in np.unique(nearest):
                    name = f", rule {normal[at].number}" * numbered
                    start = f"{opening}: no normal rule covers it. The nearest{name}: "
                    near = rows[nearest == at]
                    texts[near] = self._failures(start, normal[at], values[near])
            else:
                texts[rows] = f"{opening}: no other rule applies"
        return texts

    def _failures(self, opening: str, rule: Rule, values: FloatArray) -> list[str]:
        """Return the conditions of `rule` that each row fails."""
        needs = [(self.schema_.names.index(each.column), str(each)) for each in rule.conditions]
        texts = []
        for row, met in zip(values, holds(self.schema_, rule.conditions, values).T, strict=True):
            failed = [needs[at] for at in np.flatnonzero(~met)]
            more = "; and other columns" * (len(failed) > _MOST_NAMED)
            texts.append(opening + failures_text(self.schema_, row, failed[:_MOST_NAMED]) + more)
        return texts

    def rules(self) -> pd.DataFrame:
        """Return the rules in order, without the closing "otherwise".

        `applies` is "if" or, for the range check, "unless". `support` counts the training rows
        that the rule decides, `errors` those that it flags wrongly, and `length` its conditions.
        """
        columns = ["rule", "applies", "class", "anomaly", "support", "errors", "length"]
        cells = [
            (
                *(r.number, r.applies, r.label, r.anomaly, r.support, r.errors),
                *(len(r.conditions), r.premise, r.verdict),
            )
            for r in self._exported(False)[:-1]
        ]
        return pd.DataFrame(cells, columns=[*columns, "conditions", "verdict"])

    def _exported(self, attacks_only: bool) -> Sequence[Rule]:
        check_is_fitted(self)
        if not attacks_only:
            return self.rules_
        # The attack rules come first, so they keep their numbers.
        known = [rule for rule in self.rules_ if rule.verdict == "known"]
        rest = self.counts_[len(known) :].sum(axis=0)
        code, support = self._normal_code(), int(rest.sum())
        label, errors = self.classes_.tolist()[code], support - int(rest[code])
        return [*known, Rule(len(known) + 1, "otherwise", (), label, False, support, errors)]

    def _sql_by_score(self, writer: SqlWriter, rules: Sequence[Rule], threshold: float) -> str:
        raise InexpressibleError("an alert rate flags rows by scores that SQL lacks: train anew")

    def to_text(self, *, attacks_only: bool = False) -> str:
        """Return the rules, one to a line; with `attacks_only`, any other row is normal."""
        return rules_text(self._exported(attacks_only))

    def to_json(self, *, attacks_only: bool = False) -> str:
        """Return the rules as a JSON list; with `attacks_only`, any other row is normal."""
        return rules_json(self._exported(attacks_only))

    def to_sql(
        self,
        result: Literal["class", "anomaly", "rule", "verdict"] | None = None,
        *,
        dialect: str = "duckdb",
        attacks_only: bool = False,
        cells_of: Callable[[str], Cells] | None = None,
    ) -> str:
        """Return a SQL ``CASE`` expression over the training columns, however they are typed.

        Parameters
        ----------
        result : {"class", "anomaly", "rule", "verdict"}, optional
            Give what `predict`, `is_anomaly`, `apply` or `verdicts` gives. The default is "class",
            or "anomaly" if there was only one training class.
        dialect : str, default="duckdb"
            Or "sqlite", "postgres", "mysql", "spark", "bigquery", "snowflake" or "trino".
        attacks_only : bool, default=False
            Export the attack rules alone, and call any other row normal.
        cells_of : callable, optional
            Says, for a column's name, where the table keeps it and how it writes numbers.

        Notes
        -----
        Where an alert rate has replaced the rules' own decision, "anomaly" computes the score too,
        and is far longer.
        """
        rules = self._exported(attacks_only)
        result = result or ("class" if len(self.classes_) > 1 else "anomaly")
        writer = SqlWriter(self.schema_, self.column_kinds_, dialect, cells_of)
        threshold = self.alert_threshold_
        if result != "anomaly" or threshold is None or threshold.rate is None:
            return writer.expression(rules, result)
        if attacks_only and threshold.value <= self.decision_threshold:
            return writer.expression(rules, result)  # Every known attack is still flagged.
        return self._sql_by_score(writer, rules, threshold.value)
