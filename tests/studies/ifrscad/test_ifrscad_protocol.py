import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score, recall_score
from sklearn.tree import DecisionTreeClassifier

from helpers.data.dataset import Dataset, Source
from helpers.studies.ifrscad.protocol import (
    ALL_ROWS,
    NEW_ROWS,
    distinct_split,
    earliest_split,
    file_split,
    paper_rates,
    pool,
    random_split,
    rank_attributes,
    rate_model,
)


def repeated_rows(seed, size=600, status="official"):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(
        {
            "noise": rng.integers(0, 8, size),
            "size": rng.integers(0, 20, size).astype(float),
            "service": pd.Categorical(rng.choice(["web", "mail", f"only {seed}"], size)),
        }
    )
    labels = ((features["size"] > 13) ^ (rng.random(size) < 0.05)).astype(int)
    classes = labels.map({0: "normal", 1: "attack"}).astype("category")
    return Dataset(features, labels, classes, Source("toy", status, str(seed)))


def as_set(frame):
    return set(frame.itertuples(index=False))


@pytest.mark.parametrize("seed", range(3))
def test_distinct_split_keeps_each_labelled_row_once_and_never_on_both_sides(seed):
    data = repeated_rows(seed)
    split = distinct_split(data, random_state=seed)
    kept = np.sort(np.concatenate([split.train, split.test]))
    assert kept.tolist() == data.features.assign(y=data.labels).drop_duplicates().index.tolist()
    assert not as_set(split.training_rows()[0]) & as_set(split.test_rows()[0])
    assert split.is_new.all()
    assert len(split.train) / len(kept) == pytest.approx(0.7, abs=0.03)


def test_random_split_is_stratified_seeded_and_knows_which_test_rows_are_new():
    data = repeated_rows(0)
    split = random_split(data)
    assert split.training_rows()[1].sum() == round(0.7 * data.labels.sum())
    seen = as_set(split.training_rows()[0])
    expected = [row not in seen for row in split.test_rows()[0].itertuples(index=False)]
    assert split.is_new.tolist() == expected
    assert np.array_equal(split.train, random_split(data).train)
    assert not np.array_equal(split.train, random_split(data, random_state=1).train)


def test_earliest_split_of_a_pool_respects_time_in_every_class_of_every_part():
    data = pool({"a": repeated_rows(0), "b": repeated_rows(1, status="excerpt")})
    split = earliest_split(data)
    assert data.status == "excerpt"
    assert data.classes.nunique() == 4
    for name in data.classes.unique():
        rows = np.flatnonzero(data.classes == name)
        assert np.intersect1d(rows, split.train).max() < np.intersect1d(rows, split.test).min()


def test_file_split_tests_every_row_and_ranks_on_the_training_file_alone():
    train, test = repeated_rows(0), repeated_rows(1, size=5000)
    test.features["noise"] = 100 * test.labels
    split = file_split(train, test)
    assert as_set(split.training_rows()[0]) == as_set(train.features)
    assert split.test_rows()[1].tolist() == test.labels.tolist()
    assert list(split.test_rows(1)[0]) == ["size"]


def test_information_of_discrete_columns_equals_scikit_learns():
    data = repeated_rows(0)
    for name, value in rank_attributes(data.features, data.labels).items():
        assert value == pytest.approx(mutual_info_score(data.labels, data.features[name].map(str)))


def test_information_of_continuous_columns_is_near_the_neighbour_estimate():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 8000)
    features = pd.DataFrame(rng.normal(size=(8000, 4)) + labels[:, None] * [0, 1, 3, 2])
    ranking = rank_attributes(np.exp(4 * features), labels)
    assert ranking.index.tolist() == [2, 3, 1, 0]
    expected = mutual_info_classif(features, labels, n_neighbors=10, random_state=0)
    np.testing.assert_allclose(ranking.sort_index(), expected, atol=0.015)


@pytest.mark.parametrize("usual", [0.0, np.nan])
def test_rare_values_are_not_lost_in_the_bin_of_a_common_one(usual):
    labels = np.arange(5000) < 50
    column = np.where(labels, np.arange(5000) + 1.0, usual)
    information = rank_attributes(pd.DataFrame({"x": column}), labels)["x"]
    assert information == pytest.approx(mutual_info_score(labels, labels))


def test_rates_by_hand():
    rates = paper_rates([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0])
    assert list(rates.values()) == [0.75, 0.5, 0.25, 0.5, 0.625, 0.375]


def test_rate_model_equals_a_fit_by_hand_on_the_best_attribute():
    split = random_split(repeated_rows(0))
    everything, new = rate_model(DecisionTreeClassifier(), split, attributes=1)
    rows, labels = split.data.features[["size"]], split.data.labels
    tree = DecisionTreeClassifier().fit(rows.iloc[split.train], labels.iloc[split.train])
    assert (everything["tested on"], new["tested on"]) == (ALL_ROWS, NEW_ROWS)
    for record, test in [(everything, split.test), (new, split.test[split.is_new])]:
        expected = recall_score(labels.iloc[test], tree.predict(rows.iloc[test]), average=None)
        assert [record["normal TPR"], record["attack TPR"]] == pytest.approx(expected)


def test_impossible_requests_are_refused():
    data = repeated_rows(0)
    with pytest.raises(ValueError, match="between 0 and 1"):
        random_split(data, train_share=70)
    with pytest.raises(ValueError, match="none of the"):
        random_split(data, train_share=0.9999)
    with pytest.raises(ValueError, match="4 of 3"):
        random_split(data).training_rows(4)


def test_standard_error_and_matched_rate_by_hand():
    # The tree flags x = 1: half of 8 normal rows and three of 4 attacks.
    def rows(x, labels):
        labels = pd.Series(labels)
        return Dataset(pd.DataFrame({"x": x}), labels, labels, Source("toy", "official", ""))

    split = file_split(rows([0, 1], [0, 1]), rows([0, 1] * 4 + [1, 1, 1, 0], [0] * 8 + [1] * 4))
    everything, new = rate_model(DecisionTreeClassifier(), split, false_alarms=0.25)
    assert everything["standard error"] == pytest.approx((0.25 / 8 + 0.1875 / 4) ** 0.5 / 2)
    assert everything["matched TPR"] == pytest.approx(0.375)
    assert np.isnan([new["average TPR"], new["standard error"], new["matched TPR"]]).all()
