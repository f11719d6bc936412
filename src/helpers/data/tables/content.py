"""What one column of some rows holds: numbers, and in which notation, or text."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa

from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables.arrays import (
    empty_or_among,
    first_bytes,
    holds_any,
    matches,
    spread,
    text_bytes,
)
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

_BARE_NUMBERS = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+\0)++")
_TO_ONES = bytes.maketrans(b"23456789", b"1" * 8)
_UNDER_AN_HOUR = re.compile(r"0?0:[0-5]\d:[0-5]\d")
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
        parts = [rows.text(self.name) for rows in self.batches] or [pa.array([], pa.string())]
        return pa.concat_arrays(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def _gaps(self) -> BoolArray:
        return empty_or_among(self.text, EMPTY_MARKS)

    @cached_property
    def filled(self) -> pa.Array:
        """The cells that are not empty."""
        return self.text if self.is_full else self.text.filter(~self._gaps)

    @property
    def is_full(self) -> bool:
        """Whether no cell is empty."""
        return not self._gaps.any()

    @cached_property
    def examples(self) -> list[str]:
        """An even spread of the filled cells."""
        return spread(self.text, 100, None if self.is_full else np.flatnonzero(~self._gaps))

    @cached_property
    def _is_bare(self) -> bool:
        """Whether the examples are plain numbers, which spares a closer look at each."""
        return bool(_BARE_NUMBERS.fullmatch("\0".join(self.examples) + "\0"))

    @cached_property
    def _shapes(self) -> list[tuple[str, int]]:
        """Count the examples with ones for all digits but zero: they read alike, and are fewer."""
        shapes = Counter(map(bytes.translate, map(str.encode, self.examples), repeat(_TO_ONES)))
        return [(shape.decode(), count) for shape, count in shapes.items()]

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing but words for nothing, such as ``NaN``."""
        return self.holds_only(NO_NUMBER)

    def holds_only(self, words: Container[str]) -> bool:
        """Whether every filled cell, in lower case, is among the words."""
        return all(cell.lower() in words for cell in self.examples) and all(
            cell.lower() in words for cell in self.filled.unique().to_pylist()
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
    def holds_lengths_of_time(self) -> bool:
        """Whether such cells are too short and too unordered to be a log's times of day."""
        short = self.mostly(_UNDER_AN_HOUR.match)
        return short and sorted(self.examples) not in (self.examples, self.examples[::-1])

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
        if self._named_unit or self._is_bare:
            return self._named_unit
        suffixes: Counter[str] = Counter()
        for shape, count in self._shapes:
            number, suffix = split_suffix(shape) if shape[-1].isalpha() else (shape, "")
            if suffix:
                spelt_out = re.search("[a-zP]", number) and seconds_in(number + suffix) is not None
                suffixes["s" if spelt_out else suffix] += count
        return common_unit(suffixes) if 2 * suffixes.total() > len(self.examples) else ""

    @cached_property
    def numbers(self) -> Numbers | None:
        """The values; None if the cells are mostly other text, or codes that look like numbers."""
        if not self.looks_numeric:
            return None
        learnt = Notation(unit=self.unit)
        parts = [rows.numbers(self.name, learnt) for rows in self.batches]
        parts = parts or [parse_numbers(self.text, learnt)]
        if len(parts) == 1:
            return parts[0]
        return Numbers(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def looks_numeric(self) -> bool:
        """Whether at least half of the examples are numbers, and they are no codes."""
        if self._is_bare:
            return not self._holds_flags()
        notation, allowed = PLAIN._replace(unit=self.unit), len(self.examples) / 2
        for shape, count in self._shapes:
            allowed -= count * (parse_number(shape, notation) is None)
            if allowed < 0:
                return False
        return not self._holds_codes()

    def _holds_codes(self) -> bool:
        """Whether these are Windows' ``%%1843``, flags such as ``1b``, or names such as ``4G``."""
        if self.mostly(lambda cell: cell.startswith("%%")):
            return True
        if self.mostly(lambda cell: cell[-1].isalpha()):
            measured = is_unit(self.unit) or self.mostly(
                lambda cell: " " in cell or is_unit(split_suffix(cell)[1])
            )
            return not measured and len(self.filled.unique()) <= _FEW_VALUES
        return self._holds_flags()

    def _holds_flags(self) -> bool:
        """Whether these are hexadecimal codes of one length, with letters or leading zeros."""
        width, *others = set(map(len, self.examples)) or {0}
        digits = rf"[0-9a-fA-F]{{{width}}}"
        if others or width < 2 or not re.fullmatch("[0-9a-fA-F]+", "".join(self.examples)):
            return False
        if text_bytes(self.filled).isdigit() and ord("0") not in first_bytes(self.filled):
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
        values = self.values
        whole = bool((values % 1 == 0).all())

        def meaning(mark: bytes, field: str) -> Meaning:
            for rows in self.batches:
                if holds_any(rows.cells(self.name), mark):
                    found = getattr(rows.layout.notation(self.name), field)
                    return "unknown" if found == "list" else found
            # Whole numbers that reach the thousands do not turn into small fractions.
            large = whole and len(values) > 0 and np.abs(values).max() >= 1000
            return "thousands" if large else "unknown"

        bare = not (self.unit or holds_any(self.text, b"%"))
        shares = bare and not whole and np.quantile(np.abs(values), 0.99) <= 1
        return Notation(
            meaning(b".", "point"), meaning(b",", "comma"), SHARE if shares else self.unit
        )
