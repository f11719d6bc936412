import math

import pandas as pd
import pytest

from helpers.data import Source
from helpers.evaluation.origin import Origin
from helpers.report.claims import (
    DEPENDS,
    accepted_range,
    across_readings,
    all_claims,
    judge,
    verdict,
)
from helpers.report.papers import reported_numbers, studies


def holds(kind, reported, measured, rounding=0.0):
    least, most = accepted_range(kind, reported, rounding)
    return least <= measured <= most


@pytest.mark.parametrize(
    ("kind", "reported", "inside", "outside"),
    [
        ("rate", 0.96, 0.97, 0.9701),
        ("rate", 0.02, 0.015, 0.0149),
        ("rate", 0.04, 0.05, 0.0501),
        ("percent", 97.77, 96.77, 96.7),
        ("percent", 1.2, 1.5, 1.51),
        ("alerts", 173_000, 174_730, 174_731),
        ("count", 786, 786, 787),
        ("at least", 0.995, 0.985, 0.9849),
        ("at least", 0, 0, -0.0001),
        ("at most", 1, 1, 2),
        ("above", 0.99, 0.9901, 0.99),
        ("below", 0.05, 0.049, 0.05),
    ],
)
def test_tolerances(kind, reported, inside, outside):
    assert holds(kind, reported, inside)
    assert not holds(kind, reported, outside)


@pytest.mark.parametrize(
    ("measured", "tested", "comparable", "better", "expected"),
    [
        (math.nan, False, "no", "higher", "not tested"),
        (math.nan, True, "no", "higher", "undefined"),
        (0.5, True, "no", "higher", "not comparable"),
        (0.5, True, "", "higher", ""),
        (0.505, True, "yes", "higher", "reproduced"),
        (0.6, True, "yes", "higher", "better"),
        (0.6, True, "yes", "lower", "worse"),
        (0.4, True, "yes", "lower", "better"),
        (0.6, True, "yes", "neither", "worse"),
    ],
)
def test_the_first_verdict_that_applies_holds(measured, tested, comparable, better, expected):
    claim = CLAIM | {"comparable": comparable, "better": better}
    exact = dict.fromkeys(["measured", "low", "high"], measured)
    assert verdict(claim | exact, tested=tested) == expected


CLAIM = {"kind": "rate", "reported": 0.5, "rounding": 0, "comparable": "yes", "better": "higher"}


@pytest.mark.parametrize(
    ("kind", "low", "high", "expected"),
    [
        ("rate", 0.495, 0.505, "reproduced"),
        ("rate", 0.40, 0.495, "inconclusive"),
        ("rate", 0.40, 0.60, "inconclusive"),
        ("rate", 0.40, 0.489, "worse"),
        ("rate", 0.511, 0.6, "better"),
        ("rate", 0.495, 0.6, "reproduced"),
        ("rate", math.nan, math.nan, "inconclusive"),
        ("above", 0.501, 0.9, "reproduced"),
        ("above", 0.499, 0.9, "inconclusive"),
        ("above", 0.3, 0.5, "worse"),
    ],
)
def test_a_verdict_needs_its_whole_interval_on_one_side(kind, low, high, expected):
    assert verdict(CLAIM | {"kind": kind, "measured": 0.5, "low": low, "high": high}) == expected


def test_a_printed_bound_may_have_been_rounded():
    assert holds("at least", 99.5, 99.46, rounding=0.05)
    assert not holds("at least", 99.5, 99.44, rounding=0.05)
    assert holds("rate", 0.0, 0.00004, rounding=0.00005)
    numbers = reported_numbers("ifrscad").set_index("id")["rounding"]
    assert numbers["abstract/kdd99/normal-tpr"] == pytest.approx(0.005)
    assert numbers["table_1/kdd99/attributes"] == 0


def judged(status="official", profile="standard", name="table_1/kdd99/attributes"):
    origin = Origin(profile).of(Source("KDD'99", status, "a", file="kddcup.data.gz", rows=5000))
    return judge("ifrscad", pd.DataFrame({"id": [name], "measured": 41}), origin)


@pytest.mark.parametrize(
    ("status", "profile", "expected", "shown"),
    [
        ("official", "standard", "reproduced", True),
        ("official", "quick", "not tested", True),
        ("excerpt", "standard", "not tested", True),
        ("simulated", "standard", "not tested", False),
    ],
)
def test_only_official_data_and_settings_test_a_claim(status, profile, expected, shown):
    claim = judged(status, profile).iloc[0]
    assert claim["verdict"] == expected
    assert claim["source"] == "kddcup.data.gz (5,000 rows)"
    assert pd.notna(claim["measured"]) == shown


def test_a_misspelt_claim_is_an_error():
    with pytest.raises(ValueError, match="reports nothing for"):
        judged(name="table_1/kdd/attributes")


def test_claims_that_no_chapter_measured_are_listed_as_not_tested():
    verdicts = all_claims(judged().to_dict("records"))["verdict"].value_counts()
    total = sum((reported_numbers(paper)["comparable"] != "").sum() for paper in studies())
    assert verdicts.to_dict() == {"not tested": total - 1, "reproduced": 1}


@pytest.mark.parametrize("paper", studies())
def test_reported_numbers_are_well_formed(paper):
    numbers = reported_numbers(paper)
    assert numbers["id"].is_unique
    assert not numbers.duplicated(["exhibit", "row", "metric"]).any()
    assert set(numbers["same_as"]) <= {"", *numbers.query("comparable == ''")["id"]}
    assert set(numbers["subject"]) <= {"method", "rival", "data"}
    assert numbers["reported"].notna().all()
    assert set(numbers["better"]) <= {"higher", "lower", "neither"}
    assert set(numbers["protocol"]) <= {"paper", "ours"}
    assert set(numbers["comparable"]) <= {"yes", "no", ""}
    assert (numbers["comparable"] == "no").sum() < 5
    assert not numbers.query("comparable != ''")["metric"].str.contains("SD|variance| p$").any()
    for kind in numbers["kind"].unique():
        assert holds(kind, 1.0, 1.0) == (kind not in {"above", "below"})
    # A miss of "at least" can only be worse, so its better side must be the stated one.
    sides = numbers["kind"].map(
        {"at least": "lower", "above": "lower", "at most": "higher", "below": "higher"}
    )
    assert not (numbers["better"] == sides).any()


@pytest.mark.parametrize(
    ("verdicts", "expected", "depends_on"),
    [
        ("worse worse worse worse", "worse", ""),
        ("better reproduced better better", "reproduced", ""),
        ("worse reproduced worse worse", DEPENDS, "α"),
        ("reproduced worse inconclusive worse", DEPENDS, "α; λ"),
        ("worse worse worse better", DEPENDS, "several choices at once"),
        ("inconclusive inconclusive inconclusive inconclusive", "inconclusive", ""),
        ("worse worse not_tested worse", "not tested", ""),
    ],
)
def test_a_claim_holds_or_fails_only_under_every_sound_reading(verdicts, expected, depends_on):
    readings = pd.DataFrame(
        {
            "id": "claim",
            "choice": ["all", "α", "λ", "all", "leak"],
            "sound": [True] * 4 + [False],
            "measured": [3, 1, 4, 2, 9],
            "verdict": [each.replace("_", " ") for each in verdicts.split()] + ["better"],
        }
    )
    (claim,) = across_readings(readings).to_dict("records")
    assert (claim["verdict"], claim["depends_on"]) == (expected, depends_on)
    assert [claim[name] for name in ("measured", "lowest", "highest", "readings")] == [3, 1, 4, 4]
