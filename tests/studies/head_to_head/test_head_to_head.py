import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.svm import OneClassSVM

from helpers.data import Dataset, Source
from helpers.detectors import DETECTORS
from helpers.studies.head_to_head import protocol as head_to_head
from helpers.studies.head_to_head.contests import Contest, load_contests, prefer_real
from helpers.studies.head_to_head.protocol import (
    BASELINE,
    LABELLED,
    NO_LABELS,
    entrants,
    play,
    standings,
)
from helpers.studies.head_to_head.ranks import critical_difference, tied_groups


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
    contest = Contest("x", train, rows([1, 2, 5, 9], ["normal", "normal", "old", "new"]), ("new",))
    dirty, clean = (play(AboveTraining(), contest, track, 0) for track in (NO_LABELS, BASELINE))
    assert (dirty["ROC AUC"], dirty["found at 1%"], dirty["new types at 1%"]) == (0.75, 0.5, 1)
    assert clean["ROC AUC"] == 1
    assert math.isnan(
        play(AboveTraining(), Contest("x", train, train), BASELINE, 0)["new types at 1%"]
    )


def test_all_ten_methods_enter_with_or_without_pyod(monkeypatch):
    monkeypatch.setattr(head_to_head, "find_spec", lambda _: None)
    tracks = entrants([OneClassSVM(), "sklearn.naive_bayes:GaussianNB"])
    assert {*tracks[NO_LABELS], *tracks[LABELLED]} >= set(DETECTORS)
    assert not tracks[NO_LABELS].keys() & tracks[LABELLED].keys()
    assert "OneClassSVM" in tracks[BASELINE]
    assert "GaussianNB" in tracks[LABELLED]
    assert "pyod-knn" not in tracks[NO_LABELS]


def test_contests_have_both_classes_and_share_no_row():
    (contests,) = load_contests(1, 300, 300)
    assert len(contests) == 16
    for contest in contests:
        assert contest.train.labels.nunique() == contest.test.labels.nunique() == 2
        assert len(contest.train.labels) <= 305
        if contest.name not in {"BETH", "KDD'99", "NSL-KDD"}:
            assert contest.train.features.index.intersection(contest.test.features.index).empty
    assert [contest.name for contest in contests if contest.unseen_types] == ["KDD'99", "NSL-KDD"]


def test_standings_by_hand():
    index = pd.MultiIndex.from_product(
        [[0, 1], ["p", "q"], ["a", "b"]], names=["seed", "dataset", "method"]
    )
    aucs = [0.9, 0.8, 0.6, 0.6, 0.7, 0.6, 0.6, 0.6]
    table = standings(pd.DataFrame({"ROC AUC": aucs}, index).reset_index())
    assert table["mean rank"].to_dict() == {"a": 1.25, "b": 1.75}
    np.testing.assert_allclose(
        table.loc["a", ["ROC AUC", "sd"]], [0.7, np.std([0.75, 0.65], ddof=1)]
    )


def test_critical_difference_equals_demsars_worked_example():
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)


def test_tied_groups_are_the_longest_runs():
    ranks = pd.Series({"a": 1.0, "b": 1.5, "c": 2.2, "d": 2.4, "e": 5.0})
    assert tied_groups(ranks, 1.0) == [["a", "b"], ["b", "c", "d"]]


def test_stand_ins_are_left_out_once_any_downloaded_set_is_real():
    [[wine, kitsune]] = load_contests(1, 50, 50, ["Wine", "Kitsune"])
    assert kitsune.status == "simulated"
    downloaded = replace(wine, name="cardio")
    assert [each.name for each in prefer_real([[wine, kitsune]])[0]] == ["Wine", "Kitsune"]
    assert [each.name for each in prefer_real([[downloaded, kitsune]])[0]] == ["cardio"]
