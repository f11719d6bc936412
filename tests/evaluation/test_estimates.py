import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.evaluation.estimates import by_dataset, by_fold, estimates, smallest, standing
from helpers.evaluation.significance import paired_tests

SETS = ("Zoo", "Diabetes", "Iris", "Vehicle", "Wine", "Glass", "NSL-KDD")


def scores_near(levels, noise=0.01, repeats=3, seed=0):
    index = pd.MultiIndex.from_product(
        [SETS, range(repeats), range(5), levels],
        names=["dataset", "repeat", "fold", "method"],
    )
    scores = index.to_frame(index=False)
    values = np.random.default_rng(seed).normal(scores["method"].map(levels), noise)
    return scores.assign(f1=values)


def corrected(values, level=0.95):
    """Nadeau and Bengio's interval for five folds, by their formula."""
    error = values.std() * np.sqrt(1 / len(values) + 1 / 4)
    return stats.t.interval(level, len(values) - 1, values.mean(), error)


def test_a_conclusion_widens_only_the_end_at_which_it_fails():
    scores = scores_near(dict.fromkeys("abcd", 0), noise=1).query("dataset == 'Zoo'")
    values = by_fold(scores, "f1")
    low, high = corrected(values)[0], corrected(values, 1 - 0.05 / 4)[1]
    assert smallest(values)[2:] == pytest.approx((low.min(), high.min()))


def test_one_data_set_has_the_corrected_interval_and_the_spread_of_its_repeats():
    values = by_fold(scores_near({"m": 50}, noise=3, repeats=4), "f1").loc[["Zoo"]]
    means = values["m"].groupby("repeat").mean()
    expected = means.mean(), means.std(), *corrected(values["m"])
    assert estimates(values).loc["m"].tolist() == pytest.approx(expected)


def test_a_lead_is_clear_just_when_the_corrected_test_says_so():
    gaps = by_fold(scores_near(dict.fromkeys(range(60), 1), noise=1), "f1").loc[["Zoo"]]
    significant = [paired_tests(gaps[name].to_numpy(), 5)["corrected"] < 0.05 for name in gaps]
    assert 10 < sum(significant) < 50
    assert (standing(estimates(gaps)) == "ahead").tolist() == significant


@pytest.mark.parametrize("repeats", [1, 3])
def test_intervals_over_all_sets_cover_the_truth_as_often_as_they_say(repeats):
    # The correction supposes that a set's folds share a fifth of their variance.
    values = by_fold(scores_near(dict.fromkeys(range(600), 0), 1, repeats), "f1")
    values += np.random.default_rng(1).normal(0, 0.5, (len(SETS), 600)).repeat(5 * repeats, axis=0)
    scales = values.index.get_level_values("dataset").map(len).to_numpy() ** 2
    table = estimates(values.mul(scales, axis="index"))
    assert 0.92 < ((table["low"] < 0) & (table["high"] > 0)).mean() < 0.98


def test_plain_repeats_have_students_interval_and_equal_ones_none():
    values = pd.DataFrame({"varies": [1.0, 2.0, np.nan, 4.0], "fixed": 0.1})
    table = estimates(values)
    expected = stats.ttest_1samp([1, 2, 4], 0).confidence_interval()
    assert table.loc["varies", ["low", "high"]].tolist() == pytest.approx(expected)
    assert table.loc["fixed", "low"] == table.loc["fixed", "high"]


def test_data_sets_count_equally_however_many_folds_they_have():
    scores = scores_near({"m": 0}, noise=0).query("dataset == 'Zoo' or repeat == 0")
    scores = scores.assign(f1=70.0 * (scores["dataset"] == "Zoo"))
    assert by_dataset(scores, "f1").loc["m", "Mean"] == pytest.approx(10)
    assert estimates(by_fold(scores, "f1")).loc["m", "measured"] == pytest.approx(10)
