"""Records and their values as JSON, with each array in a member of its own."""

import math
import zipfile
from typing import Any

import numpy as np

from helpers.analysis.archive.records import Record


def array_member(number: int) -> str:
    """Return where an array lies in the zip file."""
    return f"arrays/{number}.npy"


def encode(value: Any, arrays: list[Any]) -> Any:
    """Return JSON for `value`, whose arrays are appended to `arrays`."""

    def each(items: Any) -> Any:
        if not isinstance(items, dict):
            return [encode(item, arrays) for item in items]
        if not all(isinstance(name, str) for name in items):
            raise TypeError("A model file holds only dictionaries whose keys are text.")
        return {name: encode(item, arrays) for name, item in items.items()}

    if isinstance(value, np.ndarray | np.generic):
        if value.dtype == object:
            return {"objects": each(value.tolist())}
        arrays.append(value)
        return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    if type(value) in (list, tuple, dict):
        return {type(value).__name__: each(value)}
    if not isinstance(value, Record):
        raise TypeError(f"{type(value)} is not among the classes in analysis/archive/classes.py.")
    settings = {"settings": each(value.settings)} if value.settings else {}
    return {"class": value.name, "fields": each(value.fields)} | settings


class Decoder:
    """Undoes `encode`, for a file of any version."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = set(archive.namelist())

    def decode(self, node: Any) -> Any:
        """Return the value, with a `Record` for each object."""
        match node:
            case None | int() | float() | str():
                return node
            case {"float": str(text)}:
                return float(text)
            case {"list": list(items)}:
                return [*map(self.decode, items)]
            case {"tuple": list(items)}:
                return (*map(self.decode, items),)
            case {"objects": list(items)}:
                return np.array([*map(self.decode, items)], dtype=object)
            case {"dict": dict(items)}:
                return self._each(items)
            case {"array": int(number)}:
                return self._array(number)
            case {"scalar": int(number)}:
                return self._array(number)[()]
            case {"class": str(name), "fields": dict(parameters), "fitted": dict(fitted)}:
                # An estimator, as version 1 wrote it.
                return Record(name, self._each(fitted), self._each(parameters))
            case {"class": str(name), "fields": dict(fields)}:
                return Record(name, self._each(fields), self._each(node.get("settings", {})))
        raise ValueError("it holds a value of an unknown kind")

    def _each(self, items: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(item) for name, item in items.items()}

    def _array(self, number: int) -> Any:
        name = array_member(number)
        self._unread.remove(name)  # Once each, or the limit on size would mean nothing.
        with self._archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
