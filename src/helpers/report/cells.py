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

INEQUALITIES = {"at least": "≥", "at most": "≤", "above": ">", "below": "<"}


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
        if part["bound"].notna().any():
            columns[f"{metric} bound"] = part["bound"]
    return with_origin(pd.DataFrame(columns, cells.index.unique()), cells)


def as_claims(values: Mapping[str, Estimate | float]) -> pd.DataFrame:
    """Return a line for each claim, given by its ``id``. A plain number is exact."""
    lines = [v if isinstance(v, Estimate) else (v, np.nan, v, v) for v in values.values()]
    return pd.DataFrame(lines, columns=Estimate._fields).assign(id=list(values))


def with_reported(cells: pd.DataFrame, paper: str, exhibit: str, status: str) -> pd.DataFrame:
    """Add the ``id`` and the ``reported`` value of the cells that a paper's exhibit has too.

    ``bound`` is the sign of a value that the paper gives only as a bound. Simulated cells get no
    value. A column ``data`` gives each cell's own `status`.
    """
    rows = cells.get("row", cells.index).astype(str)
    numbers = reported_numbers(paper, exhibit).set_index(["row", "metric"])
    found = numbers.reindex(pd.MultiIndex.from_arrays([rows, cells["metric"].astype(str)]))
    reported = np.where(cells.get("data", status) == "simulated", np.nan, found["reported"])
    bounds = found["kind"].map(INEQUALITIES).where(~np.isnan(reported)).to_numpy()
    ids = found["id"].to_numpy()
    return cells.assign(row=rows.to_numpy(), id=ids, reported=reported, bound=bounds)


def rank_agreement(cells: pd.DataFrame, within: str) -> float:
    """Return the share of pairs of cells that our values put in the order of the ``reported`` ones.

    Cells pair up if they agree in `within`. A pair that the paper ties is left out, and one that we
    tie counts half, so chance gives 0.5.

    >>> cells = pd.DataFrame({"set": "a", "reported": [1, 2, 3, 3], "measured": [1, 5, 4, 5]})
    >>> rank_agreement(cells, "set")
    0.7
    """
    cells = cells.reset_index()[[within, "reported", "measured"]].dropna()
    pairs = cells.merge(cells, on=within).query("reported_x > reported_y")
    return float((np.sign(pairs["measured_x"] - pairs["measured_y"]).mean() + 1) / 2)
