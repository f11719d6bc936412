"""How SQL reads a column as the model did.

An engine may load the same file's ports as integers, floats or text, and its truth values as
booleans, numbers or text. So a number is always cast, and a category is compared as text with each
spelling that an engine could give it.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from string import ascii_lowercase
from typing import Any

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.core.schema import EMPTY
from helpers.detectors.rules.conditions import number_text, quoted

DIALECTS = ("duckdb", "sqlite", "postgres", "mysql", "spark", "bigquery", "snowflake", "trino")
"""The engines for which SQL can be written."""

# Operands are written in DuckDB's dialect, for the column c. Each gives NULL for what is no number.
_TEXT = "CAST(c AS TEXT)"
# By way of text, or DuckDB would turn TRY_CAST into the type of a file's column, and then fail.
_TRIED = "TRY_CAST(NULLIF(LOWER({text}), 'nan') AS DOUBLE)"
_MATCHED = (
    "CASE WHEN REGEXP_MATCHES({text}, '^ *[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)? *$') "
    "THEN CAST({text} AS DOUBLE) END"
)
_COMPARED = (
    "CASE WHEN CAST({cell} AS DOUBLE) = {cell} OR CAST({cell} AS INT) = {cell} "
    "THEN CAST({cell} AS DOUBLE) END"
)
_NUMBERS = {"sqlite": _COMPARED, "postgres": _MATCHED, "mysql": _MATCHED}
_INFINITE = (
    f"CASE WHEN LOWER({_TEXT}) LIKE 'inf%' THEN 1e308 WHEN LOWER({_TEXT}) LIKE '-inf%' THEN -1e308 "
    "ELSE {} END"
)
_TRUTH = (
    f"CASE WHEN LOWER({_TEXT}) IN ('true', '1', '1.0', '1.0e0') THEN 1 "
    f"WHEN LOWER({_TEXT}) IN ('false', '0', '0.0', '0e0') THEN 0 END"
)
_COMMAS = {
    "thousands": "REPLACE({0}, ',', '')",
    # Without a comma, the point may be that of a number which the engine has read already.
    "decimal": (
        "CASE WHEN {0} LIKE '%,%' THEN REPLACE(REPLACE({0}, '.', ''), ',', '.') ELSE {0} END"
    ),
}
# These are in each engine's own dialect: sqlglot would give them a function that they lack.
_SECONDS = {
    "sqlite": "(JULIANDAY(c) - 2440587.5) * 86400",
    "mysql": "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', c) / 1e6",
    "bigquery": "UNIX_MICROS(CAST(c AS TIMESTAMP)) / 1e6",
}
_WITH_STRUCTS, _WITH_JSON = ("duckdb", "spark", "bigquery", "trino"), ("sqlite", "postgres")
_WITH_EXPONENTS = ("spark", "trino")
_EMPTY_MARKS = ("-", "(empty)")
_TRUTHS = {
    ("true", "t", "yes", "y"): ("true", "True", "TRUE", "T", "t", "1", "1.0"),
    ("false", "f", "no", "n"): ("false", "False", "FALSE", "F", "f", "0", "0.0"),
}


class InexpressibleError(ValueError):
    """SQL cannot decide as the model does. The message gives the cause."""


@dataclass(frozen=True)
class Cells:
    """Where a table keeps a column, and how it writes the cells.

    Attributes
    ----------
    path : tuple of str
        The column's name, and then those of the fields within it.
    symbols : str
        Characters that numbers carry for show, such as a currency's.
    comma : {"", "decimal", "thousands"}
        What a comma in a number means, if numbers have any.
    units : dict
        What each suffix of a number, in lower case, multiplies it by.
    categories : dict
        The category that each text is known to stand for.
    """

    path: tuple[str, ...]
    symbols: str = ""
    comma: str = ""
    units: Mapping[str, float] = field(default_factory=dict)
    categories: Mapping[str, str] = field(default_factory=dict)

    def as_number(self, kind: str, dialect: str) -> str:
        """Return SQL for the cell's number, or NULL. `kind` is a `column_kind`."""
        if kind == "time":
            own = dialect in _SECONDS
            return self._sql(
                _SECONDS.get(dialect, "EPOCH(c)"), dialect, dialect if own else "duckdb"
            )
        number = _TRUTH if kind == "truth" else self._number(dialect)
        return self._sql(_INFINITE.format(number) if kind == "unbounded" else number, dialect)

    def as_text(self, dialect: str, *, trimmed: bool) -> str:
        """Return SQL for the cell's text, which is never NULL."""
        text = self._sql(f"COALESCE({f'TRIM({_TEXT})' if trimmed else _TEXT}, '')", dialect)
        # MySQL would ignore case, accents and trailing spaces.
        return f"CAST({text} AS BINARY)" if dialect == "mysql" else text

    def _number(self, dialect: str) -> str:
        text, factor = _TEXT, ""
        if self.units:
            lower = f"LOWER(TRIM({_TEXT}))"
            text = f"REGEXP_REPLACE({lower}, '[^0-9]+$', '')"
            if dialect == "sqlite":
                text = f"RTRIM({lower}, '{ascii_lowercase}μµ%/ ')"
            cases = " ".join(f"WHEN '{unit}' THEN {size!r}" for unit, size in self.units.items())
            factor = f" * CASE TRIM(REPLACE({lower}, {text}, '')) WHEN '' THEN 1 {cases} END"
        for symbol in self.symbols:
            text = "REPLACE({}, '{}', '')".format(text, symbol.replace("'", "''"))
        text = _COMMAS.get(self.comma, "{0}").format(text)
        cell = "c" if text == _TEXT else text
        return _NUMBERS.get(dialect, _TRIED).format(text=text, cell=cell) + factor

    def _sql(self, operand: str, dialect: str, written_in: str = "duckdb") -> str:
        from sqlglot import exp

        tree, place = _parsed(operand, written_in).copy(), self._place(dialect)
        for column in list(tree.find_all(exp.Column)):
            column.replace(exp.Var(this=place))
        return str(tree.sql(dialect=dialect))

    def _place(self, dialect: str) -> str:
        from sqlglot import exp

        # SQLite takes an unknown name between double quotes for a string, and raises no error.
        quoting = "mysql" if dialect == "sqlite" else dialect
        names = [exp.to_identifier(name, quoted=True).sql(quoting) for name in self.path]
        if len(names) == 1 or dialect in _WITH_STRUCTS:
            return ".".join(names)
        fields = self.path[1:]
        if dialect not in _WITH_JSON or not all(re.fullmatch(r"[\w .@-]+", f) for f in fields):
            name = quoted(".".join(self.path))
            raise InexpressibleError(f"the nested field {name} cannot be named in {dialect}")
        if dialect == "sqlite":
            return "JSON_EXTRACT({}, '$.\"{}\"')".format(names[0], '"."'.join(fields))
        return "(CAST({} AS JSONB) #>> ARRAY['{}'])".format(names[0], "', '".join(fields))


