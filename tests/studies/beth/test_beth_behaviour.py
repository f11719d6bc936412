from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from helpers.data import load_beth
from helpers.data.stand_ins import write_beth_stand_in
from helpers.detectors import KMeansDetector
from helpers.evaluation.origin import Origin
from helpers.features.profiles import Profiles
from helpers.features.text import TextFeatures
from helpers.report.papers import study
from helpers.studies.beth import behaviour


@pytest.fixture
def beth(tmp_path, monkeypatch):
    write_beth_stand_in(tmp_path, (600, 100, 400), distinct=100)
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path))
    return load_beth(arguments=True)


def test_arguments_are_read_only_on_request_and_change_no_fingerprint(beth):
    plain = load_beth()
    assert behaviour.complete_columns(beth, ["args", "colour"]) == ["args"]
    assert behaviour.complete_columns(plain, ["args"]) == []
    assert plain.source == beth.source


def test_an_event_carries_the_profile_of_its_whole_process(beth):
    chosen = replace(beth, train=beth.train.loc[[5, 3, 80]])
    features = behaviour.profile_features(chosen, Profiles(["hostName", "processId"]))
    for split, table in zip(("train", "test"), features, strict=True):
        sizes = beth.events[split].groupby("processId")["processId"].transform("size")
        assert np.expm1(table["process events"]).tolist() == pytest.approx([*sizes[table.index]])


def test_only_the_values_of_arguments_are_measured(beth):
    beth.events["test"]["args"] = (
        "[{'name': 'path', 'type': 'char*', 'value': '/etc'}, "
        "{'name': 'buffer', 'type': 'void*', 'value': '0x7FFD5E1A2B30'}]"
    )
    text = TextFeatures(["length"], one_sided=False)
    _, test = behaviour.text_features(beth, text, ["args"])
    assert set(test["args length"]) == {np.arcsinh(len("/etc, ")).round(1)}


def test_the_comparison_equals_a_plain_fit(beth):
    model, events = KMeansDetector(random_state=3), beth.events["test"]
    origin = Origin(settings=study("beth").settings)
    result = behaviour.compare({"plain": beth}, {"K": model}, [3], origin)
    events = events.assign(score=model.fit(beth.train).anomaly_score(beth.test))
    processes = events.groupby("processId")[["evil", "score"]].max()
    for unit, rows in zip(behaviour.UNITS, (events, processes), strict=True):
        found = result.set_index("label").loc["evil", unit]
        assert found == pytest.approx(roc_auc_score(rows["evil"].astype(int), rows["score"]))
    assert origin.of(result).sources == (beth.source,)
