"""Which differences in mean rank over many data sets exceed chance (Demšar, 2006)."""

import math

import pandas as pd
from scipy.stats import studentized_range


def critical_difference(methods: int, datasets: int, level: float = 0.05) -> float:
    """Return the least gap in mean rank that Nemenyi's test finds significant."""
    quantile = studentized_range.ppf(1 - level, methods, math.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(methods * (methods + 1) / (6 * datasets)))


def tied_groups(ranks: pd.Series, difference: float) -> list[list[str]]:
    """Return the largest runs of methods whose mean ranks all lie within `difference`."""
    ordered = ranks.sort_values()
    groups: list[list[str]] = []
    for rank in ordered:
        group = ordered[ordered.between(rank, rank + difference, inclusive="left")].index.tolist()
        if len(group) > 1 and not (groups and group[-1] in groups[-1]):
            groups.append(group)
    return groups
