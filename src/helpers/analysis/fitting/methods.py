"""Which detector each case gets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from sklearn.base import is_classifier

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import ANOMALY, NORMAL, NORMAL_CLASS, Labels
from helpers.analysis.options import DEFAULT_ALERT_RATE, Options
from helpers.data.tables.table import quoted
from helpers.detectors import DETECTORS, VARIANTS, make_detector

Case = Literal["no labels", "baseline", "labels"]

DEFAULT_METHODS: dict[Case, str] = {
    "no labels": "ensemble",
    "baseline": "ensemble",
    "labels": "rulebook",
}
"""The head-to-head chapter shows the measurements behind this table."""

RULE_METHODS = ("ifrscad", "rulebook")
"""These explain a row by a rule, and can learn from normal rows alone."""

_FOR_CASE = {"no labels": "without labels", "baseline": "for a baseline", "labels": "with labels"}


def new_detector(method: str, *, baseline: bool = False) -> Any:
    """Return an unfitted detector, for rows that are all normal or for rows of any kind."""
    if method not in DETECTORS | VARIANTS:
        names = ", ".join(DETECTORS | VARIANTS)
        raise DetectError(f"There is no method {method!r}. Choose from {names}.")
    if method in RULE_METHODS:
        return make_detector(method, normal_label=NORMAL_CLASS)
    if method == "ensemble":
        return make_detector(method, baseline=baseline)
    return make_detector(method)


@dataclass(frozen=True)
class Task:
    """What is to be learnt, and how. A `lone_attack` can measure a method, but not teach one."""

    options: Options
    case: Case
    lone_attack: bool = False
    only_text: bool = False

    @classmethod
    def of(cls, options: Options, labels: Labels) -> Self:
        """Tell the case from the training rows' labels; refuse a method that it does not suit."""
        if NORMAL in labels and ANOMALY in labels:
            return cls(options, "labels", bool((labels == ANOMALY).sum() == 1))
        task = cls(options, "baseline" if options.train and ANOMALY not in labels else "no labels")
        one_class = options.label is not None and task.case == "no labels"
        if one_class and (options.train or options.method is None or task.decides):
            only = "anomalous" if ANOMALY in labels else "normal"
            raise DetectError(
                f"{quoted(str(options.label))} has one class only: every labelled row is {only}. "
                "Leave out --label to rank the rows, or give normal rows as --train."
            )
        if task.decides and not task.by_rules:
            raise DetectError(
                f"{task.method} learns from both normal and anomalous rows. Give a --label column "
                "that has both, or choose another --method."
            )
        if task.decides and task.case == "no labels":
            raise DetectError(
                f"{task.method} needs a --label with two classes, or a baseline in --train."
            )
        return task

    @property
    def method(self) -> str:
        """The method's name."""
        return self.options.method or DEFAULT_METHODS["baseline" if self.lone_attack else self.case]

    @property
    def baseline(self) -> bool:
        """Whether the training files are other files than those to score."""
        return bool(self.options.train)

    @property
    def by_rules(self) -> bool:
        """Whether the method is one of `RULE_METHODS`."""
        return self.method in RULE_METHODS

    @cached_property
    def decides(self) -> bool:
        """Whether the method has a decision of its own, and needs no alert rate."""
        return bool(is_classifier(new_detector(self.method)))

    @property
    def supervised(self) -> bool:
        """Whether the detector is told each training row's class."""
        return self.decides and self.case == "labels"

    @property
    def knows_answers(self) -> bool:
        """Whether the detector learns a row's class: by its label, or from its being chosen."""
        return self.supervised or (self.baseline and self.options.label is not None)

    @property
    def tests_on_periods(self) -> bool:
        """Whether the detector chooses its settings on another period or group of the rows."""
        return self.supervised and self.method == "rulebook"

    @property
    def rate(self) -> float | None:
        """The alert rate, or None for the method's own decision."""
        return self.options.alert_rate or (None if self.decides else DEFAULT_ALERT_RATE)

    @property
    def rows_learnt(self) -> str:
        """What to call the rows that the detector learns from."""
        if self.supervised:
            return "labelled rows"
        return "normal rows" if self.baseline and self.case == "labels" else "rows"

    def __str__(self) -> str:
        if self.only_text:
            return "the surprise of the text (the default where all columns are text)"
        default = f" (the default {_FOR_CASE[self.case]})"
        if self.lone_attack:
            default = " (since one anomalous row is too few to learn rules from)"
        return self.method + default * (self.options.method is None)
