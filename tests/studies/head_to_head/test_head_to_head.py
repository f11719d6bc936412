import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.base import BaseEstimator
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import StandardScaler

from helpers.bench.comparison import critical_difference
from helpers.data import Dataset, Source, macrodata_tables
from helpers.data.adbench_sets import ADBENCH
from helpers.evaluation import compare
from helpers.evaluation.splits import normal_only, two_files
from helpers.studies.head_to_head.advice import best, quickest
from helpers.studies.head_to_head.contests import NEW_TYPE, load_contests, macrodata_contests
from helpers.studies.head_to_head.peers import ECOD, KNN, LOF
from helpers.studies.head_to_head.standings import (
    METRICS,
    TIMES,
    gains,
    leads,
    measure,
    standings,
)

TRAIN, TEST = map(pd.DataFrame, np.random.default_rng(0).lognormal(size=(2, 60, 3)))


def rows(values, classes):
    classes = pd.Series(classes, dtype="category")
    labels = (classes != "normal").astype(int)
    return Dataset(pd.DataFrame({"x": values}), labels, classes, Source("x", "simulated", ""))


class AboveTraining(BaseEstimator):
    def fit(self, X):
        self.highest_ = X["x"].max()
        return self

    def anomaly_score(self, X):
        return (X["x"] > self.highest_).to_numpy(float)


def test_each_track_sees_only_what_it_should():
    train = rows([1, 2, 6], ["normal", "normal", "old"])
    split = two_files(train, rows([1, 2, 5, 9], ["normal", "normal", "old", NEW_TYPE]))
    splits = [split, normal_only(split), two_files(train, train)]
    table = measure(compare(splits, [AboveTraining()], flags=False))
    assert table["ROC AUC"].tolist() == [0.75, 1, 0.5]
    np.testing.assert_equal(table["new types at 1%"].to_numpy(), [1, 1, np.nan])


@pytest.mark.parametrize(("k", "rank"), [(5, 5), (0.1, 6), (500, 60)])
def test_knn_equals_scikit_learns(k, rank):
    scale = StandardScaler().fit(TRAIN).transform
    distances, _ = NearestNeighbors(n_neighbors=rank).fit(scale(TRAIN)).kneighbors(scale(TEST))
    np.testing.assert_allclose(KNN(k).fit(TRAIN).anomaly_score(TEST), distances[:, -1])


def test_lof_equals_scikit_learns():
    scale = StandardScaler().fit(TRAIN).transform
    theirs = LocalOutlierFactor(novelty=True).fit(scale(TRAIN)).score_samples(scale(TEST))
    np.testing.assert_allclose(LOF().fit(TRAIN).anomaly_score(TEST), -theirs)


def test_ecod_equals_pyods_on_one_row_at_a_time():
    theirs = pytest.importorskip("pyod.models.ecod").ECOD().fit(TRAIN.to_numpy())
    alone = [theirs.decision_function(row[None])[0] for row in TEST.to_numpy()[:8]]
    np.testing.assert_allclose(ECOD().fit(TRAIN).anomaly_score(TEST)[:8], alone)


def test_the_groups_hold_23_and_20_sets():
    groups = pd.Series([facts.group for facts in ADBENCH.values()])
    assert groups.value_counts().to_dict() == {"development": 23, "unseen": 20}


def test_contests_have_both_classes_and_share_no_row():
    splits = load_contests(["BETH", "NSL-KDD", "Kitsune", "Pima", "Zoo"], [0], 300, 200)
    assert [s.key["group"] for s in splits] == 3 * ["security"] + ["unseen"] + 3 * ["UCI"]
    for split in splits:
        (train, train_labels), (test, test_labels) = split.training_rows(), split.test_rows()
        assert train_labels.nunique() == 2
        assert test_labels.nunique() == 2
        assert len(train) <= 310
        assert train.index.intersection(test.index).empty
        assert (NEW_TYPE in set(split.data.classes)) == (split.key["dataset"] == "NSL-KDD")


