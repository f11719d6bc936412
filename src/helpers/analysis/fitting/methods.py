"""Which detector each case gets."""

from typing import Any, Literal

from sklearn.base import is_classifier

from helpers.analysis import DetectError
from helpers.analysis.columns.labels import NORMAL_CLASS
from helpers.detectors import DETECTORS, VARIANTS, make_detector

Case = Literal["no labels", "baseline", "labels"]

DEFAULT_METHODS: dict[Case, str] = {
    "no labels": "ensemble",
    "baseline": "ensemble",
    "labels": "rulebook",
}
"""The head-to-head chapter shows the measurements behind this table."""

RULE_METHODS = ("ifrscad", "rulebook")


def own_threshold(method: str) -> float:
    """Return the score above which a supervised method itself calls a row anomalous."""
    return 1.0 if method in RULE_METHODS else 0.5


def new_detector(method: str, *, baseline: bool = False) -> Any:
    """Return an unfitted detector. Here, IFRSCAD means its short rule book."""
    if method not in DETECTORS | VARIANTS:
        names = ", ".join(DETECTORS | VARIANTS)
        raise DetectError(f"There is no method {method!r}. Choose from {names}.")
    if method in RULE_METHODS:
        return make_detector("rulebook", alpha="auto", normal_label=NORMAL_CLASS)
    if method == "ensemble":
        return make_detector(method, skip_far_out=not baseline)
    return make_detector(method)


def check_method(method: str, case: Case) -> None:
    """Refuse a method that cannot learn from what it has been given."""
    if case == "labels" or not is_classifier(new_detector(method)):
        return
    if method not in RULE_METHODS:
        raise DetectError(
            f"{method} learns from both normal and anomalous rows. Give a --label column that has "
            "both, or choose another --method."
        )
    if case == "no labels":
        raise DetectError(f"{method} needs a --label with two classes, or a baseline in --train.")
