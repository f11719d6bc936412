"""From trials to tables: each group of data sets on its own."""

import math
from collections.abc import Sequence

import pandas as pd

from helpers.evaluation.intervals import mean_interval
from helpers.evaluation.metrics import detection_at_false_alarms, flag_metrics, pr_auc, roc_auc
from helpers.evaluation.trial import Trial
from helpers.studies.head_to_head.contests import GROUPS, HELD_OUT, MACRODATA, NEW_TYPE

QUALITY = ["ROC AUC", "PR AUC"]
METRICS = [*QUALITY, "found at 1%", "new types at 1%", "F1"]
TIMES = ["fit s", "score s"]
SECONDS = "seconds"
HELD_OUT_HALF = f"held-out {MACRODATA}"


def measure(trial: Trial) -> dict[str, float]:
    """Return a trial's `METRICS`, its `TIMES` and their sum. F1 is that of its flags, if any."""
    labels, scores = trial.labels.to_numpy(), trial.scores
    new = (trial.split.data.classes.iloc[trial.split.test] == NEW_TYPE).to_numpy()
    normal_or_new = (labels == 0) | new
    values = [
        roc_auc(labels, scores),
        pr_auc(labels, scores),
        detection_at_false_alarms(labels, scores, 0.01),
        detection_at_false_alarms(labels[normal_or_new], scores[normal_or_new], 0.01),
        flag_metrics(labels, trial.flags)["f1"] if len(trial.flags) else math.nan,
    ]
    times = [trial.fit_seconds, trial.score_seconds]
    return dict(zip([*METRICS, *TIMES, SECONDS], [*values, *times, sum(times)], strict=True))


def by_group(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Part the rows of `measure` by their group of data sets."""
    return {g: rows for g in GROUPS if len(rows := results[results["group"] == g])}


def by_dataset(results: pd.DataFrame, metric: str = "ROC AUC") -> pd.DataFrame:
    """Return the mean over splits, with a row per data set and a column per method."""
    return results.pivot_table(metric, "dataset", "method", sort=False)


def standings(results: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each group and method, best mean rank by ROC AUC first.

    Each data set counts once. `sd` is over the seeds' mean ROC AUCs, and times are medians. `gap`
    is the distance from the best mean ROC AUC, and `±` half of its paired interval.
    """
    tables = {}
    for group, rows in by_group(results).items():
        sets = rows.groupby(["method", "dataset"])[METRICS + TIMES].mean().groupby("method")
        table = sets[METRICS].mean().join(sets[TIMES].median())
        seeds = rows.groupby(["method", "seed", "dataset"])["ROC AUC"].mean()
        table.insert(1, "sd", seeds.groupby(["method", "seed"]).mean().groupby("method").std())
        aucs = by_dataset(rows)
        gaps = {name: mean_interval(aucs[aucs.mean().idxmax()] - aucs[name]) for name in aucs}
        table.insert(1, "gap", pd.Series({name: gap.measured for name, gap in gaps.items()}))
        table.insert(2, "±", pd.Series({n: gap.high - gap.measured for n, gap in gaps.items()}))
        table.insert(0, "mean rank", aucs.rank(axis=1, ascending=False).mean())
        tables[group] = table.sort_values("mean rank")
    return pd.concat(tables, names=["group"])


def leads(results: pd.DataFrame, method: str, peers: Sequence[str]) -> pd.DataFrame:
    """Set a method beside the peer with the best mean, in each group and for each of `QUALITY`.

    The interval of the mean lead is Student's, over the data sets.
    """
    found = {}
    for group, rows in _with_held_out(results).items():
        for metric in QUALITY:
            table = by_dataset(rows, metric)
            peer = table[list(peers)].mean().idxmax()
            gaps = table[method] - table[peer]
            lead = mean_interval(gaps)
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
    found = []
    for group, rows in _with_held_out(results).items():
        for metric in QUALITY:
            table = by_dataset(rows, metric)
            for name in table.columns.drop(whole):
                gain = mean_interval(table[whole] - table[name])
                found.append({"method": name, "group": group, "metric": metric, **gain._asdict()})
    return pd.DataFrame(found).set_index("method")


def _with_held_out(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups, held_out = by_group(results), results[results["dataset"].isin(HELD_OUT)]
    return groups | {HELD_OUT_HALF: held_out} if len(held_out) else groups
