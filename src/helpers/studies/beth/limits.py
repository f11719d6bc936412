"""Measurements that the BETH benchmark leaves out: by process, by host, at real prevalence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.model_selection import GroupKFold

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data import Beth
from helpers.evaluation.metrics import pr_auc
from helpers.evaluation.origin import with_origin
from helpers.studies.beth.metrics import auc_table, flag_table, per_model, tally

_RESAMPLES_AT_ONCE = 50


def process_ids(events: pd.DataFrame) -> pd.Series:
    """Number the processes: events of one host with one process id."""
    keys = ["hostName", "processId"]
    return events.reindex(columns=keys).groupby(keys, dropna=False).ngroup()


def concentration(events: pd.DataFrame, label: str) -> dict[str, float]:
    """Return how many processes make the events with a label, and the busiest one's share."""
    known = events[label].notna()
    positives = events[label][known].astype(int).groupby(process_ids(events)[known]).sum()
    total = positives.sum()
    return {
        "processes": len(positives),
        "with the label": int((positives > 0).sum()),
        "events with the label": int(total),
        "share from the busiest": positives.max() / total if total else np.nan,
    }


def per_process_aucs(events: pd.DataFrame, label: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Return AUCs over processes, each with the highest score and label among its events."""
    known = events[label].notna()
    processes = process_ids(events)[known]
    return auc_table(
        events[label][known].groupby(processes).max(), scores[known].groupby(processes).max()
    )


def at_prevalences(
    labels: pd.Series, scores: pd.DataFrame, flags: pd.DataFrame, prevalences: Iterable[float]
) -> pd.DataFrame:
    """Return precision, alerts and PR AUC with the two classes reweighted to each prevalence."""
    rates = flag_table(labels, flags)

    def at(prevalence: float) -> pd.DataFrame:
        if not 0 < prevalence < 1:
            raise ValueError(f"A prevalence is a share between 0 and 1, unlike {prevalence}.")

        def reweighted(truth: BoolArray, values: FloatArray) -> dict[str, float]:
            classes, levels, counts = tally(truth, values)
            totals = np.where(classes, truth.sum(), (~truth).sum())
            weights = counts / totals * np.where(classes, prevalence, 1 - prevalence)
            return {"PR AUC": pr_auc(classes, levels, weights)}

        hits = prevalence * rates["recall"]
        alerts = hits + (1 - prevalence) * rates["false-positive rate"]
        table = pd.DataFrame({"precision": hits / alerts, "alerts per million": 1e6 * alerts})
        return with_origin(table.join(per_model(reweighted, labels, scores)), scores, flags)

    return pd.concat({share: at(share) for share in prevalences}, names=["prevalence", "model"])


def without_busiest(events: pd.DataFrame, label: str) -> pd.DataFrame:
    """Return the events but for those of the process that has the most with a label."""
    processes = process_ids(events)
    return events[processes != events[label].fillna(0).groupby(processes).sum().idxmax()]


def paired_leads(
    events: pd.DataFrame, label: str, scores: pd.DataFrame, over: str, resamples: int, seed: int
) -> pd.DataFrame:
    """Return each model's AUCs, and its lead `over` one of them with a 95% percentile interval.

    All models share each resample of whole processes. One that lacks a class is left out.
    """
    events = events.dropna(subset=label)
    truth, processes = events[label].to_numpy(dtype=bool), pd.factorize(process_ids(events))[0]
    scores = scores.loc[events.index]
    draws = {
        model: resampled_aucs(truth, column.to_numpy(), processes, resamples, seed)
        for model, column in scores.items()
    }
    aucs = auc_table(events[label], scores)
    rows = []
    for model, own in draws.items():
        for auc, gaps in pd.DataFrame(own - draws[over], columns=aucs.columns).items():
            value, (low, high) = aucs[auc][model], gaps.quantile([0.025, 0.975])
            rows.append((model, auc, value, value - aucs[auc][over], low, high))
    table = pd.DataFrame(rows, columns=["model", "metric", "AUC", "measured", "low", "high"])
    return with_origin(table.set_index("model"), scores)


def resampled_aucs(
    truth: BoolArray, scores: FloatArray, groups: IntArray, resamples: int, seed: int
) -> FloatArray:
    """Return ROC AUC and PR AUC for each resample of the groups, which are numbered from zero."""
    aucs = np.full((resamples, 2), np.nan)
    if len(truth) == 0:
        return aucs
    levels, ranks = np.unique(-scores, return_inverse=True)
    size = int(groups.max()) + 1
    positives, negatives = (
        csr_array((np.ones(side.sum()), (groups[side], ranks[side])), shape=(size, len(levels)))
        for side in (truth, ~truth)
    )
    generator = np.random.default_rng(seed)
    for start in range(0, resamples, _RESAMPLES_AT_ONCE):
        block = aucs[start : start + _RESAMPLES_AT_ONCE]
        times = generator.multinomial(size, np.full(size, 1 / size), len(block))
        block[:] = _aucs_from_counts(times @ positives, times @ negatives)
    return aucs


def _aucs_from_counts(hits: FloatArray, false: FloatArray) -> FloatArray:
    """Return ROC AUC and PR AUC from the positives and negatives at each score, highest first.

    Each row of the arguments gives a row of the result, which is NaN if it lacks a class.
    """
    found, raised = hits.cumsum(axis=-1), false.cumsum(axis=-1)
    positives, negatives = hits.sum(axis=-1), false.sum(axis=-1)
    positives = np.where(positives * negatives > 0, positives, np.nan)
    roc = (false * (found - hits / 2)).sum(axis=-1) / (positives * negatives)
    pr = (hits * found / np.maximum(found + raised, 1)).sum(axis=-1) / positives
    return np.stack([roc, pr], axis=-1)


def host_splits(beth: Beth, count: int) -> Iterator[Beth]:
    """Deal the hosts that nobody attacked into `count` groups, and have each validate in turn.

    There are fewer splits if there are fewer hosts, and none if some events name no host.
    """
    events = pd.concat([beth.events["train"], beth.events["validation"]], ignore_index=True)
    features = pd.concat([beth.train, beth.validation], ignore_index=True)
    hosts = pd.factorize(events.reindex(columns=["hostName"])["hostName"])[0]
    if hosts.min() < 0 or hosts.max() < 1:
        return
    for train, held in GroupKFold(min(count, hosts.max() + 1)).split(features, groups=hosts):
        own = beth.events | {"train": events.iloc[train], "validation": events.iloc[held]}
        yield replace(beth, train=features.iloc[train], validation=features.iloc[held], events=own)


def two_stages(
    labels: pd.Series, gate: pd.Series, scores: pd.DataFrame, flags: pd.DataFrame
) -> pd.DataFrame:
    """Judge each model alone, and on only the events that `gate` lets through.

    Events that the gate stops are never flagged, and tie below all others.
    """
    gated = scores.rank().mul(gate, axis="index"), flags.mul(gate, axis="index")
    alone, behind = (
        auc_table(labels, ranked).join(flag_table(labels, flagged))
        for ranked, flagged in ((scores, flags), gated)
    )
    both = alone.add_suffix(" alone").join(behind.add_suffix(" gated"))
    metrics = "ROC AUC", "recall", "false alerts"
    return both[[f"{metric} {stage}" for metric in metrics for stage in ("alone", "gated")]]
