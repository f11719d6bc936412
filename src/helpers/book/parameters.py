"""Check ``-p`` options against the notebooks' parameter cells."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat

from helpers.book import BuildError
from helpers.report.parameters import Parameter, read_cell, require_known


def declared_parameters(path: Path) -> dict[str, Parameter]:
    """Read the cell that is tagged ``parameters``."""
    cells = nbformat.read(path, as_version=4).cells
    tagged = (cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ()))
    try:
        return read_cell(next(tagged, ""))
    except (SyntaxError, ValueError) as error:
        raise BuildError(f"{path}: parameters must be plain values ({error}).") from None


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
    try:
        require_known(name, known, complaint)
    except ValueError as error:
        raise BuildError(str(error)) from None
