"""A rule book's score as SQL, for an alert rate that cuts through its ranking."""

from collections.abc import Callable, Sequence
from math import floor

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.core.codes import CommonCategories, Intervals
from helpers.detectors.core.range_check import excess_in_spans, span_of
from helpers.detectors.rulebook.export import Rule
from helpers.detectors.rulebook.grades import Grades, odds_of_grade
from helpers.detectors.rulebook.grid import LARGEST
from helpers.detectors.rulebook.ranges import bounds
from helpers.detectors.rulebook.sql import SqlWriter
from helpers.detectors.rules.conditions import Choice, Range

# How an engine reads a row's numbers once. In the others, each use reads its cell again.
_SUBQUERY = "(SELECT {odds}\nFROM (SELECT\n{numbers}) AS _row)", "{cell} AS {name}"
_READING_ONCE = dict.fromkeys(("sqlite", "postgres", "mysql"), _SUBQUERY) | {
    # DuckDB would make a join of a subquery, and return the rows in another order.
    "duckdb": ("[{odds}\nFOR _row IN [STRUCT_PACK(\n{numbers})]][1]", "{name} := {cell}")
}


def score_above(
    writer: SqlWriter,
    rules: Sequence[Rule],
    levels: Sequence[int],
    grades: Grades,
    check: Rule | None,
    threshold: float,
) -> str:
    """Return SQL for whether the level of a row's rule, plus its grade, exceeds the threshold.

    A grade lies between 0 and 1, so it matters at one level alone. `check` is the range check.
    """
    level, names = floor(threshold), dict[str, str]()

    def number(column: str) -> str:
        cell = writer.number(column)
        if writer.dialect not in _READING_ONCE:
            return cell
        return "_row." + names.setdefault(cell, f"n{len(names)}")

    odds = _odds(writer, number, grades)
    if check and level > 0:
        greatest = "MAX" if writer.dialect == "sqlite" else "GREATEST"
        lowest = writer.case([check], [0.0], -LARGEST)
        ranges = (each for each in check.conditions if isinstance(each, Range))
        excesses = (_excess(writer, number(limits.column), limits) for limits in ranges)
        odds = _sum([f"{greatest}({odds},\n{lowest})", *excesses])
    if names:
        whole, each = _READING_ONCE[writer.dialect]
        numbers = ",\n".join(each.format(cell=cell, name=name) for cell, name in names.items())
        odds = whole.format(odds=odds, numbers=numbers)
    lines = [f"  WHEN {higher} THEN TRUE" for higher in sorted(set(levels)) if higher > level]
    if level in levels or not lines:
        lines.append(f"  WHEN {level} THEN\n{odds}\n> {odds_of_grade(threshold - level):.16e}")
    deciding = writer.case(rules[:-1], levels[:-1], levels[-1])
    return "\n".join([writer.comment, f"CASE {deciding}", *lines, "  ELSE FALSE", "END"])


def _odds(writer: SqlWriter, number: Callable[[str], str], grades: Grades) -> str:
    """Write `Grades.odds`, with a line for each condition."""
    factors = [[f"{weight:.16e}"] for weight in grades.weights]
    for rule, at, degrees in zip(grades.rules, grades.columns, grades.memberships, strict=True):
        position, scale = grades.grid.positions[at], grades.grid.columns[at]
        name, degrees = writer.schema.names[position], degrees[: scale.size]
        if isinstance(scale, Intervals):
            factors[rule].append(_by_interval(writer, number(name), scale, degrees))
        else:
            factors[rule].append(_by_category(writer, position, scale, degrees))
    return _sum([f"{grades.intercept:.16e}", *("\n  * ".join(each) for each in factors)])


def _by_interval(writer: SqlWriter, number: str, scale: Intervals, degrees: FloatArray) -> str:
    """Look a number's degree up by halving, so that an engine makes few comparisons."""

    def among(low: int, high: int) -> str:
        if (degrees[low:high] == degrees[low]).all():
            return _degree(degrees[low])
        middle = (low + high) // 2
        below = f"{number} < {writer.literal(float(scale.edges[middle - 1]))}"
        return f"CASE WHEN {below} THEN {among(low, middle)} ELSE {among(middle, high)} END"

    filled = among(0, scale.size - 1)
    return f"CASE WHEN {number} IS NULL THEN {_degree(degrees[-1])} ELSE {filled} END"


def _by_category(
    writer: SqlWriter, position: int, scale: CommonCategories, degrees: FloatArray
) -> str:
    """A category has one of two degrees, and any new one has the last."""
    name, categories = writer.schema.names[position], writer.schema.categories[position] or ()
    differs = degrees[:-1] != degrees[-1]
    listed = writer.test(Choice(name, tuple(categories[at] for at in scale.common[differs]), False))
    theirs, others = _degree(degrees[differs.argmax()]), _degree(degrees[-1])
    return f"CASE WHEN {listed} THEN {theirs} ELSE {others} END"


def _excess(writer: SqlWriter, number: str, limits: Range) -> str:
    """Write one column's part of `ranges.excess`."""
    ends = bounds(limits)
    low, high, span = map(writer.literal, (*ends, span_of(*ends)))
    least, most = excess_in_spans(np.array([-LARGEST, LARGEST]), *ends, LARGEST)
    return (
        f"CASE WHEN {number} <= {-LARGEST} THEN {least:.16e} "
        f"WHEN {number} >= {LARGEST} THEN {most:.16e} "
        f"WHEN {number} < {low} THEN LN(1 + ({low} - {number}) / {span}) "
        f"WHEN {number} > {high} THEN LN(1 + ({number} - {high}) / {span}) ELSE 0 END"
    )


def _degree(degree: float) -> str:
    # Without an exponent, engines would multiply decimals, and run out of digits.
    return f"{degree:.10e}"


def _sum(terms: Sequence[str]) -> str:
    """Add in pairs, since engines limit the depth of an expression."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])}\n+ {_sum(terms[half:])})" if half else terms[0]
