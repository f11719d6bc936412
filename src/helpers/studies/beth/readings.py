"""Everything that the BETH paper says of its models, measured under one reading or another."""

from collections.abc import Iterable

import pandas as pd

from helpers.evaluation.origin import with_origin
from helpers.evaluation.trial import Trials
from helpers.studies.beth import metrics
from helpers.studies.beth.models import CLUSTERING
from helpers.studies.beth.protocol import Benchmark, fits


def measures(
    benchmark: Benchmark, trials: Trials, *, trapezoid: bool = False, ties: bool = True
) -> pd.DataFrame:
    """Return each trial's AUCs, its line of Table 2, its other rates and its time to fit."""
    events, settings = benchmark.beth.events, trials.origin.settings
    test, scores = events["test"], benchmark.scores(trials)
    aucs = benchmark.aucs(trials, papers=False)
    for name in aucs.filter(like="PR AUC") if trapezoid else ():
        split, label = str(name).split()[:2]
        aucs[name] = metrics.trapezoid_aucs(events[split][label], benchmark.scores(trials, split))
    share = settings["alert_share"] or test["sus"].astype(float).mean()
    above = benchmark.flags(trials, settings["percentile"])
    tables = [
        aucs,
        metrics.operating_points(test, metrics.flag_top(scores, share, ties=ties)),
        metrics.by_label(metrics.false_positive_rates, test, scores),
        metrics.by_label(metrics.flag_table, test, above).filter(like="false alerts"),
        fits(trials)[["seconds to fit"]],
    ]
    return with_origin(pd.concat(tables, axis="columns").astype(float), trials)


def in_place(book: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    """Return the `measures` of the book's models, with those that are `changed` in their place."""
    table = pd.concat([book.drop(changed.index), changed]).loc[book.index]
    return with_origin(table, book, changed)


def at_once(tables: Iterable[pd.DataFrame], *, favourable: bool) -> pd.DataFrame:
    """Return the AUCs that bound the case for clustering, over any mix of the models' readings.

    For each AUC, a clustering model takes its best reading and each other model its worst; or the
    reverse. The labels make that choice, so the result is a bound and no model's performance.
    """
    tables = [table.filter(like="AUC") for table in tables]
    stacked = pd.concat(tables, keys=range(len(tables)), names=["reading"])
    bounds = tables[0].copy()
    for model, own in stacked.groupby("model"):
        sign = 1 if (model in CLUSTERING) == favourable else -1
        for auc, reading in (sign * own.groupby("reading").mean().fillna(0)).idxmax().items():
            bounds.loc[[model], auc] = tables[reading].loc[[model], auc]
    return bounds
