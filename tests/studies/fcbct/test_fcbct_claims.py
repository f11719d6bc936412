import numpy as np
import pandas as pd
import pytest

from helpers.evaluation.origin import Origin
from helpers.fuzzy.shapes import SHAPES
from helpers.report.cells import as_claims, with_reported
from helpers.report.claims import judge
from helpers.studies.fcbct import alert_rules, claims, tables
from helpers.studies.fcbct.audit import audit
from helpers.studies.fcbct.grid import sweep
from helpers.studies.fcbct.protocol import METRICS, STANDARD_RIVALS, STUDY_SETS


def scores_near(levels, noise=0.01, repeats=3, seed=0):
    index = pd.MultiIndex.from_product(
        [STUDY_SETS, range(repeats), range(5), levels],
        names=["dataset", "repeat", "fold", "method"],
    )
    scores = index.to_frame(index=False)
    values = np.random.default_rng(seed).normal(scores["method"].map(levels), noise)
    return scores.assign(**dict.fromkeys([*METRICS, "rmse"], values))


def verdicts(measured):
    return judge("fcbct", measured, Origin()).set_index("id")["verdict"]


def test_reconstructions_have_no_say_and_a_claim_needs_its_methods():
    levels = dict.fromkeys(STANDARD_RIVALS, 80) | {"fcbct": 97}
    levels |= dict.fromkeys(["tree", "tvcpso", "fcoac", "sada", "ssad"], 99)
    found = verdicts(claims.headlines(scores_near(levels))).filter(like="conclusion")
    assert found.to_dict() == {
        "conclusion/detection": "reproduced",
        "conclusion/every-set": "reproduced",
        "conclusion/beats-clustering": "reproduced",
        "conclusion/beats-tree": "worse",
        "conclusion/fewest-false-alarms": "worse",
    }


@pytest.mark.parametrize(
    ("lead", "expected"), [(3, "reproduced"), (0.01, "inconclusive"), (-3, "worse")]
)
def test_a_shape_wins_only_by_a_clear_lead(lead, expected):
    scores = scores_near(dict.fromkeys(SHAPES, 70) | {"psigmf": 70 + lead}, noise=1)
    assert verdicts(as_claims(claims.shape_claims(scores)))["text/psigmf-best"] == expected


def test_a_value_is_beaten_only_by_a_clearly_better_one():
    scores = scores_near({"few": 60, "usual": 70, "many": 70.01}, noise=1)
    table = sweep(scores, {2: "few", 5: "usual", 10: "many"}, default=5)
    assert table["beaten"].tolist() == [True, False, False]
    assert table["gain"].tolist() == pytest.approx([-10, 0, 0], abs=0.4)


def test_every_number_of_table_3_has_ours_beside_it():
    grid = alert_rules.alert_grid(dict.fromkeys(SHAPES, alert_rules.EVENLY_SPACED))
    cells = with_reported(tables.alerts_cells(grid), "fcbct", "table_3", "none").dropna(subset="id")
    measured = cells.set_index(["row", "metric"])["measured"]
    assert len(measured) == 125
    assert measured["C 0.00, AD 1.00", "trimf"] == grid.loc[4, "trimf"]
    assert measured["Average", "trimf"] == pytest.approx(grid["trimf"].drop(8).mean())


def test_the_audit_agrees_with_a_hand_calculation():
    checks = audit().set_index("check")
    assert checks.filter(regex="average of|variance", axis="index")["grade"].max() == "rounding"
    mean = checks.loc["Accuracy is the mean of F-CBCT's seven rows"]
    assert (mean["implied"], mean["grade"]) == (pytest.approx(684.15 / 7), "minor")
    # Of 100,000 rows, 50,624 anomalies give the abstract's accuracy from its two error rates.
    hits, false_alarms = 0.9686 * 50_624, 0.01297 * 49_376
    [implied] = checks.filter(like="F-measure", axis="index")["implied"]
    assert implied == pytest.approx(200 * hits / (hits + 50_624 + false_alarms), abs=1e-3)
