"""The BETH study's protocol: fit on the training hosts, then score the other two splits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from helpers.data import Beth, Dataset
from helpers.detectors import VAEDoSEDetector
from helpers.evaluation.origin import Origin, with_origin
from helpers.evaluation.splits import Split, first_of_each, row_groups
from helpers.evaluation.trial import Trials, repeat_seeds, run_trials
from helpers.studies.beth.metrics import LABELS, auc_table
from helpers.studies.beth.models import FIXED_BY_THE_PAPER, paper_models

ONE_RULE = "One rule"

_QUICK_EVENTS = 4000


def for_profile(beth: Beth, profile: str) -> Beth:
    """Return the data or, for the quick profile, a sample of each long split."""
    if profile != "quick":
        return beth
    events = {
        split: rows.sample(min(len(rows), _QUICK_EVENTS), random_state=0).sort_index()
        for split, rows in beth.events.items()
    }
    features = {split: getattr(beth, split).loc[rows.index] for split, rows in events.items()}
    source = beth.source.sampled(sum(map(len, events.values())), beth.source.rows, "events")
    return replace(beth, **features, events=events, source=source)


def study_seeds(origin: Origin, base: int, repeats: int) -> list[int]:
    """Return the repeats' seeds, the paper's first if `base` is 0. An interval needs two."""
    seeds = repeat_seeds(base, 2 if repeats == 1 else repeats)
    return [origin.settings["paper_seed"] + seed for seed in seeds]


class Benchmark:
    """Runs trials on BETH's three splits. Each distinct held-out event is scored once.

    The tables of some trials have a line for each ``model``, and for each ``seed`` if they were
    given seeds.
    """

    def __init__(self, beth: Beth, origin: Origin) -> None:
        self.beth, self.origin = beth, origin
        held_out = pd.concat({"validation": beth.validation, "test": beth.test})
        vectors = row_groups(held_out)
        size = len(beth.validation)
        self._vectors = {"validation": vectors[:size], "test": vectors[size:]}
        self._distinct = held_out.iloc[first_of_each(vectors)]
        rows = pd.concat([beth.train, self._distinct], ignore_index=True)
        # Only a reader's classifier sees these.
        sus = beth.events["train"]["sus"].loc[beth.train.index]
        sus = sus.reset_index(drop=True).reindex(rows.index)
        self._data = Dataset(rows.drop(columns=origin.settings["without"]), sus, sus, beth.source)

    def trials(
        self,
        models: Mapping[Any, Any],
        seeds: Iterable[int] | None = None,
        *,
        without: Sequence[str] = (),
        train: Any = slice(None),
        specified: Mapping[Any, Any] | None = None,
    ) -> Trials:
        """Fit with each seed or the paper's, `without` some features, on some `train` events."""
        rows, size = np.arange(len(self._data.labels)), len(self.beth.train)
        columns = tuple(name for name in self._data.features if name not in without)
        seed = self.origin.settings["paper_seed"]
        split = Split(self._data, rows[:size][train], rows[size:], seed, columns=columns)
        splits = [replace(split, seed=each) for each in seeds or [seed]]
        trials = run_trials(
            models, splits, self.origin, specified=specified, answers=["scores"], inspect=_facts
        )
        # Named only now, so that a fit is stored once whether or not it is one of several.
        named = (replace(trial, split=trial.split.named(seed=trial.split.seed)) for trial in trials)
        return Trials(named) if seeds else trials

    def as_published(
        self, models: Mapping[str, Any], seeds: Sequence[int], *, check: bool = True
    ) -> Trials:
        """Fit with each seed, but for the models that the paper fixes: its one fit serves for all.

        With `check`, the result tests no claim if `models` alters or lacks one of the seven.
        """

        def run(fixed: bool) -> Trials:
            given, specified = (
                {name: each[name] for name in each if (name in FIXED_BY_THE_PAPER) == fixed}
                for each in (models, paper_models(self.origin) if check else {})
            )
            return self.trials(given, None if fixed else seeds, specified=specified)

        once, repeated = run(fixed=True), run(fixed=False)
        trials = sum((once.named(seed=seed) for seed in seeds), repeated)
        return Trials(sorted(trials, key=lambda t: (t.key["seed"], [*models].index(t.method))))

    def with_one_rule(self, trials: Trials) -> Trials:
        """Add the rule ``userId >= 1000`` as a model, if the files have that column."""
        if "is_regular_user" not in self._distinct:
            return trials
        scores = self._distinct["is_regular_user"].to_numpy(dtype=float)
        return trials + Trials([replace(trials[0], method=ONE_RULE, scores=scores)])

    def scores(self, trials: Trials, split: str = "test") -> pd.DataFrame:
        """Return a row for each event of a split, and a column for each trial."""
        scores = np.stack([trial.scores[self._vectors[split]] for trial in trials]).T
        frame = pd.DataFrame(scores, self.beth.events[split].index, fits(trials).index, copy=False)
        return with_origin(frame, trials)

    def aucs(self, trials: Trials, *, papers: bool = True) -> pd.DataFrame:
        """Return ROC AUC and PR AUC by split and label. The `papers` six lack validation's evil."""
        tables = [
            auc_table(self.beth.events[split][label], self.scores(trials, split)).add_prefix(
                f"{split} {label} "
            )
            for label in LABELS
            for split in self._vectors
            if not papers or (split, label) != ("validation", "evil")
        ]
        return pd.concat(tables, axis="columns")

    def flags(self, trials: Trials, percentile: float) -> pd.DataFrame:
        """Flag test events strictly above a percentile of validation; the rule needs none."""
        thresholds = self.scores(trials, "validation").quantile(percentile / 100)
        return self.scores(trials) > thresholds.mask([t.method == ONE_RULE for t in trials], 0)


def fits(trials: Trials) -> pd.DataFrame:
    """Return each trial's ``seconds to fit``, ``rows fitted``, ``note`` and ``settings``."""
    table = trials.table(lambda trial: {"seconds to fit": trial.fit_seconds, **trial.facts})
    return table.rename(columns={"method": "model"}).set_index(["model", *trials[0].split.key])


def _facts(model: Any, split: Split) -> dict[str, Any]:
    """Say how many rows a model saw, and its settings."""
    fitted = getattr(model, "n_rows_fitted_", len(split.train))
    note = "learns from sus labels" if is_classifier(model) else ""
    if fitted < len(split.train):
        asked = fitted == getattr(model, "max_samples", None)
        note = "sample" if asked else "sample: too many distinct rows"
    settings = model.get_params(deep=False)
    if isinstance(model, VAEDoSEDetector) and model.bandwidth is None:
        settings["bandwidth"] = f"{model.density_.bandwidth:.3g} (derived)"
    shown = (f"{k}={v}" for k, v in settings.items() if v is not None and k != "guard")
    return {"rows fitted": fitted, "note": note, "settings": ", ".join(shown)}
