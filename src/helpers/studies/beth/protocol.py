"""The BETH study's protocol: fit on the training hosts, then score the other two splits."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from helpers.data import Beth, Dataset
from helpers.detectors import DBSCANDetector, SpectralDetector, VAEDoSEDetector
from helpers.evaluation.intervals import mean_interval
from helpers.evaluation.origin import Origin
from helpers.evaluation.splits import Split, first_of_each, row_groups
from helpers.evaluation.trial import Trials, run_trials
from helpers.studies.beth.metrics import auc_table
from helpers.studies.beth.models import FIXED_BY_THE_PAPER, paper_models

ONE_RULE = "One rule"


@dataclass(frozen=True)
class Scores:
    """What some models, each fitted once, made of the held-out splits.

    Attributes
    ----------
    validation, test : DataFrame
        One row per event and one column per model; higher is more anomalous.
    fits : DataFrame
        One row per model: ``rows fitted``, CPU ``seconds``, any ``note`` about sampling, and
        its ``settings``.
    """

    beth: Beth
    validation: pd.DataFrame
    test: pd.DataFrame
    fits: pd.DataFrame
    origin: Origin

    @property
    def events(self) -> pd.DataFrame:
        """The test events, with their labels."""
        return self.beth.events["test"]

    @cached_property
    def aucs(self) -> pd.DataFrame:
        """ROC AUC and PR AUC, with a row per model and a column per split and label."""
        tables = [
            auc_table(self.beth.events[split][label], scores).add_prefix(f"{split} {label} ")
            for label in ("sus", "evil")
            for split, scores in (("validation", self.validation), ("test", self.test))
        ]
        return pd.concat(tables, axis="columns").rename_axis("model")

    @property
    def paper_aucs(self) -> pd.DataFrame:
        """The six `aucs` that the paper reports: its validation has no ``evil``."""
        return self.aucs.drop(columns=["validation evil ROC AUC", "validation evil PR AUC"])

    def with_one_rule(self) -> Self:
        """Add the rule ``userId >= 1000`` as a model, if the files have that column."""
        beth = self.beth
        if "is_regular_user" in beth.dropped_features:
            return self
        return replace(
            self,
            validation=self.validation.assign(**{ONE_RULE: beth.validation["is_regular_user"]}),
            test=self.test.assign(**{ONE_RULE: beth.test["is_regular_user"]}),
        )

    def flags(self, percentile: float) -> pd.DataFrame:
        """Flag test events strictly above a percentile of validation; the rule needs none."""
        thresholds = self.validation.quantile(percentile / 100)
        return self.test > thresholds.mask(thresholds.index == ONE_RULE, 0)


class Repeats(tuple[Scores, ...]):
    """The `Scores` of each repeat."""

    @property
    def origin(self) -> Origin:
        """The origin of them all."""
        return Origin().of(*self)

    def mean(self, table: Callable[[Scores], pd.DataFrame]) -> pd.DataFrame:
        """Return the mean over the repeats of a table; a cell that never varies stays exact."""
        cells = pd.concat(map(table, self)).groupby(level=0, sort=False)
        return cells.first().where(cells.nunique() == 1, cells.mean())

    def estimates(self, claims: Callable[[Scores], Mapping[str, float]]) -> pd.DataFrame:
        """Return the mean of each claim's values over the repeats, with its interval."""
        return estimates(map(claims, self))


def estimates(repeats: Iterable[Mapping[str, float]]) -> pd.DataFrame:
    """Return what `Chapter.claims` takes, given each repeat's values by id."""
    values = pd.DataFrame(repeats)
    return pd.DataFrame(
        [{"id": name} | mean_interval(column)._asdict() for name, column in values.items()],
        columns=["id", "measured", "sd", "low", "high"],
    )


def repeat_seeds(origin: Origin, seed: int, repeats: int) -> range:
    """Return at least two repeats' seeds. With the base `seed` 0, the first is the paper's."""
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}.")
    repeats = max(repeats, 2)  # One seed would give no interval, and so no verdict.
    first = origin.settings["paper_seed"] + 1000 * seed
    return range(first, first + repeats)


