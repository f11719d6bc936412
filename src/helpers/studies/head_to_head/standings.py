"""From trials to tables: each group of data sets on its own."""

from collections.abc import Sequence

import pandas as pd

from helpers.bench import comparison
from helpers.evaluation.estimates import gaps_to, over_splits, ranking
from helpers.evaluation.metrics import detection_at_false_alarms
from helpers.evaluation.trial import Trial
from helpers.studies.head_to_head.contests import GROUPS, HELD_OUT, MACRODATA, NEW_TYPE

QUALITY = ["ROC AUC", "PR AUC"]
METRICS = [*QUALITY, "found at 1%", "new types at 1%", "F1"]
TIMES = ["fit s", "score s"]
SECONDS = "seconds"
HELD_OUT_HALF = f"held-out {MACRODATA}"


def measure(contest: comparison.Comparison) -> pd.DataFrame:
    """Return each trial's `METRICS`, its `TIMES` and their sum, under their printed names."""
    times = dict(zip(["fit_seconds", "score_seconds"], TIMES, strict=True))
    scores = contest.scores.rename(columns=comparison.METRICS | times)
    found = pd.DataFrame(map(_found_early, contest.trials))
    return scores.assign(**found, **{SECONDS: scores[TIMES].sum(axis="columns")})


def _found_early(trial: Trial) -> dict[str, float]:
    labels, scores = trial.labels.to_numpy(), trial.scores
    new = (trial.split.data.classes.iloc[trial.split.test] == NEW_TYPE).to_numpy()
    kept = (labels == 0) | new
    return {
        "found at 1%": detection_at_false_alarms(labels, scores, 0.01),
        "new types at 1%": detection_at_false_alarms(labels[kept], scores[kept], 0.01),
    }


def by_group(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Part the rows of `measure` by their group of data sets."""
    return {g: rows for g in GROUPS if len(rows := results[results["group"] == g])}


def standings(results: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each group and method, best mean rank by ROC AUC first.

    Each data set counts once. `sd` is over the seeds' mean ROC AUCs, and times are medians. `gap`
    is the distance from the best mean ROC AUC, and `±` half of its paired interval. A method is
    `behind` if its mean rank is Nemenyi's `critical_difference` from the best.
    """
    tables = {}
    for group, rows in by_group(results).items():
        sets = rows.groupby(["method", "dataset"])[METRICS + TIMES].mean().groupby("method")
        table = sets[METRICS].mean().join(sets[TIMES].median())
        seeds = rows.groupby(["method", "seed", "dataset"])["ROC AUC"].mean()
        table["sd"] = seeds.groupby(["method", "seed"]).mean().groupby("method").std()
        ranked = ranking(aucs := over_splits(rows, "ROC AUC"))
        table[["mean rank", "gap", "±"]] = ranked[["mean_rank", "gap", "margin"]]
        order = ["mean rank", METRICS[0], "gap", "±", "sd", *METRICS[1:], *TIMES]
        table = table[order].sort_values("mean rank")
        least = comparison.critical_difference(len(table), len(aucs))
        behind = table["mean rank"] - table["mean rank"].min() >= least
        tables[group] = table.assign(critical_difference=least, behind=behind)
    return pd.concat(tables, names=["group"])


def leads(results: pd.DataFrame, method: str, peers: Sequence[str]) -> pd.DataFrame:
    """Set a method beside the peer with the best mean, in each group and for each of `QUALITY`.

    The interval of the mean lead is Student's, over the data sets.
    """
    found = {}
    for group, rows in _with_held_out(results).items():
        for metric in QUALITY:
            table = over_splits(rows, metric)
            peer = table[list(peers)].mean().idxmax()
            gaps = table[method] - table[peer]
            lead = gaps_to(table, method).loc[peer]
            found[group, metric] = {
                "ours": table[method].mean(),
                "best peer": peer,
                "its mean": table[peer].mean(),
                "lead": lead.measured,
                "low": lead.low,
                "high": lead.high,
                "median lead": gaps.median(),
                "sets won": f"{(gaps > 0).sum()} of {len(gaps)}",
            }
    return pd.DataFrame.from_dict(found, orient="index").rename_axis(["group", "metric"])


def gains(results: pd.DataFrame, whole: str) -> pd.DataFrame:
    """Return what the method `whole` gains over each other one, with Student's paired interval."""
    found = [
        gaps_to(over_splits(rows, metric), whole).drop(whole).assign(group=group, metric=metric)
        for group, rows in _with_held_out(results).items()
        for metric in QUALITY
    ]
    return pd.concat(found)[["group", "metric", "measured", "sd", "low", "high"]]


def _with_held_out(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups, held_out = by_group(results), results[results["dataset"].isin(HELD_OUT)]
    return groups | {HELD_OUT_HALF: held_out} if len(held_out) else groups
