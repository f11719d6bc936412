"""Check the BETH paper's numbers against each other. No data is needed."""

from collections.abc import Iterator

import pandas as pd

from helpers.report.audit import Check, audit_table
from helpers.report.papers import reported_numbers, reported_table

_FOUR_PLACES = 0.00005


def audit() -> pd.DataFrame:
    """Return every check, graded."""
    numbers = reported_numbers("beth").set_index(["exhibit", "row", "metric"]).sort_index()
    parts = _shares(numbers), _operating_points(), _areas(numbers), _differences(), _statements()
    return audit_table(check for part in parts for check in part)


def highest_area(false_alarms: float, recall: float) -> float:
    """Return the greatest area of a ROC curve through a point.

    Left of the point the curve is no higher than `recall`, and right of it no higher than one.

    >>> highest_area(0.5, 0.5)
    0.75
    """
    return 1 - false_alarms * (1 - recall)


def _table(exhibit: str) -> pd.DataFrame:
    return reported_table("beth", exhibit).sort_index()


def _shares(numbers: pd.DataFrame) -> Iterator[Check]:
    for split, row in _table("table_1").iterrows():
        total = row["sus = 0"] + row["sus = 1"]
        by_evil = row["evil = 0"] + row["evil = 1"]
        yield Check(f"Table 1, {split}", "both labels count the same events", total, by_evil)
        for label in ("sus", "evil"):
            if (key := ("text", split, f"percent {label}")) in numbers.index:
                share, rounding = numbers.loc[key, ["reported", "rounding"]] / 100
                implied = row[f"{label} = 1"] / total
                yield Check(f"Text, {split}", f"share of {label}", share, implied, rounding)


def _operating_points() -> Iterator[Check]:
    test = _table("table_1").loc["test"]
    for model, row in _table("table_2").iterrows():
        for label in ("sus", "evil"):
            precision, recall, f1 = (row[f"{label} {m}"] for m in ("precision", "recall", "F1"))
            where, rounding = f"Table 2, {model}", 2 * _FOUR_PLACES
            implied = 2 * precision * recall / (precision + recall)
            yield Check(where, f"{label} F1 from precision and recall", f1, implied, rounding)
            implied = recall * test[f"{label} = 1"] / row["alerts"]
            yield Check(where, f"{label} precision from the alerts", precision, implied, rounding)


def _areas(numbers: pd.DataFrame) -> Iterator[Check]:
    test = _table("table_1").loc["test"]
    for model, row in _table("table_2").iterrows():
        for label, exhibit in ("sus", "table_s3"), ("evil", "table_s5"):
            area = numbers.loc[(exhibit, model, f"test {label} ROC AUC")]
            recall = row[f"{label} recall"]
            false_alarms = (row["alerts"] - recall * test[f"{label} = 1"]) / test[f"{label} = 0"]
            yield Check(
                f"Table 2 and the text, {model}",
                f"{label} ROC AUC allowed by its alerts",
                area["reported"],
                highest_area(false_alarms, recall),
                area["rounding"] + 2 * _FOUR_PLACES,
                at_most=True,
            )


def _differences() -> Iterator[Check]:
    variants = {
        "Table 3": ("all features", "without identifiers"),
        "Table 4": ("all events", "normal events only"),
    }
    for title, (first, second) in variants.items():
        for metric, row in _table(title.lower().replace(" ", "_")).iterrows():
            implied, where = row[second] - row[first], f"{title}, {metric}"
            yield Check(where, "the difference", row["difference"], implied, 3 * _FOUR_PLACES)


def _statements() -> Iterator[Check]:
    reported = reported_numbers("beth").set_index("id")["reported"]
    yield Check(
        "Conclusions",
        "all its models beat the original benchmark, if that includes Isolation Forest",
        reported["text/benchmark-forest"],
        reported["table_s3/isolation-forest/test-sus-roc-auc"],
        0.001,
        at_most=True,
        stated=False,  # Elsewhere the paper says that this model falls short.
    )
    events = reported["text/test/events"]
    unflagged = (events - _table("table_2").loc[["Gaussian mixture", "Ward"], "alerts"]).sum()
    yield Check(
        "McNemar's test",
        "share of events on which the mixture and Ward disagree, if at Table 2's threshold",
        reported[["table_s4/only-mixture-right", "table_s4/only-ward-right"]].sum() / events,
        unflagged / events,
        at_most=True,
        stated=False,
    )
