import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from helpers.detectors.ensemble.detector import EnsembleDetector
from helpers.detectors.ensemble.floods import Tails, thinned_weights
from helpers.detectors.ensemble.grid import STEPS, Grid, cells_of
from helpers.detectors.ensemble.neighbours import ReferenceRows
from helpers.evaluation.metrics import roc_auc

both_situations = pytest.mark.parametrize("baseline", [False, True])


def flows(rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(7, 1.5, rows)
    return pd.DataFrame(
        {
            "sent": size,
            "received": size * rng.lognormal(0, 0.3, rows),
            "seconds": np.where(rng.random(rows) < 0.2, np.nan, rng.exponential(2, rows)),
            "service": rng.choice(["http", "dns", "ssh"], rows, p=[0.7, 0.25, 0.05]),
        }
    )


def auc(model, usual, odd):
    rows = np.vstack([usual, odd])
    return roc_auc(np.arange(len(rows)) >= len(usual), model.fit(rows).anomaly_score(rows))


def test_a_rare_indicator_spans_the_grid_and_a_balanced_one_two_deviations():
    points = np.column_stack([np.arange(1000) == 0, np.arange(1000) % 2]).astype(float)
    steps = Grid.fit(points, np.arange(0)).transform(points)
    np.testing.assert_allclose(steps.min(axis=0), 0)
    np.testing.assert_allclose(steps.max(axis=0), [STEPS, round(STEPS * 2 / 7)])


@pytest.mark.parametrize("rank", [2, 7])
def test_distances_equal_scipys(rank):
    rng = np.random.default_rng(0)
    points, new = (128 + rng.normal(size=(2, 300, 3)) @ rng.normal(0, 10, (3, 3))).clip(0, STEPS)
    cells = cells_of(points[:40])
    covariance = np.cov(points.T, ddof=0)
    covariance += 0.1 * np.trace(covariance) / 3 * np.eye(3)
    inverse = np.linalg.inv(covariance) * np.linalg.eigvalsh(covariance)[0]
    new = np.vstack([new + 300, points[:40]])
    plain, whitened = cdist(new, cells), cdist(new, cells, "mahalanobis", VI=inverse)
    for distances in (plain, whitened):
        np.fill_diagonal(distances[300:], np.inf)
    expected = np.hypot(np.sort([plain, whitened])[..., rank - 2 : rank], 1).mean(axis=2).T
    np.testing.assert_allclose(ReferenceRows.fit(cells, points, rank, 0.1).distances(new), expected)


def test_a_flood_is_thinned_to_a_hundredth_and_the_rest_is_untouched():
    points = np.vstack([np.random.default_rng(0).normal(size=(600, 8)), np.full((400, 8), 5.0)])
    np.testing.assert_allclose(
        thinned_weights(points, points), np.repeat([1, 10 / 400], [600, 400])
    )


def test_surprise_is_the_plain_tail_share():
    points = np.random.default_rng(0).integers(12, size=(60, 2)).astype(float)
    shares = [np.minimum((points <= row).mean(0), (points >= row).mean(0)) for row in points]
    tails = Tails.fit(points, np.ones(60))
    np.testing.assert_allclose(tails.surprise(points), -np.log(shares).sum(axis=1))
    np.testing.assert_allclose(tails.surprise(np.array([[-1e9, 1e9]])), 2 * np.log(60))


@pytest.mark.parametrize(("rows", "jitter"), [(80, 0.3), (200, 0), (200, 0.02)])
def test_repeated_attacks_do_not_pass_as_normal(rows, jitter):
    rng = np.random.default_rng(1)
    usual, attacks = rng.normal(size=(1000, 6)), 5 + jitter * rng.normal(size=(rows, 6))
    assert auc(EnsembleDetector(), usual, attacks) > 0.9
    assert auc(EnsembleDetector(baseline=True), usual, attacks) < 0.5


def test_a_flood_of_ordinary_rows_raises_no_alert():
    usual = np.random.default_rng(2).normal(size=(1000, 6))
    model = EnsembleDetector().fit(np.vstack([usual, usual[:3].repeat(1000, axis=0)]))
    assert not model.is_anomaly(usual[:3]).any()


@both_situations
def test_whitening_finds_usual_values_that_do_not_go_together(baseline):
    rng = np.random.default_rng(3)
    usual = rng.normal(size=(1000, 1)) + rng.normal(0, 0.1, (1000, 5))
    odd = np.array([[0.5, -0.5, 0.5, -0.5, 0]])
    assert EnsembleDetector(baseline=baseline).fit(usual).is_anomaly(odd).all()
    assert not EnsembleDetector(("plain",)).fit(usual).is_anomaly(odd).any()


def test_an_empty_number_is_not_mistaken_for_the_median():
    frame = flows(2000, 0).assign(seconds=lambda f: f["seconds"].fillna(1))
    frame.loc[frame["service"] == "dns", "seconds"] = np.nan
    row = frame[frame["service"] == "http"].sort_values("sent").iloc[[700]].assign(seconds=1.0)
    model = EnsembleDetector(baseline=True).fit(frame)
    assert model.is_anomaly(pd.concat([row, row.assign(seconds=np.nan)])).tolist() == [False, True]


@both_situations
def test_the_threshold_holds_on_fresh_rows_and_training_rows_gain_nothing(baseline):
    training = flows(3000, 0)
    model = EnsembleDetector(baseline=baseline, contamination=0.05).fit(training)
    fresh = model.is_anomaly(flows(5000, 1)).mean()
    assert fresh == pytest.approx(0.05, abs=0.015)
    assert model.is_anomaly(training).mean() == pytest.approx(fresh, abs=0.01)


def test_the_threshold_holds_where_new_categories_are_common():
    names = pd.DataFrame(np.random.default_rng(0).zipf(2, (5000, 3)).astype(str))
    assert EnsembleDetector(baseline=True).fit(names[:2000]).is_anomaly(names[2000:]).mean() < 0.015


@both_situations
def test_the_order_of_rows_and_columns_and_the_units_change_no_score(baseline):
    def restated(frame):
        return frame.assign(sent=frame["sent"] / 1024 + 5).iloc[:, ::-1]

    training, fresh = flows(1500, 0), flows(100, 1)
    first = EnsembleDetector(baseline=baseline, guard=False).fit(training)
    second = EnsembleDetector(baseline=baseline, guard=False).fit(restated(training[::-1]))
    np.testing.assert_allclose(second.anomaly_score(restated(fresh)), first.anomaly_score(fresh))


def test_a_long_table_leaves_only_a_few_rounded_rows_in_the_model():
    cells = EnsembleDetector().fit(flows(20_000, 0)).references_.cells
    assert (len(cells), cells.dtype) == (200, np.uint8)


@both_situations
@pytest.mark.parametrize("rows", [[[1.0]], [[1.0], [2.0]], [[3.0]] * 50, [[-1e308], [0], [1e308]]])
def test_degenerate_tables_get_finite_scores(baseline, rows):
    model = EnsembleDetector(baseline=baseline).fit(rows)
    assert np.isfinite(model.anomaly_score([*rows, [1e300], [np.nan], [-np.inf]])).all()


def test_unknown_members_are_refused():
    with pytest.raises(ValueError, match="members must be some of"):
        EnsembleDetector(("forest",)).fit([[0.0], [1.0]])
