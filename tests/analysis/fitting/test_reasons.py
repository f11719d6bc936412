import numpy as np
import pandas as pd
import pytest

from helpers.analysis.columns.features import RARE_LARGEST
from helpers.analysis.fitting.reasons import describe_usual, explain
from helpers.detectors import make_detector


class Rule:
    """A detector whose score is known, so that the right reason is too."""

    def __init__(self, score):
        self.anomaly_score = lambda rows: np.asarray(score(rows), dtype=float)


def reasons(detector, threshold, normal, rows):
    everyone = np.ones(len(normal), dtype=bool)
    usual = describe_usual(normal, detector, threshold, everyone)
    return explain(detector, threshold, usual, rows, detector.anomaly_score(rows))


def named(reason):
    return {part.split()[0] for part in reason.split("; ")}


@pytest.fixture
def normal():
    return pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 6)), columns=list("abcdef"))


def test_a_column_that_the_model_ignores_is_not_blamed(normal):
    row = normal[:1].assign(a=5.0, b=1e9)
    assert named(reasons(Rule(lambda x: x.a), 2, normal, row)[0]) == {"a"}


def test_two_causes_that_each_suffice_are_both_named(normal):
    row = normal[:1].assign(a=5.0, c=5.0, b=1e9)
    assert named(reasons(Rule(lambda x: (x.a > 2) | (x.c > 2)), 0.5, normal, row)[0]) == {"a", "c"}


def test_a_reason_admits_that_it_is_incomplete(normal):
    (reason,) = reasons(Rule(lambda x: x.max(axis=1)), 2, normal, normal[:1] + 5)
    assert reason.endswith("; and other columns")


def test_usual_values_in_an_unusual_pair():
    normal = pd.DataFrame({"service": ["dns", "web"] * 50, "bytes": [60.0, 9000.0] * 50})
    row = pd.DataFrame({"service": ["dns"], "bytes": [9000.0]})
    detector = Rule(lambda x: (x.service == "dns") & (x.bytes > 500))
    assert reasons(detector, 0.5, normal, row)[0] in (
        "bytes is 9000 (a similar normal row has 60)",
        "service is dns (a similar normal row has web)",
    )


@pytest.mark.parametrize(
    ("column", "usual", "odd", "alone"),
    [
        (RARE_LARGEST, [0.0] * 40, 7.0, "a seldom-used column holds 7"),
        ("x", [""] * 30 + ["a"] * 10, "a", "x is a (unlike a similar normal row)"),
        ("x", [f"h{n}" for n in range(40)], "h7", "x is h7 (in 2.5% of training rows)"),
    ],
)
def test_a_clause_that_tells_nothing_stands_only_alone(column, usual, odd, alone):
    normal = pd.DataFrame({"bytes": 1.0, column: usual})
    rows = pd.DataFrame({"bytes": [9.0, 1.0], column: odd})
    detector = Rule(lambda x: (x.bytes > 5) | (x[column] == odd))
    assert reasons(detector, 0.5, normal, rows) == ["bytes is 9 (usually 1)", alone]


def test_a_value_that_the_sample_missed_is_not_called_unseen(run):
    sizes = np.random.default_rng(0).normal(size=900)
    baseline = pd.DataFrame({"size": sizes, "service": "web"})
    baseline.loc[450, "service"] = "irc"
    result = run(baseline[450:451], "--train", baseline, "--max-train-rows", 100, "--no-report")
    assert result.scores["reason"][0].startswith("service is irc (not in the training sample)")


@pytest.mark.parametrize("method", ["kmeans", "gmm", "ensemble"])
def test_the_planted_column_is_found_among_many(method):
    rng = np.random.default_rng(0)
    scales = 10.0 ** rng.integers(-3, 6, 30)
    normal = pd.DataFrame(rng.normal(size=(600, 30)) * scales).add_prefix("x")
    rows = pd.DataFrame((rng.normal(size=(30, 30)) + 25 * np.eye(30)) * scales).add_prefix("x")
    detector = make_detector(method).fit(normal)
    found = reasons(detector, detector.threshold_, normal, rows)
    assert [reason.split()[0] for reason in found] == list(normal)
