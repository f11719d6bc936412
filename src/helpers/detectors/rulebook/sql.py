"""A rule book as one SQL expression, which reads each column as the model did.

An engine may load the same file's ports as integers, floats or text, and its truth values as
booleans, numbers or text. So a number is always cast, and a category is compared as text with each
spelling that an engine could give it.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.core.schema import EMPTY, Schema
from helpers.detectors.rulebook.export import Rule
from helpers.detectors.rules.conditions import Choice, Condition, number_text

# Operands are written in DuckDB's dialect, for the column c. Each gives NULL for what is no number.
_TEXT = "CAST(c AS TEXT)"
# By way of text, or DuckDB would turn TRY_CAST into the type of a file's column, and then fail.
_TRIED = f"TRY_CAST(NULLIF(LOWER({_TEXT}), 'nan') AS DOUBLE)"
_MATCHED = (
    f"CASE WHEN REGEXP_MATCHES({_TEXT}, '^ *[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)? *$') "
    f"THEN CAST({_TEXT} AS DOUBLE) END"
)
_NUMBERS = {
    "duckdb": _TRIED,
    "sqlite": "CASE WHEN CAST(c AS DOUBLE) = c OR CAST(c AS INT) = c THEN CAST(c AS DOUBLE) END",
    "postgres": _MATCHED,
    "mysql": _MATCHED,
    "spark": _TRIED,
    "bigquery": _TRIED,
    "snowflake": _TRIED,
    "trino": _TRIED,
}
_INFINITE = (
    f"CASE WHEN LOWER({_TEXT}) LIKE 'inf%' THEN 1e308 WHEN LOWER({_TEXT}) LIKE '-inf%' THEN -1e308 "
    "ELSE {} END"
)
_TRUTH = (
    f"CASE WHEN LOWER({_TEXT}) IN ('true', '1', '1.0') THEN 1 "
    f"WHEN LOWER({_TEXT}) IN ('false', '0', '0.0') THEN 0 END"
)
_RESULTS = {"class": "label", "anomaly": "anomaly", "rule": "number", "verdict": "verdict"}
_EMPTY_MARKS = ("-", "(empty)")
_TRUTHS = {
    ("true", "t", "yes", "y"): ("true", "True", "TRUE", "T", "t", "1", "1.0"),
    ("false", "f", "no", "n"): ("false", "False", "FALSE", "F", "f", "0", "0.0"),
}

DIALECTS = tuple(_NUMBERS)
"""The engines for which SQL can be written."""


def column_kind(dtype: Any, categories: tuple[str, ...] | None, column: FloatArray) -> str:
    """Say how SQL must read a column: as "text", a "time", a "truth", a "number" or "unbounded"."""
    if categories is not None:
        return "text"
    number = "unbounded" if np.isinf(column).any() else "number"
    return {"m": "time", "M": "time", "b": "truth"}.get(getattr(dtype, "kind", ""), number)


def rules_sql(
    rules: Sequence[Rule], schema: Schema, kinds: Sequence[str], result: str, dialect: str
) -> str:
    """Return a CASE expression, after a comment that names its dialect."""
    if result not in _RESULTS:
        raise ValueError(f"result must be one of {', '.join(_RESULTS)}, not {result!r}.")
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}.")
    writer = _Writer(schema, kinds, dialect)
    *values, otherwise = (writer.literal(getattr(rule, _RESULTS[result])) for rule in rules)
    while values and values[-1] == otherwise:
        values.pop()
    lines = []
    for rule, value in zip(rules, values, strict=False):
        tests = [writer.test(condition) for condition in rule.conditions]
        if rule.applies == "unless":
            # A line for each column, since engines limit the depth of an expression.
            lines += [f"  WHEN NOT COALESCE({test}, FALSE) THEN {value}" for test in tests]
        else:
            lines.append(f"  WHEN {' AND '.join(tests) or 'TRUE'} THEN {value}")
    lines = lines or [f"  WHEN TRUE THEN {otherwise}"]
    return "\n".join([f"/* dialect: {dialect} */", "CASE", *lines, f"  ELSE {otherwise}", "END"])


def spellings(category: str, categories: Collection[str]) -> list[str]:
    """Return the texts that an engine may give for a category, except another category's name.

    >>> spellings("80", {"80", "443"})
    ['80', '80.0']
    """
    texts = list(_EMPTY_MARKS) if category == EMPTY else []
    for words, forms in _TRUTHS.items():
        # "T" may as well be TCP, unless its column has room only for true, false and empty.
        if category.lower() in (words if len(categories) <= 3 else words[:1]):
            texts += forms
    with suppress(ValueError, OverflowError):
        number = float(int(category, 16) if category.lower().startswith("0x") else category)
        texts += [number_text(number), repr(number)]
    return [category, *(text for text in dict.fromkeys(texts) if text not in categories)]


@cache
def _parsed(operand: str) -> Any:
    import sqlglot

    return sqlglot.parse_one(operand, read="duckdb")


class _Writer:
    def __init__(self, schema: Schema, kinds: Sequence[str], dialect: str) -> None:
        self._kinds = dict(zip(schema.names, kinds, strict=True))
        self._categories = dict(zip(schema.names, schema.categories, strict=True))
        self._dialect = dialect

    def literal(self, value: Any) -> str:
        from sqlglot import exp

        if not isinstance(value, float):
            constant = value if isinstance(value, int) else str(value)
            return exp.convert(constant).sql(dialect=self._dialect)
        text = number_text(value)
        # SQL reads digits as a decimal, whose conversion can miss a long number's last bit.
        return f"{text}e0" if len(text) > 15 and "e" not in text else text

    def test(self, condition: Condition) -> str:
        """Return SQL that is true where the condition holds, and false or NULL elsewhere."""
        if isinstance(condition, Choice):
            return self._choice(condition)
        operand, low, high = self._number(condition.column), condition.at_least, condition.below
        if low is not None and low == high:
            return f"{operand} IS NULL"
        limits = [(">=", low), ("<", high)]
        if low is not None and high == np.nextafter(low, np.inf):
            limits = [("=", low)]
        tests = [f"{operand} {sign} {self.literal(at)}" for sign, at in limits if at is not None]
        test = " AND ".join(tests) or f"{operand} IS NOT NULL"
        return f"COALESCE({test}, TRUE)" if condition.or_empty else test

    def _choice(self, condition: Choice) -> str:
        categories = set(self._categories[condition.column] or ())
        padded = any(name != name.strip() for name in categories)
        text = _TEXT if padded else f"TRIM({_TEXT})"
        operand = self._sql(f"COALESCE({text}, '')", condition.column)
        if self._dialect == "mysql":  # It would ignore case, accents and trailing spaces.
            operand = f"CAST({operand} AS BINARY)"
        texts = [form for name in condition.values for form in spellings(name, categories)]
        if not texts:
            return self.literal(condition.negated)
        listed = ", ".join(map(self.literal, dict.fromkeys(texts)))
        return f"{operand} {'NOT ' * condition.negated}IN ({listed})"

    def _number(self, name: str) -> str:
        number = _NUMBERS[self._dialect]
        time = "(JULIANDAY(c) - 2440587.5) * 86400" if self._dialect == "sqlite" else "EPOCH(c)"
        operands = {"unbounded": _INFINITE.format(number), "truth": _TRUTH, "time": time}
        return self._sql(operands.get(self._kinds[name], number), name)

    def _sql(self, operand: str, name: str) -> str:
        from sqlglot import exp

        tree = _parsed(operand).copy()
        for column in list(tree.find_all(exp.Column)):
            column.replace(exp.column(name, quoted=True))
        return str(tree.sql(dialect=self._dialect))
