"""Format version 2, in which the model and its detector each had a threshold."""

from helpers.analysis.archive.records import Record

_CLASSES = {
    "guard": "range check",
    "fence": "number range",
    "roster": "known categories",
    "landmarks": "reference rows",
    "category scale": "category encoding",
    "category grid": "category encoding",
}
_FIELDS = {
    "guard_": "range_check_",
    "landmarks_": "references_",
    "glare": "excess",
    "cuts": "edges",
}


def upgrade(record: Record) -> None:
    """Edit a record until it suits version 3."""
    if record.name == "category scale":
        record.fields["common"] = record.fields.pop("kept")
    record.name = _CLASSES.get(record.name, record.name)
    fields = record.fields = {_FIELDS.get(key, key): item for key, item in record.fields.items()}
    if record.name == "model":
        fields["detector"].fields["alert_threshold_"] = fields.pop("threshold")
