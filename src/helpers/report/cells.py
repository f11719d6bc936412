"""Cells: the one form of what is set beside a paper's numbers, judged or plotted.

They are a frame with a line for each number: its ``metric``, its ``measured`` value and perhaps
the ``sd``, ``low`` and ``high`` of an `Estimate`. The index labels the lines of the table that they
make. It is also the paper's name for each line, unless a column ``row`` gives that.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.evaluation.intervals import Estimate
from helpers.evaluation.origin import with_origin
from helpers.report.papers import reported_numbers


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of a table that has a column for each metric."""
    return table.melt(var_name="metric", value_name="measured", ignore_index=False)


def as_table(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each metric of `with_reported` cells, and after it the paper's values."""
    columns = {}
    for metric, part in cells.groupby(cells["metric"].to_numpy(), sort=False):
        columns[metric] = part["measured"]
        if part["id"].notna().any():
            columns[f"{metric} reported"] = part["reported"]
    return with_origin(pd.DataFrame(columns, cells.index.unique()), cells)


def as_claims(values: Mapping[str, Estimate | float]) -> pd.DataFrame:
    """Return a line for each claim, given by its ``id``. A plain number is exact."""
    lines = [v if isinstance(v, Estimate) else (v, np.nan, v, v) for v in values.values()]
    return pd.DataFrame(lines, columns=Estimate._fields).assign(id=list(values))


def with_reported(cells: pd.DataFrame, paper: str, exhibit: str, status: str) -> pd.DataFrame:
    """Add the ``id`` and the ``reported`` value of the cells that a paper's exhibit has too.

    Simulated cells get no value. A column ``data`` gives each cell's own `status`.
    """
    rows = cells.get("row", cells.index).astype(str)
    numbers = reported_numbers(paper, exhibit).set_index(["row", "metric"])
    found = numbers.reindex(pd.MultiIndex.from_arrays([rows, cells["metric"].astype(str)]))
    reported = np.where(cells.get("data", status) == "simulated", np.nan, found["reported"])
    return cells.assign(row=rows.to_numpy(), id=found["id"].to_numpy(), reported=reported)
