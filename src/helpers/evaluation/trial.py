"""The one step that fits a model and scores the test rows, for every study."""

import random
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.adapters import PlainAdapter
from helpers.detectors.core.sampling import SampledFitWarning
from helpers.detectors.registry import make_detector
from helpers.evaluation.origin import Origin, with_origin
from helpers.evaluation.own_code import follow_edits
from helpers.evaluation.runner import run_experiments
from helpers.evaluation.splits import Split

Inspection = Callable[[Any, Split], Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Trial:
    """What one model made of one split's test rows.

    Attributes
    ----------
    method : str
        The model's name.
    split : Split
        Its rows and its seed.
    origin : Origin
        The data's status, the profile and the settings.
    scores, flags, chances : ndarray
        `anomaly_score`, `is_anomaly` and a classifier's probability of an anomaly, for each test
        row. One that was not asked for is empty.
    fit_seconds, score_seconds : float
        CPU time to fit, and to give the first of the answers.
    facts : mapping
        What `inspect` found in the fitted model.
    """

    method: Any
    split: Split
    origin: Origin
    fit_seconds: float
    score_seconds: float
    facts: Mapping[str, Any]
    scores: FloatArray = field(default_factory=lambda: np.empty(0))
    flags: BoolArray = field(default_factory=lambda: np.empty(0, dtype=bool))
    chances: FloatArray = field(default_factory=lambda: np.empty(0))

    @property
    def labels(self) -> pd.Series:
        """The test rows' labels."""
        return self.split.data.labels.iloc[self.split.test]

    @property
    def key(self) -> dict[str, Any]:
        """The split's key, and the `method`."""
        return {**self.split.key, "method": self.method}


class Trials(tuple[Trial, ...]):
    """Many trials. Their tables carry their origin, from which exhibits take their stamps."""

    @property
    def origin(self) -> Origin:
        """The origin of them all."""
        return Origin().of({id(trial.origin): trial.origin for trial in self})

    def __add__(self, others: Iterable[Trial]) -> "Trials":  # type: ignore[override]
        return Trials((*self, *others))

    def __repr__(self) -> str:
        return f"<{len(self)} trials on {', '.join(map(str, self.origin.sources))}>"

    def where(self, **key: Any) -> "Trials":
        """Return the trials that have these values in their `key`."""
        return Trials(t for t in self if all(t.key.get(name) == key[name] for name in key))

    def named(self, **key: Any) -> "Trials":
        """Return the same trials with more in their `key`."""
        return Trials(replace(trial, split=trial.split.named(**key)) for trial in self)

    def table(self, measure: Callable[[Trial], Mapping[str, Any]]) -> pd.DataFrame:
        """Return a row for each trial: its `key`, then what `measure` returns for it."""
        return with_origin(pd.DataFrame([trial.key | dict(measure(trial)) for trial in self]), self)

    def summary(self, measure: Callable[["Trials"], Mapping[str, Any]], *by: str) -> pd.DataFrame:
        """Return a row for each group of trials that agree in the keys `by`, as `table` does."""
        values = dict.fromkeys(tuple(trial.key[name] for name in by) for trial in self)
        keys = [dict(zip(by, value, strict=True)) for value in values]
        return with_origin(pd.DataFrame(k | dict(measure(self.where(**k))) for k in keys), self)


def run_trials(
    models: Mapping[Any, Any],
    splits: Iterable[Split],
    origin: Origin | None = None,
    *,
    specified: Mapping[Any, Any] | None = None,
    answers: Collection[str] = ("scores", "flags"),
    inspect: Inspection | None = None,
    label: str = "Trials",
) -> Trials:
    """Fit a copy of each model on each split, in parallel and resumably.

    Only a classifier sees the training labels. Each copy takes the split's seed.

    Parameters
    ----------
    models : mapping
        By name, anything that `make_detector` takes.
    splits : iterable of Split
        The rows.
    origin : Origin, optional
        The run's profile and settings: ``chapter.origin``.
    specified : mapping, optional
        The study's own models. If `models` lacks or alters one, the trials test no claim.
    answers : collection of {"scores", "flags", "chances"}
        What to ask each fitted model.
    inspect : callable, optional
        Given a fitted model and its split, returns the trial's `facts`.
    label : str
        The name of the progress bar.
    """
    follow_edits()
    detectors = {name: make_detector(model) for name, model in models.items()}
    origin = _as_fitted(origin or Origin(), detectors, specified or {})
    pairs = [(name, split) for split in splits for name in detectors]
    tasks = [{"model": detectors[name], "split": split} for name, split in pairs]
    shared = {"answers": tuple(answers), "inspect": inspect}
    outcomes = run_experiments(_try, tasks, shared=shared, label=label)
    origins = {source: origin.of(source) for source in {split.source for _, split in pairs}}
    return Trials(
        Trial(name, split, origins[split.source], **outcome)
        for (name, split), outcome in zip(pairs, outcomes, strict=True)
    )


def repeat_seeds(base: int, repeats: int) -> range:
    """Return a seed for each repeat; different bases share none."""
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}.")
    return range(1000 * base, 1000 * base + repeats)


