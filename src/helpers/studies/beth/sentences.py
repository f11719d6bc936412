"""Put the BETH chapters' measured values into words."""

import pandas as pd


def spoken(value: float, form: str = ".3f") -> str:
    """Format a number for a sentence.

    >>> spoken(0.5), spoken(0.5, ".0%"), spoken(float("nan"))
    ('0.500', '50%', 'undefined')
    """
    return "undefined" if pd.isna(value) else format(value, form)


def span(values: pd.Series, form: str = ".3f") -> str:
    """Say where some models' values lie. An end is shared by all that print the same.

    >>> span(pd.Series({"A": 0.9, "B": 0.2, "C": 0.9001}))
    'runs from 0.200 (B) to 0.900 (A and C)'
    >>> span(pd.Series({"A": 1, "B": 1, "C": 1, "D": 0}), "d")
    'runs from 0 (D) to 1 (A and 2 others)'
    """
    values = values.dropna()
    if values.empty:
        return "is undefined"
    low, high = format(values.min(), form), format(values.max(), form)
    if low == high:
        return f"is {low} throughout"

    def holders(end: str) -> str:
        names = [str(name) for name, value in values.items() if format(value, form) == end]
        return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} others"

    return f"runs from {low} ({holders(low)}) to {high} ({holders(high)})"
