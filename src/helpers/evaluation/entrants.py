"""Name the reader's detectors that enter a comparison."""

from collections.abc import Container, Iterable
from typing import Any

from helpers.detectors.registry import make_detector
from helpers.evaluation.own_code import follow_edits


def named_extras(detectors: Iterable[Any], taken: Container[str]) -> dict[str, Any]:
    """Make a reader's own detectors, each under a name that is not `taken`.

    >>> list(named_extras(["kmeans", "sklearn.svm:SVC", "sklearn.svm:SVC"], ["kmeans"]))
    ['kmeans (extra)', 'SVC', 'SVC (extra)']
    """
    follow_edits()
    models: dict[str, Any] = {}
    for detector in detectors:
        if isinstance(detector, str):
            name = detector.rpartition(":")[2]
        else:
            name = getattr(detector, "__name__", type(detector).__name__)
        while name in models or name in taken:
            name += " (extra)"
        models[name] = make_detector(detector)
    return models
