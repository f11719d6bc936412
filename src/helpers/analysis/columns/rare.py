"""Sum up hundreds of seldom-filled columns, as sparse JSON has, in three features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from helpers.analysis.columns.roles import Column
from helpers.data.tables import Rows
from helpers.data.tables.arrays import text_bytes
from helpers.data.tables.numbers import NO_NUMBER, parse_numbers

FILLED, LARGEST, NEW = "(rare columns filled)", "(largest rare number)", "(newly filled column)"


def rare_features(rows: Rows, columns: Sequence[Column]) -> pd.DataFrame:
    """Return how many of them each row fills, their largest number, and a new one's name."""
    filled, largest = np.zeros((2, len(rows)))
    new = np.full(len(rows), "", dtype=object)
    for column in columns:
        position = rows.table.position(column.name)
        if position is None or not text_bytes(cells := rows.columns[position]):
            continue
        places = np.flatnonzero(pc.binary_length(cells).to_numpy())
        cells = cells.take(places)
        if column.unit is not None:  # Only numbers have one.
            notation = rows.table.notation_for(cells, column.name, column.notation)
            largest[places] = np.fmax(largest[places], abs(parse_numbers(cells, notation).values))
        places = places[[cell.strip().lower() not in NO_NUMBER for cell in cells.to_pylist()]]
        filled[places] += 1
        if column.kind == "empty":
            new[places] = column.name
    return pd.DataFrame({FILLED: filled, LARGEST: largest, NEW: pd.array(new, dtype="str")})
