"""Draw the training rows in one pass, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import classes_of
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables import Rows, Table
from helpers.data.tables.frames import all_names
from helpers.data.tables.table import quoted

DEFAULT_ROWS = 100_000
DEFAULT_CELLS = 5_000_000
MAX_CLASSES = 1_000
_ROWS_OF_EACH_CLASS = 20
_SEED = 0


@dataclass(frozen=True)
class Sample:
    """Rows in their files' order, drawn from `total` rows that hold these `classes`."""

    tables: Sequence[Table]
    batches: Sequence[Rows]
    total: int
    classes: Counter[str]

    @property
    def names(self) -> list[str]:
        """The columns."""
        return all_names(self.tables)

    @property
    def size(self) -> int:
        """The number of rows drawn."""
        return sum(map(len, self.batches))


def draw_sample(
    tables: Sequence[Table],
    limit: int | None,
    label: str | None,
    advance: Callable[[int], object] = lambda rows: None,
) -> Sample:
    """Give each row a seeded random ticket, and keep the `limit` lowest.

    The first few rows of each class are kept regardless, so that a rare class is not lost.
    """
    limit = limit or min(DEFAULT_ROWS, DEFAULT_CELLS // len(all_names(tables)))
    generator = np.random.default_rng(_SEED)
    kept: list[tuple[Rows, FloatArray]] = []
    classes: dict[str, int] = {}
    counts: Counter[int] = Counter()
    total, cutoff = 0, np.inf
    for rows in (rows for table in tables for rows in table.batches()):
        tickets = generator.random(len(rows))
        if label is not None and rows.table.position(label) is not None:
            places = _places_in_class(rows, label, classes, counts)
            early = places < min(_ROWS_OF_EACH_CLASS, limit // 100 + 2)
            tickets[early] += places[early] - _ROWS_OF_EACH_CLASS - 1
        kept.append(_below(rows, tickets, cutoff))
        if sum(len(tickets) for _, tickets in kept) > 2 * limit:
            kept, cutoff = _lowest(kept, limit)
        total += len(rows)
        advance(len(rows))
    batches = _joined([rows for rows, _ in _lowest(kept, limit)[0]])
    return Sample(tables, batches, total, Counter({name: counts[n] for name, n in classes.items()}))


def _places_in_class(
    rows: Rows, label: str, classes: dict[str, int], counts: Counter[int]
) -> IntArray:
    """Return how many rows of its class came before each row, and count these rows too."""
    names, codes = classes_of(rows, label)
    numbers = np.array([classes.setdefault(name, len(classes)) for name in names])[codes]
    if len(classes) > MAX_CLASSES:
        raise DetectError(f"{quoted(label)} has over {MAX_CLASSES:,} values, so it is no label.")
    before = np.array([counts[number] for number in range(len(classes))])
    counts.update(dict(enumerate(np.bincount(numbers).tolist())))
    return before[numbers] + pd.Series(numbers).groupby(numbers).cumcount().to_numpy()


def _below(rows: Rows, tickets: FloatArray, cutoff: float) -> tuple[Rows, FloatArray]:
    drawn = np.flatnonzero(tickets < cutoff)
    return rows.take(drawn), tickets[drawn]


def _lowest(
    kept: list[tuple[Rows, FloatArray]], limit: int
) -> tuple[list[tuple[Rows, FloatArray]], float]:
    tickets = np.concatenate([tickets for _, tickets in kept])
    cutoff = np.partition(tickets, limit)[limit] if len(tickets) > limit else np.inf
    return [_below(*part, cutoff) for part in kept], cutoff


def _joined(batches: list[Rows]) -> list[Rows]:
    """Join each file's many thin batches into one."""
    joined = []
    for _, group in groupby(filter(len, batches), key=lambda rows: id(rows.table)):
        parts = list(group)
        pieces = zip(*(rows.columns for rows in parts), strict=True)
        joined.append(Rows(parts[0].table, [pa.concat_arrays(piece) for piece in pieces]))
    return joined
