"""Check ``-p`` options against the notebooks' parameter cells, which papermill reads."""

import ast
import difflib
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from unittest.mock import patch

import nbformat
import papermill
import yaml
from pydantic import BeforeValidator, FiniteFloat, TypeAdapter, ValidationError

from helpers.book import BuildError

_TYPES: dict[str, tuple[Any, str]] = {  # A list of mixed items has the first type that occurs.
    "float": (FiniteFloat, "a finite number"),
    "int": (int, "a whole number"),
    "bool": (bool, "true or false"),
    "str": (str, "text"),
}


class Parameter:
    """One line of a parameter cell.

    Its type is that of its default, or else the one in a ``# type:`` comment. A comment with
    ``one of: a, b`` limits its values.
    """

    def __init__(self, default: Any, annotation: str, comment: str) -> None:
        self.default = default
        self._is_list = isinstance(default, list | tuple) or annotation.startswith("list")
        examples = (default or ()) if self._is_list else [default]
        named = {type(value).__name__ for value in examples} & _TYPES.keys()
        named = named or set(re.findall(r"\w+", annotation))
        kind, self._expected = next((_TYPES[n] for n in _TYPES if n in named), _TYPES["str"])
        if choices := re.search(r"[Oo]ne of: ([\w+-]+(?:, [\w+-]+)*)", comment):
            allowed: Any = Literal[tuple(choices[1].split(", "))]
            kind = Annotated[kind, BeforeValidator(TypeAdapter(allowed).validate_python)]
            self._expected = f"one of {choices[1]}"
        self._type = list[kind] if self._is_list else kind  # type: ignore[valid-type]

    def parse(self, text: str) -> Any:
        """Return the value that `text` spells, or raise a ValueError with what was expected."""
        if self.default is None and text.lower() in {"none", "null"}:
            return None
        listed = text if text.startswith("[") else f"[{text}]"
        try:
            # The base loader keeps items as text, so that all are typed by the same rule.
            value = yaml.load(listed, yaml.BaseLoader) if self._is_list else text
            return TypeAdapter(self._type).validate_python(value)
        except (yaml.YAMLError, ValidationError):
            each = "a list such as [a, b], each " if self._is_list else ""
            raise ValueError(each + self._expected) from None


def declared_parameters(path: Path) -> dict[str, Parameter]:
    """Read the cell that is tagged ``parameters``."""
    notebook = nbformat.read(path, as_version=4)
    # A build runs this kernel, whichever the notebook names, if any.
    notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": ""}
    try:
        return {
            name: Parameter(ast.literal_eval(p["default"]), p["inferred_type_name"], p["help"])
            for name, p in papermill.inspect_notebook(notebook).items()
        }
    except (SyntaxError, ValueError) as error:
        raise BuildError(f"{path}: parameters must be plain values, without # ({error}).") from None


def checked_parameters(
    notebooks: Mapping[str, Path], chapters: Sequence[str], options: Iterable[str], profile: str
) -> dict[str, dict[str, Any]]:
    """Return the values to give each of the chosen chapters, which by default are all."""
    present = [name for name, path in notebooks.items() if path.exists()]
    for chapter in chapters:
        _require_known(chapter, present, "There is no chapter")
    declared = {name: declared_parameters(notebooks[name]) for name in chapters or present}
    given = assign(options, declared)
    for chapter, values in given.items():
        if "extra_detectors" in values:
            check_detectors(values["extra_detectors"])
        if "profile" in declared[chapter]:
            values["profile"] = profile
    return given


def assign(
    options: Iterable[str], declared: Mapping[str, Mapping[str, Parameter]]
) -> dict[str, dict[str, Any]]:
    """Return each chapter's typed values for options of the form ``[CHAPTER.]NAME=VALUE``.

    Without a chapter, a value goes to every chapter that has the parameter. A value for one
    chapter overrides it there, whichever comes first.
    """
    values: dict[str, dict[str, Any]] = {chapter: {} for chapter in declared}
    for option in sorted(options, key=lambda option: "." in option.partition("=")[0]):
        target, equals, text = option.partition("=")
        scope, _, name = target.strip().rpartition(".")
        if not equals or not name:
            raise BuildError(f"-p {option}: write NAME=VALUE or CHAPTER.NAME=VALUE.")
        if name == "profile":
            raise BuildError(f"-p {option}: use --profile {text}.")
        if scope:
            _require_known(scope, declared, f"-p {option}: this build has no chapter")
        chapters = [scope] if scope else list(declared)
        known = {known for chapter in chapters for known in declared[chapter]} - {"profile"}
        _require_known(name, known, f"-p {option}: unknown parameter")
        for chapter in (chapter for chapter in chapters if name in declared[chapter]):
            try:
                values[chapter][name] = declared[chapter][name].parse(text.strip())
            except ValueError as expected:
                raise BuildError(f"-p {option}: {chapter}.{name} must be {expected}.") from None
    return values


def check_detectors(names: Iterable[str]) -> None:
    """Make each of a reader's detectors, so that a wrong name fails now and not mid-build."""
    from helpers.detectors import make_detector  # Slow to import, and most builds name none.

    with patch.object(sys, "path", [str(Path.cwd()), *sys.path]):  # As in a notebook's kernel.
        for name in names:
            try:
                make_detector(name)
            except Exception as error:  # Importing the reader's module can raise anything.
                raise BuildError(f"-p extra_detectors={name}: {error}") from None


def _require_known(name: str, known: Iterable[str], complaint: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = (
            f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(sorted(known))}."
        )
        raise BuildError(f"{complaint} {name!r}. {hint}")
