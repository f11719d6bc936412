"""Draw the rows from which the columns are decided and the model is fitted."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import classes_of
from helpers.analysis.source import Source, joined
from helpers.arrays import IntArray
from helpers.data.tables import Rows, quoted

DEFAULT_ROWS = 100_000
DEFAULT_CELLS = 5_000_000
MAX_CLASSES = 1_000

_SPARE_CELLS = 10_000_000
_ROWS_OF_EACH_CLASS = 20
# Simulated data is made with small seeds. Tickets from the same stream would select by content.
_SEED = 0x5A3F_91C7_E2D8_4B60_A1F5_7C39_D04E_86B2


@dataclass(frozen=True)
class Sample:
    """Rows of a `source`, in its order, and their `positions` there.

    `classes` counts the labels of the whole source. `spare` is a second draw, from the rest: rows
    on which a model is tried but never trained.
    """

    source: Source
    batches: list[Rows]
    positions: IntArray
    classes: Counter[str]
    spare: list[Rows]

    @property
    def size(self) -> int:
        """The number of rows drawn."""
        return len(self.positions)


def draw_sample(
    source: Source, limit: int | None = None, label: str | None = None, spare: int = 0
) -> Sample:
    """Give each row a seeded random ticket, and keep the `limit` lowest and then `spare` more.

    The first few rows of each class are kept regardless, so that a rare class is not lost.
    """
    width = max(1, len(source.names))
    limit = limit or min(DEFAULT_ROWS, DEFAULT_CELLS // width)
    wanted = limit + min(spare, _SPARE_CELLS // width)
    generator, classes = np.random.default_rng(_SEED), Counter[str]()
    batches, tickets, positions = [], [np.empty(0)], [np.empty(0, dtype=np.int64)]
    for start, rows in source.batches():
        drawn = generator.random(len(rows))
        if label is not None and label in rows.layout:
            places = _places_in_class(rows, label, classes)
            early = places < min(_ROWS_OF_EACH_CLASS, limit // 100 + 2)
            drawn[early] += places[early] - _ROWS_OF_EACH_CLASS - 1
        # All but surely, the winning tickets are among these.
        low = np.flatnonzero(drawn * source.size < 1.1 * wanted + 1_000)
        batches.append(rows.take(low))
        tickets.append(drawn[low])
        positions.append(start + low)
    ranks = np.concatenate(tickets).argsort().argsort()

    def ranked(low: int, high: int) -> list[Rows]:
        masks = np.split((low <= ranks) & (ranks < high), np.cumsum([*map(len, batches)]))
        pairs = zip(batches, masks, strict=False)
        return list(joined(rows.take(np.flatnonzero(mask)) for rows, mask in pairs if mask.any()))

    kept = np.concatenate(positions)[ranks < limit]
    return Sample(source, ranked(0, limit), kept, classes, ranked(limit, wanted))


def _places_in_class(rows: Rows, label: str, counts: Counter[str]) -> IntArray:
    """Return how many rows of its class came before each row, and count these rows too."""
    names, codes = classes_of(rows, label)
    before = np.array([counts[name] for name in names])[codes]
    counts.update(dict(zip(names, np.bincount(codes).tolist(), strict=True)))
    if len(counts) > MAX_CLASSES:
        raise DetectError(f"{quoted(label)} has over {MAX_CLASSES:,} values, so it is no label.")
    return before + pd.Series(codes).groupby(codes).cumcount().to_numpy()
