"""Draw the training rows in one pass, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import classes_of
from helpers.analysis.inputs import Batch, batches_of, joined
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables import Rows, Table
from helpers.data.tables.frames import all_names
from helpers.data.tables.table import quoted

DEFAULT_ROWS = 100_000
DEFAULT_CELLS = 5_000_000
MAX_CLASSES = 1_000
_SPARE_CELLS = 10_000_000
_ROWS_OF_EACH_CLASS = 20
# Simulated data is made with small seeds. Tickets from the same stream would select by content.
_SEED = 0x5A3F_91C7_E2D8_4B60_A1F5_7C39_D04E_86B2

_Drawn = list[tuple[Batch, FloatArray]]


@dataclass(frozen=True)
class Sample:
    """Rows in their files' order, drawn from `total` rows that hold these `classes`.

    `files` holds each row's position among the `tables`. `spare` is a second draw, from the
    rest: rows on which a model is tried but never trained.
    """

    tables: Sequence[Table]
    batches: Sequence[Rows]
    total: int
    classes: Counter[str]
    files: IntArray
    spare: Sequence[Rows]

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
    spare: int = 0,
) -> Sample:
    """Give each row a seeded random ticket, and keep the `limit` lowest and then `spare` more.

    The first few rows of each class are kept regardless, so that a rare class is not lost.
    """
    width = max(1, len(all_names(tables)))
    limit = limit or min(DEFAULT_ROWS, DEFAULT_CELLS // width)
    wanted = limit + min(spare, _SPARE_CELLS // width)
    generator = np.random.default_rng(_SEED)
    kept: _Drawn = []
    classes: dict[str, int] = {}
    counts: Counter[int] = Counter()
    total, cutoff = 0, np.inf
    for batch in batches_of(tables):
        rows = batch.rows
        tickets = generator.random(len(rows))
        if label is not None and rows.table.position(label) is not None:
            places = _places_in_class(rows, label, classes, counts)
            early = places < min(_ROWS_OF_EACH_CLASS, limit // 100 + 2)
            tickets[early] += places[early] - _ROWS_OF_EACH_CLASS - 1
        kept += _between([(batch, tickets)], -np.inf, cutoff)
        if sum(len(tickets) for _, tickets in kept) > 2 * wanted:
            cutoff = _cutoff(kept, wanted)
            kept = _between(kept, -np.inf, cutoff)
        total += len(rows)
        advance(len(rows))
    middle = _cutoff(kept, limit)
    drawn = _joined(_between(kept, -np.inf, middle))
    return Sample(
        tables,
        [batch.rows for batch in drawn],
        total,
        Counter({name: counts[number] for name, number in classes.items()}),
        np.concatenate([np.empty(0, dtype=np.int64), *(batch.files for batch in drawn)]),
        [batch.rows for batch in _joined(_between(kept, middle, _cutoff(kept, wanted)))],
    )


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


def _cutoff(kept: _Drawn, count: int) -> float:
    """Return the ticket below which `count` rows lie."""
    tickets = np.concatenate([np.empty(0), *(tickets for _, tickets in kept)])
    return float(np.partition(tickets, count)[count]) if len(tickets) > count else np.inf


def _between(parts: _Drawn, low: float, high: float) -> _Drawn:
    drawn = []
    for batch, tickets in parts:
        chosen = np.flatnonzero((low <= tickets) & (tickets < high))
        if len(chosen) == len(tickets):
            drawn.append((batch, tickets))
        elif len(chosen):
            drawn.append((batch.take(chosen), tickets[chosen]))
    return drawn


def _joined(drawn: _Drawn) -> list[Batch]:
    """Join the many thin batches of each kind of file into one."""
    runs: list[list[Batch]] = []
    for batch, _ in drawn:
        if runs and runs[-1][0].rows.table.reads_like(batch.rows.table):
            runs[-1].append(batch)
        else:
            runs.append([batch])
    return [joined(run) for run in runs]
