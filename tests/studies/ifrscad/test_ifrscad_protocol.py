from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score

from helpers.data import load_kdd99
from helpers.data.catalogue import CATALOGUE
from helpers.data.dataset import Dataset, Source
from helpers.data.stand_ins import write_kdd_stand_in
from helpers.evaluation.splits import distinct_holdout, earliest_holdout, holdout, two_files
from helpers.evaluation.trial import repeat_seeds
from helpers.studies.ifrscad import protocol
from helpers.studies.ifrscad.protocol import rank_attributes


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


def test_without_repeats_equals_pandas_and_leaves_the_distinct_split_as_it_was():
    data = repeated_rows(0)
    distinct = protocol.without_repeats(data)
    assert distinct.features.index.equals(
        data.features.assign(y=data.labels).drop_duplicates().index
    )
    assert distinct_holdout(distinct).test_rows()[0].equals(distinct_holdout(data).test_rows()[0])


def test_new_rows_are_those_that_training_lacks():
    split = holdout(repeated_rows(0))
    seen = as_set(split.training_rows()[0])
    expected = [row not in seen for row in split.test_rows()[0].itertuples(index=False)]
    assert protocol.is_new(split).tolist() == expected


def test_the_real_files_have_their_known_repeats(real_data):
    kdd = protocol.without_repeats(load_kdd99())
    assert (len(kdd.labels), str(kdd.source)) == (
        145_585,
        "kddcup.data_10_percent.gz (494,021 rows)",
    )
    seen = 1 - protocol.is_new(two_files(kdd, load_kdd99("corrected"))).mean()
    assert seen == pytest.approx(0.58, abs=0.01)


def test_a_pool_is_official_only_with_all_nine_whole_and_splits_in_time_within_each():
    nine = {name: repeated_rows(n, 50) for n, name in enumerate(CATALOGUE["kitsune"])}
    assert protocol.pool(nine).status == "official"
    assert protocol.pool(nine | {"mirai": nine["mirai"].sample(40)}).status == "excerpt"
    data = protocol.pool({name: nine[name] for name in ("mirai", "os_scan")})
    assert (data.status, str(data.source)) == ("excerpt", "Kitsune, 2 of 9 captures (100 rows)")
    split = earliest_holdout(data)
    assert data.classes.nunique() == 4
    for name in data.classes.unique():
        rows = np.flatnonzero(data.classes == name)
        assert np.intersect1d(rows, split.train).max() < np.intersect1d(rows, split.test).min()


def test_only_the_paper_profile_takes_the_full_file_and_only_if_it_is_there(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path))
    write_kdd_stand_in(tmp_path, "10_percent", 50)
    assert protocol.training_file(None, "paper").source.rows == 50
    write_kdd_stand_in(tmp_path, "full", 80)
    choices = (None, "paper"), (None, "standard"), ("10_percent", "paper")
    assert [protocol.training_file(*choice).source.rows for choice in choices] == [80, 50, 50]


def test_attributes_are_ranked_on_the_training_rows_alone():
    train, test = repeated_rows(0), repeated_rows(1, size=5000)
    test.features["noise"] = 100 * test.labels
    split = two_files(train, test)
    assert protocol.with_attributes([split], [1])[0].columns == ("size",)
    assert protocol.with_attributes([split], [1], ranked=False)[0].columns == ("noise",)
    with pytest.raises(ValueError, match="of 3 attributes"):
        protocol.with_attributes([split], [4])


def test_a_hidden_attack_type_is_tested_whole_and_never_trained_on():
    data = repeated_rows(0)
    data = replace(data, classes=data.features["service"].astype(str).where(data.labels == 1, "ok"))
    whole = holdout(data)
    split = protocol.leave_out(whole, "web")
    assert set(data.classes[split.train]) == {"ok", "mail", "only 0"}
    assert set(data.classes[split.test]) == {"ok", "web"}
    assert split.test_rows()[1].sum() == (data.classes == "web").sum()
    assert not np.intersect1d(split.train, split.test).size


def test_base_seeds_share_no_repeat():
    assert not set(repeat_seeds(0, 20)) & set(repeat_seeds(1, 20))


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
