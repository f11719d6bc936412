import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

from helpers.report.exhibits import Exhibit
from helpers.report.papers import study
from helpers.report.records import read_claims
from helpers.report.scorecard import Scorecard

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_RESULTS", str(tmp_path / "results"))
    return tmp_path / "results"


@pytest.fixture
def run_chapter(results, monkeypatch):
    """Run a notebook in this process, where patches hold, and return its paper's claims."""
    # Verdicts need no pictures, which are slow to save.
    monkeypatch.setattr(Exhibit, "figure", lambda self, _, frame: self.table(frame, 4, ""))

    def run(name, edit=lambda source: source, until="\0", **parameters):
        names = {"In": []}  # A kernel's history, in which a chapter finds its parameters.
        for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4).cells:
            if until in cell.source:
                break
            if cell.cell_type == "code":
                names["In"].append(edit(cell.source))
                exec(names["In"][-1], names)
            if "parameters" in cell.metadata.get("tags", ()):
                settings = study(name.partition("_")[0]).settings  # A test may have shrunk them.
                names |= {key: settings[key] for key in settings.keys() & names} | parameters
        plt.close("all")
        claims = read_claims(results)
        return claims[claims["paper"] == name.partition("_")[0]].set_index("id")

    return run


@pytest.fixture
def read_account(results):
    """Return a paper's answer, having checked that no sentence of its account has four numbers."""

    def read(paper):
        card = Scorecard(results)
        text = re.sub(
            r"<a .*?</a>|KDD'99|Table \d", "", f"{card.answer(paper)} {card.account(paper)}"
        )
        for sentence in re.split(r"\.\**\s", text):
            assert len(re.findall(r"\d[\d,.]*", sentence)) <= 3, sentence
        return card.answer(paper)

    return read
