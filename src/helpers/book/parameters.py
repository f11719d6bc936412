"""Check ``-p`` options against the notebooks' parameter cells, which papermill does not do."""

import ast
import difflib
import math
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import yaml

from helpers.book import BuildError

_TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, str, list)}
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One line of a parameter cell.

    Its type is that of its default, or the one in a ``# type:`` comment. A comment with
    ``one of: a, b`` limits its values.
    """

    default: Any
    kind: type
    choices: tuple[str, ...] = ()
    items: type = str

    def parse(self, text: str) -> Any:
        """Return the value that `text` spells, or raise ValueError with what was expected."""
        if self.default is None and text.lower() in {"none", "null"}:
            return None
        if self.kind is not list:
            return self._scalar(text, self.kind)
        try:
            # The base loader keeps items as text, so that all are typed by the same rule.
            items = yaml.load(text if text.startswith("[") else f"[{text}]", yaml.BaseLoader)
        except yaml.YAMLError:
            items = None
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError("a list, such as [a, b]")
        kinds = {type(item) for item in self.default or ()} or {self.items}
        return [
            self._scalar(item, float if float in kinds else min(kinds, key=str)) for item in items
        ]

    def _scalar(self, text: str, kind: type) -> Any:
        if self.choices and text not in self.choices:
            raise ValueError(f"one of {', '.join(self.choices)}")
        try:
            value = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            raise ValueError(_WORDS[kind]) from None
        if kind is float and not math.isfinite(value):
            raise ValueError("a finite number")
        return value


def declared_parameters(notebook: Path) -> dict[str, Parameter]:
    """Read the cell that is tagged ``parameters``."""
    cells = nbformat.read(notebook, as_version=4).cells
    source = "\n".join(c.source for c in cells if "parameters" in c.metadata.get("tags", ()))
    parameters = {}
    try:
        for statement in ast.parse(source).body:
            if isinstance(statement, ast.Assign):
                line = source.splitlines()[(statement.end_lineno or 1) - 1]
                comment = line.encode()[statement.end_col_offset :].decode()
                name = ast.unparse(statement.targets[0])
                parameters[name] = _declared(ast.literal_eval(statement.value), comment)
    except (SyntaxError, ValueError) as error:
        raise BuildError(f"{notebook}: parameters must be plain values ({error}).") from error
    return parameters


def _declared(default: Any, comment: str) -> Parameter:
    named = re.search(r"type: (\w+)(?:\[(\w+)\])?", comment)
    kind = type(default) if default is not None else _TYPES.get(named[1] if named else "", str)
    choices = re.search(r"[Oo]ne of: ([\w+-]+(?:, [\w+-]+)*)", comment)
    return Parameter(
        default,
        list if kind is tuple else kind,
        tuple(choices[1].split(", ")) if choices else (),
        _TYPES.get(named[2] if named else "", str),
    )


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
        if scope and scope not in declared:
            raise BuildError(
                f"-p {option}: this build has no chapter {scope!r}.{hint(scope, declared)}"
            )
        chapters = [scope] if scope else list(declared)
        known = {known for chapter in chapters for known in declared[chapter]} - {"profile"}
        if name not in known:
            raise BuildError(f"-p {option}: unknown parameter {name!r}.{hint(name, known)}")
        for chapter in (chapter for chapter in chapters if name in declared[chapter]):
            try:
                values[chapter][name] = declared[chapter][name].parse(text.strip())
            except ValueError as expected:
                raise BuildError(f"-p {option}: {chapter}.{name} must be {expected}.") from None
    return values


def check_detectors(names: Iterable[str]) -> None:
    """Make each of a reader's detectors, so that a wrong name fails now and not mid-build."""
    from helpers.detectors import make_detector  # Slow to import, and most builds name none.

    folder = str(Path.cwd())
    sys.path.insert(0, folder)  # As a notebook's kernel does.
    try:
        for name in names:
            try:
                make_detector(name)
            except Exception as error:  # Importing the reader's module can raise anything.
                raise BuildError(f"-p extra_detectors={name}: {error}") from None
    finally:
        sys.path.remove(folder)


def hint(name: str, known: Iterable[str]) -> str:
    """Suggest the nearest known name, or else list them all."""
    known = sorted(known)
    if close := difflib.get_close_matches(name, known, n=1):
        return f" Did you mean {close[0]!r}?"
    return f" Choose from: {', '.join(known)}." if known else ""
