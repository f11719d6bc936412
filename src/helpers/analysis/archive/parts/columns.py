"""The columns' roles and the label."""

CLASSES = {
    "column": "helpers.analysis.columns.roles:Column",
    "labelling": "helpers.analysis.columns.labels:Labelling",
}
