"""The ensemble and the rule book of format version 1, which still score but no longer learn."""

from typing import Any

CLASSES = {
    "first ensemble": "helpers.analysis.archive.retired.ensemble:FirstEnsemble",
    "first rule book": "helpers.analysis.archive.retired.rule_book:FirstRuleBook",
}


def _retire_ensemble(record: Any) -> None:
    record.name, fields = "first ensemble", record.fields
    fields["trees_"] = fields.pop("forest_").fields["trees_"]
    for key in ("tails_", "prototypes_", "calibrations_"):
        fields[key] = tuple(part.fields for part in fields[key])


def _retire_rule_book(record: Any) -> None:
    record.name, boxes = "first rule book", record.fields.pop("boxes_").fields
    record.fields.update(
        allowed_=boxes["allowed"], box_classes_=boxes["classes"], risks_=boxes["risks"]
    )


MIGRATIONS = {1: {"ensemble": _retire_ensemble, "rule book": _retire_rule_book}}
