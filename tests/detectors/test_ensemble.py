import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from helpers.detectors.ensemble.clumps import thinned_weights
from helpers.detectors.ensemble.detector import EnsembleDetector
from helpers.detectors.ensemble.prototypes import Prototypes
from helpers.detectors.ensemble.tails import CategoryTail, NumberTail, ScoreTail
from helpers.evaluation.metrics import roc_auc


def test_a_values_surprise_is_its_plain_tail_share():
    column = np.random.default_rng(0).integers(12, size=60).astype(float)
    plain = [min((column <= value).mean(), (column >= value).mean()) for value in column]
    tail = NumberTail.fit(column, np.ones(60), 1 / 60)
    np.testing.assert_allclose(tail.surprise(column), -np.log(np.add(plain, 1 / 60)))
    assert (np.diff(tail.surprise(np.array([11, 12, 50, 1e9]))) > 0).all()


def test_category_surprises_by_hand():
    indicators = np.eye(4)
    closed = CategoryTail.fit(indicators, np.array([6.0, 2, 2, 0]), 0.1)
    np.testing.assert_allclose(np.exp(-closed.surprises), [1.1, 0.5, 0.5, 0.01])
    still_growing = CategoryTail.fit(indicators, np.array([8.0, 1, 1, 0]), 0.1)
    assert still_growing.surprises[-1] < still_growing.surprises[1]


def test_calibration_keeps_the_order_and_gives_tail_shares():
    scores = np.random.default_rng(0).gamma(2, size=5000)
    tail = ScoreTail.fit(scores, np.ones(5000), 1 / 5000)
    assert (np.diff(tail.surprise(np.linspace(scores.min(), 99, 500))) > 0).all()
    shares = np.exp(-tail.surprise(np.quantile(scores, [0.5, 0.9, 0.99])))
    np.testing.assert_allclose(shares, [0.5, 0.1, 0.01], rtol=0.05)


def test_prototype_distance_equals_the_plain_form():
    points, scale = np.random.default_rng(0).normal(size=(50, 3)), np.array([1, 2, 3.0])
    fitted = Prototypes.fit(points, np.ones(50), scale, (4, 6), np.random.RandomState(0))
    scaled = (points + 1 - fitted.centre) / scale
    plain = np.mean([cdist(scaled, fitted.draws[:, n]).min(axis=1) for n in range(6)], axis=0)
    np.testing.assert_allclose(fitted.distance(points + 1), plain, atol=1e-3)


def test_a_flood_is_thinned_to_a_hundredth_and_the_rest_is_untouched():
    points = np.vstack([np.random.default_rng(0).normal(size=(600, 8)), np.full(8, 5.0)])
    weights = thinned_weights(points, np.r_[np.ones(600, int), 400], np.random.RandomState(0))
    np.testing.assert_allclose(weights, np.r_[np.ones(600), 10])


@pytest.mark.parametrize(("share", "jitter"), [(0.1, 0), (0.3, 0.02), (0.3, 0.15), (0.6, 0)])
def test_a_clump_of_repeated_attacks_does_not_pass_as_normal(share, jitter):
    rng = np.random.default_rng(1)
    attack = np.arange(1500) < share * 1500
    rows = rng.normal(size=(1500, 6))
    rows[attack] = [6, 6, 6, 0, 0, 0] + jitter * rows[attack]
    thinned, plain = (
        roc_auc(attack, EnsembleDetector(thin=thin).fit(rows).anomaly_score(rows))
        for thin in (True, False)
    )
    # A majority keeps some weight in the members that hedge.
    assert thinned > (0.9 if share < 0.5 else 0.8) > plain


@pytest.mark.parametrize("change", [{"n3": 1e4}, {"service": "irc"}, {"constant": 1}])
def test_one_value_unlike_any_in_training_is_flagged(change):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 20))).add_prefix("n")
    frame = frame.assign(service=rng.choice(["http", "ftp"], 1000), constant=0)
    model = EnsembleDetector().fit(frame)
    assert model.is_anomaly(frame.head(20).assign(**change)).all()
