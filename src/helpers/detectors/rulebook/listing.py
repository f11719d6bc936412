"""What any fitted list of rules can do: decide rows, give reasons, and be exported."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.schema import Schema, as_frame
from helpers.detectors.ifrscad.conditions import Choice, Range
from helpers.detectors.ifrscad.failures import failure_text, name_unseen
from helpers.detectors.rulebook.export import Rule, rules_json, rules_text
from helpers.detectors.rulebook.sql import rules_sql

_MOST_NAMED = 4


def holds(schema: Schema, conditions: Sequence[Range | Choice], values: FloatArray) -> BoolArray:
    """Return, with a line for each condition, whether each row of `Schema.values` meets it."""
    positions = {name: at for at, name in enumerate(schema.names)}
    met = np.ones((len(conditions), len(values)), dtype=bool)
    for line, condition in zip(met, conditions, strict=True):
        at = positions[condition.column]
        column = values[:, at]
        if isinstance(condition, Choice):
            listed = set(condition.values)
            # The last entry is for a category that training lacked.
            allowed = [name in listed for name in schema.categories[at] or ()] + [False]
            line &= np.array(allowed)[column.astype(np.int64)] != condition.negated
            continue
        line &= column >= (-np.inf if condition.at_least is None else condition.at_least)
        if condition.below is not None:
            line &= column < condition.below
        if condition.or_empty:
            line |= np.isnan(column)
    return met


def deciding_lines(schema: Schema, rules: Sequence[Rule], values: FloatArray) -> IntArray:
    """Return the position of the first rule that applies to each row."""
    lines, values = np.zeros(len(values), dtype=np.int64), np.asfortranarray(values)
    for at, rule in reversed(list(enumerate(rules))):
        lines[holds(schema, rule.conditions, values).all(axis=0) != (rule.applies == "unless")] = at
    return lines


class RuleListing(AnomalyClassifier):
    """A classifier that is an ordered list of rules.

    `counts_` has the training rows of each class that each line decides. `column_kinds_` says how
    SQL must read each column: see `sql.column_kind`.
    """

    _saved: ClassVar[tuple[str, ...]] = ("counts_", "column_kinds_")
    counts_: IntArray
    column_kinds_: tuple[str, ...]

    @abstractmethod
    def _rules(self) -> Sequence[Rule]:
        """Return the lines, with the closing "otherwise"."""

    def _lines(self, values: FloatArray) -> IntArray:
        return deciding_lines(self.schema_, self._rules(), values)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        counts, classes = self.counts_.astype(np.float64), self.classes_.tolist()
        # A line's own class always leads, even where no training row reached it.
        own = [classes.index(rule.label) for rule in self._rules()]
        counts[np.arange(len(counts)), own] = counts.max(axis=1) + 1
        return (counts / counts.sum(axis=1, keepdims=True))[self._lines(values)]

    def _flag_values(self, values: FloatArray) -> BoolArray:
        self._normal_code()
        return np.array([rule.anomaly for rule in self._rules()])[self._lines(values)]

    def apply(self, X: Any) -> IntArray:
        """Return the number of the rule that decides each row."""
        return self._in_chunks(self._lines, self._read(X)) + 1

    def verdicts(self, X: Any) -> NDArray[np.object_]:
        """Return "known" where an attack rule fires, "novel" for any other alert, or "normal"."""
        lines = self.apply(X) - 1
        return np.array([rule.verdict for rule in self._rules()], dtype=object)[lines]

    def explain(self, X: Any, *, numbered: bool = True) -> list[str]:
        """Return the rule that decides each row or, for a novel row, the conditions that it fails.

        Pass ``numbered=False`` if the reader will not see this list, and so cannot use its numbers.
        """
        texts = self._per_row(lambda rows: self._reasons(rows, numbered), X).tolist()
        return name_unseen(texts, self.schema_, as_frame(self, X, reset=False))

    def _reasons(self, values: FloatArray, numbered: bool) -> NDArray[np.object_]:
        rules, lines = self._rules(), self._lines(values)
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
            parts = [
                failure_text(self.schema_, at, row[at], need) for at, need in failed[:_MOST_NAMED]
            ]
            texts.append(
                opening + "; ".join(parts + ["and other columns"] * (len(failed) > len(parts)))
            )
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
        rules = self._rules()
        if not attacks_only:
            return rules
        # The attack rules come first, so they keep their numbers.
        known = [rule for rule in rules if rule.verdict == "known"]
        rest = self.counts_[len(known) :].sum(axis=0)
        code, support = self._normal_code(), int(rest.sum())
        label, errors = self.classes_.tolist()[code], support - int(rest[code])
        return [*known, Rule(len(known) + 1, "otherwise", (), label, False, support, errors)]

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
        """
        rules = self._exported(attacks_only)
        result = result or ("class" if len(self.classes_) > 1 else "anomaly")
        return rules_sql(rules, self.schema_, self.column_kinds_, result, dialect)
