import numpy as np
import pandas as pd

from helpers.detectors import EnsembleDetector
from helpers.detectors.core.schema import Schema
from helpers.detectors.ensemble import far_out


def far_out_rows(frame):
    schema = Schema.of(frame)
    return far_out.far_out_rows(schema, schema.values(frame))


def test_long_tails_rare_ones_and_large_groups_are_not_far_out():
    features = pd.DataFrame(
        {
            "tail": np.geomspace(1, 1e9, 1000),
            "switch": np.r_[np.zeros(997), np.ones(3)],
            "two kinds": np.r_[np.full(900, 10.5), np.full(100, 1e6)],
            "empty": np.nan,
            "service": pd.Categorical(["http"] * 990 + ["ssh"] * 10),
        }
    )
    assert not far_out_rows(features).any()


def test_both_sides_count_and_infinity_hides_nothing():
    values = np.linspace(90, 110, 200)
    values[[3, 5, 7, 9]] = -900, 700, np.inf, np.nan
    assert np.flatnonzero(far_out_rows(pd.DataFrame({"x": values}))).tolist() == [3, 5, 7]


def test_a_wide_table_loses_only_its_farthest_rows():
    features = pd.DataFrame(np.diag(100.0 + np.arange(100)))
    assert np.flatnonzero(far_out_rows(features)).tolist() == [95, 96, 97, 98, 99]


def test_the_ensemble_scores_as_if_far_out_rows_had_not_been_there():
    rng = np.random.default_rng(0)
    usual = pd.DataFrame({"x": rng.normal(size=1000), "service": rng.choice(["b", "c"], 1000)})
    both = pd.concat([pd.DataFrame({"x": [1e6, 0], "service": ["b", "a"]}), usual])
    model = EnsembleDetector().fit(both)
    plain = EnsembleDetector(skip_far_out=False).fit(usual)
    assert model.n_far_out_ == 2
    np.testing.assert_allclose(model.anomaly_score(both), plain.anomaly_score(both))
