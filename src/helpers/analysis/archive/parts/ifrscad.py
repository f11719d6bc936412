"""IFRSCAD."""

CLASSES = {
    "ifrscad": "helpers.detectors.ifrscad.classifier:IFRSCAD",
    "relation": "helpers.detectors.ifrscad.relation:Relation",
    "approximations": "helpers.fuzzy.rough:Approximations",
    "number scale": "helpers.detectors.ifrscad.levels:NumberScale",
    "category scale": "helpers.detectors.ifrscad.levels:CategoryScale",
}
