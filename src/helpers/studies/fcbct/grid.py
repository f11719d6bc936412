"""The grid search behind F-CBCT's Table 2."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.schema import Schema
from helpers.detectors.core.trees import as_tree_input
from helpers.detectors.fcbct.classifier import FCBCT, grow_tree
from helpers.detectors.fcbct.clustering import search_problem
from helpers.detectors.fcbct.unit_space import UnitSpace
from helpers.evaluation.estimates import by_fold, estimates, leads
from helpers.evaluation.runner import run_experiments
from helpers.evaluation.splits import Split
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.search.cuckoo import cuckoo_search
from helpers.studies.fcbct.protocol import percent_rates

Setting = dict[str, Any]
Points = tuple[FloatArray, IntArray]

_SEARCHES_PER_TASK = 10


def searches(ranges: Mapping[str, Sequence[Any]]) -> list[list[Setting]]:
    """Return every combination of `ranges`, in groups that one cuckoo search serves.

    A short search is the start of a long one, and the silhouette alone ignores the shapes.

    >>> ranges = {"fitness": ["mse", "silhouette"], "fuzzifier": [2, 3], "max_iter": [5, 9]}
    >>> [len(group) for group in searches(ranges)]
    [2, 2, 4]
    """
    groups: dict[Any, list[Setting]] = {}
    for values in product(*ranges.values()):
        setting = dict(zip(ranges, values, strict=True))
        shapes = ("membership", "fuzzifier") if setting.get("fitness") == "silhouette" else ()
        key = tuple(value for name, value in setting.items() if name not in ("max_iter", *shapes))
        groups.setdefault(key, []).append(setting)
    return list(groups.values())


def screen(fcbct: FCBCT, groups: Sequence[list[Setting]], splits: Sequence[Split]) -> pd.DataFrame:
    """Return each setting's mean F-measure on `splits`, best first.

    Trials of `fcbct` would give the same numbers, but repeat each group's search.
    """
    parts = [(*_unit_points(split, fcbct.max_correlation), split.seed) for split in splits]
    starts = range(0, len(groups), _SEARCHES_PER_TASK)
    tasks = [{"groups": groups[start : start + _SEARCHES_PER_TASK]} for start in starts]
    shared = {"parameters": fcbct.get_params(), "parts": parts}
    results = run_experiments(_screen_groups, tasks, shared=shared, label="Grid")
    table = pd.DataFrame(setting for group in groups for setting in group)
    return table.assign(f1=np.concatenate(results)).sort_values(
        "f1", ascending=False, kind="stable"
    )


def _unit_points(split: Split, max_correlation: float) -> tuple[Points, Points]:
    (train, labels), (test, answers) = split.training_rows(), split.test_rows()
    schema = Schema.of(train)
    space, points = UnitSpace.fit_transform(schema, schema.values(train), max_correlation)
    return (points, labels.to_numpy()), (space.transform(schema.values(test)), answers.to_numpy())


def _screen_groups(
    groups: Sequence[list[Setting]], parameters: Setting, parts: list[tuple[Points, Points, int]]
) -> FloatArray:
    means = []
    for group in groups:
        models = [FCBCT(**parameters | setting) for setting in group]
        means.append(np.nanmean([_f_measures(models, *part) for part in parts], axis=0))
    return np.concatenate(means)


def _f_measures(models: list[FCBCT], train: Points, test: Points, seed: int) -> list[float]:
    first, (points, labels) = models[0], train
    rng, done, best = np.random.default_rng(seed), 0, {}
    problem = search_problem(first, points, rng)
    moves: Setting = {"discovery_rate": first.discovery_rate, "step_size": first.step_size}
    for rounds in sorted({model.max_iter for model in models}):
        result = cuckoo_search(problem, rng, max_iter=rounds - done, **moves)
        problem, done, best[rounds] = replace(problem, start=result.population), rounds, result.best
    f_measures = []
    for model in models:
        shape = model.membership, model.fuzzifier
        clusters = FuzzyClusters.around(best[model.max_iter], points, *shape)
        tree = grow_tree(clusters.weights(points), labels, model.min_samples_leaf, seed)
        chances = 1 - tree.predict(as_tree_input(clusters.weights(test[0])))[:, 0]
        f_measures.append(percent_rates(test[1], chances > 0.5)["f1"])
    return f_measures


def describe(setting: Setting, fcbct: FCBCT) -> str:
    """Name a setting by how it differs from `fcbct`."""
    changes = {name: value for name, value in setting.items() if value != getattr(fcbct, name)}
    return ", ".join(f"{name}={value}" for name, value in changes.items()) or "Table 2"


def sweep(scores: pd.DataFrame, names: Mapping[Any, Any], default: Any) -> pd.DataFrame:
    """Return the F-measure of each value of one parameter, whose methods are `names`.

    ``low`` and ``high`` bound its gain on the `default` value. It is ``beaten`` if the interval
    of some other value's lead over it lies above zero.
    """
    methods = list(names.values())
    gains = estimates(-leads(scores, "f1", names[default], methods))
    beaten = [(estimates(leads(scores, "f1", m, methods))["high"] < 0).any() for m in methods]
    return pd.DataFrame(
        {
            "value": pd.Series(list(names), methods, dtype=object),
            "default": [value == default for value in names],
            "f1": estimates(by_fold(scores, "f1")[methods])["measured"],
            "gain": gains["measured"],
            "low": gains["low"],
            "high": gains["high"],
            "beaten": beaten,
        }
    ).reset_index(drop=True)


def chosen_setting(model: Any, split: Split) -> Setting:
    """Return what a fitted `GridSearchCV` chose, as a trial's facts."""
    return dict(model.estimator_.best_params_)
