"""The reader's own modules: where they are, and that a live kernel follows edits to them."""

import os
import sys
import sysconfig
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

_NOT_THEIRS = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
)
_AS_IMPORTED: WeakKeyDictionary[ModuleType, bytes] = WeakKeyDictionary()
_FORGOTTEN: dict[str, Path] = {}


def book_folder() -> Path:
    """Return the current folder; JupyterLab runs a kernel in ``notebooks``, so then the book's."""
    here = Path.cwd()
    return here.parent if (here.parent / "_toc.yml").exists() else here


def readers_files() -> dict[str, Path]:
    """Return the file of each imported module that is neither installed nor this package's."""
    files = {name: getattr(m, "__dict__", {}).get("__file__") for name, m in [*sys.modules.items()]}
    theirs = {
        n: f for n, f in files.items() if isinstance(f, str) and not f.startswith(_NOT_THEIRS)
    }
    # Some libraries give their generated modules a file name that does not exist.
    return {name: Path(file) for name, file in theirs.items() if Path(file).is_file()}


def follow_edits() -> None:
    """In a notebook, have the next import of the reader's code read whatever they have edited."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    if str(book_folder()) not in sys.path:
        sys.path.append(str(book_folder()))
    if os.environ.get("ANOMALYBOOK_RESULTS"):  # No one edits during a build.
        return
    for event in "pre_run_cell", "post_run_cell":
        shell.events.register(event, _forget_edited)
    _forget_edited()


def _forget_edited(_: Any = None) -> None:
    folder = book_folder()
    files = {
        name: file
        for name, file in readers_files().items()
        # Not a library that happens to lie below the folder, such as one in ~/.local.
        if file.suffix == ".py" and file.is_relative_to(folder) and not name.startswith("__")
        if not {"site-packages", "dist-packages"} & set(file.parts)
    }
    texts = {sys.modules[name]: file.read_bytes() for name, file in files.items()}
    edited = [
        module for module, text in texts.items() if _AS_IMPORTED.setdefault(module, text) != text
    ]
    if not edited:
        return
    # All of them, for one may hold what it imported from another.
    for name in files:
        # Python's own check of its compiled copy misses an edit within the same second.
        if compiled := getattr(sys.modules.pop(name), "__cached__", None):
            Path(compiled).unlink(missing_ok=True)
    _FORGOTTEN.update(files)


def require_current(value: Any) -> None:
    """Refuse a value whose class or function was imported before the reader's last edit."""
    if _FORGOTTEN:
        with Path(os.devnull).open("wb") as nowhere:
            _Inspector(nowhere).dump(value)


class _Inspector(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType) and obj.__module__ in _FORGOTTEN:
            found: Any = sys.modules.get(obj.__module__)
            for name in obj.__qualname__.split("."):
                found = getattr(found, name, None)
            # A decorated or a nested function is not found under its own name.
            current = vars(sys.modules.get(obj.__module__, sys))
            if found is not obj and getattr(obj, "__globals__", None) is not current:
                raise RuntimeError(
                    f"Your code has changed since {obj.__name__} was imported from "
                    f"{_FORGOTTEN[obj.__module__].name}. Run again from the cell that imports or "
                    "names it."
                )
        return super().reducer_override(obj)
