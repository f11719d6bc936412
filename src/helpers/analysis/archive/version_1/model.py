"""How a model of format version 1 reads a file."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis.columns.column import Column
from helpers.analysis.fitting.model import Model
from helpers.analysis.source import Source
from helpers.data.tables import Layout, Rows
from helpers.data.tables.arrays import matches
from helpers.data.tables.numbers import Numbers, parse_numbers

_JOINT = "   "


class FirstColumn(Column):
    """It knows no units, lists or marks for an empty cell, and IoT-23's labels only joined."""

    def is_in(self, layout: Layout) -> bool:
        return self.name in layout or all(part in layout for part in self.name.split(_JOINT))

    def numbers(self, rows: Rows) -> Numbers:
        cells, notation = rows.text(self.name), rows.layout.notation(self.name, self.notation)
        comma = "decimal" if notation.comma == "decimal" else self.comma
        values, stray, ambiguous = parse_numbers(cells, notation._replace(comma=comma))
        suffixed = matches(cells, r".*\d ?\pL+")
        return Numbers(np.where(suffixed, np.nan, values), stray | suffixed, ambiguous)

    def categories(self, rows: Rows) -> pa.DictionaryArray:
        cells = rows.text(self.name)
        if self.name not in rows.layout and self.is_in(rows.layout):
            cells = pc.binary_join_element_wise(*map(rows.cells, self.name.split(_JOINT)), _JOINT)
        cells = pc.replace_substring_regex(cells, r"^(-?\d+)[.,]0$", r"\1")
        cells = pc.if_else(matches(cells, "(?i)true|false"), pc.utf8_lower(cells), cells)
        return cells.dictionary_encode()


@dataclass(frozen=True)
class FirstModel(Model):
    """It knows the files whose labels it learnt, by their SHA-256 digests, and not their rows."""

    sources: tuple[str, ...] = ()

    def notes_on(self, source: Source) -> list[str]:
        notes = []
        for path in (table.layout.path for table in source.tables):
            if self.sources and path.is_file():
                with path.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() in self.sources:
                        notes.append(
                            f"The model learnt the labels of {path.name}, so its results there are "
                            "too good. Run without --model to score that file out of fold."
                        )
        return notes
