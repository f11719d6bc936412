"""Format version 1, and the scoring half of the detectors that only it holds.

Their numbers are fixed for good: a saved model must give the scores that it always gave.
"""

from typing import Any, NoReturn

from helpers.analysis.archive.records import Record

_SHAPES = {
    "trimf": ((-2, 0, 2), 1.999998),
    "trapmf": ((-1.5, -0.5, 0.5, 1.5), 1.499999),
    "gaussmf": ((0, 0.8493218002880191), 4.464478532743121),
    "gbellmf": ((1, 2, 0), 31.62276869598668),
    "psigmf": ((-1, 4, 1, -4), 4.453877389407078),
}


def upgrade(record: Record) -> None:
    """Edit a record until it suits version 2. Most lack only a constant of their day."""
    fields = record.fields
    fields |= record.settings  # The parameters that scoring reads lay among the others.
    match record.name:
        case "model":
            record.name = "first model"
        case "column":
            record.name = "first column"
            fields.update(point="decimal", comma="thousands")
        case "autoencoder":
            fields.update(log_variance_limit=20.0)
        case "ellipsoid":
            fields.update(freedom=4)
        case "fcbct-plus":
            fields.update(unlike_=0.5, least_square_=1e-9)
        case "fuzzy clusters":
            parameters, horizon = _SHAPES[fields["shape"]]
            fields.update(shape_parameters=parameters, horizon=horizon, nearest_weight=1e-12)
        case "ensemble":
            record.name = "first ensemble"
            fields["trees_"] = fields.pop("forest_").fields["trees_"]
            for key in ("tails_", "prototypes_", "calibrations_"):
                fields[key] = tuple(part.fields for part in fields[key])
        case "rule book":
            record.name, boxes = "first rule book", fields.pop("boxes_").fields
            fields.update(
                allowed_=boxes["allowed"], box_classes_=boxes["classes"], risks_=boxes["risks"]
            )


class Retired:
    """A detector that refuses to learn."""

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        """Say where to start instead."""
        raise TypeError(
            f"{type(self).__name__} comes from an earlier release's model file, and can only "
            "score. To learn from new rows, start from helpers.detectors.make_detector."
        )

    _fit_points = _fit_values = fit
