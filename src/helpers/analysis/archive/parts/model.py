"""The model, its threshold, and what reasons compare a row with."""

CLASSES = {
    "model": "helpers.analysis.fitting.model:Model",
    "threshold": "helpers.analysis.fitting.model:Threshold",
    "usual numbers": "helpers.analysis.results.reasons:UsualNumbers",
    "usual categories": "helpers.analysis.results.reasons:UsualCategories",
}
