"""The transformers in front of the detector."""

CLASSES: dict[str, str] = {}
