"""The F-CBCT paper's numbers, checked against each other. No data is needed."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from helpers.report.papers import reported_numbers
from helpers.studies.fcbct.tables import quoted_studies, reported_alerts

_MAJOR = 1.0  # Points: the tolerance of a verdict.


def audit() -> pd.DataFrame:
    """Return each check, with a grade for its gap and the basis of the relation that it uses."""
    numbers = reported_numbers("fcbct")
    cells = numbers.set_index(["exhibit", "row", "metric"])["reported"].sort_index()
    table_4 = cells["table_4"].unstack()
    headline = cells["abstract", "F-CBCT"]
    return pd.DataFrame(
        [
            *_alerts(cells),
            *_variances(table_4),
            *_headline(headline, table_4.filter(like="F-CBCT", axis="index"), cells),
            *_earlier_studies(headline),
        ]
    )


def _check(
    where: str,
    check: str,
    reported: float,
    implied: float,
    rounding: float,
    basis: str = "stated",
    major: float = _MAJOR,
) -> dict[str, Any]:
    """Grade a gap: within the last printed digit's `rounding`, twice that, or beyond."""
    gap = reported - implied
    limits = {"consistent": rounding, "rounding": 2 * rounding, "minor": major}
    grade = next((name for name, limit in limits.items() if abs(gap) <= limit + 1e-9), "major")
    numbers = {"reported": reported, "implied": implied, "gap": gap}
    return {"where": where, "check": check, **numbers, "grade": grade, "basis": basis}


def _alerts(cells: pd.Series) -> Iterator[dict[str, Any]]:
    averages = cells["table_3", "Average"]
    for shape, mean in reported_alerts().mean().items():
        check = f"The average of {shape} is that of its column"
        yield _check("Table 3", check, averages[shape], mean, 0.0001, major=0.05)
    check = "The text cites it for gaussmf and gbellmf being lowest: their mean, against the rest"
    smooth = averages[["gaussmf", "gbellmf"]]
    rest = min(averages.drop(smooth.index).mean(), smooth.mean())
    yield _check(
        "Table 3 and the text", check, smooth.mean(), rest, 0.0001, "our reading", major=0.05
    )


def _variances(table_4: pd.DataFrame) -> Iterator[dict[str, Any]]:
    deviation, variance = table_4["Accuracy SD"], table_4["Accuracy variance"]
    worst = (variance - deviation**2).abs().idxmax()
    check = f"Each variance is its SD squared: the worst of {len(table_4)} rows ({worst})"
    rounding = 0.005 * (1 + 2 * deviation[worst])  # Both numbers are rounded.
    yield _check("Table 4", check, variance[worst], deviation[worst] ** 2, rounding)


def _headline(headline: pd.Series, own: pd.DataFrame, cells: pd.Series) -> Iterator[dict[str, Any]]:
    for metric in "Accuracy", "False-positive rate":
        check = f"{metric} is the mean of F-CBCT's seven rows"
        yield _check("the abstract and Table 4", check, headline[metric], own[metric].mean(), 0.01)
    check = "The false-positive rate that is called lowest is the lowest"
    lowest = own["False-positive rate"].min()
    yield _check("the conclusion and Table 4", check, cells["text"].item(), lowest, 0.005)
    for metric, value in cells["table_1", "F-CBCT"].items():
        check = f"{metric}, “expected” at about 99, is the abstract's"
        yield _check("Table 1 and the abstract", check, value, headline[metric], 0.5, major=1.5)

    # One confusion matrix ties the four rates together; means over data sets need not obey.
    detected, alarms = headline["Detection rate"], headline["False-positive rate"]
    share = (100 - alarms - headline["Accuracy"]) / (100 - alarms - detected)
    hits = share * detected
    f_measure = 200 * hits / (hits + 100 * share + (1 - share) * alarms)
    check = f"F-measure follows from the other three, which imply {share:.0%} anomalies"
    yield _check("the abstract", check, headline["F-measure"], f_measure, 0.01, "our reading")


def _earlier_studies(headline: pd.Series) -> Iterator[dict[str, Any]]:
    quoted = quoted_studies().set_index("Study")[["Detection rate", "False-positive rate"]]
    rates = quoted.apply(pd.to_numeric, errors="coerce")
    quieter = rates[rates["False-positive rate"] <= headline["False-positive rate"]]
    best = quieter["Detection rate"].idxmax()
    check = f"F-CBCT surpasses earlier studies: detection, against {best} at fewer false positives"
    implied = max(quieter["Detection rate"].max(), headline["Detection rate"])
    yield _check("the conclusion and Table 1", check, headline["Detection rate"], implied, 0.005)
