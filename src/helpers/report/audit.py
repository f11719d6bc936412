"""Grade the checks of a paper's numbers against each other."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

GRADES = ("consistent", "rounding", "minor", "major")

_FLOAT_ERROR = 1e-9


class Check(NamedTuple):
    """A printed number, and what the paper's other numbers imply for it.

    Attributes
    ----------
    rounding : float
        The gap that the printed digits can explain.
    at_most : bool
        Whether `implied` is only an upper bound.
    stated : bool
        Whether the paper itself states the relation; if not, it is our reading.
    tolerance : float, optional
        The greatest gap that is minor, if it is not that of the other checks.
    """

    where: str
    check: str
    reported: float
    implied: float
    rounding: float = 0.0
    at_most: bool = False
    stated: bool = True
    tolerance: float | None = None


def audit_table(checks: Iterable[Check], tolerance: float = 0.01) -> pd.DataFrame:
    """Return a row for each check, with its ``gap``, ``grade`` and ``basis``.

    A gap within `tolerance` is minor: one point, as for a verdict.
    """
    table = pd.DataFrame(checks).astype({"tolerance": float}).fillna({"tolerance": tolerance})
    gap = table["reported"] - table["implied"]
    gap = gap.abs().mask(table["at_most"], gap.clip(lower=0))
    limits = (0.0, table["rounding"], table["tolerance"].clip(lower=table["rounding"]))
    exceeded = sum((gap > limit + _FLOAT_ERROR).astype(int) for limit in limits)
    return table[["where", "check", "reported", "implied"]].assign(
        gap=gap,
        grade=pd.Categorical.from_codes(exceeded, GRADES, ordered=True),
        basis=table["stated"].map({True: "stated", False: "our reading"}),
    )
