"""Which method to use, judged over the data sets of every group, with ties called ties."""

from collections.abc import Collection

import pandas as pd

from helpers.evaluation.estimates import gaps_to, over_splits
from helpers.report.theme import method_label
from helpers.studies.head_to_head.standings import SECONDS, by_group


def best(
    main: pd.DataFrame, field: pd.DataFrame, metric: str = "ROC AUC", among: Collection[str] = ()
) -> dict[str, str]:
    """Return the best method of `main`, those level with it, and those that beat it in a group.

    `main` and `field` are rows of `measure`, and each data set counts once. `among` narrows the
    candidates.
    """
    tables, others = (_tables(results, metric, among) for results in (main, field))
    if not tables:
        return {}
    every = pd.concat(tables)
    first, *rest = every.mean().sort_values(ascending=False, kind="stable").index
    places = {f"the {group} sets": table for group, table in tables.items()}
    places |= {f"the {group} sets in the full field": table for group, table in others.items()}
    exceptions = [
        f"{method_label(leader)} beats it on {place}"
        for place, table in places.items()
        if first in table and _beats(table, leader := table.mean().idxmax(), first)
    ]

    def shown(name: str) -> str:
        return f"{method_label(name)} ({abs(every[name].mean()):.3f})"

    return {
        "judged by": metric,
        "best": shown(first),
        "level with it": ", ".join(shown(name) for name in rest if not _beats(every, first, name)),
        "but": "; ".join(exceptions),
    }


def quickest(main: pd.DataFrame) -> dict[str, str]:
    """Return the quickest method as `best` does, and what it gives up in ROC AUC."""
    advice = best(main, main[:0], SECONDS)
    seconds, aucs = (pd.concat(_tables(main, metric)) for metric in (SECONDS, "ROC AUC"))
    quick, good = seconds.mean().idxmax(), aucs.mean().idxmax()
    if _beats(aucs, good, quick):
        loss = f"its ROC AUC is {(aucs[good] - aucs[quick]).mean():.3f} behind {method_label(good)}"
        advice["but"] = "; ".join(filter(None, [loss, advice["but"]]))
    return advice


def _tables(
    results: pd.DataFrame, metric: str, among: Collection[str] = ()
) -> dict[str, pd.DataFrame]:
    """Return each group's values by data set and method, signed so that more is better."""
    chosen = results[results["method"].isin(among)] if among else results
    groups = by_group(chosen.dropna(subset=metric)).items()
    return {g: over_splits(rows, metric) * (-1 if metric == SECONDS else 1) for g, rows in groups}


def _beats(table: pd.DataFrame, method: str, other: str) -> bool:
    """Whether the paired interval of a method's lead lies above zero."""
    return bool(gaps_to(table, method)["low"][other] > 0)
