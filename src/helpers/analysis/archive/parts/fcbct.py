"""F-CBCT, its variant, and its clustering alone."""

from typing import Any

CLASSES = {
    "cuckoo": "helpers.detectors.fcbct.cuckoo:CuckooDetector",
    "fcbct": "helpers.detectors.fcbct.classifier:FCBCT",
    "fcbct-plus": "helpers.detectors.fcbct.plus:FCBCTPlus",
    "unit space": "helpers.detectors.fcbct.unit_space:UnitSpace",
    "fuzzy clusters": "helpers.fuzzy.clusters:FuzzyClusters",
    "ellipsoid": "helpers.detectors.fcbct.ellipsoids:Ellipsoid",
}

_VERSION_1_SHAPES = {
    "trimf": ((-2, 0, 2), 1.999998),
    "trapmf": ((-1.5, -0.5, 0.5, 1.5), 1.499999),
    "gaussmf": ((0, 0.8493218002880191), 4.464478532743121),
    "gbellmf": ((1, 2, 0), 31.62276869598668),
    "psigmf": ((-1, 4, 1, -4), 4.453877389407078),
}


def _add_shape_constants(record: Any) -> None:
    parameters, horizon = _VERSION_1_SHAPES[record.fields["shape"]]
    record.fields.update(shape_parameters=parameters, horizon=horizon, nearest_weight=1e-12)


MIGRATIONS = {
    1: {
        "fuzzy clusters": _add_shape_constants,
        "ellipsoid": lambda record: record.fields.update(freedom=4),
        "fcbct-plus": lambda record: record.fields.update(unlike_=0.5, least_square_=1e-9),
    }
}
