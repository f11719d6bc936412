"""Which method to use, read off every table of standings that bears on the question."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from helpers.report.theme import method_label
from helpers.studies.head_to_head.standings import QUALITY, TIMES

Tables = Mapping[str, pd.DataFrame]
"""By name, tables with a row for each method, all measured on the same rows within a table."""


def tables_of(contests: Mapping[str, pd.DataFrame]) -> Tables:
    """Part named `standings` by group: ``{"{} sets": ...}`` gives ``"unseen sets"`` and so on."""
    return {
        name.format(group): table.droplevel("group")
        for name, standings in contests.items()
        for group, table in standings.groupby("group", sort=False)
    }


def best(
    tables: Tables, metrics: Sequence[str] = QUALITY, among: Collection[str] | None = None
) -> dict[str, str]:
    """Return the two methods with the best mean, and the tables that another method leads.

    Every table and metric counts once. The candidates are `among`, judged on the tables that
    hold them all, or else the methods that every table holds.
    """
    scores = {name: table[list(metrics)].mean(axis=1).dropna() for name, table in tables.items()}
    if among is not None:
        scores = {n: s[list(among)] for n, s in scores.items() if set(among) <= set(s.index)}
    table = pd.DataFrame({name: column for name, column in scores.items() if len(column)})
    means = table.dropna().mean(axis=1).sort_values(ascending=False)
    if means.empty:
        return {}
    beaten = table.columns[table.max() > table.loc[means.index[0]]]
    return {
        "judged by": " and ".join(metrics),
        **_first_two(means),
        "but": "; ".join(f"{method_label(table[n].idxmax())} leads on {n}" for n in beaten),
    }


def quickest(tables: Tables, within: float) -> dict[str, str]:
    """Return the two quickest of the methods whose mean `QUALITY` is `within` that of the best."""
    quality, seconds = (
        pd.DataFrame({name: table[columns].mean(axis=1) for name, table in tables.items()})
        .dropna()
        .mean(axis=1)
        for columns in (QUALITY, TIMES)
    )
    seconds *= len(TIMES)
    good = seconds[quality >= quality.max() - within].sort_values()
    faster = seconds.idxmin()
    loss = f"{method_label(faster)} is quicker, and {quality.max() - quality[faster]:.2f} behind"
    return {
        "judged by": f"seconds, among those within {within} of the best",
        **_first_two(good),
        "but": "" if faster in good else loss,
    }


def _first_two(ranked: pd.Series) -> dict[str, str]:
    picks = [f"{method_label(name)} ({value:.2f})" for name, value in ranked.head(2).items()]
    return dict(zip(["first", "second"], [*picks, ""], strict=False))
