"""Format version 2, in which the model and its detector each had a threshold."""

from helpers.analysis.archive.records import Record

_CLASSES = {
    "guard": "range check",
    "fence": "number range",
    "roster": "known categories",
    "ensemble": "second ensemble",
    "category scale": "category encoding",
    "category grid": "category encoding",
}
_FIELDS = {
    "guard_": "range_check_",
    "glare": "excess",
    "cuts": "edges",
}


def upgrade(record: Record) -> None:
    """Edit a record until it suits version 3."""
    if record.name == "category scale":
        record.fields["common"] = record.fields.pop("kept")
    record.name = _CLASSES.get(record.name, record.name)
    fields = record.fields = {_FIELDS.get(key, key): item for key, item in record.fields.items()}
    if record.name in ("model", "first model"):
        fields["detector"].fields["alert_threshold_"] = fields.pop("threshold")
        if behaviour := fields.pop("behaviour", None):  # The rest served an earlier ranking.
            fields["parties"] = behaviour.fields["parties"]
    if record.name == "second ensemble":
        for key in ("grid_", "landmarks_", "tails_"):
            fields[key] = fields[key] and fields[key].fields
    if record.name == "parties":
        fields.update(actors=(fields["actor"],), partners=fields["key"][len(fields["actor"]) :])
    if record.name in ("column", "first column"):
        # Only a column of numbers had a unit, and only a reason's wording marked a time.
        numeric = fields["role"] == "number" or fields.get("unit") is not None
        kind = fields.get("kind", "word").replace("as written", "word")
        part = (
            "who"
            if fields.get("identity")
            else "when"
            if fields["why"] == "a timestamp"
            else "what"
        )
        fields.update(kind=None if numeric else kind, part=part, unit=fields.get("unit") or "")
