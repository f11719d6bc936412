import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.evaluation.significance import compare_with, paired_tests


def test_the_tests_equal_scipy_and_the_correction_by_hand():
    first, second = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 50))
    tests, plain = paired_tests(first - second, n_folds=5), stats.ttest_rel(first, second)
    assert tests["t_test"] == pytest.approx(plain.pvalue)
    assert tests["wilcoxon"] == pytest.approx(stats.wilcoxon(first, second).pvalue)
    shrunk = plain.statistic / np.sqrt(1 + 50 / 4)
    assert tests["corrected"] == pytest.approx(2 * stats.t.sf(abs(shrunk), 49))


@pytest.mark.parametrize("seed", range(3))
def test_wilcoxon_on_few_tied_pairs_equals_scipy(seed):
    differences = np.random.default_rng(seed).integers(-1, 4, size=7).astype(float)
    expected = stats.wilcoxon(differences).pvalue
    assert paired_tests(differences, 5)["wilcoxon"] == pytest.approx(expected)


def test_equal_methods_are_not_significantly_different():
    tests = paired_tests(np.zeros(10), 5)
    assert tests.pop("difference") == 0
    assert set(tests.values()) == {1}


def test_folds_are_paired_whatever_their_order_and_holm_scales_the_smallest():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(
        {"dataset": "d", "repeat": 0, "fold": fold, "method": method}
        | {"f1": 10 * fold + lift + rng.normal(0, 0.1)}
        for fold in range(5)
        for method, lift in [("ours", 1), ("worse", 0), ("same", 1)]
    )
    table = compare_with(scores.sample(frac=1, random_state=0), "ours", "f1").set_index("method")
    assert table.loc["worse", "difference"] == pytest.approx(1, abs=0.2)
    assert table.loc["worse", "holm"] == pytest.approx(2 * table.loc["worse", "corrected"])
    assert table.loc["worse", "holm"] < 0.01 < table.loc["same", "holm"]


def test_a_fold_on_which_the_metric_is_undefined_is_left_out():
    scores = pd.DataFrame(
        {"dataset": "d", "repeat": 0, "fold": fold, "method": method, "f1": f1}
        for method, values in {"ours": [3, 5, 4, np.nan], "other": [1, 1, 1, np.nan]}.items()
        for fold, f1 in enumerate(values)
    )
    [test] = compare_with(scores, "ours", "f1").to_dict("records")
    assert (test["difference"], test["wilcoxon"]) == (3, 0.25)
