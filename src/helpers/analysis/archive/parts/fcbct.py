"""F-CBCT, its variant, and its clustering alone."""

CLASSES = {
    "cuckoo": "helpers.detectors.fcbct.cuckoo:CuckooDetector",
    "fcbct": "helpers.detectors.fcbct.classifier:FCBCT",
    "fcbct-plus": "helpers.detectors.fcbct.plus:FCBCTPlus",
    "unit space": "helpers.detectors.fcbct.unit_space:UnitSpace",
    "fuzzy clusters": "helpers.fuzzy.clusters:FuzzyClusters",
    "ellipsoid": "helpers.detectors.fcbct.ellipsoids:Ellipsoid",
}

MIGRATIONS = {
    1: {
        "ellipsoid": lambda record: record.fields.update(freedom=4),
        "fcbct-plus": lambda record: record.fields.update(unlike_=0.5, least_square_=1e-9),
    }
}
