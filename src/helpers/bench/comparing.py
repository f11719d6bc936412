"""Run methods on the same folds of one table or several."""

import math
from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from helpers.bench.comparison import METRICS, Comparison
from helpers.bench.own_data import OwnData, read_own
from helpers.data.dataset import Dataset
from helpers.detectors import DETECTORS, VARIANTS, make_detector
from helpers.evaluation.entrants import named_extras
from helpers.evaluation.metrics import flag_metrics, pr_auc, roc_auc
from helpers.evaluation.origin import Origin
from helpers.evaluation.splits import Split, grouped_folds, later_folds, normal_only, row_groups
from helpers.evaluation.trial import Trial, Trials, run_trials
from helpers.report.parameters import require_known
from helpers.report.sentences import listed
from helpers.report.theme import method_label

_COLUMN_OPTIONS = ("normal", "ignore", "categorical", "numeric", "encoding")
_LONGEST_NAME = 60
_UPSIDE_DOWN = 0.35  # A ROC AUC this low is seldom chance.


def compare(
    data: Any,
    methods: Iterable[Any] | Mapping[str, Any],
    label: Any = None,
    *,
    metric: str = "roc_auc",
    baseline: bool = False,
    flags: bool = True,
    n_folds: int = 5,
    repeats: int = 3,
    time: Any = None,
    group: Any = None,
    seed: int = 0,
    origin: Origin | None = None,
    **columns: Any,
) -> Comparison:
    """Compare anomaly detectors by repeated cross-validation, in parallel.

    Every method meets the same folds, and equal rows stay in one fold. Only classifiers see the
    training labels. Columns are read as by ``detect``, so ids, times and copies of the label are
    set aside; the result's `notes` name them.

    Parameters
    ----------
    data : DataFrame, path, Dataset, or a list or dict of those
        One table or several. A file may be in any format that `read_table` reads. A list of
        `Split` is taken as it is.
    methods : list or dict
        Our names, or scikit-learn's, PyOD's or your own estimators: whatever `make_detector`
        takes. A dict names them. A class with `anomaly_score` gets the frame as it is; any other
        gets standardised, one-hot columns.
    label : str
        The column of classes. A `Dataset` needs none. If the tables differ in this, in `time`,
        `group` or one of the `columns`, give a dict by table.
    metric : {"roc_auc", "pr_auc", "f1"}
        What orders the methods, and is plotted.
    baseline : bool
        Whether the methods that take no labels learn from the normal training rows alone.
    flags : bool
        Whether to ask each method for its flags, as F1 needs.
    n_folds, repeats : int
        A fold that is dealt a second time, as each is with `time`, counts once.
    time : str, optional
        A column of times. Each fold then trains on all rows before its test rows.
    group : str, optional
        A column, such as the host, of which each value stays in one fold. With `time` or `group`,
        a test row may equal a training row, as it would in use.
    seed : int
        Seeds the folds and the methods.
    origin : Origin, optional
        In a chapter, ``chapter.origin``.
    **columns
        `normal` is the class or classes that mean normal, if that is not evident. `ignore`,
        `categorical` and `numeric` give columns another role. `encoding` is that of a text file.
    """
    if metric not in METRICS or (metric == "f1" and not flags):
        raise ValueError(f"metric must be one of {', '.join(METRICS)}; f1 needs `flags`.")
    if not all(isinstance(number, Integral) for number in (n_folds, repeats, seed)):
        raise TypeError("n_folds, repeats and seed must be whole numbers.")
    for name in columns:
        require_known(name, [*_COLUMN_OPTIONS, *signature(compare).parameters], "No argument is")
    models, splits, notes = _models(methods, baseline), list[Split](), list[str]()
    how = "given splits"
    if isinstance(data, Sequence) and data and all(isinstance(each, Split) for each in data):
        splits, data = [s.named(dataset=s.key.get("dataset", s.source.name)) for s in data], {}
    for name, table in _named(data).items():
        given = {"label": label, "time": time, "group": group, **columns}
        own = _read(table, name, given)
        splits += _splits(own, name, repeats, n_folds, seed)
        notes += [f"{name}: {note}" for note in filter(None, [own.classes, *own.notes])]
        how = _how(time, group, repeats, n_folds)
    if not splits:
        raise ValueError("Give at least one table.")
    taught = [name for name, model in models.items() if is_classifier(model)]
    clean = {name: model for name, model in models.items() if baseline and name not in taught}
    others = {name: model for name, model in models.items() if name not in clean}
    trials, answers = Trials(), ["scores", "flags"] if flags else ["scores"]
    for some, rows in ((others, splits), (clean, [*map(normal_only, splits)] if clean else [])):
        trials += run_trials(some, rows, origin, answers=answers, label="Comparing")
    scores = trials.table(_measured)
    protocol = f"by {how}. Labels were seen by {listed([*map(method_label, taught)], 'no method')}"
    if clean:
        protocol += f"; {'the others' if taught else 'all'} learnt from normal rows alone"
    return Comparison(trials, scores, metric, protocol, notes + _upside_down(scores))


def _read(table: Any, name: str, given: dict[str, Any]) -> OwnData:
    own: dict[str, Any] = {
        key: v.get(name) if isinstance(v, Mapping) else v for key, v in given.items()
    }
    own = {key: value for key, value in own.items() if value is not None}
    if isinstance(table, Dataset):
        if own.keys() - {"label"}:
            raise ValueError("A Dataset is taken as it is. Give a frame to choose columns.")
        return OwnData(table, None, None, "", [])
    if not isinstance(own.get("label"), str | Integral):
        raise ValueError(f"Name the column of classes in {name}, as in label='class'.")
    if own.keys() >= {"time", "group"}:
        raise ValueError("Give a time or a group to split by, not both.")
    return read_own(table, name=name, **own)


