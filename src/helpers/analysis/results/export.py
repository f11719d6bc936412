"""The rule book as SQL over the user's own table. It agrees with the model, or is withheld."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import outputs
from helpers.analysis.columns.column import Column, Role
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.fitting.model import Model
from helpers.analysis.journal import some_of
from helpers.analysis.source import Source
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, name_key, quoted
from helpers.data.tables.arrays import matches, text_bytes
from helpers.data.tables.units import SHARE, conversion
from helpers.detectors.rulebook.sql_cells import Cells, InexpressibleError

_SYMBOLS = "$€£' \xa0\u202f"
_SUFFIX = r"[0-9] ?(?P<unit>[A-Za-zμµ%/]+) *$"
_USUAL_UNITS = "K M G T B KB MB GB TB KiB MiB GiB TiB ns us ms s min h d bps Kbps Mbps Gbps"


class Exports(NamedTuple):
    """The SQL under the name of its file, and what the user should know about it."""

    files: dict[str, str]
    notes: list[str]


def export_sql(model: Model, source: Source, dialect: str) -> Exports:
    """Write the model's rules, if it has any, for a table that holds the cells of `source`."""
    exports = Exports({}, [])
    if model.rule_book is None:
        return exports
    if source.size == 0:
        return Exports({}, ["No SQL is written: there are no rows to check it on."])
    columns = {column.name: column for column in model.columns}
    batches = draw_sample(source).batches
    with duckdb.connect(config={"threads": 1}) as engine:

        @cache
        def cells_of(name: str) -> Cells:
            if name not in columns:
                raise InexpressibleError(f"{quoted(name)} is computed, and no column of the table")
            return _cells(columns[name], batches, engine)

        for name in [outputs.RULES, *[outputs.ATTACK_RULES] * model.tells_kinds]:
            try:
                exports.files[name] = model.rule_book.to_sql(
                    "anomaly",
                    dialect=dialect,
                    attacks_only=name == outputs.ATTACK_RULES,
                    cells_of=cells_of,
                )
            except InexpressibleError as cause:
                exports.notes.append(f"{name} is not written: {cause}.")
    if model.others and exports.files:
        exports.notes.append(f"The SQL is for {some_of(source.files)} alone.")
    return exports


def _cells(column: Column, batches: Sequence[Rows], engine: duckdb.DuckDBPyConnection) -> Cells:
    """Return how SQL can read a column as the model reads it in these rows."""
    name, key = column.name, name_key(column.name)
    batches = [_distinct(rows, name) for rows in batches if name in rows.layout]
    if not batches:
        return Cells((name,))
    layout = batches[0].layout
    path = layout.nested.get(key, (layout.keys[key],))
    texts = pa.concat_arrays([rows.cells(name) for rows in batches])
    if column.role is Role.NUMBER:
        values = np.concatenate([column.numbers(rows).values for rows in batches])
        return _number_cells(column, path, texts, values, engine)
    if layout.format in ("JSON", "Parquet") and matches(texts, r'\[(["\d{[].*)?\]').any():
        raise InexpressibleError(
            f"{quoted(name)} holds lists, which each engine writes its own way"
        )
    categories = [each for rows in batches for each in column.categories(rows).to_pylist()]
    trimmed = pc.utf8_trim(texts, " ").to_pylist()
    return Cells(path, categories=dict(zip(trimmed, categories, strict=True)))


def _distinct(rows: Rows, name: str) -> Rows:
    return Rows(rows.layout, pa.record_batch({name_key(name): rows.cells(name).unique()}))


def _number_cells(
    column: Column,
    path: tuple[str, ...],
    texts: pa.Array,
    values: FloatArray,
    engine: duckdb.DuckDBPyConnection,
) -> Cells:
    """Return the notation with which DuckDB turns these texts into these values."""
    written = texts.filter(~np.isnan(values))
    marks = text_bytes(pc.utf8_trim_whitespace(written)).decode()
    suffixes = set(pc.extract_regex(written, _SUFFIX).flatten()[0].drop_null().unique().to_pylist())
    units = _factors([*sorted(suffixes), *_USUAL_UNITS.split()], column.unit) if suffixes else {}
    symbols = "".join(symbol for symbol in _SYMBOLS if symbol in marks)
    commas = ["thousands", "decimal"] if "," in marks else [""]
    engine.register("cells", pa.table({"c": texts}))
    misread = []
    for comma in ["decimal"] * (column.comma == "decimal") + commas:
        operand = Cells(("c",), symbols, comma, units).as_number("number", "duckdb")
        read = engine.sql(f"SELECT COALESCE({operand}, 'nan') AS n FROM cells").fetchnumpy()["n"]
        misread.append(np.flatnonzero(~np.isclose(read, values, 1e-12, 0, equal_nan=True)))
        if len(misread[-1]) == 0:
            return Cells(path, symbols, comma, units)
    example = texts[int(min(misread, key=len)[0])].as_py()
    raise InexpressibleError(f"SQL would misread {quoted(example)} in {quoted(column.name)}")


def _factors(suffixes: Sequence[str], unit: str) -> dict[str, float]:
    """Return what each suffix, in lower case, multiplies a number by in a column of this unit."""
    factors: dict[str, float] = {}
    for suffix in suffixes:
        percent = 0.01 if unit == SHARE else 1.0
        if factor := percent if suffix == "%" else conversion(suffix, unit):
            factors.setdefault(suffix.lower(), factor)
    return factors
