"""A batch of rows with their cells as text, and what it takes to read those cells."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import FloatArray, IntArray
from helpers.data.tables.arrays import NOTHING, as_text, empty_or_among, holds_any, mapped, trimmed
from helpers.data.tables.categories import Kind, folded, without_zeek_escapes
from helpers.data.tables.marks import Marks
from helpers.data.tables.names import distinct_names, name_key
from helpers.data.tables.numbers import NO_NUMBER, NOT_LEARNT, Notation, Numbers, parse_numbers
from helpers.data.tables.times import parse_times

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Layout:
    """How a file, or a stretch of a stream, writes its rows. Sets of columns hold `name_key`s.

    Attributes
    ----------
    format : str
        Such as ``"comma-separated text"``.
    names : tuple of str
        Distinct column names. An empty file has none.
    separator : str
        What parts the cells of delimited text.
    empty_marks : tuple of str
        What the format writes for an empty cell.
    categorical, lists : set
        Columns that the file itself declares to be categories, and lists.
    typed : set
        Columns that the file stores as numbers. Their points are decimal, whatever other cells do.
    nested : dict
        For each column that is a field inside another, the names that lead to it.
    escaped : bool
        Whether cells hold Zeek's escapes.
    may_lack_columns : bool
        Whether the format leaves out a column in which no row has a value, as JSON does.
    marks : dict
        What points and commas mean in each column that may hold any.
    written : float
        When the file last changed, which dates a time that names no year.
    """

    format: str
    names: tuple[str, ...]
    separator: str = ""
    empty_marks: tuple[str, ...] = ()
    categorical: frozenset[str] = frozenset()
    lists: frozenset[str] = frozenset()
    typed: frozenset[str] = frozenset()
    nested: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    escaped: bool = False
    may_lack_columns: bool = False
    marks: Mapping[str, Marks] = field(default_factory=dict)
    path: Path = STANDARD_INPUT
    written: float = field(default_factory=time.time)

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each name, under its `name_key`."""
        return {name_key(name): name for name in self.names}

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self.keys

    def notation(self, name: str, learnt: Notation = NOT_LEARNT) -> Notation:
        """Return how a column writes numbers here; what was `learnt` fills the file's silences."""
        marks = self.marks.get(name_key(name))
        if marks:
            return marks.notation(learnt)
        return learnt._replace(point="decimal") if name_key(name) in self.typed else learnt

    def reads_like(self, other: Self) -> bool:
        """Whether the other's cells would mean the same under this layout."""

        def facts(layout: Layout) -> tuple[object, ...]:
            names = layout.may_lack_columns or layout.names
            day = layout.written // 86_400 if layout.format == "syslog" else None
            return layout.format, names, layout.empty_marks, layout.categorical, day

        shared = (
            self.marks[key].agree(other.marks[key]) for key in self.marks if key in other.marks
        )
        return self is other or (facts(self) == facts(other) and all(shared))

    def merged(self, other: Self) -> Self:
        """Return a layout with the columns of both."""
        if self is other:
            return self
        return replace(
            self,
            names=distinct_names((*self.names, *other.names)),
            categorical=self.categorical | other.categorical,
            lists=self.lists | other.lists,
            typed=self.typed | other.typed,
            nested={**other.nested, **self.nested},
            marks={**other.marks, **self.marks},
        )


@dataclass(frozen=True)
class Rows:
    """Some rows, with their cells as the file has them, under `name_key`s.

    Cells are text, without nulls, unless `open_table` was asked to keep stored types.
    """

    layout: Layout
    batch: pa.RecordBatch
    _encoded: dict[str, pa.DictionaryArray] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, layout: Layout, columns: Iterable[Any]) -> Self:
        """Make rows from each of the layout's columns, as arrays or as sequences of text."""
        arrays = [c if isinstance(c, pa.Array) else pa.array(c, pa.string()) for c in columns]
        return cls(layout, pa.RecordBatch.from_arrays(arrays, list(layout.keys)))

    @classmethod
    def of_records(cls, layout: Layout, records: Sequence[Sequence[str]]) -> Self:
        """Make rows from lists of cells."""
        return cls.of(layout, zip(*records, strict=True) if records else [()] * len(layout.names))

    @classmethod
    def joined(cls, layout: Layout, parts: Sequence["Rows"]) -> Self:
        """Join batches under a layout that has the columns of all."""
        if len(parts) == 1:
            return cls(layout, parts[0].batch)
        table = pa.concat_tables(
            [pa.table(part.batch) for part in parts], promote_options="default"
        )
        columns = [column.combine_chunks().fill_null(NOTHING) for column in table.columns]
        return cls(layout, pa.RecordBatch.from_arrays(columns, table.column_names))

    def __len__(self) -> int:
        return self.batch.num_rows

    def take(self, positions: IntArray) -> Self:
        """Return the rows at these positions."""
        return replace(self, batch=self.batch.take(positions))

    def stored(self, name: str) -> pa.Array:
        """Return a column unchanged; it is empty if these rows lack it."""
        position = self.batch.schema.get_field_index(name_key(name))
        return pa.repeat(NOTHING, len(self)) if position < 0 else self.batch.column(position)

    def cells(self, name: str) -> pa.Array:
        """Return a column as text."""
        return as_text(self.stored(name))

    def text(self, name: str) -> pa.Array:
        """Return a column trimmed and in one Unicode form, with "" for an empty cell."""
        return self._cleaned(self.cells(name))

    def categories(self, name: str, kind: Kind = Kind.WORD) -> pa.DictionaryArray:
        """Return a column as values that are the same in any format: 80 for 80.0, "" for a dash."""
        if name not in self._encoded:  # Features, actors and failures ask for the same columns.
            self._encoded[name] = self.cells(name).dictionary_encode()
        encoded = self._encoded[name]
        values = self._cleaned(encoded.dictionary)
        if kind is Kind.CODE and self.layout.notation(name).comma == "list":
            kind = Kind.WORD  # 53,443 is two ports.
        if self.layout.escaped and holds_any(values, b"\\"):
            values = mapped(values, without_zeek_escapes)
        return folded(values, kind).dictionary_encode().take(encoded.indices)

    def numbers(self, name: str, learnt: Notation = NOT_LEARNT) -> Numbers:
        """Return a column as numbers; see `Layout.notation`."""
        cells = self.text(name) if set(self.layout.empty_marks) - NO_NUMBER else self.cells(name)
        return parse_numbers(cells, self.layout.notation(name, learnt))

    def times(self, name: str, *, day_first: bool = True) -> FloatArray:
        """Return a column as Unix seconds, NaN where unreadable; see `parse_times`."""
        return parse_times(self.text(name), day_first=day_first, now=self.layout.written)

    def _cleaned(self, cells: pa.Array) -> pa.Array:
        cells, marks = trimmed(cells), self.layout.empty_marks
        return pc.if_else(empty_or_among(cells, marks), NOTHING, cells) if marks else cells
