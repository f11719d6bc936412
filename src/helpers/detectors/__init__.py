"""The estimators that users get. Each has `anomaly_score` and `is_anomaly`.

Each is imported on first use, so that a program pays only for the methods that it runs.
"""

import pkgutil
from typing import Any

from helpers.detectors.registry import DETECTORS, VARIANTS, make_detector

_PATHS = {path.partition(":")[2]: path for path in (DETECTORS | VARIANTS).values()}

__all__ = ["DETECTORS", "VARIANTS", "make_detector"]
__all__ += sorted(_PATHS)


def __getattr__(name: str) -> Any:
    if name not in _PATHS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(_PATHS[name])


def __dir__() -> list[str]:
    return __all__
