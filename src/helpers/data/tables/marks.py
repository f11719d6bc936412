"""Settle what the point of ``1.234`` and the comma of ``1,234`` mean in each column of a file."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import holds_any, is_text, spread
from helpers.data.tables.numbers import Mark, Meaning, Notation, possible_marks

_ENOUGH_VOTES = 10


class _Evidence(NamedTuple):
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
        has_commas = holds_any(cells, b",")
        if typed and not has_commas:
            return cls(None, 0, 0.0, 0.0, 0.0)
        filled = [text for cell in spread(cells, 200) if (text := cell.strip(" -"))]
        digits = [len(text) for text in filter(str.isdecimal, filled) if text != "0"]
        size = max(len(filled), 1)
        commas = sum("," in text for text in filled) / size if has_commas else 0.0
        votes = _votes(filled, "," if typed else ".,")
        if votes["."] + votes[","] + votes[""] < _ENOUGH_VOTES and len(cells) > 200:
            cells = cells.unique()
            cells = cells.filter(pc.match_substring_regex(cells, "," if typed else "[.,]"))
            votes = _votes(cells[:2000].to_pylist(), ".,")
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


class Marks(NamedTuple):
    """What a file says of the point and the comma in one column.

    Attributes
    ----------
    point, comma : str or None
        What the column, the user's option or the other columns show, if anything.
    usual_point, usual_comma : str
        What custom suggests, which counts for less than training.
    has_commas : bool
        Whether a cell with a comma was seen.
    """

    point: Meaning | None
    comma: Meaning | None
    usual_point: Meaning
    usual_comma: Meaning
    has_commas: bool

    def notation(self, learnt: Notation) -> Notation:
        """Go by what the file shows, then by training, then by custom."""
        point = self.point or (self.usual_point if learnt.point == "unknown" else learnt.point)
        comma = self.comma or (self.usual_comma if learnt.comma == "unknown" else learnt.comma)
        return Notation(point, comma, learnt.unit)

    def agree(self, other: Self) -> bool:
        """Whether cells mean the same under both, whatever was learnt."""
        cases = Notation(), Notation("decimal", "decimal"), Notation("thousands", "thousands")
        return self == other or all(self.notation(case) == other.notation(case) for case in cases)


def marked_columns(batch: pa.RecordBatch, besides: Container[str] = ()) -> dict[str, pa.Array]:
    """Return the columns that hold a point or a comma."""
    columns = zip(batch.column_names, batch.columns, strict=True)
    texts = ((key, cells) for key, cells in columns if key not in besides and is_text(cells))
    return {key: cells for key, cells in texts if holds_any(cells, b".,")}


def marks_of(
    columns: Mapping[str, pa.Array], typed: frozenset[str], separator: str, option: Mark | None
) -> dict[str, Marks]:
    """Weigh a file's `marked_columns`, each by the first batch in which it has a mark."""
    evidence = {key: _Evidence.of(cells, typed=key in typed) for key, cells in columns.items()}
    # A few cells such as 22,80 may be lists, and have no say in the file's decimal mark.
    votes = {own.mark for own in evidence.values() if not own.rare_commas} - {None}
    shown = votes.pop() if len(votes) == 1 else None
    lists = shown == "." and any(own.rare_commas and own.mark == "," for own in evidence.values())

    def point(own: _Evidence) -> Meaning | None:
        if mark := own.mark or option:
            return "decimal" if mark == "." else "thousands"
        if shown == "," and (own.bare or own.commas or separator != ","):
            return "thousands"
        return "decimal" if shown == "." and not own.looks_grouped else None

    def comma(own: _Evidence) -> Meaning | None:
        if own.rare_commas and "," not in (shown, option):
            if lists:
                return "list"
            # The column does not group its thousands, so 156,128 may be two numbers too.
            if own.long > 3 * own.commas and not (own.mark or option):
                listing = separator == "\t" and (own.commas or own.doubtful or shown)
                return "list" if listing else "unknown"
        mark = own.mark or option or shown
        return mark and ("decimal" if mark == "," else "thousands")

    def usual_point(own: _Evidence) -> Meaning:
        # Without whole numbers beside them, a wrong reading would change only the unit.
        customary = separator == "," or (separator != ";" and not own.bare)
        return "decimal" if customary and not own.looks_grouped else "unknown"

    usual_comma: Meaning = "thousands" if separator == "," else "unknown"
    return {
        key: Marks(
            "decimal" if key in typed else point(own),
            comma(own),
            usual_point(own),
            usual_comma,
            holds_any(columns[key], b","),
        )
        for key, own in evidence.items()
    }
