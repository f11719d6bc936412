"""The splits and measures of the rule book's chapter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from helpers.data import Dataset, fetch_missing, load_adbench
from helpers.data.adbench_sets import ADBENCH
from helpers.data.locate import locate
from helpers.evaluation.metrics import detection_at_false_alarms, flag_metrics, pr_auc
from helpers.evaluation.splits import Split, holdout, shortened
from helpers.evaluation.trial import Trial
from helpers.studies.ifrscad.protocol import leave_out

_STAND_INS = ("breastw", "cardio")
_TEST_ROWS = 3000


def adbench_splits(names: Sequence[str], train_rows: int, seed: int) -> list[Split]:
    """Split each set 70/30, and keep at most `train_rows` for training.

    Without `names`, these are the sets at hand or, if there are none, two stand-ins.
    """
    if not names:
        fetch_missing(["adbench"])
        names = [name for name in ADBENCH if locate("adbench", name)] or _STAND_INS
    return [
        shortened(holdout(load_adbench(name), seed=seed), train_rows, _TEST_ROWS).named(
            **{"data set": name}, group=ADBENCH[name].group
        )
        for name in names
    ]


def without_each_type(data: Dataset, normal_rows: int, type_rows: int, seed: int) -> list[Split]:
    """Return a split for each attack type that has 50 rows, whose training rows lack that type.

    The test rows are that type's and held-out normal rows. Each type keeps up to `type_rows`.
    """
    order = np.random.default_rng(seed).permutation(len(data.labels))
    classes, attack = data.classes.iloc[order], data.labels.to_numpy()[order] == 1
    place = classes.groupby(classes, observed=True).cumcount().to_numpy()
    kept = place < np.where(attack, type_rows, normal_rows)
    data, attack, place = data.take(order[kept]), attack[kept], place[kept]
    held_normal, sizes = ~attack & (place % 10 < 3), data.classes[attack].value_counts()
    split = Split(data, np.flatnonzero(~held_normal), np.flatnonzero(held_normal), seed)
    names = sizes.index[sizes >= min(50, type_rows, sizes.max())]
    return [leave_out(split, name).named(type=name) for name in sorted(names)]


def size_of(model: Any, _: Split) -> dict[str, float]:
    """Return a fitted model's number of rules, or of leaves."""
    if hasattr(model, "rules"):
        return {"rules": len(model.rules())}
    if hasattr(model, "lengths_"):
        return {"rules": len(model.lengths_)}
    inner = getattr(model, "estimator_", model)
    trees = getattr(inner, "estimators_", [inner])
    return {"rules": sum(tree.get_n_leaves() for tree in trees)}


def rates(labels: Any, flags: Any, scores: Any) -> dict[str, float]:
    """Return the rates at a model's own threshold, and two measures of its ranking."""
    at_threshold = flag_metrics(labels, flags)
    return {
        "accuracy": at_threshold["accuracy"],
        "false alarms": at_threshold["false_positive_rate"],
        "detection": at_threshold["recall"],
        "F1": at_threshold["f1"],
        "average precision": pr_auc(labels, scores),
        **{
            f"found at {rate:.0%}": detection_at_false_alarms(labels, scores, rate)
            for rate in (0.02, 0.1)
        },
    }


def measures(trial: Trial) -> dict[str, float]:
    """Return a trial's `rates`, and its size if that was inspected."""
    return rates(trial.labels, trial.flags, trial.scores) | dict(trial.facts)