def seeded(model: Any, seed: int) -> Any:
    """Return an unfitted copy of `model` with each `random_state`, however nested, set."""
    model = clone(model, safe=False)
    seeds = {
        name: seed for name in _parameters(model) if name.rpartition("__")[2] == "random_state"
    }
    return model.set_params(**seeds) if seeds else model


def _try(model: Any, split: Split, **asked: Any) -> dict[str, Any]:
    try:
        return _fit_and_score(model, split, **asked)
    except Exception as error:
        name = type(getattr(model, "estimator", model)).__name__
        raw = " It gets a frame, with any categories and NaN." * isinstance(model, PlainAdapter)
        error.add_note(f"This came from {name}, on {split.source.name}.{raw}")
        raise


def _fit_and_score(
    model: Any, split: Split, answers: tuple[str, ...], inspect: Inspection | None
) -> dict[str, Any]:
    model = seeded(model, split.seed)
    _seed_global_generators(split.seed)
    features, labels = split.training_rows()
    supervised = hasattr(model, "__sklearn_tags__") and is_classifier(model)
    if supervised and labels.hasnans:
        features, labels = features[labels.notna().to_numpy()], labels.dropna()
    start = time.process_time()
    with warnings.catch_warnings(action="ignore", category=SampledFitWarning):
        model.fit(features, labels.to_numpy(dtype=int)) if supervised else model.fit(features)
    outcome: dict[str, Any] = {"fit_seconds": time.process_time() - start}
    features = split.test_rows()[0]
    for answer in answers:
        start = time.process_time()
        match answer:
            case "scores":
                outcome[answer] = np.asarray(model.anomaly_score(features), dtype=float)
            case "flags":
                outcome[answer] = np.asarray(model.is_anomaly(features), dtype=bool)
            case "chances" if supervised:
                outcome[answer] = 1 - model.predict_proba(features)[:, 0]
            case "chances":  # A detector without probabilities is sure of its flags.
                outcome[answer] = np.asarray(model.is_anomaly(features), dtype=float)
            case _:
                raise ValueError(f"An answer is scores, flags or chances, not {answer!r}.")
        outcome.setdefault("score_seconds", time.process_time() - start)
    return {"score_seconds": 0.0, **outcome, "facts": inspect(model, split) if inspect else {}}


def _seed_global_generators(seed: int) -> None:
    """A reader's estimator without a `random_state` draws from these."""
    random.seed(int(seed))
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(int(seed))


def _as_fitted(origin: Origin, models: Mapping[Any, Any], specified: Mapping[Any, Any]) -> Origin:
    """Note which `models` are not those `specified`, and take any setting that differs from them.

    A cell that was skipped leaves models with other settings than the chapter has.
    """
    pairs = {name: (models.get(name), make_detector(model)) for name, model in specified.items()}
    altered = [str(n) for n, (own, due) in pairs.items() if _description(own) != _description(due)]
    if not altered:
        return origin
    fitted: dict[str, dict[str, Any]] = {}
    differing = []
    for own, due in pairs.values():
        expected = _parameters(due)
        for path, value in _parameters(own).items():
            if (name := path.rpartition("__")[2]) in origin.settings and path in expected:
                fitted.setdefault(name, {})[repr(value)] = value
                differing += [name] * (repr(value) != repr(expected[path]))
    values = {name: [*fitted[name].values()] for name in differing}
    settings = {name: each if len(each) > 1 else each[0] for name, each in values.items()}
    origin = replace(origin, specified={**origin.specified, "models": []})
    return origin.with_settings(**settings, models=altered)


def _parameters(model: Any) -> dict[str, Any]:
    return model.get_params() if hasattr(model, "get_params") else {}


def _description(model: Any) -> Any:
    """Return a model's class and parameters, but for its seeds, which a trial overrides."""
    return type(model), {
        name: type(value) if hasattr(value, "get_params") else repr(value)
        for name, value in _parameters(model).items()
        if not name.endswith("random_state")
    }
