"""The F-CBCT paper's numbers, checked against each other. No data is needed."""

from collections.abc import Iterator

import pandas as pd

from helpers.report.audit import Check, audit_table
from helpers.report.papers import reported_numbers, reported_table
from helpers.studies.fcbct.tables import quoted_studies, reported_alerts


def audit() -> pd.DataFrame:
    """Return every check, graded."""
    headline = reported_table("fcbct", "abstract").loc["F-CBCT"]
    table_4 = reported_table("fcbct", "table_4").sort_index()
    own = table_4.filter(like="F-CBCT", axis="index")
    checks = *_alerts(), _variances(table_4), *_headline(headline, own), _earlier_studies(headline)
    return audit_table(checks, tolerance=1)  # Nearly all are in per cent.


def _alerts() -> Iterator[Check]:
    averages = reported_table("fcbct", "table_3").loc["Average"]
    for shape, mean in reported_alerts().mean().items():
        check = f"The average of {shape} is that of its column"
        yield Check("Table 3", check, averages[shape], mean, 0.0001)
    check = "The text cites it for gaussmf and gbellmf being lowest: their mean, against the rest"
    smooth = averages[["gaussmf", "gbellmf"]]
    rest = min(averages.drop(smooth.index).mean(), smooth.mean())
    where = "Table 3 and the text"
    yield Check(where, check, smooth.mean(), rest, 0.0001, stated=False, tolerance=0.05)


def _variances(table_4: pd.DataFrame) -> Check:
    deviation, variance = table_4["Accuracy SD"], table_4["Accuracy variance"]
    worst = (variance - deviation**2).abs().idxmax()
    check = f"Each variance is its SD squared: the worst of {len(table_4)} rows ({worst})"
    rounding = 0.005 * (1 + 2 * deviation[worst])  # Both numbers are rounded.
    return Check("Table 4", check, variance[worst], deviation[worst] ** 2, rounding)


def _headline(headline: pd.Series, own: pd.DataFrame) -> Iterator[Check]:
    for metric in "Accuracy", "False-positive rate":
        check = f"{metric} is the mean of F-CBCT's seven rows"
        yield Check("the abstract and Table 4", check, headline[metric], own[metric].mean(), 0.01)
    check = "The false-positive rate that is called lowest is the lowest"
    called = reported_numbers("fcbct").set_index("id")["reported"][
        "text/lowest-false-positive-rate"
    ]
    yield Check("the conclusion and Table 4", check, called, own["False-positive rate"].min(), 0.01)
    expected = reported_table("fcbct", "table_1").loc["F-CBCT"].dropna().sort_index()
    for metric, value in expected.items():
        check = f"{metric}, “expected” at about 99, is the abstract's"
        yield Check("Table 1 and the abstract", check, value, headline[metric], 0.5, tolerance=1.5)

    # One confusion matrix ties the four rates together; means over data sets need not obey.
    detected, alarms = headline["Detection rate"], headline["False-positive rate"]
    share = (100 - alarms - headline["Accuracy"]) / (100 - alarms - detected)
    hits = share * detected
    f_measure = 200 * hits / (hits + 100 * share + (1 - share) * alarms)
    check = f"F-measure follows from the other three, which imply {share:.0%} anomalies"
    yield Check("the abstract", check, headline["F-measure"], f_measure, 0.01, stated=False)


def _earlier_studies(headline: pd.Series) -> Check:
    quoted = quoted_studies().set_index("Study")[["Detection rate", "False-positive rate"]]
    rates = quoted.apply(pd.to_numeric, errors="coerce")
    quieter = rates[rates["False-positive rate"] <= headline["False-positive rate"]]
    best = quieter["Detection rate"].idxmax()
    check = f"F-CBCT surpasses earlier studies: detection, against {best} at fewer false positives"
    implied = max(quieter["Detection rate"].max(), headline["Detection rate"])
    return Check("the conclusion and Table 1", check, headline["Detection rate"], implied, 0.005)
