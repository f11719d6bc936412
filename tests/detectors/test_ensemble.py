import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from helpers.detectors.ensemble.detector import MEMBERS, EnsembleDetector
from helpers.detectors.ensemble.floods import thinned_weights
from helpers.detectors.ensemble.references import ReferenceRows
from helpers.detectors.ensemble.space import DEVIATION, STEPS, Grid, Points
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


@pytest.mark.parametrize("count", [0, 2])
def test_a_rare_indicator_spans_the_grid_and_a_balanced_one_two_deviations(count):
    points = np.column_stack([np.arange(1000) == 0, np.arange(1000) % 2]).astype(float)
    points = Points(points[:, :count], csr_array(points[:, count:]))
    steps = Grid.fit(points, 0).transform(points).toarray()
    np.testing.assert_allclose(steps.min(axis=0), 0)
    np.testing.assert_allclose(steps.max(axis=0), [STEPS, 2 * DEVIATION])


def alone(member, training, new, **parameters):
    """Return one member's scores, before they are centred and scaled."""
    model = EnsembleDetector([member], guard=False, contamination=None, **parameters).fit(training)
    return model.anomaly_score(new) / model.weights_ + model.medians_


@pytest.mark.parametrize("categories", [1, 3, 30])
def test_distances_equal_scipys(categories):
    rng = np.random.default_rng(0)
    numbers = np.rint(30_000 + rng.normal(size=(2, 300, 3)) @ rng.normal(0, 1000, (3, 3)))
    points, new = np.dstack([numbers, 2000 * np.eye(categories)[rng.choice(categories, (2, 300))]])
    covariance = np.cov(points.T, ddof=0)
    covariance += 0.1 * np.diag(covariance).mean() * np.eye(len(covariance))
    inverse = np.linalg.inv(covariance) * np.linalg.eigvalsh(covariance)[0]
    asked = Points(new[:, :3], csr_array(new[:, 3:]))
    (plain,) = ReferenceRows.plain(points[:40]).squares(asked)
    references = ReferenceRows.whitened(points[:40], points - points.mean(axis=0), 0.1)
    (whitened,) = references.squares(asked)
    np.testing.assert_allclose(plain**0.5, cdist(new, points[:40]), 1e-6)
    np.testing.assert_allclose(
        whitened**0.5, cdist(new, points[:40], "mahalanobis", VI=inverse), 1e-6
    )


@pytest.mark.parametrize("rows", [7, 37, 500])
def test_the_two_nearest_rows_are_found_and_never_the_row_itself(rows):
    training, new = np.random.default_rng(0).random((2, rows, 1))
    model = EnsembleDetector(["nearest"], guard=False).fit(training)
    known, asked = (
        model.grid_.transform(Points(x, csr_array((len(x), 0)))).numbers / DEVIATION
        for x in (training, np.r_[training, new])
    )
    distances = np.sort(cdist(asked, known))
    expected = np.r_[distances[:rows, 1:3], distances[rows:, :2]].mean(axis=1)
    found = alone("nearest", training, np.r_[training, new])
    assert (np.abs(found - expected) < 1e-3).mean() > 0.9  # The search may miss a neighbour.
    assert (found > expected - 1e-3).mean() > 0.99


def test_the_local_ratio_sees_a_row_just_outside_a_tight_cluster():
    rng = np.random.default_rng(0)
    usual = np.vstack([rng.normal(0, 0.01, (300, 2)), rng.normal(8, 1, (300, 2))])
    rows = np.vstack([[0.15, 0.15], rng.normal(8, 1, (200, 2))])
    assert alone("local ratio", usual, rows, baseline=True).argmax() == 0
    assert alone("nearest", usual, rows, baseline=True).argmax() != 0


def test_a_flood_is_thinned_to_a_hundredth_and_the_rest_is_untouched():
    points = 100 * np.vstack([np.random.default_rng(0).normal(size=(600, 8)), np.full((400, 8), 5)])
    np.testing.assert_allclose(thinned_weights(points), np.repeat([1, 10 / 400], [600, 400]))


@pytest.mark.parametrize(("member", "combined"), [("tails", np.sum), ("extreme", np.max)])
def test_surprise_is_the_plain_tail_share(member, combined):
    rows = np.random.default_rng(0).integers(12, size=(60, 2)).astype(float)
    shares = [np.minimum((rows <= row).mean(0), (rows >= row).mean(0)) for row in rows]
    expected = combined(-np.log([*shares, [1 / 60, 1 / 60]]), axis=1)
    np.testing.assert_allclose(alone(member, rows, [*rows, [-1e9, 1e9]], baseline=True), expected)