class Benchmark:
    """BETH's three splits, as trials need them. Each distinct held-out event is scored once.

    Parameters
    ----------
    beth : Beth
        The data.
    origin : Origin
        The run's profile and settings.
    """

    def __init__(self, beth: Beth, origin: Origin) -> None:
        self.beth, self.origin = beth, origin
        held_out = pd.concat([beth.validation, beth.test], ignore_index=True)
        self._vectors = row_groups(held_out)
        rows = pd.concat([beth.train, held_out.iloc[first_of_each(self._vectors)]])
        rows = rows.reset_index(drop=True).drop(columns=origin.settings["without"])
        # Only a reader's classifier sees these.
        sus = beth.events["train"]["sus"].reset_index(drop=True).reindex(rows.index)
        self._data = Dataset(rows, sus, sus, beth.source)

    def trials(
        self,
        models: Mapping[Any, Any],
        seeds: Iterable[int],
        *,
        without: Sequence[str] = (),
        train: Any = slice(None),
        specified: Mapping[Any, Any] | None = None,
    ) -> Trials:
        """Fit each model with each seed, `without` some features, on some `train` events."""
        rows, size = np.arange(len(self._data.labels)), len(self.beth.train)
        columns = tuple(name for name in self._data.features if name not in without)
        splits = [
            Split(self._data, rows[:size][train], rows[size:], seed, {"seed": seed}, columns)
            for seed in seeds
        ]
        return run_trials(
            models, splits, self.origin, specified=specified, answers=["scores"], inspect=_facts
        )

    def scores(self, trials: Trials) -> Scores:
        """Spread the scores of trials, one for each model, over all held-out events."""
        beth, size = self.beth, len(self.beth.validation)
        scores = pd.DataFrame({trial.method: trial.scores[self._vectors] for trial in trials})
        fits = trials.table(lambda trial: {"seconds": trial.fit_seconds, **trial.facts})
        return Scores(
            beth,
            scores.iloc[:size].set_axis(beth.validation.index),
            scores.iloc[size:].set_axis(beth.test.index),
            fits.set_index("method").rename_axis("model"),
            trials.origin,
        )

    def aucs(self, trials: Trials) -> pd.DataFrame:
        """Return the paper's six AUCs for each model and seed."""
        tables = {t.key["seed"]: trials.where(seed=t.key["seed"]) for t in trials}
        aucs = {seed: self.scores(own).paper_aucs for seed, own in tables.items()}
        return pd.concat(aucs, names=["seed"]).swaplevel()

    def repeated(self, models: Mapping[str, Any], seeds: Sequence[int]) -> Repeats:
        """Fit every model with each seed."""
        trials = self.trials(models, seeds)
        return Repeats(self.scores(trials.where(seed=seed)) for seed in seeds)

    def as_published(
        self, models: Mapping[str, Any], seeds: Sequence[int], *, check: bool = True
    ) -> Repeats:
        """Fit once, with the paper's seed, the models that it fixes, and the rest with each seed.

        With `check`, the result tests no claim if `models` alters or lacks one of the seven.
        """
        own = paper_models(self.origin) if check else {}
        trials = Trials()
        for fixed, used in (True, [self.origin.settings["paper_seed"]]), (False, seeds):
            given, specified = (
                {name: each[name] for name in each if (name in FIXED_BY_THE_PAPER) == fixed}
                for each in (models, own)
            )
            trials += self.trials(given, used, specified=specified)

        def repeat(seed: int) -> Scores:
            used = (t for t in trials if t.method in FIXED_BY_THE_PAPER or t.key["seed"] == seed)
            return self.scores(Trials(sorted(used, key=lambda t: [*models].index(t.method))))

        return Repeats(map(repeat, seeds))


def _facts(model: Any, split: Split) -> dict[str, Any]:
    """Say how many rows a model saw, and its settings, with those that it derived."""
    fitted = getattr(model, "n_rows_fitted_", len(split.train))
    note = "learns from sus labels" if is_classifier(model) else ""
    if fitted < len(split.train):
        asked = fitted == getattr(model, "max_samples", None)
        note = "sample" if asked else "sample: too many distinct rows"
    settings = model.get_params(deep=False)
    for kind, name, found in _DERIVED:
        if isinstance(model, kind) and settings[name] is None:
            settings[name] = f"{found(model):.3g} (derived)"
    shown = (f"{k}={v}" for k, v in settings.items() if v is not None and k != "guard")
    return {"rows fitted": fitted, "note": note, "settings": ", ".join(shown)}


_DERIVED: list[tuple[Any, str, Callable[[Any], float]]] = [
    (SpectralDetector, "gamma", lambda model: model.gamma_),
    (DBSCANDetector, "eps", lambda model: model.eps_),
    (VAEDoSEDetector, "bandwidth", lambda model: model.density_.bandwidth),
]
