"""One line of a rule book, and a list of them as text and JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from helpers.detectors.rules.conditions import Condition, quoted

Verdict = Literal["normal", "known", "novel"]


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
    conditions: tuple[Condition, ...]
    label: Any
    anomaly: bool
    support: int
    errors: int

    @property
    def premise(self) -> str:
        """The conditions, joined."""
        return " AND ".join(map(str, self.conditions)) or "any row"

    @property
    def verdict(self) -> Verdict:
        """Whether its rows are normal, match a known attack, or are merely unlike normal rows."""
        return "normal" if not self.anomaly else "known" if self.applies == "if" else "novel"

    @property
    def conclusion(self) -> str:
        """The verdict in words. A novel row's class would be a guess, so it is left out."""
        known = f"known attack (class {quoted(str(self.label))})"
        return known if self.verdict == "known" else self.verdict


def rules_text(rules: Sequence[Rule]) -> str:
    """Return one line per rule."""
    lines = ["The first rule that applies decides. An empty cell fails a limit unless it is named."]
    if len(rules) > 1 and not (rules[-2].anomaly or rules[-1].anomaly):
        lines[0] += " The normal rules change no verdict here: they serve to rank the rows."
    for rule in rules:
        premise = "" if rule.applies == "otherwise" else f"{rule.premise} THEN "
        lines.append(
            f"{rule.number}. {rule.applies.upper()} {premise}{rule.conclusion}"
            f"  [{rule.support:,} training rows, {rule.errors:,} wrong]"
        )
    return "\n".join(lines)


def rules_json(rules: Sequence[Rule]) -> str:
    """Return the rules as a JSON list, with the fields of `Rule`, `Range` and `Choice`."""
    records = [asdict(rule) | {"verdict": rule.verdict} for rule in rules]
    return json.dumps(records, indent=2, ensure_ascii=False, default=str)
