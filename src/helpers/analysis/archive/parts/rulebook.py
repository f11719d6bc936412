"""The rule book."""

CLASSES = {
    "rule book": "helpers.detectors.rulebook.classifier:RuleBook",
    "rule": "helpers.detectors.rulebook.export:Rule",
    "range": "helpers.detectors.ifrscad.conditions:Range",
    "choice": "helpers.detectors.ifrscad.conditions:Choice",
    "rule grades": "helpers.detectors.rulebook.grades:Grades",
    "rule grid": "helpers.detectors.rulebook.grid:Grid",
    "number grid": "helpers.detectors.rulebook.grid:NumberGrid",
    "category grid": "helpers.detectors.rulebook.grid:CategoryGrid",
}
