"""The rule book."""

CLASSES = {
    "rule book": "helpers.detectors.rulebook.classifier:RuleBook",
    "boxes": "helpers.detectors.rulebook.covering:Boxes",
}
