import numpy as np
import pandas as pd
import pytest

from helpers.analysis.fitting.reasons import describe_usual, explain
from helpers.detectors import make_detector


class Rule:
    """A detector whose score is known, so that the right reason is too."""

    def __init__(self, score):
        self.anomaly_score = lambda rows: np.asarray(score(rows), dtype=float)


def reasons(detector, threshold, normal, rows):
    everyone = np.ones(len(normal), dtype=bool)
    usual = describe_usual(normal, detector, threshold, everyone)
    return explain(detector, threshold, usual, rows)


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


@pytest.mark.parametrize("method", ["kmeans", "gmm", "ensemble"])
def test_the_planted_column_is_found_among_many(method):
    rng = np.random.default_rng(0)
    scales = 10.0 ** rng.integers(-3, 6, 30)
    normal = pd.DataFrame(rng.normal(size=(600, 30)) * scales).add_prefix("x")
    rows = pd.DataFrame((rng.normal(size=(30, 30)) + 25 * np.eye(30)) * scales).add_prefix("x")
    detector = make_detector(method).fit(normal)
    found = reasons(detector, detector.threshold_, normal, rows)
    assert [reason.split()[0] for reason in found] == list(normal)
