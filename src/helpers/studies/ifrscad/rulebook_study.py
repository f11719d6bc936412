"""Rate the rule book beside boosted trees and RIPPER, and with each of its parts switched off."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_curve

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.dataset import Dataset
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.registry import make_detector
from helpers.detectors.rulebook.classifier import RuleBook
from helpers.evaluation.metrics import flag_metrics
from helpers.evaluation.runner import run_experiments
from helpers.studies.ifrscad.protocol import Split, file_split

NORMAL = "normal"
RULE_BOOK, BOOSTED, RIPPER = "Rule book", "Boosted trees", "RIPPER"

_PARTS: dict[str, dict[str, Any]] = {
    "without the graded score": {"graded": False},
    "without decoys": {"decoys": False},
    "without the range check": {"range_check": False},
    "without anomaly rules": {"anomaly_rules": False},
    "at the paper's α": {"alpha": 0.4},
}


class Ripper(BaseEstimator):
    """wittgenstein's RIPPER with its defaults, on at most `max_rows` random rows: it is slow."""

    def __init__(self, max_rows: int = 5_000, random_state: int = 0) -> None:
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: IntArray) -> Self:
        """Learn rules for the class 1."""
        import wittgenstein

        rows = np.random.default_rng(self.random_state).permutation(len(y))[: self.max_rows]
        self.model_ = wittgenstein.RIPPER(random_state=self.random_state)
        with warnings.catch_warnings(action="ignore"):
            self.model_.fit(_plain(X.iloc[rows]), y[rows], pos_class=1)
        self.lengths_ = [len(rule.conds) for rule in self.model_.ruleset_.rules]
        return self

    def is_anomaly(self, X: pd.DataFrame) -> BoolArray:
        """Return whether a rule matches each row."""
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(self.model_.predict(_plain(X)), dtype=bool)

    def anomaly_score(self, X: pd.DataFrame) -> FloatArray:
        """Return wittgenstein's `predict_proba`, worked out a rule at a time, not row by row."""
        with warnings.catch_warnings(action="ignore"):
            rows = self.model_.bin_transformer_.transform(_plain(X))
        counts, rules = np.zeros((len(rows), 2)), self.model_.ruleset_
        for rule in rules.rules:
            counts[rule.covers(rows).index] += rule.smoothed_class_freqs_
        counts[~counts.any(axis=1)] = rules.smoothed_uncovered_class_freqs_
        return counts[:, 1] / counts.sum(axis=1)


@dataclass(frozen=True)
class Outcome:
    """How one model did on one split's test rows. A rule book is kept as `book`."""

    rates: dict[str, float]
    curve: tuple[FloatArray, FloatArray]
    lengths: list[int]
    book: RuleBook | None

    def detection_at(self, false_alarms: Any) -> Any:
        """Read the ROC curve, between its corners where scores tie."""
        return np.interp(false_alarms, *self.curve)

    def summary(self) -> dict[str, float]:
        """Return the rates at the model's own threshold, and the size of its rule list."""
        return {
            "false alarms": self.rates["false_positive_rate"],
            "detection": self.rates["recall"],
            "accuracy": self.rates["accuracy"],
            "balanced accuracy": self.rates["balanced_accuracy"],
            "rules": len(self.lengths) or np.nan,
            "conditions": float(np.mean(self.lengths)) if self.lengths else np.nan,
        }


def contenders(book: RuleBook, ripper_rows: int, random_state: int = 0) -> dict[str, Any]:
    """Return the rule book, boosted trees and, if it is installed and given rows, RIPPER."""
    models = {RULE_BOOK: book, BOOSTED: HistGradientBoostingClassifier(random_state=random_state)}
    if ripper_rows and find_spec("wittgenstein"):
        models[RIPPER] = Ripper(ripper_rows, random_state)
    return models


def assess(model: Any, split: Split) -> Outcome:
    """Fit on a split's training rows and rate on its test rows.

    A rule book is given the attack types, which it needs to hold some out. The others get 0 and 1.
    """
    detector = make_detector(model)
    features, labels = split.training_rows()
    if book := detector if isinstance(detector, RuleBook) else None:
        book.set_params(normal_label=NORMAL).fit(features, attack_types(split, split.train))
        lengths = book.rules()["length"].tolist()
    else:
        lengths = getattr(detector.fit(features, labels), "lengths_", [])
    features, labels = split.test_rows()
    rates = flag_metrics(labels, detector.is_anomaly(features))
    false_alarms, detections, _ = roc_curve(labels, detector.anomaly_score(features))
    return Outcome(rates, (false_alarms, detections), lengths, book)


def attack_types(split: Split, rows: IntArray) -> Any:
    """Return the classes of some of a split's rows, without the name of the file that had them."""
    classes = split.data.classes.astype("category")
    names = np.array([str(name).split(": ")[-1] for name in classes.cat.categories])
    return names[classes.cat.codes.to_numpy()[rows]]


def assess_all(models: Mapping[str, Any], split: Split, label: str) -> dict[str, Outcome]:
    """Run `assess` for each model, keeping the results on disk."""
    tasks = [{"model": model} for model in models.values()]
    outcomes = run_experiments(assess, tasks, shared={"split": split}, label=label)
    return dict(zip(models, outcomes, strict=True))


def rulebook_ablation(train: Dataset, test: Dataset, *, parts: bool = True) -> pd.DataFrame:
    """Rate the rule book, its ablations, IFRSCAD and boosted trees on a test file.

    Parameters
    ----------
    train, test : Dataset
        Such as NSL-KDD's KDDTrain+ and KDDTest+. The test file chooses nothing.
    parts : bool
        Also switch off each part in turn, at the α that the whole rule book chose.

    Returns
    -------
    DataFrame
        One row per `variant`: `detection at 5%` and `detection at 10%` false alarms; `false
        alarms`, `detection`, `accuracy` and `balanced accuracy` at its own threshold; and the
        number of `rules` with their mean number of `conditions`.
    """
    split = file_split(train, test)
    outcomes = assess_all(contenders(RuleBook(), ripper_rows=0), split, "Rule book")
    book, boosted = outcomes[RULE_BOOK].book, outcomes.pop(BOOSTED)
    others = {"IFRSCAD": IFRSCAD()}
    if parts and book is not None:
        others = {
            f"{RULE_BOOK} {name}": clone(book).set_params(**{"alpha": book.alpha_, **change})
            for name, change in _PARTS.items()
        } | others
    outcomes |= assess_all(others, split, "Rule book's parts") | {BOOSTED: boosted}
    return pd.DataFrame(
        {"variant": name}
        | {f"detection at {rate:.0%}": outcome.detection_at(rate) for rate in (0.05, 0.1)}
        | outcome.summary()
        for name, outcome in outcomes.items()
    )


def _plain(features: pd.DataFrame) -> pd.DataFrame:
    """wittgenstein expects text as objects, and a default index."""
    text = features.columns.difference(features.select_dtypes("number").columns)
    return features.astype(dict.fromkeys(text, object)).reset_index(drop=True)
