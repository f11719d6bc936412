import matplotlib.pyplot as plt
import pandas as pd
import pytest

from helpers.report.cells import as_cells
from helpers.report.plots import dot_panels, line_panels

TABLE = pd.DataFrame({"Rule book": [0.9, 0.2], "RIPPER": [0.5, 0.1]}, index=["a", "b"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_each_group_has_a_dot_on_each_line():
    book, ripper = dot_panels(as_cells(TABLE), "Detection", group="metric").axes[0].collections
    assert book.get_offsets()[:, 0].tolist() == [0.9, 0.2]
    assert book.get_offsets()[:, 1].round().tolist() == [0, 1]
    assert ripper.get_label() == "RIPPER"


def test_the_papers_value_stands_on_its_own_line_in_its_own_panel():
    cells = as_cells(TABLE).assign(reported=[None, None, None, 0.7]).astype({"reported": float})
    first, second = dot_panels(cells, panel="metric", lines=pd.Index(["b", "a"])).axes
    assert [label.get_text() for label in first.get_yticklabels()] == ["b", "a"]
    assert not first.lines
    assert second.lines[0].get_xydata()[1].tolist() == [0.7, 0]


def test_a_line_joins_the_means_and_its_bars_span_the_repeats():
    cells = pd.DataFrame({"k": [2, 2, 3], "measured": [0.2, 0.6, 0.5], "model": "K-Means"})
    (axes,) = line_panels(cells, "k", "AUC", group="model").axes
    assert axes.lines[0].get_xydata().tolist() == [[2, 0.4], [3, 0.5]]
    assert axes.collections[0].get_segments()[0].tolist() == [[2, 0.2], [2, 0.6]]
