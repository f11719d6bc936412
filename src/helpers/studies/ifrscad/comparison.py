"""Run the IFRSCAD paper's six methods over splits, and test its conclusions on the results."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.evaluation.entrants import named_extras
from helpers.evaluation.runner import run_experiments
from helpers.studies.ifrscad.protocol import Split, rate_model
from helpers.studies.ifrscad.rivals.bayes_network import BayesNetwork
from helpers.studies.ifrscad.rivals.deep_rbf import DeepRBF
from helpers.studies.ifrscad.rivals.entropy_tree import EntropyTree
from helpers.studies.ifrscad.rivals.intuitionistic_cmeans import IntuitionisticCMeans
from helpers.studies.ifrscad.rivals.rough_reduct import RoughReductClassifier

PAPER_METHODS = (
    "IFRSCAD",
    "Wang et al.",
    "Cuijuan et al.",
    "Deep-RBF",
    "Bayes network",
    "Decision tree",
)
"""The six, named and ordered as in the paper's tables."""

SETTING = ["data set", "split", "tested on", "attributes"]
"""The columns that say where a method was rated."""


def paper_methods(
    alpha: float = 0.4,
    max_intervals: int = 32,
    prototypes: int = 256,
    rbf_steps: int = 2000,
    extra: Iterable[Any] = (),
) -> dict[str, Any]:
    """Return the six methods by name, then any `extra` ones that `make_detector` takes."""
    models = (
        IFRSCAD(alpha),
        IntuitionisticCMeans(prototypes),
        RoughReductClassifier(max_intervals),
        DeepRBF(max_steps=rbf_steps),
        BayesNetwork(max_intervals),
        EntropyTree(),
    )
    methods = dict(zip(PAPER_METHODS, models, strict=True))
    return methods | named_extras(extra, methods)


def compare(
    methods: Mapping[str, Any],
    splits: Mapping[tuple[str, str], Sequence[Split]],
    attributes: Sequence[int],
    false_alarms: float | None = None,
) -> pd.DataFrame:
    """Rate every method with each number of attributes, and average over repeats.

    Parameters
    ----------
    methods : dict
        Unfitted detectors by name.
    splits : dict
        For each (data set, kind of split), one split per repeat.
    attributes : sequence of int
        How many of the top-ranked attributes to use.
    false_alarms : float, optional
        With the most attributes, also measure the `matched TPR` at this share of false alarms.

    Returns
    -------
    DataFrame
        One row per `SETTING` and `method`: the means of what `rate_model` measures, and beside
        each, as ``"<name> sd"``, its standard deviation over repeats.
    """
    runs = list(product(methods, attributes))
    matched = {max(attributes): false_alarms}
    tasks = [
        {"model": methods[name], "attributes": count, "false_alarms": matched.get(count)}
        for name, count in runs
    ]
    records = []
    for (data_set, kind), repeats in splits.items():
        for split in repeats:
            label = f"{data_set}, {kind}"
            results = run_experiments(rate_model, tasks, shared={"split": split}, label=label)
            records += [
                {"data set": data_set, "split": kind, "attributes": count, "method": name, **record}
                for (name, count), result in zip(runs, results, strict=True)
                for record in result
            ]
    groups = pd.DataFrame(records).groupby([*SETTING, "method"], sort=False)
    return groups.mean().join(groups.std().add_suffix(" sd")).reset_index()


def describe_splits(splits: Mapping[tuple[str, str], Sequence[Split]]) -> pd.DataFrame:
    """Return the sizes of the first repeat of each split."""
    return pd.DataFrame(
        {
            "data set": data_set,
            "split": kind,
            "training rows": len(split.train),
            "test rows": len(split.test),
            "test attacks": int(split.data.labels.iloc[split.test].sum()),
            "test rows seen in training": 1 - split.is_new.mean(),
        }
        for (data_set, kind), (split, *_) in splits.items()
    )


def standings(results: pd.DataFrame) -> pd.DataFrame:
    """Rank the paper's six methods by average TPR in each `SETTING`; ties share the best rank.

    `lead` is IFRSCAD's average TPR minus its best rival's. Its `standard error` treats the two
    as independent, which overstates it when they err on the same rows.
    """
    six = results[results["method"].isin(PAPER_METHODS)].dropna(subset="average TPR")
    rows = []
    for setting, group in six.groupby(SETTING, sort=False):
        rates, errors = (
            group.set_index("method")[name] for name in ("average TPR", "standard error")
        )
        ranks = rates.rank(ascending=False, method="min").astype(int)
        rival = rates.drop("IFRSCAD").idxmax()
        rows.append(
            (
                *setting,
                *(ranks["IFRSCAD"], ranks["Decision tree"], rival),
                rates["IFRSCAD"] - rates[rival],
                np.hypot(errors["IFRSCAD"], errors[rival]),
            )
        )
    measures = ["IFRSCAD's rank", "tree's rank", "best rival", "lead", "standard error"]
    return pd.DataFrame(rows, columns=[*SETTING, *measures])


def attribute_trend(results: pd.DataFrame) -> pd.DataFrame:
    """Return each method's `change` in average TPR from the fewest attributes to the most.

    `falls at every step` is the pattern of the paper's tables.
    """
    keys = ["data set", "split", "tested on", "method"]
    rows = []
    for key, group in results.groupby(keys, sort=False):
        rates = group.sort_values("attributes")["average TPR"].to_numpy()
        if len(rates) > 1:
            rows.append((*key, rates[-1] - rates[0], bool((np.diff(rates) < 0).all())))
    return pd.DataFrame(rows, columns=[*keys, "change", "falls at every step"])
