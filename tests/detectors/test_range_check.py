"""What the guard calls glaring, and that it keeps the promised share of alerts."""

import numpy as np
import pandas as pd
import pytest

from helpers.detectors import make_detector
from helpers.detectors.core.range_fitting import fit_range_check
from helpers.detectors.core.schema import Schema
from helpers.detectors.core.threshold import Threshold

TABLES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.lognormal(0, 2, shape),
    "sparse counts": lambda rng, shape: rng.poisson(0.02, shape).astype(float),
}


def checked(train, new):
    """Return the far-out training rows' positions, and the new rows' excess."""
    train, new = pd.DataFrame(train), pd.DataFrame(new)
    schema = Schema.of(train)
    check, far_out, _ = fit_range_check(schema, schema.values(train))
    return np.flatnonzero(far_out).tolist(), check.excess(schema.values(new)).tolist()


def test_the_limit_lies_three_times_as_far_out_as_any_ordinary_row():
    far_out, excess = checked([*range(-10, 11), 1000], [30, -30, 31, 60, -300])
    assert far_out == [21]
    assert excess == pytest.approx([0, 0, 1 + np.log(31 / 30), 1 + np.log(2), 1 + np.log(10)])


@pytest.mark.parametrize(("size", "corrupt"), [(100.0, False), (4294967295.0, True)])
def test_many_rows_beyond_a_gap_are_a_mode_unless_the_gap_is_vast(size, corrupt):
    far_out, excess = checked(np.r_[np.linspace(0, 2, 5000), np.full(40, size)], [size])
    assert (len(far_out), excess[0] > 0) == (40 * corrupt, corrupt)


def test_a_lone_value_or_a_lone_empty_cell_is_far_out_among_the_rows_that_it_came_with():
    train = pd.DataFrame({"size": np.arange(5000.0), "code": np.nan, "error": "", "retries": 0})
    for row, (name, value) in enumerate(
        {"size": np.nan, "code": 7, "error": "x", "retries": 1}.items()
    ):
        train.loc[row, name] = value
    assert checked(train, train[4:6]) == ([0, 1, 2, 3], [0, 0])


def test_a_surprise_that_training_often_springs_is_not_glaring():
    train = pd.DataFrame({"id": [f"u{n}" for n in range(300)], "kind": ["a", "b"] * 150})
    train["size"] = np.tile([1.0, np.nan, np.inf], 100)
    new = {"id": ["new"] * 3, "kind": ["a", "a", "new"], "size": [np.nan, np.inf, 1.0]}
    assert checked(train, new) == ([], [0, 0, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_awkward_cells_give_finite_excess_whatever_the_order_and_the_units(seed):
    rng = np.random.default_rng(seed)
    cells = [0, 1, 2, 1e-300, 1e9, -1e300, np.nan, np.inf, -np.inf]
    chances = rng.dirichlet(np.full(len(cells), 0.15))
    train = rng.choice(cells, (rng.choice([1, 2, 12, 700]), 3), p=chances)
    new = rng.choice(cells, (50, 3))
    far_out, excess = checked(train, new)
    assert np.isfinite(excess).all()
    assert len(far_out) <= len(train) / 3
    assert checked(train[::-1, ::-1] * 4, new[:, ::-1] * 4)[1].count(0) == excess.count(0)


def test_the_guard_leaves_an_ordinary_rows_score_as_published():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    on, off = (make_detector("gmm", guard=guard).fit(rows) for guard in (True, False))
    np.testing.assert_allclose(on.anomaly_score(rows), off.anomaly_score(rows))
    assert on.is_glaring([[0, np.nan, 0]]).all()
    assert not off.is_anomaly([[0, np.nan, 0]]).any()


def test_mildly_glaring_rows_raise_the_threshold_only_if_they_abound():
    scores = np.arange(10_000.0)
    for excess, flagged in ((1.0, 10), (9.0, 105)):
        threshold = Threshold(0, None, scores, excess * (scores >= 9900), True).at_rate(0.001).value
        assert (scores > threshold).sum() == flagged


@pytest.mark.parametrize(
    ("name", "table"),
    [
        *(("kmeans", table) for table in TABLES),
        *((n, "normal") for n in ("gmm", "dbscan", "ensemble")),
    ],
)
def test_a_fit_to_a_short_wide_table_keeps_its_share_on_new_rows(name, table):
    shares = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        model = make_detector(name, contamination=0.01).fit(TABLES[table](rng, (100, 100)))
        shares.append(model.is_anomaly(TABLES[table](rng, (500, 100))).mean())
    assert np.mean(shares) < 0.035


@pytest.mark.parametrize("shape", [(1000, 4), (500, 12)])
def test_a_long_table_is_fitted_once(monkeypatch, shape):
    model, fits = make_detector("kmeans", n_init=1), []
    fit = type(model)._fit_points
    monkeypatch.setattr(type(model), "_fit_points", lambda *given: fits.append(fit(*given)))
    model.fit(np.random.default_rng(0).normal(size=shape))
    assert len(fits) == 1
