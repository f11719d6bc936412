"""The model file: a zip of JSON and NumPy arrays. Loading it runs no code from the file."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from helpers.analysis import DetectError
from helpers.analysis.archive import version_1, version_2
from helpers.analysis.archive.encoding import Decoder, array_member, encode
from helpers.analysis.archive.records import build, describe, migrate
from helpers.analysis.columns.column import Role
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.reasons import normal_rows

FORMAT = "anomalybook model"
VERSION = 3
MAX_BYTES = 1_000_000_000

_INDEX = "model.json"
_UPGRADES = {1: version_1.upgrade, 2: version_2.upgrade}


def save_model(model: Model, path: Path) -> None:
    """Write the model. Equal models give equal bytes."""
    arrays: list[Any] = []
    index = {
        "format": FORMAT,
        "version": VERSION,
        "model": encode(describe(model), arrays),
        "check_scores": encode(model.detector.anomaly_score(normal_rows(model.usual)), arrays),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_INDEX, "w") as member:
            member.write(json.dumps(index, allow_nan=False).encode())
        for number, array in enumerate(arrays):
            with archive.open(array_member(number), "w") as member:
                np.save(member, array, allow_pickle=False)


def load_model(path: Path | str) -> Model:
    """Read a model of this release or any earlier one, and check that its scores still hold."""
    if Path(path).is_dir():
        raise DetectError(f"{path} is a folder. Name the model.zip in it.")
    piped = Path(path).is_fifo()
    if not (piped or Path(path).is_file()):
        raise DetectError(f"{path}: there is no such file.")
    try:
        with zipfile.ZipFile(io.BytesIO(Path(path).read_bytes()) if piped else path) as archive:
            index = _read_index(archive)
            if index["version"] > VERSION:
                raise DetectError(
                    f"{path} was saved by a newer anomalybook: its format is version "
                    f"{index['version']}, and this release reads up to version {VERSION}. "
                    "Upgrade anomalybook to use it."
                )
            decoder = Decoder(archive)
            record, expected = decoder.decode(index["model"]), decoder.decode(index["check_scores"])
        for version in range(index["version"], VERSION):
            migrate(record, _UPGRADES[version])
        model = build(record)
        _check(model, expected)
    except DetectError:
        raise
    except Exception as error:  # Whatever a damaged file causes, the answer is the same.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise DetectError(
            f"{path} is not a usable model file: {cause[:200].rstrip('.')}."
        ) from error
    return model


def _read_index(archive: zipfile.ZipFile) -> Any:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
    if _INDEX not in archive.namelist():
        raise ValueError(f"it lacks {_INDEX}")
    index = json.loads(archive.read(_INDEX))
    if index["format"] != FORMAT:
        raise ValueError("it has another format")
    if not isinstance(index["version"], int) or index["version"] < 1:
        raise ValueError(f"there is no format version {index['version']!r}")
    return index


def _check(model: Any, expected: Any) -> None:
    if not isinstance(model, Model) or not math.isfinite(model.threshold.value):
        raise ValueError("it holds no model")
    examples = normal_rows(model.usual)
    numeric = set(examples.select_dtypes(float))
    if any(column.role is Role.CATEGORY and column.name in numeric for column in model.columns):
        raise ValueError("its columns do not agree")
    if not np.allclose(model.detector.anomaly_score(examples), expected, rtol=1e-6, atol=1e-7):
        raise ValueError("it does not give the scores that it gave when it was saved")
