"""The ensemble."""

CLASSES = {
    "ensemble": "helpers.detectors.ensemble.detector:EnsembleDetector",
    "grid": "helpers.detectors.ensemble.grid:Grid",
    "landmarks": "helpers.detectors.ensemble.landmarks:Landmarks",
    "tails": "helpers.detectors.ensemble.floods:Tails",
}