def _how(time: Any, group: Any, repeats: int, n_folds: int) -> str:
    """Say how the rows were split."""
    if isinstance(time, Mapping) or isinstance(group, Mapping):
        return "cross-validation, split by time or group where a table has one"
    if time is not None:
        return f"cross-validation in order of {time}, training on the past"
    if group is not None:
        return f"cross-validation with the rows of each {group} in one fold"
    return f"{repeats} × {n_folds}-fold cross-validation with equal rows in one fold"


def _upside_down(scores: pd.DataFrame) -> list[str]:
    aucs = scores.groupby(["dataset", "method"], sort=False)["roc_auc"].mean()
    return [
        f"{table}: {listed([*map(method_label, own.index.unique('method'))])} did clearly worse "
        "than chance. Check `normal`, and the sign of your scores: `anomaly_score` rises with "
        "oddness, but `score_samples` falls, as does `decision_function` unless `predict` gives "
        "0 and 1."
        for table, own in aucs[aucs < _UPSIDE_DOWN].groupby("dataset", sort=False)
    ]


def _measured(trial: Trial) -> dict[str, float]:
    if not np.isfinite(trial.scores).all():
        raise ValueError(f"{trial.method} gave {trial.key['dataset']} scores that are not finite.")
    return {
        "roc_auc": roc_auc(trial.labels, trial.scores),
        "pr_auc": pr_auc(trial.labels, trial.scores),
        "f1": flag_metrics(trial.labels, trial.flags)["f1"] if len(trial.flags) else math.nan,
        "fit_seconds": trial.fit_seconds,
        "score_seconds": trial.score_seconds,
    }


def _models(methods: Any, baseline: bool) -> dict[str, Any]:
    if isinstance(methods, str) or not isinstance(methods, Iterable) or hasattr(methods, "fit"):
        methods = [methods]
    if not isinstance(methods, Mapping):
        methods = list(methods)
        methods = dict(zip(_told_apart(methods), methods, strict=True))
    if not methods:
        raise ValueError("Give at least one method.")
    models = {str(name): make_detector(method) for name, method in methods.items()}
    for model, method in zip(models.values(), methods.values(), strict=True):
        ours = isinstance(method, str) and method in DETECTORS | VARIANTS
        if ours and "baseline" in model.get_params():
            model.set_params(baseline=baseline)
    return models


def _told_apart(methods: list[Any]) -> list[str]:
    """Name the methods; estimators of one class, by the parameters in which they differ."""
    names = list(named_extras(methods, ()))
    for place, method in enumerate(methods):
        if isinstance(method, type) or not hasattr(method, "get_params"):
            continue
        own = method.get_params(deep=False)
        alike = [other.get_params(deep=False) for other in methods if type(other) is type(method)]
        differing = [k for k in own if len({repr(each[k]) for each in alike}) > 1]
        name = f"{type(method).__name__}({', '.join(f'{k}={own[k]!r}' for k in differing)})"
        if differing and len(name) <= _LONGEST_NAME and name not in names:
            names[place] = name
    return names


def _named(data: Any) -> dict[str, Any]:
    tables = data if isinstance(data, list | tuple) else [data]
    for table in data.values() if isinstance(data, Mapping) else tables:
        if not isinstance(table, pd.DataFrame | Dataset | str | Path):
            raise TypeError(
                f"A table is a frame, a path or a Dataset, not {type(table).__name__}. For X and "
                "y, give pd.DataFrame(X).assign(y=y) and label='y'."
            )
    if isinstance(data, Mapping):
        return {str(name): table for name, table in data.items()}
    named: dict[str, Any] = {}
    for number, table in enumerate(tables, start=1):
        if isinstance(table, pd.DataFrame):
            name = f"table {number}" if len(tables) > 1 else "the table"
        else:
            name = table.source.name if isinstance(table, Dataset) else Path(table).name
        named[f"{name} ({number})" if name in named else name] = table
    return named


def _splits(own: OwnData, name: str, repeats: int, n_folds: int, seed: int) -> list[Split]:
    """Return the folds that have both classes on both sides, and note any that do not."""
    data, labels = own.data, own.data.labels.to_numpy()
    if own.times is not None:
        splits = later_folds(data, own.times, repeats, n_folds, seed)
    else:
        groups = row_groups(data.features) if own.groups is None else own.groups
        if 1 < (count := len(np.unique(groups))) < n_folds:
            own.notes.append(f"With {count} groups there are only {count} folds.")
            n_folds = count
        splits = grouped_folds(data, groups, repeats, n_folds, seed)
    # The same fold again would narrow the intervals, and add no evidence.
    first: dict[bytes, Split] = {}
    splits = [s for s in splits if first.setdefault(s.test.tobytes(), s) is s]
    fit = [s for s in splits if len({*labels[s.train]}) == len({*labels[s.test]}) == 2]
    if len({split.key["fold"] for split in fit}) < 2:
        raise ValueError(
            f"In {name}, fewer than two folds have both classes to train and to test on. It needs "
            "more anomalies, spread over more rows, groups or times."
        )
    if lost := len(splits) - len(fit):
        own.notes.append(f"{lost} of {len(splits)} folds lack a class, and are left out.")
    return [split.named(dataset=name) for split in fit]
