"""A look at the first rows of a log, from which its time, parties and evidence are chosen."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis.columns.column import Column, Part, Role
from helpers.analysis.columns.names import Hint, words_of
from helpers.analysis.source import SMALL_BATCH_BYTES, Source, joined
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, name_key
from helpers.data.tables.arrays import spread

MANY = 10
"""A column with so many values can show one actor to have more than another."""

_FILES_SEEN, _ROWS_SEEN = 4, 5_000


def first_rows(*sources: Source) -> list[Rows]:
    """Return a few thousand rows from the start of a few files."""
    tables = (t for s in sources for t in s.tables[:: len(s.tables) // _FILES_SEEN + 1] if t.size)
    firsts = [next(joined(table.batches(), SMALL_BATCH_BYTES)) for table in tables]
    return [r.take(np.arange(0, len(r), len(r) * len(firsts) // _ROWS_SEEN + 1)) for r in firsts]


class Glance:
    """Some rows of a log, and the roles of its columns."""

    def __init__(self, seen: Sequence[Rows], columns: Sequence[Column], label: str | None) -> None:
        self.seen, self._columns = seen, {name_key(column.name): column for column in columns}
        names = {key: name for rows in seen for key, name in rows.layout.keys.items()}
        names.pop(name_key(label or ""), None)
        self.names = [name for name in names.values() if self.column(name).part is not Part.ANSWER]
        self.size = sum(map(len, seen))
        self.values = cache(self._values)

    def column(self, name: str) -> Column:
        return self._columns.get(name_key(name), Column(name, Role.ASIDE, "not in training"))

    def cells(self, name: str) -> pa.Array:
        return pa.concat_arrays([rows.categories(name).dictionary_decode() for rows in self.seen])

    def _values(self, name: str) -> pa.Array:
        values = self.cells(name)
        return values.filter(pc.not_equal(values, ""))

    def filled(self, name: str) -> float:
        return len(self.values(name)) / self.size

    def distinct(self, name: str) -> int:
        return len(self.values(name).unique())

    def varies(self, name: str) -> bool:
        return self.distinct(name) > 1

    def named(self, hint: Hint, filled: float = 0.0) -> list[str]:
        """Return the columns that fit and are `filled` enough; the mostly empty come last."""
        fitting = (name for name in self.names if hint.fits(name) and self.filled(name) > filled)
        return sorted(fitting, key=lambda name: self.filled(name) < 0.5)

    def called(self, *words: str) -> list[str]:
        return [name for name in self.names if words_of(name) == words and self.filled(name)]

    def holding(self, test: Callable[[str], object]) -> list[str]:
        """Return the columns in which most filled cells pass a test, the fullest first."""
        texts = (name for name in self.names if self.column(name).role is not Role.NUMBER)
        cells = {name: spread(self.values(name), 15) for name in texts}
        fitting = (
            n for n in cells if 2 * sum(bool(test(cell)) for cell in cells[n]) > len(cells[n])
        )
        return sorted(fitting, key=lambda name: self.filled(name) < 0.5)

    def times(self, name: str) -> FloatArray:
        times = np.concatenate([rows.times(name) for rows in self.seen])
        return times[np.isfinite(times)]
