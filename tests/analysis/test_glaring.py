"""A glaring row is flagged by the whole command, whatever the method."""

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.example import simulated_flows
from helpers.detectors import DETECTORS, VARIANTS

NEED_ATTACKS = ("fcbct", "fcbct-plus")
LABEL_FREE = sorted(set(DETECTORS | VARIANTS) - {*NEED_ATTACKS, "ifrscad", "rulebook"})


def events(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "zone": np.resize([f"zone-{n}" for n in range(110)], rows),
            "bytes": rng.normal(1000, 100, rows).round(),
            "seconds": rng.uniform(1, 2, rows).round(2),
            "retries": 0,
            "error": "",
        }
    )


@pytest.mark.parametrize("method", [*DETECTORS, *VARIANTS])
def test_against_a_sorted_baseline_with_a_few_corrupt_rows(run, method):
    baseline, today = events(550, seed=0).assign(label="normal"), events(100, seed=1)
    baseline.loc[:7, "bytes"] = np.geomspace(1e9, 1e15, 8)
    if method in NEED_ATTACKS:
        attacks = events(30, seed=2).assign(seconds=3.0, label="attack")
        baseline = pd.concat([baseline, attacks])
    planted = [
        ("bytes", 900_000),
        ("seconds", -500),
        ("retries", 80),
        ("zone", "moon"),
        ("error", "disk failed"),
        ("seconds", np.nan),
    ]
    for row, (column, value) in enumerate(planted):
        today.loc[row, column] = value
    options = ["--label", "label"] * (method in NEED_ATTACKS) + ["--method", method, "--no-report"]
    scores = run(today, "--train", baseline.sort_values("bytes"), *options).scores
    assert scores["is_anomaly"][: len(planted)].all()
    assert scores["is_anomaly"][len(planted) :].mean() < 0.1
    for row, (column, _) in enumerate(planted):
        assert column in scores["reason"][row]


@pytest.mark.parametrize("method", LABEL_FREE)
def test_within_one_file(run, method):
    flows = simulated_flows(600, attack_share=0).assign(error="")
    planted = {
        100: ("bytes_out", 900_000_000),
        200: ("error", "denied"),
        300: ("seconds", np.nan),
        400: ("failed_logins", 50),
    }
    for row, (column, value) in planted.items():
        flows.loc[row, column] = value
    top = run(flows, "--method", method, "--no-report").scores.nlargest(4, "anomaly_score")
    assert set(top.index) == set(planted)
    for row, (column, _) in planted.items():
        assert top["reason"][row].startswith(f"{column} is ")


def test_a_value_in_a_column_that_was_empty_in_the_sample(run, make_flows):
    flows = make_flows(3000).assign(error="")
    flows.loc[1234, "error"] = "denied"
    result = run(flows, "--max-train-rows", 100)
    assert result.scores["anomaly_score"].idxmax() == 1234


def test_units_change_nothing_of_substance(run, make_flows):
    flows = make_flows(attacks=2)
    first, second = run(flows), run(flows.assign(bytes=flows["bytes"] / 1024))
    assert first.flags.equals(second.flags)
    assert first.scores["anomaly_score"].corr(second.scores["anomaly_score"], "spearman") > 0.9


@pytest.mark.parametrize("method", ["ensemble", "iforest"])
def test_a_column_that_stays_empty_changes_no_score(run, make_flows, method):
    flows = make_flows(attacks=2)
    first, second = (run(rows, "--method", method) for rows in (flows, flows.assign(spare="")))
    assert first.scores["anomaly_score"].equals(second.scores["anomaly_score"])
