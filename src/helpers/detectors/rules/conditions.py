"""A condition on one column, in original units: the set of codes that a rule allows."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.codes import CommonCategories, Intervals
from helpers.detectors.core.schema import EMPTY, Schema


def number_text(number: float) -> str:
    """Return the shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0")


def quoted(text: str) -> str:
    """Put quotes round text that could otherwise be misread as part of a rule."""
    plain = re.fullmatch(r"[\w.-]+", text)
    return text if plain else json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Range:
    """``at_least <= value < below``, where ``None`` is no limit. An empty cell needs `or_empty`."""

    column: str
    at_least: float | None
    below: float | None
    or_empty: bool

    def __str__(self) -> str:
        name, low, high = quoted(self.column), self.at_least, self.below
        if low is not None and low == high:
            return f"{name} is empty"
        if low is None:
            text = f"{name} is a number" if high is None else f"{name} < {number_text(high)}"
        elif high is None:
            text = f"{name} ≥ {number_text(low)}"
        elif high == np.nextafter(low, np.inf):
            text = f"{name} = {number_text(low)}"
        else:
            text = f"{number_text(low)} ≤ {name} < {number_text(high)}"
        return f"({text} or empty)" if self.or_empty else text


@dataclass(frozen=True)
class Choice:
    """The value is one of `values` or, if `negated`, none of them. An empty cell is ``""``."""

    column: str
    values: tuple[str, ...]
    negated: bool

    def __str__(self) -> str:
        words = [quoted(value) if value != EMPTY else "(empty)" for value in self.values]
        if len(words) == 1:
            return f"{quoted(self.column)} {'≠' if self.negated else '='} {words[0]}"
        return f"{quoted(self.column)} {'not in' if self.negated else 'in'} {{{', '.join(words)}}}"


Condition = Range | Choice


def conditions_for(
    schema: Schema, position: int, scale: Intervals | CommonCategories, allowed: BoolArray
) -> list[Condition]:
    """Return the alternatives that together allow just these codes; nearly always there is one."""
    name = schema.names[position]
    if isinstance(scale, CommonCategories):
        categories = schema.categories[position] or ()
        listed = scale.common[allowed[:-1] != allowed[-1]]
        return [Choice(name, tuple(categories[code] for code in listed), bool(allowed[-1]))]
    limits = [None, *scale.edges.tolist(), None]
    codes = range(scale.size - 1)
    runs = [list(run) for inside, run in groupby(codes, key=allowed.__getitem__) if inside]
    if not runs:
        return [Range(name, 0.0, 0.0, True)]
    return [Range(name, limits[run[0]], limits[run[-1] + 1], bool(allowed[-1])) for run in runs]


def holds(schema: Schema, conditions: Sequence[Condition], values: FloatArray) -> BoolArray:
    """Return, with a line for each condition, whether each row of `Schema.values` meets it."""
    positions = {name: at for at, name in enumerate(schema.names)}
    met = np.ones((len(conditions), len(values)), dtype=bool)
    for line, condition in zip(met, conditions, strict=True):
        at = positions[condition.column]
        column = values[:, at]
        if isinstance(condition, Choice):
            listed = set(condition.values)
            # The last entry is for a category that training lacked.
            allowed = [name in listed for name in schema.categories[at] or ()] + [False]
            line &= np.array(allowed)[column.astype(np.int64)] != condition.negated
            continue
        line &= column >= (-np.inf if condition.at_least is None else condition.at_least)
        if condition.below is not None:
            line &= column < condition.below
        if condition.or_empty:
            line |= np.isnan(column)
    return met
