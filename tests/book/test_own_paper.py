"""The manual's worked example of a reader's own paper, built from the manual's own text."""

import re

import nbformat
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from helpers.book.sources import own_sources
from helpers.cli import app
from helpers.data import load_uci
from helpers.report import Chapter
from helpers.report.scorecard import Scorecard

MANUAL = (own_sources() / "book" / "own_paper.md").read_text("utf-8")
COPY, STUDY, REPORTED, PARAMETERS, CODE, PART, BUILD = re.findall(r"(?s)```\w+\n(.*?)```", MANUAL)


def run(command):
    return CliRunner().invoke(app, command.split()[1:])


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(COPY).exit_code == 0
    book = tmp_path / "my-book"
    (book / "studies/forest").mkdir(parents=True)
    (book / "studies/forest/study.yml").write_text(STUDY)
    (book / "studies/forest/reported.csv").write_text(REPORTED)
    cells = [
        nbformat.v4.new_markdown_cell("# Forest"),
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(CODE),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), book / "notebooks/forest_wine.ipynb")
    (book / "_toc.yml").write_text((book / "_toc.yml").read_text() + PART)
    return book


def keep_only_the_summaries(book):
    """Most of a build's time goes on rendering the manual, which the quick book's test does."""
    contents = yaml.safe_load((book / "_toc.yml").read_text())
    first, *_, own = contents["parts"]
    contents["parts"] = [first | {"chapters": first["chapters"][:2]}, own]
    (book / "_toc.yml").write_text(yaml.safe_dump(contents))
    with (book / "_config.yml").open("a") as config:
        config.write("    suppress_warnings: [myst.xref_missing]\n")


def test_the_example_becomes_a_fourth_study(book, tmp_path):
    keep_only_the_summaries(book)
    outcome = run(BUILD)
    assert outcome.exit_code == 0, outcome.stderr
    claims = pd.read_csv("build/results/claims.csv").query("paper == 'forest'").set_index("id")
    forest, kmeans, auc, lead = claims["measured"]
    assert (auc, lead) == pytest.approx((forest, forest - kmeans))
    assert claims.loc["table_1/K-Means/ROC AUC", "verdict"] == "better"
    assert "not tested" not in set(claims["verdict"])
    for page in "notebooks/scorecard", "book/intro", "book/exhibits":
        text = (tmp_path / f"build/html/{page}.html").read_text("utf-8")
        assert "Forest: an Isolation Forest on wine" in text
    conclusions = pd.read_csv("build/results/scorecard/forest_conclusions.csv")
    assert conclusions["the paper concludes"].tolist() == ["The forest beats K-Means."]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study.yml", "title:", "titel:", "title: field required"),
        ("study.yml", "[1]", "[1", "must be YAML"),
        ("reported.csv", "0.70", "70%", "line 3: reported '70%' must be a number"),
        ("reported.csv", "above", "over", "line 5: kind 'over' must be one of"),
        ("reported.csv", "0.70", "70", "line 3: kind 'rate' must be percent"),
        ("reported.csv", "K-Means,ROC", "Isolation Forest,ROC", "line 3: metric"),
        ("reported.csv", ",better", ",best", "with the columns"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(book, tmp_path, file, old, new, message):
    path = book / "studies/forest" / file
    path.write_text(path.read_text().replace(old, new))
    outcome = run(BUILD)
    assert message in outcome.stderr
    assert file in outcome.stderr
    assert not (tmp_path / "build").exists()


def test_a_title_and_one_number_are_a_study_in_jupyterlabs_folder(book, monkeypatch):
    (book / "studies/forest/study.yml").write_text("title: Forest")
    (book / "studies/forest/reported.csv").write_text(
        "exhibit,row,metric,reported,kind,better\ntext,Wine,rows,178,count,neither"
    )
    wine = load_uci("wine")
    measured = {"text/Wine/rows": len(wine.labels)}
    with pytest.raises(ValueError, match="belongs to no study"):
        Chapter("forest_wine").claims("text", measured, data=wine)
    monkeypatch.chdir(book / "notebooks")
    chapter = Chapter("forest_wine")
    chapter.claims("text", measured, data=wine)
    card = Scorecard(chapter.results)
    assert card.answer("forest") == "Of its claims, 1 is reproduced."
    assert card.verdicts("forest", "abstract")[0]["measured"].tolist() == ["178"]
