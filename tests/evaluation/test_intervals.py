import math

import numpy as np
import pytest
from scipy import stats

from helpers.evaluation.intervals import mean_interval
from helpers.evaluation.significance import paired_tests


@pytest.mark.parametrize("seed", range(5))
def test_intervals_agree_with_their_tests(seed):
    values = np.random.default_rng(seed).normal(0.5, 1, 25)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values)[2:] == pytest.approx(tuple(expected))
    low = mean_interval(values, overlap=1 / 4).low
    assert paired_tests(values - low, n_folds=5)["corrected"] == pytest.approx(0.05)


def test_one_value_has_an_interval_only_from_its_floor():
    assert math.isnan(mean_interval([1.0]).low)
    assert mean_interval([1.0], floor=0.1).high == pytest.approx(1.196, abs=1e-3)
