"""Follow one row down a rule book as a reader would: from the exported rules and the raw cells."""

import json
from typing import Any

import pandas as pd

from helpers.detectors.core.schema import EMPTY
from helpers.detectors.ifrscad.conditions import Choice, Range, number_text


def check_conditions(exported: str, number: int, row: pd.Series) -> pd.DataFrame:
    """Return each condition of one rule in `RuleBook.to_json`, the row's value, and if it holds."""
    return _checked(json.loads(exported)[number - 1], row)


def trace(exported: str, row: pd.Series) -> pd.DataFrame:
    """Return one line per rule up to the one that decides, each with a condition that fails."""
    lines = []
    for rule in json.loads(exported):
        checked = _checked(rule, row)
        failed = checked[~checked["holds"]]
        applies = failed.empty != (rule["applies"] == "unless")
        evidence = ["none", ""] if failed.empty else failed.iloc[0].tolist()[:2]
        lines.append([rule["number"], rule["applies"], *evidence, applies])
        if applies:
            break
    columns = ["rule", "form", "first condition that fails", "the row's value", "decides"]
    return pd.DataFrame(lines, columns=columns)


def _checked(rule: dict[str, Any], row: pd.Series) -> pd.DataFrame:
    lines = []
    for fields in rule["conditions"]:
        value = row[fields["column"]]
        if "values" in fields:
            text = EMPTY if pd.isna(value) else str(value)
            lines.append(
                (str(Choice(**fields)), text, (text in fields["values"]) != fields["negated"])
            )
        else:
            limits = Range(**fields)
            inside = (limits.at_least is None or value >= limits.at_least) and (
                limits.below is None or value < limits.below
            )
            holds = limits.or_empty if pd.isna(value) else inside
            lines.append((str(limits), number_text(value), holds))
    return pd.DataFrame(lines, columns=["condition", "the row's value", "holds"]).astype(
        {"holds": bool}
    )
