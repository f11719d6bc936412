"""A rule book's rules as text, JSON and SQL."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from helpers.detectors.core.schema import EMPTY
from helpers.detectors.ifrscad.conditions import Choice, Range, number_text, quoted

_OPERANDS = {
    "number": "CAST({} AS DOUBLE PRECISION)",
    "time": "EXTRACT(EPOCH FROM {})",
    "text": "CAST({} AS VARCHAR)",
    "code": "{}",  # Categories that are numbers or booleans: SQL casts the literal instead.
}


@dataclass(frozen=True)
class Rule:
    """One line of a rule book.

    Attributes
    ----------
    number : int
        Its place in the list, from 1. The first rule that applies to a row decides it.
    applies : {"if", "unless", "otherwise"}
        If all its conditions hold; unless they all hold; or always, as the list's last line.
    conditions : tuple
        Ranges and choices, in original units.
    label : object
        The class that `predict` gives.
    anomaly : bool
        What `is_anomaly` gives.
    support, errors : int
        The training rows that it decides, and those among them whose flag is wrong.
    """

    number: int
    applies: Literal["if", "unless", "otherwise"]
    conditions: tuple[Range | Choice, ...]
    label: Any
    anomaly: bool
    support: int
    errors: int

    @property
    def premise(self) -> str:
        """The conditions, joined."""
        return " AND ".join(map(str, self.conditions)) or "any row"


def verdict_text(rule: Rule, normal_label: Any) -> str:
    """Return what a rule concludes, with the class where it adds anything."""
    if not rule.anomaly:
        return "normal"
    return "anomaly" if rule.label == normal_label else f"anomaly (class {quoted(str(rule.label))})"


def rules_text(rules: Sequence[Rule], normal_label: Any) -> str:
    """Return one line per rule."""
    lines = ["The first rule that applies decides. An empty cell fails a limit unless it is named."]
    for rule in rules:
        premise = "" if rule.applies == "otherwise" else f"{rule.premise} THEN "
        lines.append(
            f"{rule.number}. {rule.applies.upper()} {premise}{verdict_text(rule, normal_label)}"
            f"  [{rule.support:,} training rows, {rule.errors:,} wrong]"
        )
    return "\n".join(lines)


def rules_json(rules: Sequence[Rule]) -> str:
    """Return the rules as a JSON list, with the fields of `Rule`, `Range` and `Choice`."""
    return json.dumps([asdict(rule) for rule in rules], indent=2, ensure_ascii=False, default=str)


def rules_sql(rules: Sequence[Rule], kinds: Mapping[str, str], result: str) -> str:
    """Return a CASE expression; `kinds` says how to read each column (see `_OPERANDS`)."""
    lines: list[str] = []
    for rule in rules:
        value = _literal(
            {"class": rule.label, "anomaly": rule.anomaly, "rule": rule.number}[result]
        )
        test = " AND ".join(_test(part, kinds[part.column]) for part in rule.conditions) or "TRUE"
        if rule.applies == "otherwise":
            lines.append(f"  ELSE {value}" if lines else f"  WHEN TRUE THEN {value}")
        else:
            test = f"({test}) IS NOT TRUE" if rule.applies == "unless" else test
            lines.append(f"  WHEN {test} THEN {value}")
    return "\n".join(["CASE", *lines, "END"])


def _test(condition: Range | Choice, kind: str) -> str:
    column = '"' + condition.column.replace('"', '""') + '"'
    operand = _OPERANDS[kind].format(column)
    if isinstance(condition, Choice):
        listed = [value for value in condition.values if value != EMPTY or kind == "text"]
        test = f"{operand} IN ({', '.join(map(_literal, listed))})" if listed else "FALSE"
        test = f"({test} OR {column} IS NULL)" if EMPTY in condition.values else test
        return f"({test}) IS NOT TRUE" if condition.negated else test
    low, high = condition.at_least, condition.below
    limits = [(">=", low), ("<", high)]
    if low is not None and high == np.nextafter(low, np.inf):
        limits = [("=", low)]
    tests = [f"{operand} {sign} {_literal(limit)}" for sign, limit in limits if limit is not None]
    test = " AND ".join(tests) or f"{column} IS NOT NULL"
    return f"({test} OR {column} IS NULL)" if condition.or_empty else test


def _literal(value: Any) -> str:
    if isinstance(value, bool | int):
        return str(value).upper()
    if isinstance(value, float):
        text = number_text(value)
        # SQL reads digits as a decimal, whose conversion can miss a long number's last bit.
        return f"{text}e0" if len(text) > 15 and "e" not in text else text
    return "'" + str(value).replace("'", "''") + "'"
