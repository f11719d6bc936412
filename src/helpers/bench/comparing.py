"""Run methods on the same folds of one table or several."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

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


def compare(
    data: Any,
    methods: Iterable[Any] | Mapping[str, Any],
    label: str | None = None,
    *,
    metric: str = "roc_auc",
    baseline: bool = False,
    flags: bool = True,
    n_folds: int = 5,
    repeats: int = 3,
    time: str | None = None,
    group: str | None = None,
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
        takes. A dict names them.
    label : str
        The column of classes. A `Dataset` needs none.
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
        `categorical` and `numeric` give columns another role.
    """
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    if metric == "f1" and not flags:
        raise ValueError("F1 needs the methods' flags.")
    if time is not None and group is not None:
        raise ValueError("Give a time or a group to split by, not both.")
    models, splits, notes = _models(methods, baseline), list[Split](), list[str]()
    if isinstance(data, Sequence) and data and all(isinstance(each, Split) for each in data):
        splits, data = [s.named(dataset=s.key.get("dataset", s.source.name)) for s in data], {}
    for name, table in _named(data).items():
        if isinstance(table, Dataset):
            if time or group or columns:
                raise ValueError("A Dataset is taken as it is. Give a frame to choose columns.")
            own = OwnData(table, None, None, [])
        elif label is None:
            raise ValueError("Name the column of classes: compare(data, methods, label=...).")
        else:
            own = read_own(table, label, name=name, time=time, group=group, **columns)
        splits += _splits(own, name, repeats, n_folds, seed)
        notes += [f"{name}: {note}" for note in own.notes]
    if not splits:
        raise ValueError("Give at least one table.")
    clean = {name: m for name, m in models.items() if baseline and not is_classifier(m)}
    others = {name: model for name, model in models.items() if name not in clean}
    trials, answers = Trials(), ["scores", "flags"] if flags else ["scores"]
    for some, rows in ((others, splits), (clean, [*map(normal_only, splits)] if clean else [])):
        trials += run_trials(some, rows, origin, answers=answers, label="Comparing")
    return Comparison(trials, trials.table(_measured), metric, notes)


def _measured(trial: Trial) -> dict[str, float]:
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
        methods = dict(zip(named_extras(methods, ()), methods, strict=True))
    if not methods:
        raise ValueError("Give at least one method.")
    models = {str(name): make_detector(method) for name, method in methods.items()}
    for model, method in zip(models.values(), methods.values(), strict=True):
        ours = isinstance(method, str) and method in DETECTORS | VARIANTS
        if ours and "baseline" in model.get_params():
            model.set_params(baseline=baseline)
    return models


def _named(data: Any) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(name): table for name, table in data.items()}
    tables, named = data if isinstance(data, list | tuple) else [data], dict[str, Any]()
    for number, table in enumerate(tables, start=1):
        if isinstance(table, pd.DataFrame):
            name = f"table {number}" if len(tables) > 1 else "table"
        elif isinstance(table, Dataset | str | Path):
            name = table.source.name if isinstance(table, Dataset) else Path(table).name
        else:
            raise TypeError(f"A table is a frame, a path or a Dataset, not {type(table).__name__}.")
        named[f"{name} ({number})" if name in named else name] = table
    return named


def _splits(own: OwnData, name: str, repeats: int, n_folds: int, seed: int) -> list[Split]:
    """Return the folds that have both classes on both sides, and note any that do not."""
    data, labels = own.data, own.data.labels.to_numpy()
    if own.times is not None:
        splits = later_folds(data, own.times, repeats, n_folds, seed)
    else:
        groups = row_groups(data.features) if own.groups is None else own.groups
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
