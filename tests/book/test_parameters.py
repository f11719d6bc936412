import sys

import nbformat
import papermill
import pytest

from helpers.book import BuildError
from helpers.book.parameters import assign, check_detectors, declared_parameters
from helpers.book.sources import chapter_names, notebook_path, own_sources

CELL = """
profile = "standard"
alpha = 0.4  # α, the least correlation.
repeats = None  # type: int
reading = "attribute"  # one of: attribute, row
whole = True
sizes = [10, 20]
extra = []
shares = [0.5, 1]
folds = None  # type: list[int]  Which to run.
depth = 2  # one of: 2, 4
part = None  # type: str  The file; one of: 10_percent, full
"""


@pytest.fixture
def declared(tmp_path):
    cell = nbformat.v4.new_code_cell(CELL, metadata={"tags": ["parameters"]})
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "a.ipynb")
    parameters = declared_parameters(tmp_path / "a.ipynb")
    return {"a": parameters, "b": {"alpha": parameters["alpha"]}}


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("alpha=1e-3", 0.001),
        ("alpha=1", 1.0),
        ("repeats=3", 3),
        ("repeats=None", None),
        ("whole=false", False),
        ("reading=row", "row"),
        ("sizes=[5, 41]", [5, 41]),
        ("sizes=5", [5]),
        ("shares=0.25", [0.25]),
        ("folds=1,2", [1, 2]),
        ("depth=4", 4),
        ("part=10_percent", "10_percent"),
        ("extra=mine:Model,no", ["mine:Model", "no"]),
    ],
)
def test_values_get_their_declared_type(declared, option, expected):
    (value,) = assign([option], declared)["a"].values()
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize("chapter", chapter_names(own_sources()))
def test_every_parameter_is_read_as_python_does(chapter):
    path, values = notebook_path(own_sources(), chapter), {}
    for cell in nbformat.read(path, 4).cells:
        if "parameters" in cell.metadata.get("tags", ()):
            exec(cell.source, {}, values)
    assert {name: p.default for name, p in declared_parameters(path).items()} == values
    assert papermill.inspect_notebook(path).keys() == values.keys()


def test_a_chapters_own_value_wins(declared):
    assert assign(["b.alpha=0.9", "alpha=0.5"], declared) == {
        "a": {"alpha": 0.5},
        "b": {"alpha": 0.9},
    }


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("alhpa=0.5", "Did you mean 'alpha'"),
        ("b.repeats=2", "unknown parameter"),
        ("c.alpha=0.5", "no chapter 'c'"),
        ("alpha", "NAME=VALUE"),
        ("alpha=high", "must be a finite number"),
        ("alpha=nan", "finite"),
        ("repeats=2.5", "whole number"),
        ("whole=maybe", "true or false"),
        ("reading=column", "one of attribute, row"),
        ("depth=3", "one of 2, 4"),
        ("part=half", "one of 10_percent, full"),
        ("sizes=[1, x]", "whole number"),
        ("sizes=[[1]]", "a list"),
        ("profile=quick", "use --profile"),
    ],
)
def test_bad_options_are_explained(declared, option, message):
    with pytest.raises(BuildError, match=message):
        assign([option], declared)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("iforrest", "Choose from kmeans"),
        ("absent_module:Model", "No module named 'absent_module'"),
        ("sklearn.neighbors:LocalOutlierFactor", "cannot score new rows"),
    ],
)
def test_a_detector_that_cannot_enter_is_explained(name, message):
    with pytest.raises(BuildError, match=message):
        check_detectors(["iforest", name])


def test_a_readers_detector_is_found_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "readers_own.py").write_text("from sklearn.svm import OneClassSVM as Model")
    path = list(sys.path)
    check_detectors(["readers_own:Model"])
    assert sys.modules.pop("readers_own").__file__ == str(tmp_path / "readers_own.py")
    assert sys.path == path
