"""The notebooks as they are stored, and as JupyterLab shows them."""

import re

import nbformat
import pytest

from helpers.book.parameters import declared_parameters
from helpers.book.sources import chapter_names, notebook_path, own_sources
from helpers.report.papers import studies

CHAPTERS = chapter_names(own_sources())
FOLDED = {"hide-input", "remove-input", "hide-cell", "remove-cell"}
MEASURING = re.compile(
    r"(chapter\.(?:claims|reproduce|readings)|show_table|show_growth|\.(?:fit|aucs|summary)"
    r"|(?<!chapter)\.table|\b(?:run_trials|anomaly_score|roc_auc|pr_auc|estimates?|each_set|leads?"
    r"|mean_interval|rate_cells|set_means|fit_exponents|rank_agreement|by_dataset|pivot_table"
    r"|mean|median|std|ptp|standings?|outcomes|measure|compare))\("
    r"|\[.(?:low|high|p).\] [<>]"
)


def cells(chapter):
    return nbformat.read(notebook_path(own_sources(), chapter), 4).cells


def test_every_notebook_is_in_the_book():
    assert {path.stem for path in own_sources().glob("notebooks/*.ipynb")} == set(CHAPTERS)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_the_stored_outputs_are_those_that_nbval_checks(chapter):
    for cell in cells(chapter):
        checked = "nbval-check-output" in cell.metadata.get("tags", ())
        assert bool(cell.get("outputs")) == checked


def test_nbval_checks_ten_chapters():
    assert sum(any(cell.get("outputs") for cell in cells(name)) for name in CHAPTERS) >= 10


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_folded_cell_neither_measures_nor_judges(chapter):
    for cell in cells(chapter):
        if FOLDED & set(cell.metadata.get("tags", ())):
            assert not MEASURING.findall(cell.source), cell.source


@pytest.mark.parametrize("chapter", [c for c in CHAPTERS if c.partition("_")[0] in studies()])
def test_a_parameters_cell_shows_the_studys_values(chapter):
    settings = studies()[chapter.partition("_")[0]].settings
    declared = declared_parameters(notebook_path(own_sources(), chapter))
    for name in declared.keys() & settings.keys():
        assert declared[name].default == settings[name], name


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_links_have_text_and_lead_to_a_file(chapter):
    text = "\n".join(cell.source for cell in cells(chapter))
    for words, target in re.findall(r"\[([^\]]*)\]\(([\w./]+\.(?:md|ipynb))[^)]*\)", text):
        assert words, target
        assert (own_sources() / "notebooks" / target).exists(), target


@pytest.mark.parametrize("chapter", sorted(set(CHAPTERS) - {"scorecard", "your_data"}))
def test_a_chapter_fits_a_model_in_plain_view(chapter):
    code = (cell for cell in cells(chapter) if cell.cell_type == "code")
    shown = (c.source for c in code if not FOLDED & set(c.metadata.get("tags", ())))
    assert re.search(r"\.fit\(|= compare\(", "\n".join(shown))