def test_a_values_rarity_is_the_share_of_rows_whose_value_is_about_as_rare():
    ports = np.repeat([443, 80, np.nan, 22, 445], [500, 400, 90, 9, 1])
    training = np.column_stack([ports, np.arange(1000)])
    new = [[port, 0.5] for port in (443, 80, np.nan, 22, 445, 444)]
    shares = np.array([1, 1, 0.1, 0.01, 0.001, 0.001]) + 1 / 2000
    np.testing.assert_allclose(alone("rare value", training, new), shares**-0.5, atol=1e-3)


def test_rare_categories_are_summed():
    names = pd.DataFrame({"a": list("xxxy"), "b": list("pqpq")})
    entropy = -(0.75 * np.log(0.75) + 0.25 * np.log(0.25))
    expected = np.log([4 / 3, 4, 4]) / (1 + entropy) + np.log(2) / (1 + np.log(2))
    new = pd.DataFrame({"a": list("xyz"), "b": "p"})
    np.testing.assert_allclose(alone("rare categories", names, new), expected)


@both_situations
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_number_beside_a_common_one_comes_first(baseline, seed):
    rng = np.random.default_rng(seed)
    log = flows(1000, seed).assign(x=rng.choice([22, 53, 80, 443, 8080], 1000))
    log["host"] = rng.integers(40, size=1000).astype(str)
    log.loc[700, "x"] = 445
    model = EnsembleDetector(baseline=baseline, guard=False).fit(log[:600] if baseline else log)
    assert model.anomaly_score(log).argmax() == 700


@pytest.mark.parametrize("hosts", [4, 5, 12, 30, 80])
def test_a_column_of_like_hosts_hides_no_clump_of_huge_numbers(hosts):
    rng = np.random.default_rng(hosts)
    log = pd.DataFrame({"sent": rng.lognormal(6, 1, 2000), "seconds": rng.exponential(2, 2000)})
    log["from"], log["to"] = rng.integers([hosts, 9], size=(2000, 2)).astype(str).T
    log.loc[:14, "sent"] = rng.uniform(5e5, 9e5, 15)
    scores = EnsembleDetector().fit(log).anomaly_score(log)
    assert scores[:15].min() > scores[15:].max()


def test_a_table_of_small_categories_alone_is_ranked_by_rarity():
    names = pd.DataFrame({"host": ["rare", *(np.arange(600) % 20).astype(str)]})
    assert EnsembleDetector().fit(names).anomaly_score(names).argmax() == 0


def test_a_scan_outranks_the_long_tail_of_ordinary_sizes():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"src": rng.integers(30, size=2000).astype(str), "state": "SF"})
    log["port"], log["sent"] = rng.choice(["80", "443"], 2000), rng.lognormal(8, 1.5, 2000).round()
    log[:400] = [("66", "S0", str(port), 0) for port in range(1000, 1400)]
    assert EnsembleDetector().fit(log).anomaly_score(log).argmax() < 400


def test_a_small_flood_of_rare_categories_outranks_the_large_ones():
    kinds = [("info", "web"), ("info", "dns"), ("info", "mail"), ("fatal", "kernel")]
    log = pd.DataFrame(np.repeat(kinds, [600, 250, 120, 30], axis=0), columns=["level", "part"])
    assert roc_auc(log["level"] == "fatal", EnsembleDetector().fit(log).anomaly_score(log)) == 1


@both_situations
def test_any_members_go_together_and_score_each_row_alone(baseline):
    training, new = flows(200, 0).round(), flows(12, 1).round()
    model = EnsembleDetector(tuple(MEMBERS), baseline=baseline, contamination=None).fit(training)
    singly = [model.anomaly_score(new[n : n + 1])[0] for n in range(len(new))]
    np.testing.assert_allclose(singly, model.anomaly_score(new), 1e-9, atol=1e-9)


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


def test_a_long_table_leaves_only_a_few_rows_in_the_model():
    model = EnsembleDetector().fit(flows(20_000, 0))
    assert len(pickle.dumps(model.members_)) < 100_000


@both_situations
@pytest.mark.parametrize("rows", [[[1.0]], [[1.0], [2.0]], [[3.0]] * 50, [[-1e308], [0], [1e308]]])
def test_degenerate_tables_get_finite_scores(baseline, rows):
    model = EnsembleDetector(baseline=baseline).fit(rows)
    assert np.isfinite(model.anomaly_score([*rows, [1e300], [np.nan], [-np.inf]])).all()


def test_unknown_members_are_refused():
    with pytest.raises(ValueError, match="members must be some of"):
        EnsembleDetector(("forest",)).fit([[0.0], [1.0]])
