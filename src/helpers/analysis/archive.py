"""The model file: a zip of JSON and NumPy arrays. Loading it runs no code from the file."""

import dataclasses
import json
import math
import pkgutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from helpers.analysis import DetectError
from helpers.analysis.archive_classes import CLASSES
from helpers.analysis.columns.features import used_columns
from helpers.analysis.fitting.model import Model
from helpers.analysis.results.reasons import normal_rows

FORMAT = "anomalybook model"
VERSION = 1
MAX_BYTES = 1_000_000_000

_INDEX = "model.json"
_NAMES = {path: name for name, path in CLASSES.items()}


def save_model(model: Model, path: Path) -> None:
    """Write the model. Equal models give equal bytes."""
    arrays: list[Any] = []
    index = {
        "format": FORMAT,
        "version": VERSION,
        "model": _encode(model, arrays),
        "check_scores": _encode(model.detector.anomaly_score(normal_rows(model.usual)), arrays),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_INDEX, "w") as member:
            member.write(json.dumps(index, allow_nan=False).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def load_model(path: Path | str) -> Model:
    """Read a model, and check that it still gives the scores that it gave when it was saved."""
    if Path(path).is_dir():
        raise DetectError(f"{path} is a folder. Name the model.zip in it.")
    if not Path(path).is_file():
        raise DetectError(f"{path}: there is no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
            if _INDEX not in archive.namelist():
                raise ValueError(f"it lacks {_INDEX}")
            index = json.loads(archive.read(_INDEX))
            if index["format"] != FORMAT:
                raise ValueError("it has another format")
            if index["version"] != VERSION:
                raise ValueError(
                    f"its format is version {index['version']!r}, and this release reads version "
                    f"{VERSION}. Upgrade anomalybook"
                )
            decoder = _Decoder(archive)
            model = decoder.decode(index["model"])
            _check(model, decoder.decode(index["check_scores"]))
    except Exception as error:  # Whatever a damaged file causes, the answer is the same.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise DetectError(
            f"{path} is not a usable model file: {cause[:200].rstrip('.')}."
        ) from error
    return model


def _check(model: Any, expected: Any) -> None:
    if not isinstance(model, Model) or not math.isfinite(model.threshold.value):
        raise ValueError("it holds no model")
    examples = normal_rows(model.usual)
    roles = {
        name: "number" if kind.kind == "f" else "category" for name, kind in examples.dtypes.items()
    }
    if [(column.name, column.role) for column in used_columns(model.columns)] != [*roles.items()]:
        raise ValueError("its columns do not agree")
    if not np.allclose(model.detector.anomaly_score(examples), expected, rtol=1e-6, atol=1e-9):
        raise ValueError("it does not give the scores that it gave when it was saved")


def _encode(value: Any, arrays: list[Any]) -> Any:
    def each(items: Any) -> Any:
        if isinstance(items, dict):
            return {name: _encode(item, arrays) for name, item in items.items()}
        return [_encode(item, arrays) for item in items]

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
    name = _NAMES[f"{type(value).__module__}:{type(value).__qualname__}"]
    if isinstance(value, BaseEstimator):
        fitted = {key: item for key, item in vars(value).items() if _is_fitted_name(key)}
        return {"class": name, "fields": each(value.get_params(deep=False)), "fitted": each(fitted)}
    if isinstance(value, tuple):
        return {"class": name, "fields": each(value._asdict())}  # type: ignore[attr-defined]
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"class": name, "fields": each(fields)}


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = set(archive.namelist())

    def decode(self, node: Any) -> Any:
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
                return {name: self.decode(item) for name, item in items.items()}
            case {"array": int(number)}:
                return self._array(number)
            case {"scalar": int(number)}:
                return self._array(number)[()]
            case {"class": str(name), "fields": dict(fields)}:
                return self._instance(name, fields, node.get("fitted", {}))
        raise ValueError("it holds a value of an unknown kind")

    def _array(self, number: int) -> Any:
        name = f"arrays/{number}.npy"
        self._unread.remove(name)  # Once each, or the limit on size would mean nothing.
        with self._archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def _instance(self, name: str, fields: dict[str, Any], fitted: dict[str, Any]) -> Any:
        if name not in CLASSES:
            raise ValueError(f"it names the unknown class {name!r}")
        instance = pkgutil.resolve_name(CLASSES[name])(**self.decode({"dict": fields}))
        for key, item in fitted.items():
            if not (_is_fitted_name(key) and isinstance(instance, BaseEstimator)):
                raise ValueError(f"it sets {key!r}, which is no fitted attribute")
            setattr(instance, key, self.decode(item))
        return instance
