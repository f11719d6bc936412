from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.data import load_uci
from helpers.detectors.core.trees import Tree
from helpers.evaluation.significance import compare_with
from helpers.fuzzy.shapes import SHAPES
from helpers.report.claims import judge, reported_numbers
from helpers.studies.fcbct import claims as fcbct_claims
from helpers.studies.fcbct import tables, tuning
from helpers.studies.fcbct.alert_rules import EVENLY_SPACED, alert_grid
from helpers.studies.fcbct.cross_validation import METRICS
from helpers.studies.fcbct.example import tree_rules
from helpers.studies.fcbct.figures import method_panels
from helpers.studies.fcbct.methods import RECONSTRUCTIONS, STANDARD_COMPARATORS, STUDY_SETS

REPORTED = reported_numbers("fcbct")
IRIS = load_uci("iris")
OFFICIAL = dict.fromkeys(STUDY_SETS, IRIS)
SIMULATED = OFFICIAL | {"NSL-KDD": replace(IRIS, source=replace(IRIS.source, status="simulated"))}


def scores_near(levels):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"dataset": dataset, "repeat": repeat, "fold": fold, "method": method}
        | dict.fromkeys([*METRICS, "rmse"], level + rng.normal(0, 0.01))
        for dataset in STUDY_SETS
        for repeat in range(2)
        for fold in range(3)
        for method, level in levels.items()
    )


SCORES = scores_near(
    dict.fromkeys(STANDARD_COMPARATORS, 80)
    | {"fcbct": 90}
    | dict.fromkeys(RECONSTRUCTIONS, 95)
    | {"tree": 92}
)
SUMMARY = tables.with_mean(SCORES)


def test_the_reported_tables_agree_with_themselves():
    table_3 = REPORTED.query("exhibit == 'table_3'")
    averages = table_3.query("row == 'Average'")["reported"].tolist()
    assert tables.reported_alerts(table_3).mean().tolist() == pytest.approx(averages, abs=1e-4)
    table_4 = REPORTED.query("exhibit == 'table_4'").pivot(
        index="row", columns="metric", values="reported"
    )
    np.testing.assert_allclose(table_4["Accuracy SD"] ** 2, table_4["Accuracy variance"], atol=0.01)


def test_every_number_of_table_3_is_claimed():
    reported = REPORTED.query("exhibit == 'table_3'")
    grid = alert_grid(dict.fromkeys(SHAPES, EVENLY_SPACED), steps=5)
    table = tables.alerts_table(grid, tables.reported_alerts(reported).index)
    claims = fcbct_claims.alerts_claims(table, reported).set_index(["row", "metric"])["measured"]
    assert len(claims) == len(reported) == 125
    assert claims["C 0.00, AD 1.00", "trimf"] == grid.loc[4, "trimf"]
    assert claims["Average", "trimf"] == pytest.approx(grid["trimf"].drop(8).mean())


def test_every_number_of_table_4_is_claimed_and_a_significant_loss_is_no_lead():
    table = tables.validation_table(SUMMARY, compare_with(SCORES, "fcbct", "accuracy"), SIMULATED)
    claims = judge("fcbct", "table_4", fcbct_claims.validation_claims(table), as_specified=True)
    assert len(claims) == (REPORTED["exhibit"] == "table_4").sum() == 21 * 5 + 14 * 2
    verdicts = claims.set_index(["row", "metric"])["verdict"]
    assert verdicts["Wine, K-Means", "t-test p for a lead"] == "reproduced"
    assert verdicts["Iris, Decision tree", "t-test p for a lead"] == "worse"
    assert verdicts["Iris, Decision tree", "Accuracy"] == "reproduced"
    assert verdicts["Zoo, SSAD", "Accuracy"] == "not comparable"
    assert verdicts["NSL-KDD, F-CBCT", "Accuracy"] == "not tested"


def test_conclusions_meet_their_own_numbers():
    ablation = tables.with_mean(scores_near({"fcbct": 90, "mse": 85, "silhouette": 93}))
    measured = fcbct_claims.comparison_conclusions(SUMMARY, ablation)["measured"]
    assert measured.tolist() == pytest.approx([90, 0, 6, -3], abs=0.02)
    shapes = tables.with_mean(scores_near(dict(zip(SHAPES, range(5), strict=True))))
    claims = fcbct_claims.membership_conclusions(shapes)
    assert claims["measured"].tolist() == [1, 4, 2]
    assert claims["row"].str.contains("psigmf|Gaussian|Triangular").all()


def test_table_2_picks_the_best_value_of_each_parameter():
    levels = {tuning.describe(change): 50 for change in tuning.candidates()}
    scores = scores_near(levels | {"Table 2": 60, "n_clusters=7": 70, "fitness=mse": 70})
    thresholds = scores_near({tau: -tau for tau in tuning.THRESHOLDS}).assign(fitted_on="all")
    claims = fcbct_claims.choices_claims(tuning.sweeps(scores, thresholds))
    assert claims["measured"].tolist() == [7, 25, 0.25, 0.1, 100, 1, 2, 2, 0.2]


def test_simulated_numbers_are_never_set_beside_the_papers():
    _, real = method_panels(SUMMARY, "accuracy", tables.reported_markers(OFFICIAL))
    assert real["reported"].notna().sum() == 22
    assert not {"NSL-KDD", "Mean"} & set(tables.reported_markers(SIMULATED)["dataset"])
    means = dict.fromkeys(METRICS, 50.0)
    assert tables.literature_table(means, OFFICIAL)["Accuracy"].iloc[-1] == "50.00"
    assert pd.isna(tables.literature_table(means, SIMULATED)["Accuracy"].iloc[-1])


def test_tree_rules_keep_the_tighter_cut():
    left, right = np.array([1, 2, -1, -1, -1]), np.array([4, 3, -1, -1, -1])
    tree = Tree(
        left, right, np.zeros(5, int), np.array([0.6, 0.2, 0, 0, 0]), np.arange(5.0)[:, None]
    )
    assert tree_rules(tree) == [("w1 ≤ 0.2", 2), ("w1 ≤ 0.6 and w1 > 0.2", 3), ("w1 > 0.6", 4)]
