"""A notebook in a live kernel: its parameters, its sweeps, and edits to the reader's code."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from papermill.translators import translate_parameters
from traitlets.config import Config

from helpers.data import load_uci
from helpers.detectors import FCBCT
from helpers.evaluation import own_code
from helpers.evaluation.splits import folds
from helpers.evaluation.trial import run_trials
from helpers.report import Chapter, gather

PARAMETERS = """
profile = "standard"  # one of: quick, standard, paper
alpha = 0.4  # type: float  α; above 0, at most 1.
levels = 33  # type: int  Steps; at least 2.
sizes = [1]
names = []
repeats = {"quick": 1, "standard": 3, "paper": 10}  # Of the folds; at least 1.
"""
BODY = """
import pandas as pd
from helpers.data import load_uci
from helpers.report import Chapter
chapter = Chapter.from_parameters("ifrscad_toy", globals())
table = pd.DataFrame({"levels": [1, 2], "product": [alpha, 2 * alpha]})
chapter.table("products", table, "Products.", data=None)
chapter.claims("table_1", {"table_1/kdd99/attributes": 41}, data=load_uci("iris"))
"""
MINE = """
import numpy as np
class Model:
    def __init__(self):
        self.made = {0}
    def fit(self, X):
        return self
    def anomaly_score(self, X):
        return np.full(len(X), 10 * self.made + {0})
    def is_anomaly(self, X):
        return np.zeros(len(X), bool)
"""
TRIALS = """
from helpers.data import load_uci
from helpers.evaluation.splits import folds
from helpers.evaluation.trial import run_trials
score = run_trials({"mine": model}, folds(load_uci("iris"), 1, 2))[0].scores[0]
"""


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Return a function that runs cells, in the folder in which JupyterLab starts a kernel."""
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "_toc.yml").touch()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(own_code, "_FORGOTTEN", {})
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))

    def run(*cells, restart=False):
        if restart:
            shell.reset()
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return shell.user_ns

    yield run
    InteractiveShell.clear_instance()
    sys.modules.pop("mine", None)


def papermill(kernel, **given):
    injected = translate_parameters("python3", "python", given)
    return kernel(PARAMETERS, injected, BODY, restart=True)


def test_a_sweep_keeps_every_run_and_is_gathered_in_order(kernel):
    for levels in 10, 2, 33:
        papermill(kernel, alpha=0.4, levels=levels)
    papermill(kernel, alpha=1, levels=2)
    assert Path("notebook-results/runs/ifrscad_toy/alpha=0.4,levels=10/claims.csv").exists()
    table = gather("ifrscad_toy", "products")
    assert table.columns.tolist() == ["alpha", "given levels", "levels", "product", "data"]
    assert table["given levels"].tolist() == [2, 2, 10, 10, 33, 33, 2, 2]
    assert table["product"].equals(table["alpha"] * table["levels"])
    verdicts = gather("ifrscad_toy", "claims")["verdict"]
    assert verdicts.tolist() == ["not tested", "not tested", "reproduced", "not tested"]
    with pytest.raises(ValueError, match="Did you mean 'products'"):
        gather("ifrscad_toy", "product")


def test_a_run_with_only_a_profile_writes_at_the_top(kernel):
    papermill(kernel, profile="quick")
    assert len(pd.read_csv("notebook-results/ifrscad/products.csv")) == 2
    with pytest.raises(FileNotFoundError, match="no run"):
        gather("ifrscad_toy", "products")


def test_any_text_makes_one_folder_of_its_own(kernel):
    texts = ["../a", "a/b", "x" * 300, "x" * 301]
    folders = {papermill(kernel, names=[text])["chapter"].results for text in texts}
    assert [folder.parent.name for folder in folders] == ["ifrscad_toy"] * 4
    assert set(gather("ifrscad_toy", "products")["names"]) == set(texts)


def test_values_take_their_declared_form(kernel):
    names = papermill(kernel, alpha=None, sizes="2,3", names="mine:Model")
    assert (names["alpha"], names["sizes"], names["names"]) == (0.4, [2, 3], ["mine:Model"])
    assert names["chapter"].as_specified


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"alpha": 0}, "alpha must be a finite number, above 0, at most 1, not 0."),
        ({"levels": 2.5}, "levels must be a whole number, at least 2, not 2.5."),
        ({"sizes": [1, "x"]}, "sizes must be a list"),
        ({"repeats": 0}, "repeats must be a whole number, at least 1, not 0."),
        ({"profile": "slow"}, "profile must be one of"),
        ({"alhpa": 0.5}, "Did you mean 'alpha'"),
    ],
)
def test_a_wrong_parameter_gets_our_message(kernel, given, message):
    with pytest.raises(ValueError, match=message):
        papermill(kernel, **given)


def test_a_dict_gives_the_profiles_value_unless_one_is_given(kernel):
    runs = {"alpha": 1}, {"profile": "paper"}, {"profile": "paper", "repeats": 2}
    assert [papermill(kernel, **given)["repeats"] for given in runs] == [3, 10, 2]


def test_a_cell_says_so_if_the_chapter_has_not_read_the_new_parameters(kernel, capsys):
    kernel(PARAMETERS, BODY, "x = 1", PARAMETERS, PARAMETERS, BODY, "x = 2")
    assert not capsys.readouterr().err
    kernel(PARAMETERS, "x = 3")
    assert "parameters have changed" in capsys.readouterr().err


def test_an_edited_cell_is_checked_and_a_later_variable_is_no_setting(kernel):
    assert kernel(PARAMETERS, BODY, "hesitancy = 7", BODY)["chapter"].as_specified
    assert kernel(PARAMETERS.replace("0.4", "1"), BODY)["chapter"].origin.changed == {"alpha": 1}
    with pytest.raises(ValueError, match="levels must be a whole number"):
        kernel(PARAMETERS.replace("33", '"many"'), BODY)


@pytest.mark.parametrize(
    "naming", ["from mine import Model\nmodel = Model()", "model = 'mine:Model'"]
)
def test_a_rerun_shows_the_whole_edit(kernel, tmp_path, naming):
    (tmp_path / "mine.py").write_text(MINE.format(1))
    assert kernel(PARAMETERS, BODY, naming, TRIALS)["score"] == 11
    (tmp_path / "mine.py").write_text(MINE.format(2))
    if "import" in naming:
        with pytest.raises(RuntimeError, match=r"since Model was imported from mine\.py"):
            kernel(TRIALS)
    assert kernel(naming, TRIALS)["score"] == 22


def test_a_caption_has_the_settings_of_the_models_that_were_fitted(kernel):
    chapter = Chapter("fcbct_membership", n_clusters=7)
    fitted, due = ({"a": FCBCT(n_clusters=k, max_iter=0, guard=False)} for k in (3, 7))
    trials = run_trials(fitted, folds(load_uci("iris"), 1, 2), chapter.origin, specified=due)
    chapter.table("flags", trials.table(lambda trial: {"flags": trial.flags.sum()}), "Flags.")
    caption = (chapter.results / "fcbct" / "flags.tex").read_text()
    assert "clusters = 3" in caption
    assert "= 7" not in caption
