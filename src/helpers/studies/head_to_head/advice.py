"""Which method to use, read off every table of standings that bears on the question."""

from collections.abc import Collection, Sequence

import pandas as pd

from helpers.data.adbench_sets import UNSEEN
from helpers.report.theme import method_label
from helpers.studies.head_to_head.standings import QUALITY, TIMES

_IN_FIELD = "the {} sets in the full field"


def best(
    main: pd.DataFrame,
    field: pd.DataFrame,
    metrics: Sequence[str] = QUALITY,
    among: Collection[str] = (),
) -> dict[str, str]:
    """Return the best two methods of `main`, and each table that another method leads.

    `main` and `field` are `standings`, and hold a table for each group. The unseen sets of `main`
    decide or, without them, every group counts once. `among` narrows the candidates.
    """
    ours, others = _means(main, metrics), _means(field, metrics)
    tables = pd.concat(
        [ours.rename(columns="the {} sets".format), others.rename(columns=_IN_FIELD.format)], axis=1
    )
    if among:
        ours, tables = (table.filter(among, axis=0) for table in (ours, tables))
    means = _deciding(ours).dropna().sort_values(ascending=False)
    if means.empty:
        return {}
    beaten = tables.loc[:, tables.max() > tables.loc[means.index[0]]].idxmax()
    return {
        "judged by": " and ".join(metrics),
        **_first_two(means),
        "but": "; ".join(f"{method_label(name)} leads on {on}" for on, name in beaten.items()),
    }


def quickest(main: pd.DataFrame, within: float) -> dict[str, str]:
    """Return the two quickest of the methods whose mean `QUALITY` is `within` that of the best."""
    quality = _deciding(_means(main, QUALITY))
    seconds = len(TIMES) * _deciding(_means(main, TIMES))
    good, fastest = seconds[quality >= quality.max() - within].sort_values(), seconds.idxmin()
    loss = f"{method_label(fastest)} is quicker, but {quality.max() - quality[fastest]:.2f} behind"
    return {
        "judged by": f"seconds, among those within {within} of the best",
        **_first_two(good),
        "but": "" if fastest in good else loss,
    }


def _means(standings: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Return the mean of some metrics, with a row per method and a column per group."""
    return standings[list(metrics)].mean(axis=1).unstack("group")


def _deciding(means: pd.DataFrame) -> pd.Series:
    """The other groups flatter the methods that were developed on them."""
    return means[UNSEEN] if UNSEEN in means else means.mean(axis=1)


def _first_two(ranked: pd.Series) -> dict[str, str]:
    picks = [f"{method_label(name)} ({value:.2f})" for name, value in ranked.head(2).items()]
    return dict(zip(["first", "second"], [*picks, ""], strict=False))
