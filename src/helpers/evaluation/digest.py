"""Cache keys, which tell whether a stored experiment or chapter still holds.

Only this package and a few libraries are vouched for. A reader's own code can depend on
anything, so whatever involves it has no key and is never stored.
"""

import hashlib
import pickle
import sys
import types
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from joblib.hashing import NumpyHasher

PACKAGE = Path(__file__).parents[1]
_COMPUTING = (
    "arrays.py",
    "compiled.py",
    "data",
    "detectors",
    "evaluation",
    "features",
    "fuzzy",
    "search",
)
"""The parts of the package on which any experiment may depend."""

_SOURCES = {".py", ".csv", ".yml", ".toml", ".jinja"}
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "torch")
_OPTIONAL = ("pyod", "wittgenstein")
_VOUCHED_FOR = {"helpers", "numpy", "scipy", "pandas", "pyarrow", "sklearn", "torch"}
_VOUCHED_FOR |= {*_OPTIONAL, *sys.stdlib_module_names}


@cache
def library_versions() -> dict[str, str]:
    """Return the versions of the libraries that do the computing."""
    return {name: version(name) for name in (*_LIBRARIES, *filter(find_spec, _OPTIONAL))}


def file_digests() -> dict[Path, bytes]:
    """Digest each of the package's files as it now is on disk."""
    files = (p for p in PACKAGE.rglob("*") if p.suffix in _SOURCES)
    return {p.relative_to(PACKAGE): hashlib.sha256(p.read_bytes()).digest() for p in files}


def _parts_digest(parts: Iterable[str], files: dict[Path, bytes]) -> str:
    """Digest those `files` that lie in some parts of the package, such as ``"studies/beth"``."""
    wanted = [Path(part).parts for part in parts]
    digest = hashlib.sha256()
    for path in sorted(files):
        if any(path.parts[: len(part)] == part for part in wanted):
            digest.update(path.as_posix().encode() + files[path])
    return digest.hexdigest()


_AS_IMPORTED = file_digests()


class CacheKeys:
    """Make keys from the content of values, and the code of the classes and functions in them."""

    def __init__(self) -> None:
        # Many tasks share one large value. Holding it keeps its id from being reused.
        self._seen: dict[int, tuple[Any, str, set[str]]] = {}
        self._on_disk = file_digests()
        self._code: dict[frozenset[str], str | None] = {}

    def of(self, inputs: Mapping[str, Any], code: Iterable[str] = ()) -> str | None:
        """Return the key of a result made from `inputs`, and by further parts of the package.

        It is None if they hold a reader's code, or ours that was edited since it was imported.
        """
        try:
            digests = {name: self.digest(inputs[name]) for name in sorted(inputs)}
        except (pickle.PicklingError, TypeError):
            return None
        parts = frozenset(code).union(_COMPUTING, *(used for _, used in digests.values()))
        if parts not in self._code:
            on_disk = _parts_digest(parts, self._on_disk)
            unedited = on_disk == _parts_digest(parts, _AS_IMPORTED)
            self._code[parts] = f"{on_disk} {library_versions()}" if unedited else None
        whole = [self._code[parts], *((name, content) for name, (content, _) in digests.items())]
        return self._code[parts] and hashlib.sha256(repr(whole).encode()).hexdigest()

    def digest(self, value: Any) -> tuple[str, set[str]]:
        """Return a digest of a value's content, and the parts of the package that it names."""
        if id(value) not in self._seen:
            hasher = _Hasher(self)
            is_table = isinstance(value, pd.DataFrame | pd.Series)
            content = _table_digest(value) if is_table else hasher.hash(value)
            self._seen[id(value)] = value, content, hasher.parts
        return self._seen[id(value)][1:]


def _table_digest(table: pd.DataFrame | pd.Series) -> str:
    rows = pd.util.hash_pandas_object(table).to_numpy().tobytes()
    columns = [(name, repr(dtype)) for name, dtype in pd.DataFrame(table).dtypes.items()]
    return hashlib.sha256(rows + repr((type(table), columns)).encode()).hexdigest()


class _Hasher(NumpyHasher):
    def __init__(self, keys: CacheKeys) -> None:
        super().__init__()
        self._keys = keys
        self.parts: set[str] = set()

    def memoize(self, obj: Any) -> None:
        """Equal values must digest equally whether or not they are one object."""
        if not isinstance(obj, tuple):
            super().memoize(obj)

    def save(self, obj: Any) -> None:
        if isinstance(obj, pd.DataFrame | pd.Series):
            obj, _ = self._keys.digest(obj)
        elif isinstance(obj, type | types.FunctionType):
            library, *inside = obj.__module__.split(".")
            if library not in _VOUCHED_FOR or "<" in obj.__qualname__:
                raise pickle.PicklingError(f"{obj} is the reader's own.")
            if library == "helpers":
                self.parts.add("/".join(inside[: 2 if inside[0] == "studies" else 1]))
            release = getattr(sys.modules.get(library), "__version__", "")
            obj = f"{obj.__module__}.{obj.__qualname__} {release}"
        super().save(obj)
