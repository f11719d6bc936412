import shutil

import pandas as pd
import pytest

from helpers.data import DataError, load_beth
from helpers.data.beth import read_beth
from helpers.data.stand_ins import write_beth_stand_in

FILES = {
    "train": "labelled_training_data.csv",
    "validation": "labelled_validation_data.csv",
    "test": "labelled_testing_data.csv",
}
EVENTS = pd.DataFrame(
    {
        "timestamp": [1.5, 2.5, 3.5],
        "processId": [2, 3, 7555],
        "threadId": [2, 30, 7556],
        "parentProcessId": [0, 1, 7548],
        "userId": [0, 999, 1000],
        "mountNamespace": [4026531840, 4026532231, 4026531840],
        "processName": ["NA", "sshd", "tsm"],
        "hostName": "ubuntu",
        "eventId": [3, 257, 42],
        "eventName": ["close", "openat", "connect"],
        "stackAddresses": ["[]", "[1, 2]", "[]"],
        "argsNum": [1, 4, 3],
        "returnValue": [0, 15, -114],
        "args": ["[]", "[{'value': \"a,\nb\"}]", "[]"],
        "sus": [0, 1, 1],
        "evil": [0, 0, 1],
    }
)


@pytest.fixture
def save(folder, publish):
    """Write the splits as EVENTS, which is official, or as the frames given."""
    (folder / "beth").mkdir()

    def write(**frames):
        for split, file in FILES.items():
            publish("beth", split, rows=3, counts={"sus": 2, "evil": 1})
            frames.get(split, EVENTS).to_csv(folder / "beth" / file, index=False)

    return write


def test_features_match_a_hand_calculation(save):
    save()
    beth = load_beth()
    assert beth.test.to_dict("list") == {
        "threadId": [2, 30, 7556],
        "eventId": [3, 257, 42],
        "argsNum": [1, 4, 3],
        "is_system_process": [1, 0, 0],
        "is_system_parent": [1, 1, 0],
        "is_regular_user": [0, 0, 1],
        "is_default_mount": [1, 0, 1],
        "returnValue_mapped": [0, 1, 2],
    }
    assert (beth.status, beth.dropped_features) == ("official", ())
    assert beth.events["test"]["processName"].tolist() == ["NA", "sshd", "tsm"]
    assert "args" not in beth.events["test"]


@pytest.mark.parametrize(
    "split",
    [
        EVENTS.head(2),
        EVENTS.assign(evil=[0, 1, 1]),
        EVENTS.assign(evil=[None, 0, 1]),
        EVENTS.drop(columns="eventId"),
    ],
    ids=["fewer rows", "other labels", "an empty label", "a feature missing"],
)
def test_one_imperfect_split_makes_an_excerpt(save, split):
    save(validation=split)
    assert load_beth().status == "excerpt"


def test_a_per_host_layout_drops_its_features_from_every_split(save):
    save(train=EVENTS.drop(columns=["threadId", "mountNamespace", "stackAddresses"]))
    beth = load_beth()
    assert beth.dropped_features == ("threadId", "is_default_mount")
    assert list(beth.test) == list(beth.train)
    assert len(set(beth.test) - set(beth.dropped_features)) == beth.test.shape[1] == 6


def test_empty_cells_drop_a_feature_but_only_blank_a_label(save):
    save(test=EVENTS.assign(eventId=[None, 257, 42], sus=[0, None, 1]))
    beth = load_beth()
    assert beth.dropped_features == ("eventId",)
    assert beth.events["test"]["sus"].tolist() == [0, pd.NA, 1]


def test_datacamp_layout_and_file_names(folder):
    (folder / "beth").mkdir()
    text = (
        '"index","processId","threadId","parentProcessId","userId","mountNamespace","argsNum",'
        '"returnValue","sus_label"\r\n"0","9","70","1","100","4026532231","5","-2","1"\r\n'
    )
    for name in ("train", "validation", "test"):
        (folder / "beth" / f"labelled_{name}.csv").write_bytes(text.encode("utf-8-sig"))
    beth = load_beth()
    assert beth.train.to_numpy().tolist() == [[70, 5, 0, 1, 0, 0, 2]]
    assert beth.events["test"].loc[0, ["sus", "evil"]].tolist() == [1, pd.NA]


def test_a_resaved_copy_has_the_same_fingerprint_and_a_changed_one_does_not(save):
    save()
    original = load_beth().source
    resaved = EVENTS.astype({"userId": float}).iloc[:, ::-1].rename(columns=str.upper)
    save(train=resaved.reindex([0, 1, 2, 3]))
    assert load_beth().source == original
    save(train=EVENTS.assign(threadId=[2, 31, 7556]))
    assert load_beth().source.fingerprint != original.fingerprint


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Timestamp,SourceIP,DnsQuery,sus,evil\nx,10.0.0.1,a.example,0,0\n", "DNS logs"),
        ("", "empty"),
        ("<!DOCTYPE html><html>", "web page"),
        ("userId,sus\n", "no rows"),
        ("userId;sus\n1;0\n", "separated by commas"),
        ("userId,sus\n1,0\nroot,0\n", "in userId.*'root'"),
        ("userId,sus\n1,0\n1.5,0\n", "row 2 has userId = 1.5"),
        ("userId,sus\n1,0\n1,2\n", "row 2 has sus = 2"),
        ("userId,sus\n1,0\n1", "Expected 2 columns"),
        ("userId,sus,sus_label\n1,0,1\n", "more than one column named sus"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(DataError, match=f"bad.csv.*{cause}"):
        read_beth(tmp_path / "bad.csv")


def test_splits_without_a_common_feature_are_refused(save):
    save(train=EVENTS[["userId"]], test=EVENTS[["argsNum"]])
    with pytest.raises(DataError, match="no feature in common"):
        load_beth()


def test_a_missing_split_is_not_filled_with_a_stand_in(save, folder):
    save()
    (folder / "beth" / FILES["test"]).unlink()
    with pytest.raises(DataError, match=FILES["test"]):
        load_beth()


def test_a_folder_of_other_logs_is_not_answered_with_a_stand_in(folder):
    (folder / "beth").mkdir()
    (folder / "beth" / "labelled_2021may-ubuntu-dns.csv").touch()
    with pytest.raises(DataError, match="DNS logs"):
        load_beth()


def test_one_copied_stand_in_split_makes_the_whole_simulated(save, folder, tmp_path):
    save()
    made = write_beth_stand_in(tmp_path / "elsewhere", rows=(20, 20, 20))
    shutil.copy(made / FILES["test"], folder / "beth")
    assert load_beth().status == "simulated"
