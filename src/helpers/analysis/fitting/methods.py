"""Which detector a run gets, and which columns and rows that detector can learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from helpers.analysis import DetectError
from helpers.analysis.columns.column import Column, Part, Role
from helpers.analysis.columns.labels import ANOMALY, NORMAL, NORMAL_CLASS, Labelling, Labels
from helpers.data.tables import quoted
from helpers.detectors import DETECTORS, VARIANTS, make_detector

# The head-to-head chapter shows the measurements behind these defaults.
WITHOUT_LABELS, WITH_LABELS = "ensemble", "rulebook"


def new_detector(method: str, *, baseline: bool = False) -> Any:
    """Return an unfitted detector, for rows that are all normal or for rows of any kind."""
    if method not in DETECTORS | VARIANTS:
        names = ", ".join(DETECTORS | VARIANTS)
        raise DetectError(f"There is no method {method!r}. Choose from {names}.")
    detector = make_detector(method)
    # Without a contamination it leaves its threshold to be set afterwards.
    wanted: dict[str, Any] = {"baseline": baseline, "contamination": None}
    if learns_rules(detector):
        wanted["normal_label"] = NORMAL_CLASS
    return detector.set_params(
        **{key: wanted[key] for key in wanted.keys() & detector.get_params()}
    )


def learns_rules(detector: Any) -> bool:
    """Whether it explains a row by a rule. Rules test no free text, and need no anomalous rows."""
    return hasattr(detector, "explain")


def choose_method(
    asked: str | None, labels: Labels, labelling: Labelling | None, *, baseline: bool
) -> tuple[str, str]:
    """Return the method for rows with these labels, and why. Refuse one that they do not suit."""
    anomalous = int((labels == ANOMALY).sum())
    if anomalous and NORMAL in labels:
        if asked or anomalous > 1:
            return asked or WITH_LABELS, "" if asked else " (the default with labels)"
        return WITHOUT_LABELS, " (since one anomalous row is too few to learn rules from)"
    detector, clean = new_detector(asked or WITHOUT_LABELS), baseline and not anomalous
    if labelling and not clean and (baseline or not asked or is_classifier(detector)):
        raise DetectError(
            f"{quoted(labelling.column)} has one class only: every labelled row is "
            f"{'anomalous' if anomalous else 'normal'}. Leave out --label to rank the rows, or "
            "give normal rows as --train."
        )
    if is_classifier(detector) and not learns_rules(detector):
        raise DetectError(
            f"{asked} learns from both normal and anomalous rows. Give a --label column that has "
            "both, or choose another --method."
        )
    if is_classifier(detector) and not clean:
        raise DetectError(f"{asked} needs a --label with two classes, or a baseline in --train.")
    default = " (the default for a baseline)" if clean else " (the default without labels)"
    return asked or WITHOUT_LABELS, "" if asked else default


def columns_for(
    detector: Any, columns: Sequence[Column], *, supervised: bool
) -> tuple[Column, ...]:
    """Set aside what this detector must not learn from."""

    def why_not(column: Column) -> str | None:
        if learns_rules(detector) and column.role is Role.TEXT:
            return "text, which rules cannot test"
        if supervised and column.part is Part.WHO and column.role is not Role.ASIDE:
            return "says who and not what, so it would not carry over to other hosts"
        return None

    kept = tuple(
        replace(column, role=Role.ASIDE, why=why) if (why := why_not(column)) else column
        for column in columns
    )
    if all(column.role is Role.ASIDE for column in kept):
        raise DetectError(
            "No column is left for this method to learn from: it takes no free text, and no "
            "addresses, hosts or users unless --categorical names them."
        )
    return kept
