"""Make a detector from its name, its import path or an existing estimator."""

import pkgutil
from typing import Any

from sklearn.base import ClassifierMixin, clone

from helpers.detectors.adapters import ClassifierAdapter, OutlierAdapter

DETECTORS = {
    "kmeans": "helpers.detectors.classic.kmeans:KMeansDetector",
    "gmm": "helpers.detectors.classic.mixture:MixtureDetector",
    "spectral": "helpers.detectors.classic.spectral:SpectralDetector",
    "ward": "helpers.detectors.classic.ward:WardDetector",
    "dbscan": "helpers.detectors.classic.dbscan:DBSCANDetector",
    "iforest": "helpers.detectors.classic.iforest:IsolationForestDetector",
    "vae-dose": "helpers.detectors.classic.vae_dose:VAEDoSEDetector",
    "cuckoo": "helpers.detectors.fcbct.cuckoo:CuckooDetector",
    "fcbct": "helpers.detectors.fcbct.classifier:FCBCT",
    "ifrscad": "helpers.detectors.ifrscad.classifier:IFRSCAD",
}
"""The papers' ten methods."""

VARIANTS = {
    "ensemble": "helpers.detectors.ensemble.detector:EnsembleDetector",
    "fcbct-plus": "helpers.detectors.fcbct.plus:FCBCTPlus",
    "rulebook": "helpers.detectors.rulebook.classifier:RuleBook",
}
"""The book's own improvements on them."""


def make_detector(detector: Any, /, **parameters: Any) -> Any:
    """Return an unfitted estimator with `anomaly_score` and `is_anomaly`.

    Parameters
    ----------
    detector : str or estimator
        One of the book's names, such as ``"iforest"``; an import path, ``"module:Class"``; or
        an estimator from scikit-learn, PyOD or your own code, which is copied.
    **parameters
        Passed to the estimator.

    Examples
    --------
    >>> rows = [[0.0], [0.1], [0.2], [0.3]]
    >>> model = make_detector("sklearn.svm:OneClassSVM", nu=0.1).fit(rows)
    >>> model.is_anomaly([[9.0]]).tolist()
    [True]
    """
    if isinstance(detector, str):
        detector = _find_class(detector)
    if not hasattr(detector, "fit"):
        raise TypeError(f"{detector!r} is not an estimator: it has no fit method.")
    if hasattr(detector, "anomaly_score"):
        return _configured(detector, parameters)
    if issubclass(detector if isinstance(detector, type) else type(detector), ClassifierMixin) or (
        getattr(detector, "steps", None) and isinstance(detector[-1], ClassifierMixin)
    ):
        normal_label = parameters.pop("normal_label", 0)
        return ClassifierAdapter(_configured(detector, parameters), normal_label)
    estimator = _configured(detector, parameters)
    if not (hasattr(estimator, "score_samples") or hasattr(estimator, "decision_function")):
        raise TypeError(
            f"{type(estimator).__name__} cannot score new rows: it has no anomaly_score, "
            "score_samples or decision_function (LocalOutlierFactor needs novelty=True)."
        )
    return OutlierAdapter(estimator)


def _find_class(name: str) -> Any:
    path = (DETECTORS | VARIANTS).get(name, name)
    if ":" not in path:
        known = ", ".join(DETECTORS | VARIANTS)
        raise ValueError(f"Unknown detector {name!r}. Choose from {known}, or give 'module:Class'.")
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot import the detector {name!r}: {error}") from error


def _configured(detector: Any, parameters: dict[str, Any]) -> Any:
    if isinstance(detector, type):
        return detector(**parameters)
    estimator = clone(detector, safe=False)
    return estimator.set_params(**parameters) if parameters else estimator
