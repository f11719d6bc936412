"""The only classes that a model file may name, and the steps that bring old files up to date.

Each module here serves one part of the package. Its `CLASSES` maps a name in the file to an import
path: a class may move, but its name never changes. Its `MIGRATIONS` maps a format version and a
name to a step, which edits such a `Record` until it suits the next version.
"""

from collections.abc import Callable
from typing import Any

from helpers.analysis.archive.parts import (
    classic,
    columns,
    ensemble,
    fcbct,
    features,
    ifrscad,
    model,
    retired,
    rulebook,
)

CLASSES: dict[str, str] = {}
MIGRATIONS: dict[tuple[int, str], list[Callable[[Any], None]]] = {}

for _part in (classic, columns, ensemble, fcbct, features, ifrscad, model, retired, rulebook):
    if _taken := CLASSES.keys() & _part.CLASSES.keys():
        raise ImportError(f"{_part.__name__} reuses the names {sorted(_taken)}.")
    CLASSES |= _part.CLASSES
    for _version, _steps in getattr(_part, "MIGRATIONS", {}).items():
        for _name, _step in _steps.items():
            MIGRATIONS.setdefault((_version, _name), []).append(_step)
