"""A rule book as one SQL expression."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from helpers.detectors.core.schema import Schema
from helpers.detectors.rulebook.export import Rule
from helpers.detectors.rulebook.sql_cells import DIALECTS, Cells, spellings
from helpers.detectors.rules.conditions import Choice, Condition, number_text

_RESULTS = {"class": "label", "anomaly": "anomaly", "rule": "number", "verdict": "verdict"}


class SqlWriter:
    """Writes rules about the columns of a `schema`, whose `kinds` are each a `column_kind`.

    Without `cells_of`, each column has its own name in the table, and plain cells.
    """

    def __init__(
        self,
        schema: Schema,
        kinds: Sequence[str],
        dialect: str,
        cells_of: Callable[[str], Cells] | None,
    ) -> None:
        if dialect not in DIALECTS:
            raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}.")
        self._kinds = dict(zip(schema.names, kinds, strict=True))
        self._categories = dict(zip(schema.names, schema.categories, strict=True))
        self.schema, self.dialect, self._cells_of = schema, dialect, cells_of
        self.comment = f"/* dialect: {dialect} */"

    def expression(self, rules: Sequence[Rule], result: str) -> str:
        """Return a CASE expression, after a comment that names its dialect."""
        if result not in _RESULTS:
            raise ValueError(f"result must be one of {', '.join(_RESULTS)}, not {result!r}.")
        *values, otherwise = (getattr(rule, _RESULTS[result]) for rule in rules)
        return f"{self.comment}\n{self.case(rules, values, otherwise)}"

    def case(self, rules: Sequence[Rule], values: Sequence[Any], otherwise: Any) -> str:
        """Return a CASE expression for the value of the first rule that applies."""
        texts, last = [*map(self.literal, values)], self.literal(otherwise)
        while texts and texts[-1] == last:
            texts.pop()
        lines = []
        for rule, text in zip(rules, texts, strict=False):
            tests = [self.test(condition) for condition in rule.conditions]
            if rule.applies == "unless":
                # A line for each column, since engines limit the depth of an expression.
                lines += [f"  WHEN NOT COALESCE({test}, FALSE) THEN {text}" for test in tests]
            else:
                lines.append(f"  WHEN {' AND '.join(tests) or 'TRUE'} THEN {text}")
        lines = lines or [f"  WHEN TRUE THEN {last}"]
        return "\n".join(["CASE", *lines, f"  ELSE {last}", "END"])

    def number(self, name: str) -> str:
        """Return SQL for a column's number, or NULL."""
        return self._cells(name).as_number(self._kinds[name], self.dialect)

    def literal(self, value: Any) -> str:
        """Return a constant as SQL."""
        from sqlglot import exp

        if not isinstance(value, float):
            constant = value if isinstance(value, int) else str(value)
            return exp.convert(constant).sql(dialect=self.dialect)
        text = number_text(value)
        # SQL reads digits as a decimal, whose conversion can miss a long number's last bit.
        return f"{text}e0" if len(text) > 15 and "e" not in text else text

    def test(self, condition: Condition) -> str:
        """Return SQL that is true where the condition holds, and false or NULL elsewhere."""
        if isinstance(condition, Choice):
            return self._choice(condition)
        operand = self.number(condition.column)
        low, high = condition.at_least, condition.below
        if low is not None and low == high:
            return f"{operand} IS NULL"
        limits = [(">=", low), ("<", high)]
        if low is not None and high == np.nextafter(low, np.inf):
            limits = [("=", low)]
        tests = [f"{operand} {sign} {self.literal(at)}" for sign, at in limits if at is not None]
        test = " AND ".join(tests) or f"{operand} IS NOT NULL"
        return f"COALESCE({test}, TRUE)" if condition.or_empty else test

    def _cells(self, name: str) -> Cells:
        return self._cells_of(name) if self._cells_of else Cells((name,))

    def _choice(self, condition: Choice) -> str:
        cells = self._cells(condition.column)
        categories, listed = set(self._categories[condition.column] or ()), set(condition.values)
        guessed = [
            text
            for name in condition.values
            for text in spellings(name, categories, self.dialect)
            if cells.categories.get(text, name) == name
        ]
        known = [text for text, name in cells.categories.items() if name in listed]
        if not guessed + known:
            return self.literal(condition.negated)
        operand = cells.as_text(self.dialect, trimmed=all(c == c.strip() for c in categories))
        texts = ", ".join(map(self.literal, dict.fromkeys(guessed + known)))
        return f"{operand} {'NOT ' * condition.negated}IN ({texts})"
