"""Settle what the point of ``1.234`` and the comma of ``1,234`` mean in each column of a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import spread, text_bytes
from helpers.data.tables.numbers import Mark, Meaning, Notation, possible_marks

_ENOUGH_VOTES = 10
_SHORT_FILE = 1_000
"""A first batch of fewer rows leaves no later cells to prepare for."""


class Evidence(NamedTuple):
    """What the first cells of a column show.

    Attributes
    ----------
    mark : {".", ",", None}
        The decimal mark of the cells that read only one way.
    doubtful : int
        How many distinct cells read both ways.
    bare, long : float
        The shares of cells that are whole numbers without any mark (zero aside), and that are
        such numbers of four digits or more.
    commas : float
        The share of cells with a comma.
    """

    mark: Mark | None
    doubtful: int
    bare: float
    long: float
    commas: float

    @classmethod
    def of(cls, cells: pa.Array, *, typed: bool) -> Self:
        """Weigh a column. The points of a `typed` one are ours, and say nothing of the file."""
        data = text_bytes(cells)
        marked = b"," in data or (b"." in data and not typed)
        if not data or (not marked and len(cells) < _SHORT_FILE):
            return cls(None, 0, 0.0, 0.0, 0.0)
        filled = [text for cell in spread(cells, 200) if (text := cell.strip(" -"))]
        digits = [len(text) for text in filled if text.isdecimal() and text != "0"]
        size = max(len(filled), 1)
        commas = sum("," in text for text in filled) / size if b"," in data else 0.0
        votes: Counter[str] = Counter()
        if marked:
            votes = _votes(filled, "," if typed else ".,")
            if votes["."] + votes[","] + votes[""] < _ENOUGH_VOTES and len(cells) > 200:
                cells = cells.filter(pc.match_substring_regex(cells, "," if typed else "[.,]"))
                votes = _votes(cells.unique()[:2000].to_pylist(), ".,")
        mark: Mark | None = None
        if votes["."] + votes[","] > votes[""] and votes["."] != votes[","]:
            mark = "." if votes["."] > votes[","] else ","
        long = sum(length > 3 for length in digits) / size
        return cls(mark, votes[".,"], len(digits) / size, long, commas)

    @property
    def rare_commas(self) -> bool:
        """Whether this is a column of whole numbers in which commas are the exception."""
        return self.mark != "." and self.bare > self.commas

    @property
    def looks_grouped(self) -> bool:
        """Whether short whole numbers mix with three decimals, and never with one or two."""
        return self.mark is None and self.doubtful >= 3 and self.bare >= 0.05 and not self.long


def _votes(texts: Sequence[str], marks: str) -> Counter[str]:
    votes: Counter[str] = Counter()
    for text in dict.fromkeys(texts):
        if marks[0] in text or marks[-1] in text:
            votes[possible_marks(text)] += 1
            if votes.total() - votes[".,"] == _ENOUGH_VOTES:
                break
    return votes


@dataclass(frozen=True)
class Marks:
    """The evidence of a whole file.

    Attributes
    ----------
    columns : sequence of Evidence
    shown : {".", ",", None}
        The decimal mark on which its columns agree.
    separator : str
        What parts its cells, if it is delimited text.
    """

    columns: Sequence[Evidence]
    shown: Mark | None
    separator: str

    @classmethod
    def of(cls, columns: Sequence[Evidence], separator: str) -> Self:
        """Let the columns vote. A few cells such as ``22,80`` may be lists, and have no say."""
        marks = {column.mark for column in columns if not column.rare_commas} - {None}
        return cls(columns, marks.pop() if len(marks) == 1 else None, separator)

    def notation(self, position: int, option: Mark | None, learnt: Notation) -> Notation:
        """Go by the column, then the user's option, the other columns, training, and custom."""
        own = self.columns[position]
        point, comma = self._point(own, option, learnt), self._comma(own, option, learnt)
        return Notation(point, comma, learnt.unit)

    def readings(self, option: Mark | None) -> list[tuple[Notation, ...]]:
        """Return what two files must share for their cells to mean the same to any model."""
        cases = (Notation(), Notation("decimal", "decimal"), Notation("thousands", "thousands"))
        distinct = {own: n for n, own in enumerate(self.columns)}
        found = {
            own: tuple(self.notation(n, option, case) for case in cases)
            for own, n in distinct.items()
        }
        return [found[own] for own in self.columns]

    def _point(self, own: Evidence, option: Mark | None, learnt: Notation) -> Meaning:
        if mark := own.mark or option:
            return "decimal" if mark == "." else "thousands"
        if self.shown == "," and (own.bare or own.commas or self.separator != ","):
            return "thousands"
        if self.shown == "." and not own.looks_grouped:
            return "decimal"
        if learnt.point != "unknown":
            return learnt.point
        # Without whole numbers beside them, a wrong reading would change only the unit.
        customary = self.separator == "," or (self.separator != ";" and not own.bare)
        return "decimal" if customary and not own.looks_grouped else "unknown"

    def _comma(self, own: Evidence, option: Mark | None, learnt: Notation) -> Meaning:
        if learnt.unit is not None and own.rare_commas and "," not in (self.shown, option):
            if self._shows_lists(own):
                return "list"
            # The column does not group its thousands, so 156,128 may be two numbers too.
            if own.long > 3 * own.commas and not (own.mark or option):
                return (
                    "list"
                    if self.separator == "\t" and (own.commas or own.doubtful or self.shown)
                    else "unknown"
                )
        if mark := own.mark or option or self.shown:
            return "decimal" if mark == "," else "thousands"
        if learnt.comma != "unknown":
            return learnt.comma
        return "thousands" if self.separator == "," else "unknown"

    def _shows_lists(self, own: Evidence) -> bool:
        """Whether whole numbers mix with the likes of ``64,64``, though decimals have points."""
        listing = (column.rare_commas and column.mark == "," for column in self.columns)
        return self.shown == "." and (own.mark == "," or any(listing))
