"""A burst does not set what is usual in a log that is judged against itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from helpers.analysis.fitting.bursts import burst_surplus

DAY = 86_400


@pytest.fixture
def flooded(make_log):
    """A day's 600 flows, one of them on a rare port, and then a flood of nine times as many."""
    log, flood = make_log(rows=600), make_log(rows=5400, seed=1)
    log.loc[123, "dst_port"] = 445
    times = log["ts"].min() + np.linspace(40_000, 40_100, len(flood)).round(3)
    flood = flood.assign(ts=times, src_ip="10.6.6.6", dst_ip="203.0.113.9", dst_port=23)
    return pd.concat([log, flood], ignore_index=True)


@pytest.mark.parametrize("method", ["ensemble", "iforest"])
def test_a_flood_outranks_the_ordinary_rows_and_the_rate_holds(run, flooded, method):
    result = run(flooded, "--method", method, "--no-report")
    assert roc_auc_score(flooded.index >= 600, result.scores["anomaly_score"]) > 0.9
    assert result.flags.mean() == pytest.approx(0.01, abs=0.003)
    assert "rows of bursts" in result.said


def test_a_rare_row_is_still_flagged_and_the_order_of_the_rows_changes_nothing(run, flooded):
    result, reverse = (run(log, "--no-report") for log in (flooded, flooded[::-1]))
    assert result.flags[123]
    np.testing.assert_allclose(
        reverse.scores["anomaly_score"][::-1], result.scores["anomaly_score"], atol=1e-6
    )


@pytest.mark.parametrize("method", ["cuckoo", "dbscan", "ward"])
def test_other_methods_are_fitted_twice_and_saved(run, flooded, method):
    result = run(flooded[:900], "--method", method, "--no-report")
    assert "rows of bursts" in result.said
    assert run(flooded[:900], "--model", result.model, "--no-report").scores.equals(result.scores)


def test_a_burst_in_a_baseline_is_normal(run, flooded):
    result = run(flooded[600:900], "--train", flooded, "--no-report")
    assert result.flags.mean() < 0.05
    assert "rows of bursts" not in result.said


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_rhythms_and_wrong_times_are_no_bursts(seed):
    rng = np.random.default_rng(seed)
    week, hour = rng.uniform(0, 7 * DAY, 50_000), rng.uniform(0, 3600, 20_000)
    in_office = (week < 5 * DAY) & (np.abs(week % DAY / 3600 - 13) < 4)
    for times in (
        week,
        week[in_office | (rng.random(len(week)) < 0.01)],
        week // DAY * DAY,
        np.append(hour, rng.uniform(-1e9, 0, 150)),
        np.append(hour[:900], rng.uniform(0, 7 * DAY, 60)),  # Too few others to learn from.
    ):
        assert not burst_surplus(times).any()


@pytest.mark.parametrize("start", [0, 0.37, 1])
def test_only_a_bursts_own_periods_lose_rows_wherever_it_lies(start):
    steady = np.linspace(0, DAY, 2000)
    times = np.concatenate([steady, start * DAY + np.linspace(0, 60, 18_000), [np.nan] * 300])
    surplus = burst_surplus(times)
    assert (np.abs(times[surplus] - start * DAY) < DAY / 50).all()
    assert 2300 <= (~surplus).sum() < 2600


@pytest.mark.parametrize("equal_rows", [False, True])
def test_a_harmless_burst_leaves_the_odd_rows_their_alerts(run, make_log, equal_rows):
    log, backup = make_log(rows=2000), make_log(rows=1000, seed=1)
    log.loc[:2, "dst_port"] = 445, 3389, 6667
    times = log["ts"].min() + np.linspace(4000, 4300, len(backup)).round(3)
    sizes = 400_000 + (0 if equal_rows else backup["bytes"])
    backup = backup.assign(
        ts=times, src_ip="10.0.1.1", dst_ip="10.0.1.2", dst_port=873, bytes=sizes
    )
    both = pd.concat([log, backup], ignore_index=True)
    result = run(both)
    assert result.flags[:3].all()
    assert result.flags.mean() == pytest.approx(0.01, abs=0.003)
    again = run(both[::7], "--model", result.model, "--no-report").scores
    pd.testing.assert_frame_equal(again, result.scores[::7].reset_index(drop=True))
