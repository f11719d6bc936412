import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from helpers.data import (
    DataError,
    load_adbench,
    load_beth,
    load_kdd99,
    load_kitsune,
    load_nsl_kdd,
    load_uci,
    stand_ins,
)
from helpers.data.beth import beth_dataset
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins.beth import OFFICIAL_ROWS


def write_adbench(folder, name, rows=1500):
    (folder / "adbench").mkdir(parents=True)
    file = folder / "adbench" / CATALOGUE["adbench"][name].files[0]
    np.savez(file, **stand_ins.simulate_adbench(name, rows))


# Data set, part, loader, and a writer of the same rows.
CASES = {
    "kdd99": ("corrected", load_kdd99, stand_ins.write_kdd_stand_in),
    "nsl-kdd": ("test", load_nsl_kdd, stand_ins.write_kdd_stand_in),
    "kitsune": ("os_scan", load_kitsune, stand_ins.write_kitsune_stand_in),
    "kitsune/mirai": ("mirai", load_kitsune, stand_ins.write_kitsune_stand_in),
    "adbench": ("cardio", load_adbench, write_adbench),
}


@pytest.mark.parametrize("case", CASES)
def test_a_copied_stand_in_reads_back_the_same_and_is_never_official(
    case, folder, tmp_path, publish
):
    part, load, write = CASES[case]
    data_set = case.partition("/")[0]
    in_memory = load(part)
    assert not any(folder.iterdir())
    write(tmp_path / "made", part)
    shutil.copytree(tmp_path / "made" / data_set, folder / data_set)
    publish(data_set, part, rows=len(in_memory.labels), counts={})
    from_disk = load(part)
    pd.testing.assert_frame_equal(from_disk.features, in_memory.features)
    assert from_disk.source == in_memory.source
    assert from_disk.status == "simulated"


def test_beth_reads_back_the_same(folder):
    stand_ins.write_beth_stand_in(folder, rows=(300, 100, 200), distinct=50, random_state=3)
    made = beth_dataset(stand_ins.simulate_beth((300, 100, 200), 50, random_state=3))
    pd.testing.assert_frame_equal(load_beth().test, made.test)
    assert load_beth().source == made.source


def test_beth_has_as_many_distinct_events_as_were_asked_for():
    beth = beth_dataset(stand_ins.simulate_beth((100_000, 5, 5), distinct=60_000))
    assert len(beth.train.drop_duplicates()) == 60_000


def test_full_size_beth_has_the_counts_and_structure_of_the_real_files_but_not_their_status():
    beth = beth_dataset(stand_ins.simulate_beth(OFFICIAL_ROWS, distinct=20_000))
    for split, official in CATALOGUE["beth"].items():
        assert len(beth.events[split]) == official.rows
        assert beth.events[split][["sus", "evil"]].sum().to_dict() == official.counts
    assert beth.status == "simulated"
    train, test, events = beth.events["train"], beth.events["test"], pd.concat(beth.events)
    shares = events["eventName"].value_counts(normalize=True)
    assert len(shares) == 46
    assert shares.head(5).tolist() == pytest.approx([0.25, 0.24, 0.15, 0.13, 0.10], abs=0.01)
    assert train[["eventId", "threadId", "hostName"]].nunique().tolist() == [32, 588, 8]
    assert beth.train["is_regular_user"].sum() == 996
    assert events["threadId"].agg(["mean", "max"]).tolist() == [pytest.approx(6913, 0.02), 8619]
    assert test.query("userId == 1001")["evil"].agg(["size", "sum"]).tolist() == [160_987, 157_270]
    assert test["processId"].value_counts().max() == 149_155
    assert len(beth.test.drop_duplicates()) == 4002


@pytest.mark.parametrize("rows", [1, 2, 37])
def test_any_size(rows):
    assert {len(split) for split in stand_ins.simulate_beth((rows,) * 3).values()} == {rows}
    assert stand_ins.simulate_kdd("corrected", rows).shape == (rows, 42)
    assert stand_ins.simulate_kitsune("fuzzing", rows)[0].shape == (rows, 115)
    assert stand_ins.simulate_adbench("cardio", rows)["X"].shape == (rows, 21)


def test_the_seed_changes_the_rows():
    for simulate in (
        lambda seed: stand_ins.simulate_beth((50, 5, 5), random_state=seed)["train"],
        lambda seed: stand_ins.simulate_kdd("train", 50, seed),
        lambda seed: stand_ins.simulate_kitsune("mirai", 50, seed)[0],
    ):
        assert simulate(1).equals(simulate(1))
        assert not simulate(1).equals(simulate(2))


def test_kdd_has_new_attacks_in_test_and_repeats_records():
    train, test = load_kdd99(), load_kdd99("corrected")
    assert set(train.classes) < set(test.classes)
    assert set(load_nsl_kdd().classes) < set(load_nsl_kdd("test").classes)
    assert train.features.duplicated().mean() > 0.25
    assert (
        pd.concat([train.features.drop_duplicates(), test.features.drop_duplicates()])
        .duplicated()
        .any()
    )


@pytest.mark.parametrize("case", CASES)
def test_stand_ins_are_learnable_but_not_trivial(case):
    part, load, _ = CASES[case]
    data = load(part)
    X, y = data.features.select_dtypes("number").to_numpy(), data.labels.to_numpy()
    tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(X[::2], y[::2])
    assert 0.65 < roc_auc_score(y[1::2], tree.predict_proba(X[1::2])[:, 1]) < 0.999


def test_a_stand_in_never_replaces_a_file(folder):
    real = folder / "beth" / "labelled_testing_data.csv"
    real.parent.mkdir()
    real.write_text("real")
    with pytest.raises(FileExistsError):
        stand_ins.write_beth_stand_in(folder, rows=(5, 5, 5))
    assert [path.read_text() for path in real.parent.iterdir()] == ["real"]


@pytest.mark.parametrize("on_disk", [False, True])
def test_requiring_real_data_refuses_every_stand_in(folder, monkeypatch, on_disk):
    monkeypatch.setenv("ANOMALYBOOK_REQUIRE_REAL", "1")
    for part, load, write in CASES.values():
        if on_disk:
            write(folder, part, rows=20)
        with pytest.raises(DataError, match="anomalybook data get"):
            load(part)
    if on_disk:
        stand_ins.write_beth_stand_in(folder, rows=(5, 5, 5))
    with pytest.raises(DataError, match="anomalybook data get beth"):
        load_beth()
    assert load_uci("zoo").status == "official"
