"""Metrics, protocols, significance tests and the experiment runner."""

from importlib import import_module
from typing import Any

# They need the file readers and the plots, so they lie in `helpers.bench`, and load when asked for.
_BENCH = {"compare": "comparing", "Comparison": "comparison", "as_dataset": "own_data"}


def __getattr__(name: str) -> Any:
    if name not in _BENCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"helpers.bench.{_BENCH[name]}"), name)
