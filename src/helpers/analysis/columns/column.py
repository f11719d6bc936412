"""What was decided about a column. The model stores it, and later files are read by it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import pyarrow as pa

from helpers.data.tables import Layout, Rows, name_key
from helpers.data.tables.categories import Kind
from helpers.data.tables.numbers import Meaning, Notation, Numbers


class Role(StrEnum):
    """How the detector gets a column. The seldom-filled `RARE` ones are summed up together."""

    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    RARE = "rare"
    ASIDE = "set aside"


class Part(StrEnum):
    """Whether a column says what happened, or only when, who took part, or how it was judged."""

    WHAT = "what"
    WHEN = "when"
    WHO = "who"
    ANSWER = "answer"


@dataclass(frozen=True)
class Column:
    """A column's role, the reason for it, and how its cells are read.

    Attributes
    ----------
    kind : Kind or None
        What its categories hold; None if it holds numbers.
    point, comma, unit
        How training wrote its numbers; see `Notation`.
    chosen : bool
        Whether the user gave it its role.
    """

    name: str
    role: Role
    why: str
    kind: Kind | None = Kind.WORD
    part: Part = Part.WHAT
    point: Meaning = "unknown"
    comma: Meaning = "unknown"
    unit: str = ""
    chosen: bool = False

    def __post_init__(self) -> None:
        # A model file holds the members' values.
        kind = self.kind and Kind(self.kind)
        vars(self).update(role=Role(self.role), part=Part(self.part), kind=kind)

    @property
    def notation(self) -> Notation:
        """What training showed of its numbers."""
        return Notation(self.point, self.comma, self.unit)

    @property
    def is_blank(self) -> bool:
        """Whether it is in use, though no training row filled it."""
        return self.role is Role.CATEGORY and self.kind is Kind.EMPTY

    def is_in(self, layout: Layout) -> bool:
        """Whether a file has it."""
        return self.name in layout

    def numbers(self, rows: Rows) -> Numbers:
        """Read it as numbers."""
        return rows.numbers(self.name, self.notation)

    def categories(self, rows: Rows) -> pa.DictionaryArray:
        """Read it as categories."""
        return rows.categories(self.name, self.kind or Kind.WORD)


def used_columns(columns: Iterable[Column]) -> list[Column]:
    """Return the features in order of name, so that a file's own order changes nothing."""
    used = (column for column in columns if column.role is not Role.ASIDE)
    return sorted(used, key=lambda column: name_key(column.name))
