"""The ensemble."""

CLASSES = {
    "ensemble": "helpers.detectors.ensemble.detector:EnsembleDetector",
    "prototypes": "helpers.detectors.ensemble.prototypes:Prototypes",
    "number tail": "helpers.detectors.ensemble.tails:NumberTail",
    "category tail": "helpers.detectors.ensemble.tails:CategoryTail",
    "score tail": "helpers.detectors.ensemble.tails:ScoreTail",
}