def test_no_stand_in_joins_real_sets(real_data):
    splits = load_contests(["wine", "smtp", "cardio"], [0], 50, 50)
    assert {split.data.status for split in splits} == {"official"}


def test_unknown_sets_are_refused():
    with pytest.raises(ValueError, match="Unknown data sets"):
        load_contests(["cardiac"], [0], 50, 50)


def test_standings_and_leads_by_hand():
    names = ["seed", "dataset", "method"]
    index = pd.MultiIndex.from_product([[0, 1], ["p", "q"], ["a", "b"]], names=names)
    aucs = [0.9, 0.8, 0.6, 0.6, 0.7, 0.6, 0.6, 0.6]
    unseen = pd.DataFrame(dict.fromkeys(METRICS + TIMES, aucs), index).reset_index()
    other = unseen.assign(dataset="r", method=unseen["method"].map({"a": "b", "b": "a"}))
    results = pd.concat([unseen.assign(group="unseen"), other.assign(group="development")])
    table = standings(results)
    assert table["mean rank"]["unseen"].to_dict() == {"a": 1.25, "b": 1.75}
    assert table["mean rank"]["development"].to_dict() == {"b": 1, "a": 2}
    expected = [0.7, np.std([0.75, 0.65], ddof=1)]
    np.testing.assert_allclose(table.loc[("unseen", "a"), ["ROC AUC", "sd"]], expected)
    lead = leads(results, "a", ["b"]).loc["unseen", "ROC AUC"]
    assert (lead["lead"], lead["sets won"]) == (pytest.approx(0.05), "1 of 2")


def measured(**groups):
    """Return rows of `measure` from each group's ROC AUCs by method."""
    frames = [
        pd.DataFrame(aucs)
        .rename_axis("dataset")
        .reset_index()
        .melt("dataset", var_name="method")
        .assign(group=group)
        for group, aucs in groups.items()
    ]
    frame = pd.concat(frames).rename(columns={"value": "ROC AUC"})
    seconds = frame["method"].map({"a": 3, "b": 2, "poor": 1})
    return frame.assign(**{"PR AUC": frame["ROC AUC"], "seconds": seconds, "new": np.nan})


def test_advice_weighs_all_groups_calls_a_tie_and_names_the_exceptions():
    noise = np.array([0.05, -0.05, 0.05, -0.05])
    main = measured(
        unseen={"a": 0.9 + noise, "b": 0.88 - noise, "poor": 0.5 + noise},
        security={"a": 0.7 + noise, "b": 0.71 + noise, "poor": 0.5 + noise},
    )
    field = measured(security={"a": 0.7 + noise, "slow": 0.9 + noise})
    picks = best(main, field)
    assert (picks["best"], picks["level with it"]) == ("a (0.800)", "b (0.795)")
    assert picks["but"] == (
        "b beats it on the security sets; slow beats it on the security sets in the full field"
    )
    assert best(main, field, among=["b", "poor"])["best"] == "b (0.795)"
    assert best(main, field, "new") == {}
    quick = quickest(main)
    assert (quick["best"], quick["but"]) == ("poor (1.000)", "its ROC AUC is 0.300 behind a")


def test_a_members_gain_has_scipys_paired_interval():
    whole, less = np.random.default_rng(0).random((2, 9))
    gain = gains(measured(unseen={"a": whole, "b": less}), "a").iloc[0]
    np.testing.assert_allclose([gain.low, gain.high], ttest_rel(whole, less).confidence_interval())


def test_macrodata_keeps_its_publishers_baseline(real_data):
    raw, clean = (macrodata_contests(3, [0], 300, 200, baseline=b) for b in (False, True))
    assert [s.key for s in raw] == [s.key for s in clean]
    assert {s.data.status for s in raw} <= {"official"}
    assert all(s.training_rows()[1].any() for s in raw)
    assert not any(s.training_rows()[1].any() for s in clean)
    assert len(raw) == min(3, len(macrodata_tables()))


def test_critical_difference_equals_demsars_worked_example():
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)
