import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.naive_bayes import GaussianNB

from helpers.data import load_kdd99, load_uci
from helpers.studies.ifrscad.comparison import (
    PAPER_METHODS,
    compare,
    describe_splits,
    paper_methods,
    standings,
)
from helpers.studies.ifrscad.protocol import (
    ALL_ROWS,
    distinct_split,
    file_split,
    random_split,
    rate_model,
)


def test_compare_gives_the_mean_and_sd_of_separate_fits():
    data = load_uci("vehicle")
    repeats = [random_split(data, random_state=seed) for seed in range(3)]
    splits = {("cars", "random"): repeats}
    results = compare({"naive": GaussianNB()}, splits, [2, 5], false_alarms=0.1)
    results = results[results["tested on"] == ALL_ROWS].set_index("attributes")
    for count in (2, 5):
        rates = [rate_model(GaussianNB(), split, count)[0]["attack TPR"] for split in repeats]
        assert results.loc[count, "attack TPR"] == pytest.approx(np.mean(rates))
        assert results.loc[count, "attack TPR sd"] == pytest.approx(np.std(rates, ddof=1))
    assert results["matched TPR"].notna().tolist() == [False, True]
    assert describe_splits(splits)[["training rows", "test rows"]].sum(axis=None) == 846


def test_extra_detectors_never_replace_one_of_the_six_or_each_other():
    extra = [
        "sklearn.naive_bayes:GaussianNB",
        GaussianNB(),
        IsolationForest(),
        "helpers.detectors:IFRSCAD",
    ]
    methods = paper_methods(alpha=0.7, extra=extra)
    added = ["GaussianNB", "GaussianNB (extra)", "IsolationForest", "IFRSCAD (extra)"]
    assert list(methods) == [*PAPER_METHODS, *added]
    assert methods["IFRSCAD"].alpha == 0.7


def test_a_sample_keeps_rows_with_their_labels_and_says_what_it_is():
    iris = load_uci("iris")
    sample = iris.sample(40)
    assert sample.labels.equals(iris.labels.loc[sample.features.index])
    assert sample.source.name.endswith("(40 of 150 rows)")
    assert sample.source.fingerprint != iris.source.fingerprint
    assert iris.sample(150) is iris


def test_standings_by_hand_leave_out_a_readers_detector():
    results = pd.DataFrame(
        {
            "method": [*PAPER_METHODS, "mine"],
            "average TPR": [0.9, 0.95, 0.9, 0.8, 0.7, 0.92, 1.0],
            "standard error": [0.03, 0.04, 0, 0, 0, 0, 0],
        }
    ).assign(**{"data set": "toy", "split": "random", "tested on": ALL_ROWS, "attributes": 10})
    row = standings(results).iloc[0]
    assert row[["IFRSCAD's rank", "tree's rank", "best rival"]].tolist() == [3, 2, "Wang et al."]
    assert row[["lead", "standard error"]].tolist() == pytest.approx([-0.05, 0.05])


def test_the_real_files_have_their_known_repeats(real_data):
    kdd = load_kdd99()
    split = distinct_split(kdd)
    assert len(split.train) + len(split.test) == len(
        kdd.features.assign(y=kdd.labels).drop_duplicates()
    )
    seen = 1 - file_split(kdd, load_kdd99("corrected")).is_new.mean()
    assert seen == pytest.approx(0.58, abs=0.01)