@cache
def _parsed(operand: str, dialect: str) -> Any:
    import sqlglot

    return sqlglot.parse_one(operand, read=dialect)


def column_kind(dtype: Any, categories: tuple[str, ...] | None, column: FloatArray) -> str:
    """Say how SQL must read a column: as "text", a "time", a "truth", a "number" or "unbounded"."""
    if categories is not None:
        return "text"
    number = "unbounded" if np.isinf(column).any() else "number"
    return {"m": "time", "M": "time", "b": "truth"}.get(getattr(dtype, "kind", ""), number)


def spellings(category: str, categories: Collection[str], dialect: str = "duckdb") -> list[str]:
    """Return the texts that an engine may give for a category, except another category's name.

    >>> spellings("80", {"80", "443"}), spellings("80", {"80", "443"}, "trino")
    (['80', '80.0'], ['80', '80.0', '8.0E1'])
    """
    texts = list(_EMPTY_MARKS) if category == EMPTY else []
    for words, forms in _TRUTHS.items():
        # "T" may as well be TCP, unless its column has room only for true, false and empty.
        if category.lower() in (words if len(categories) <= 3 else words[:1]):
            texts += forms
    for text in [category, *texts]:
        with suppress(ValueError, OverflowError):
            number = float(int(text, 16) if text.lower().startswith("0x") else text)
            texts += [number_text(number), repr(number)]
            if dialect in _WITH_EXPONENTS:
                scientific = np.format_float_scientific(number, trim="0", exp_digits=1)
                texts.append(scientific.replace("+", "").upper() if number else "0E0")
    return [category, *(text for text in dict.fromkeys(texts) if text not in categories)]
