import numpy as np
import pytest

from helpers.data import (
    UCI_SETS,
    DataError,
    load_adbench,
    load_macrodata,
    load_uci,
    macrodata_tables,
)
from helpers.data.catalogue import CATALOGUE
from helpers.data.inventory import list_data

# Rows, attributes, classes and anomalies, from each set's description at UCI.
PUBLISHED = {
    "zoo": (101, 16, 7, 5 + 4 + 8),
    "diabetes": (768, 8, 2, 268),
    "iris": (150, 4, 3, 50),
    "vehicle": (846, 18, 4, 199),
    "wine": (178, 13, 3, 48),
    "glass": (214, 9, 6, 13 + 9 + 29),
}


@pytest.mark.parametrize("name", UCI_SETS)
def test_uci_sets_have_their_published_counts(name):
    data = load_uci(name)
    assert (*data.features.shape, data.classes.nunique(), data.labels.sum()) == PUBLISHED[name]
    assert np.isfinite(data.features.to_numpy(float)).all()
    assert not any(column.is_monotonic_increasing for _, column in data.features.items())
    assert data.status == "official"


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="zoo, diabetes"):
        load_uci("penguins")


def test_macrodata_is_read_where_it_lies_and_never_fetched_unasked(folder, publish):
    assert len(CATALOGUE["macrodata"]) == 239
    assert not any(part.automatic for part in CATALOGUE["macrodata"].values())
    with pytest.raises(DataError, match="anomalybook data get macrodata"):
        load_macrodata("ada_prior")
    (folder / "macrodata").mkdir()
    arrays = {"train": [[1], [2]], "test": [[3], [9]], "test_labels": [0, 1]}
    np.savez(folder / "macrodata" / "ada_prior", **arrays, notes=np.array([{}], dtype=object))
    assert macrodata_tables() == ("ada_prior",)
    train, test = load_macrodata("ada_prior")
    assert (train.features["x1"].tolist(), train.labels.tolist()) == ([1, 2], [0, 0])
    assert (test.features["x1"].tolist(), test.labels.tolist()) == ([3, 9], [0, 1])
    assert test.status == "excerpt"
    publish("macrodata", "ada_prior", rows=4, counts={"training": 2, "anomalies": 1})
    assert load_macrodata("ada_prior")[0].status == "official"
    assert ("macrOData (1 of 239 tables)", "incomplete") in [line[:2] for line in list_data()]


@pytest.fixture
def cardio(folder):
    (folder / "adbench").mkdir()
    return folder / "adbench" / "6_cardio.npz"


def test_adbench_arrays_become_a_table_of_floats(cardio, publish):
    np.savez(cardio, X=np.array([[1, 200], [3, 4]], dtype="uint8"), y=np.array([[0.0], [1.0]]))
    data = load_adbench("cardio")
    assert (-data.features).to_dict("list") == {"x1": [-1, -3], "x2": [-200, -4]}
    assert (data.labels.tolist(), data.status) == ([0, 1], "excerpt")
    publish("adbench", "cardio", rows=2, counts={"anomalies": 1})
    assert load_adbench("cardio").status == "official"


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": [[1]]}, "lacks the array"),
        ({"X": [[1]], "y": [0, 1]}, "one row for each label"),
        ({"X": [[1]], "y": [-1]}, "not 0 or 1"),
        ({"X": np.array([[{}]]), "y": [0]}, "allow_pickle"),
    ],
)
def test_bad_adbench_arrays_are_refused(cardio, arrays, cause):
    np.savez(cardio, **arrays)
    with pytest.raises(DataError, match=cause):
        load_adbench("cardio")


def test_a_web_page_is_no_adbench_set(cardio):
    cardio.write_text("<html>")
    with pytest.raises(DataError, match=r"\.npz archive of ADBench: File is not a zip"):
        load_adbench("cardio")
