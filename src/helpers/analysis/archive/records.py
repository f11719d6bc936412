"""A model as plain data, in which each object is a record of its class's name and its fields."""

import dataclasses
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from helpers.analysis.archive.classes import CLASSES

_NAMES = {path: name for name, path in CLASSES.items()}


@dataclass
class Record:
    """One stored object.

    Attributes
    ----------
    name : str
        A key of `CLASSES`.
    fields : dict
        What scoring reads.
    settings : dict
        An estimator's other parameters, which only say how it was fitted.
    """

    name: str
    fields: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)


def describe(value: Any) -> Any:
    """Replace each object within `value` by its record."""
    name = _NAMES.get(f"{type(value).__module__}:{type(value).__qualname__}")
    if name is None:
        return _each(describe, value)
    fields = {key: getattr(value, key) for key in _field_names(type(value)) if hasattr(value, key)}
    parameters = value.get_params(deep=False) if _is_estimator(type(value)) else {}
    settings = {key: _setting(item) for key, item in parameters.items() if key not in fields}
    return Record(name, describe(fields), settings)


def migrate(value: Any, upgrade: Callable[[Record], None]) -> None:
    """Edit each record within `value`, the outermost first."""
    if isinstance(value, Record):
        upgrade(value)
        value = value.fields
    _each(lambda item: migrate(item, upgrade), value)


def build(value: Any) -> Any:
    """Undo `describe`. Fields and settings that a class no longer has are passed over."""
    if not isinstance(value, Record):
        return _each(build, value)
    if value.name not in CLASSES:
        raise ValueError(f"it names the unknown class {value.name!r}")
    kind = pkgutil.resolve_name(CLASSES[value.name])
    fields = {key: build(value.fields[key]) for key in _field_names(kind) if key in value.fields}
    if not _is_estimator(kind):
        return kind(**fields)
    estimator = kind()
    known = estimator.get_params(deep=False).keys() - {"n_jobs"}  # That was another machine's.
    settings = {key: item for key, item in value.settings.items() if key in known}
    vars(estimator).update({key: item for key, item in settings.items() if _is_scalar(item)})
    vars(estimator).update(fields)
    return estimator


def _is_estimator(kind: type) -> bool:
    return hasattr(kind, "_saved")


def _field_names(kind: Any) -> list[str]:
    if _is_estimator(kind):
        return [key for base in reversed(kind.__mro__) for key in vars(base).get("_saved", ())]
    if issubclass(kind, tuple):
        return list(kind._fields)
    return [
        each.name
        for each in dataclasses.fields(kind)
        if each.init and each.metadata.get("saved", True)
    ]


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str | np.generic)


def _setting(value: Any) -> Any:
    """Put in words a parameter that may be any object, such as a list of estimators."""
    return value if _is_scalar(value) else {"text": repr(value)}


def _each(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to the items of a plain container; return anything else as it is."""
    if type(value) is dict:
        return {key: function(item) for key, item in value.items()}
    return type(value)(map(function, value)) if type(value) in (list, tuple) else value
