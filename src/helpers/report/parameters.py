"""A notebook's parameters: what its first cell declares, and what a run has given them."""

import ast
import difflib
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from helpers.evaluation.origin import PROFILES

_TYPES: dict[str, tuple[Any, str]] = {  # A list of mixed items has the first type that occurs.
    "float": (FiniteFloat, "a finite number"),
    "int": (int, "a whole number"),
    "bool": (bool, "true or false"),
    "str": (str, "text"),
}
_LIMITS = {"at least": "ge", "above": "gt", "at most": "le", "below": "lt"}
_LIMIT = rf"({'|'.join(_LIMITS)}) (-?\d+(?:\.\d+)?)"
_DECLARES = re.compile(r"(?m)^profile\b[^=\n]*= ")
_INJECTED = "# Parameters\n"  # How papermill starts the cell that it adds.


class Parameter:
    """One line of a parameters cell.

    Its type is the one in a ``# type:`` comment, or else that of its default. The comment may
    limit its values, with ``one of: a, b`` or by ending as in ``; above 0, at most 1.`` A dict
    gives a default for each profile.
    """

    def __init__(self, default: Any, annotation: str = "", comment: str = "") -> None:
        self.default, default = default, for_profile(default, "standard")
        self._is_list = isinstance(default, list | tuple) or annotation.startswith("list")
        examples = default if isinstance(default, list | tuple) else [default]
        named = set(re.findall(r"\w+", annotation)) & _TYPES.keys()
        named = named or {type(value).__name__ for value in examples}
        kind, self._expected = next((_TYPES[n] for n in _TYPES if n in named), _TYPES["str"])
        if choices := re.search(r"[Oo]ne of: ([\w+-]+(?:, [\w+-]+)*)", comment):
            allowed: Any = Literal[tuple(choices[1].split(", "))]
            kind = Annotated[kind, BeforeValidator(TypeAdapter(allowed).validate_python)]
            self._expected = f"one of {choices[1]}"
        elif kind is not str and (span := re.search(rf"; ({_LIMIT}(, {_LIMIT})?)\.?$", comment)):
            limits: Any = {_LIMITS[side]: float(end) for side, end in re.findall(_LIMIT, span[1])}
            kind, self._expected = Annotated[kind, Field(**limits)], f"{self._expected}, {span[1]}"
        self._is_free = kind is str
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

    def check(self, value: Any) -> Any:
        """As `parse`, for a variable. Where any text would do, so does a path or an estimator."""
        if self._is_free and not (self._is_list and isinstance(value, str | int | float)):
            return value
        several = self._is_list and isinstance(value, Iterable) and not isinstance(value, str)
        return self.parse(f"[{', '.join(map(str, value))}]" if several else str(value))


def for_profile(value: Any, profile: str) -> Any:
    """Return a parameter's value, or the profile's if it has one for each."""
    several = isinstance(value, dict) and value.keys() == set(PROFILES)
    return value.get(profile) if several else value


def read_cell(source: str, *, strict: bool = True) -> dict[str, Parameter]:
    """Return a cell's parameters. Unless it is `strict`, a default may be any expression."""
    lines, found = source.split("\n"), {}
    for node in ast.parse(source).body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                assert node.end_lineno
                comment = lines[node.end_lineno - 1].encode()[node.end_col_offset :].decode()
                typed = re.search(r"# type: (\S+)", comment)
                hint = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
                try:
                    default = ast.literal_eval(value or "None")
                except ValueError:
                    if strict:
                        raise ValueError(f"{name} is not a plain value") from None
                    default = None
                found[name] = Parameter(default, typed[1] if typed else hint, comment.strip())
    return found


def _cells_run(namespace: Mapping[str, Any]) -> tuple[dict[str, Parameter], list[str]]:
    """Return the parameters that a kernel has run, and the names of those that papermill gave.

    A kernel knows no tags, only its history, so a parameters cell is one that sets ``profile``.
    """
    declared: dict[str, Parameter] = {}
    injected: list[str] = []
    for source in namespace.get("In", ()):
        if declared and source.startswith(_INJECTED):
            injected = [*read_cell(source, strict=False)]
        elif _DECLARES.search(source):
            try:
                declared |= read_cell(source, strict=False)
            except SyntaxError:  # The cell never ran.
                continue
    return declared, injected


def checked_values(namespace: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the value of each parameter. One that is None takes the one in `defaults`."""
    declared, injected = _cells_run(namespace)
    profile = namespace.get("profile", "standard")
    if not declared:  # As in a notebook that was turned into a script.
        given = {name: for_profile(value, profile) for name, value in namespace.items()}
        named = {"profile", *defaults}
        return {n: value for n, value in given.items() if n in named or value is not namespace[n]}
    for name in injected:
        require_known(name, declared, "This notebook has no parameter")
    values = {}
    for name in filter(namespace.__contains__, declared):
        value = (
            defaults.get(name) if namespace[name] is None else for_profile(namespace[name], profile)
        )
        try:
            values[name] = declared[name].check(value)
        except ValueError as expected:
            raise ValueError(f"{name} must be {expected}, not {value!r}.") from None
    return values


def remind_of_unread(history: Sequence[str], cell: str) -> None:
    """Before a `cell` runs, say so if the parameters were run again and the chapter was not."""
    for source in [cell, *history[::-1]]:
        if "from_parameters(" in source or _DECLARES.search(cell):
            return
        if _DECLARES.search(source):
            advice = "The parameters have changed. First run the cell with Chapter.from_parameters."
            print(advice, file=sys.stderr)
            return


def given_by_papermill(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of the parameters that papermill set for this run."""
    return {name: namespace[name] for name in _cells_run(namespace)[1] if name in namespace}


def require_known(name: str, known: Iterable[str], complaint: str) -> None:
    """Raise a ValueError that suggests a spelling, unless `name` is `known`."""
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = (
            f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(sorted(known))}."
        )
        raise ValueError(f"{complaint} {name!r}. {hint}")
