"""Make a detector from its name, its import path or an existing estimator."""

import inspect
import pkgutil
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from helpers.detectors.adapters import (
    ClassifierAdapter,
    DensityAdapter,
    OutlierAdapter,
    PlainAdapter,
    kind_of,
)
from helpers.detectors.base import Detector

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
        an estimator from scikit-learn, PyOD or your own code, which is copied. It may be a
        pipeline, a parameter search, a density model, or a plain class with `fit`,
        `anomaly_score` and `is_anomaly`.
    **parameters
        Passed to the estimator. Any classifier also takes `normal_label`, and a density model
        `contamination`.

    Notes
    -----
    Another library's estimator gets standardised, one-hot columns, and no guard. The raw columns
    go to an estimator that has `anomaly_score`, and to a pipeline that ends in one or starts with
    a ``ColumnTransformer``.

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
    ours: dict[str, Any] = {
        name: parameters.pop(name)
        for name in ("normal_label", "contamination")
        if name in parameters and not _takes(detector, name)
    }
    adapted = _adapted(_configured(detector, parameters))
    return _configured(adapted, ours) if ours else adapted


def _adapted(estimator: Any) -> Any:
    if isinstance(estimator, Detector | PlainAdapter):
        return estimator
    kind, name = kind_of(estimator), type(estimator).__name__
    if hasattr(estimator, "anomaly_score"):
        tagged = isinstance(estimator, BaseEstimator) and kind == get_tags(estimator).estimator_type
        return estimator if tagged else PlainAdapter(estimator)
    if _reads_raw_columns(estimator):
        return PlainAdapter(_adapted(estimator[-1]), estimator[:-1] if len(estimator) > 1 else None)
    if kind == "classifier":
        return ClassifierAdapter(estimator)
    if not (hasattr(estimator, "score_samples") or hasattr(estimator, "decision_function")):
        raise TypeError(
            f"{name} cannot score new rows: it has no anomaly_score, score_samples or "
            "decision_function (LocalOutlierFactor needs novelty=True)."
        )
    flags = hasattr(estimator, "predict") and kind in (None, "outlier_detector")
    return OutlierAdapter(estimator) if flags else DensityAdapter(estimator)


def _reads_raw_columns(estimator: Any) -> bool:
    """Whether this is a pipeline that picks columns by name, or ends in a detector like ours."""
    steps = [step for _, step in estimator.steps] if hasattr(estimator, "named_steps") else [None]
    return hasattr(steps[0], "transformers") or hasattr(steps[-1], "anomaly_score")


def _find_class(name: str) -> Any:
    path = (DETECTORS | VARIANTS).get(name, name)
    if ":" not in path:
        known = ", ".join(DETECTORS | VARIANTS)
        raise ValueError(f"Unknown detector {name!r}. Choose from {known}, or give 'module:Class'.")
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot import the detector {name!r}: {error}") from error


def _takes(detector: Any, name: str) -> bool:
    parameters = inspect.signature(detector if isinstance(detector, type) else type(detector))
    return name in parameters.parameters


def _configured(detector: Any, parameters: dict[str, Any]) -> Any:
    if isinstance(detector, type):
        return detector(**parameters)
    if isinstance(detector, PlainAdapter) and not parameters.keys() <= vars(detector).keys():
        return clone(detector).set_params(estimator=_configured(detector.estimator, parameters))
    estimator = clone(detector, safe=False)
    if hasattr(estimator, "set_params"):
        return estimator.set_params(**parameters) if parameters else estimator
    if unknown := parameters.keys() - vars(estimator).keys():
        raise ValueError(f"{type(estimator).__name__} has no parameter {min(unknown)!r}.")
    vars(estimator).update(parameters)
    return estimator
