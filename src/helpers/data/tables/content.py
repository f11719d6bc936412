"""What one column of some rows holds: numbers, and in which notation, or text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from helpers.arrays import FloatArray
from helpers.data.tables.arrays import empty_or_among, matches, spread, text_bytes
from helpers.data.tables.categories import EMPTY_MARKS
from helpers.data.tables.names import TableError, name_key, quoted
from helpers.data.tables.numbers import (
    HEX_NUMBER,
    NO_NUMBER,
    PLAIN,
    Meaning,
    Notation,
    Numbers,
    parse_number,
    parse_numbers,
    split_suffix,
)
from helpers.data.tables.rows import Layout, Rows
from helpers.data.tables.units import CLOCK, SHARE, common_unit, is_unit, seconds_in

_GAPS = pa.array(EMPTY_MARKS)
_FEW_VALUES = 20


def ambiguity(layout: Layout, name: str, cell: str) -> TableError:
    """Return the refusal of a number such as ``1.234``."""
    return TableError(
        f"{layout.path}: in {quoted(name)}, the {'comma' if ',' in cell else 'point'} of "
        f"{quoted(cell.strip())} could mark decimals or thousands. Name the file's decimal mark "
        "with --decimal point or --decimal comma."
    )


def comma_notes(layout: Layout, name: str, learnt: Notation) -> list[str]:
    """Return what the user should know of the commas in a column of numbers."""
    marks = layout.marks.get(name_key(name))
    meaning = marks.notation(learnt).comma if marks and marks.has_commas else None
    if meaning == "list":
        return [f"Where a cell of {quoted(name)} lists several numbers, the first was read."]
    return ["Commas in numbers were read as decimal marks."] if meaning == "decimal" else []


class Content:
    """A column of several batches. `unit` is what its name says that bare numbers count."""

    def __init__(self, batches: Sequence[Rows], name: str, unit: str = "") -> None:
        self.batches, self.name, self._named_unit = batches, name, unit

    @cached_property
    def text(self) -> pa.Array:
        """Every cell, trimmed."""
        return pa.concat_arrays([rows.text(self.name) for rows in self.batches] or [_GAPS[:0]])

    @cached_property
    def filled(self) -> pa.Array:
        """The cells that are not empty."""
        gaps = empty_or_among(self.text, _GAPS)
        return self.text.filter(~gaps) if gaps.any() else self.text

    @cached_property
    def examples(self) -> list[str]:
        """An even spread of the filled cells."""
        return spread(self.filled, 100)

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing but words for nothing, such as ``NaN``."""
        return all(cell.lower() in NO_NUMBER for cell in self.examples) and all(
            cell.lower() in NO_NUMBER for cell in self.filled.unique().to_pylist()
        )

    @property
    def is_declared_category(self) -> bool:
        """Whether a file says so."""
        return any(name_key(self.name) in rows.layout.categorical for rows in self.batches)

    @property
    def holds_hours(self) -> bool:
        """Whether its cells are like ``1:05:30``, a time of day or a length of time."""
        return self.mostly(CLOCK.fullmatch)

    @property
    def holds_varied_hex(self) -> bool:
        """Whether its cells are like ``0x1a4``, and too varied to be flags."""
        return self.mostly(HEX_NUMBER.fullmatch) and len(self.filled.unique()) > _FEW_VALUES

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Whether four in five of its filled cells pass a test. One cell never decides."""
        allowed = len(self.examples) / 5
        for example in self.examples:
            allowed -= not test(example)
            if allowed < 0:
                return False
        return bool(self.examples)

    @cached_property
    def unit(self) -> str:
        """What a bare number counts: the unit that the name says, or that the cells carry."""
        if self._named_unit:
            return self._named_unit
        parts = (split_suffix(cell) for cell in self.examples if cell[-1].isalpha())
        suffixes = Counter(
            "s"
            if re.search("[a-zP]", number) and seconds_in(number + suffix) is not None
            else suffix
            for number, suffix in parts
            if suffix
        )
        return common_unit(suffixes) if 2 * suffixes.total() > len(self.examples) else ""

    @cached_property
    def numbers(self) -> Numbers | None:
        """The values; None if the cells are mostly other text, or codes that look like numbers."""
        notation = PLAIN._replace(unit=self.unit)
        distinct = Counter(self.examples)
        parsed = (n for cell, n in distinct.items() if parse_number(cell, notation) is not None)
        if 2 * sum(parsed) < len(self.examples) or self._holds_codes():
            return None
        learnt = Notation(unit=self.unit)
        parts = [rows.numbers(self.name, learnt) for rows in self.batches]
        parts = parts or [parse_numbers(self.text, learnt)]
        return Numbers(*map(np.concatenate, zip(*parts, strict=True)))

    def _holds_codes(self) -> bool:
        """Whether these are Windows' ``%%1843``, flags such as ``1b``, or names such as ``4G``."""
        if self.mostly(lambda cell: cell.startswith("%%")):
            return True
        if self.mostly(lambda cell: cell[-1].isalpha()):
            measured = is_unit(self.unit) or self.mostly(
                lambda cell: " " in cell or is_unit(split_suffix(cell)[1])
            )
            return not measured and len(self.filled.unique()) <= _FEW_VALUES
        width = len(self.examples[0]) if self.examples else 0
        digits = rf"[0-9a-fA-F]{{{width}}}"
        if width < 2 or not all(re.fullmatch(digits, cell) for cell in self.examples):
            return False
        if not matches(values := self.filled.unique(), digits).all():
            return False
        lettered, padded = ~matches(values, r"\d+([eE]\d+)?"), matches(values, "0.*")
        return bool(lettered.any() or (padded.any() and len(values) <= _FEW_VALUES))

    @property
    def is_numeric(self) -> bool:
        """Whether it is a column of numbers, in which any other text is a fault or a remark."""
        numbers = self.numbers
        if numbers is None:
            return False
        if numbers.is_numeric:
            return True
        words = len(self.text.filter(numbers.stray).unique())
        return len(np.unique(self.values)) > max(_FEW_VALUES, words)

    @property
    def values(self) -> FloatArray:
        """The finite numbers."""
        values = np.empty(0) if self.numbers is None else self.numbers.values
        return values[np.isfinite(values)]

    @property
    def notation(self) -> Notation:
        """What these numbers teach about the same column in other files."""
        values, data = self.values, text_bytes(self.filled)
        whole = bool((values % 1 == 0).all())

        def meaning(mark: bytes, field: str) -> Meaning:
            for rows in self.batches if mark in data else ():
                if mark in text_bytes(rows.cells(self.name)):
                    found = getattr(rows.layout.notation(self.name), field)
                    return "unknown" if found == "list" else found
            # Whole numbers that reach the thousands do not turn into small fractions.
            large = whole and len(values) > 0 and np.abs(values).max() >= 1000
            return "thousands" if large else "unknown"

        shares = not (whole or self.unit or b"%" in data) and np.quantile(np.abs(values), 0.99) <= 1
        return Notation(
            meaning(b".", "point"), meaning(b",", "comma"), SHARE if shares else self.unit
        )
