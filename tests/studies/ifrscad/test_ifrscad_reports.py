"""Fed the paper's own tables, the reports must reach the paper's own conclusions."""

from decimal import Decimal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from helpers.data import Source
from helpers.report.chapter import Chapter
from helpers.report.claims import judge, reported_numbers
from helpers.report.theme import method_colour
from helpers.studies.ifrscad import comparison_exhibits as comparison
from helpers.studies.ifrscad import findings
from helpers.studies.ifrscad import timing_exhibits as complexity
from helpers.studies.ifrscad.audit import failed_identities, printed_rates
from helpers.studies.ifrscad.comparison import PAPER_METHODS, attribute_trend, standings
from helpers.studies.ifrscad.protocol import NEW_ROWS, RATES
from helpers.studies.ifrscad.timing import MCAD_ROOT, PLAIN, fit_exponents

OFFICIAL, SIMULATED = Source("toy", "official", ""), Source("toy", "simulated", "")


def papers_results(table):
    rates = printed_rates().loc[table].astype(float).rename_axis(columns=None)
    names = rates.index.str.extract(r"(?P<method>.+), (?P<attributes>\d+)")
    results = names.astype({"attributes": int}).join(rates.reset_index(drop=True))
    results["accuracy"] = results["normal TPR"]
    setting = {"data set": table, "split": "random", "tested on": NEW_ROWS, "standard error": 0.0}
    return results.assign(**setting, **{f"{rate} sd": np.nan for rate in [*RATES, "accuracy"]})


def verdicts(exhibit, claims):
    claims = claims if "data" in claims else claims.assign(data="official")
    return judge("ifrscad", exhibit, claims, as_specified=True)["verdict"].value_counts().to_dict()


def test_sixteen_of_the_48_printed_rows_fail():
    printed = printed_rates()
    failures = failed_identities(printed, Decimal("0.001"))
    assert (len(printed), len(failures.drop_duplicates(["table", "row"]))) == (48, 16)
    worst = failures.loc[failures["gap"].map(abs).astype(float).idxmax()]
    assert worst["row"] == "Deep-RBF, 115 attributes"
    assert (worst["printed"], worst["implied"]) == (Decimal("0.0885"), Decimal("0.80885"))


def test_a_gap_of_exactly_the_tolerance_passes():
    row = printed_rates().loc[[("Table 3", "Cuijuan et al., 25 attributes")]]
    assert failed_identities(row, Decimal("0.001")).empty
    assert failed_identities(row, Decimal("0.0009"))["cell"].tolist() == ["attack FPR"]


def test_the_papers_tables_reproduce_every_claim_about_rates():
    kdd, kitsune = papers_results("Table 2"), papers_results("Table 3")
    for exhibit, results, counts in ("table_2", kdd, 3), ("table_3", kitsune, 5):
        expected = {"reproduced": 2 * 6 * counts, "not comparable": 4 * 6 * counts}
        assert verdicts(exhibit, comparison.table_claims(results)) == expected
    studied = {"KDD'99": (kdd, OFFICIAL), "Kitsune": (kitsune, OFFICIAL)}
    assert verdicts("conclusion", comparison.conclusion_claims(studied)) == {"reproduced": 5}
    assert verdicts("abstract", comparison.quoted_claims(studied, RATES[:2])) == {"reproduced": 4}
    assert verdicts("text", comparison.quoted_claims(studied, ["accuracy"])) == {"reproduced": 2}


def test_reversed_results_refute_the_conclusions_and_each_data_set_keeps_its_status():
    results = papers_results("Table 2")
    results["average TPR"] = 1 - results["average TPR"]
    studied = {"KDD'99": (results, OFFICIAL), "Kitsune": (results, SIMULATED)}
    claims = comparison.conclusion_claims(studied)
    assert verdicts("conclusion", claims) == {"worse": 3, "not tested": 2}
    sentence = findings.summary(results, SIMULATED)
    assert sentence.startswith("*Simulated")
    assert "last of the six" in sentence


def test_sentences_follow_the_numbers():
    results = papers_results("Table 2")
    assert "96.64%, is first of the six" in findings.summary(results, OFFICIAL)
    assert "errors in 3, trails by that much in 0" in findings.lead_summary(
        standings(results), None
    )
    assert "every step in 6" in findings.trend_summary(attribute_trend(results), OFFICIAL)
    assert "joint first" in findings.summary(results.assign(**{"average TPR": 1.0}), OFFICIAL)
    assert "nothing to compare" in findings.summary(results.assign(**{"average TPR": np.nan}), None)


def test_ifrscads_rows_stand_beside_the_papers_unless_simulated():
    results = papers_results("Table 2").query("method == 'IFRSCAD'")
    results = results.assign(**{"normal TPR": 0.975})
    reported = reported_numbers("ifrscad").query("exhibit == 'table_2'")
    reported = reported[["row", "metric", "reported"]]
    table = comparison.beside_paper(results, reported)
    assert table["attributes"].tolist() == [41, 41, 20, 20, 10, 10]
    assert table["normal TPR"].tolist() == [0.975, 0.9699, 0.975, 0.97999, 0.975, 0.98342]
    sentences = findings.paper_summary(table, OFFICIAL)
    assert "41 attributes, IFRSCAD passes 97.50% of the normal rows (above" in sentences
    assert "(below the paper's 98.34%)" in sentences
    alone = comparison.beside_paper(results, reported.head(0))
    assert set(alone["source"]) == {"measured"}
    assert "paper" not in findings.paper_summary(alone, SIMULATED)


def test_tables_keep_the_papers_order():
    results = papers_results("Table 2")
    shuffled = results.sort_values("attributes", kind="stable")
    assert comparison.paper_table(shuffled).equals(results[["method", "attributes", *RATES]])
    wide = comparison.side_by_side(results, ["attributes"], "normal TPR")
    assert list(wide) == ["attributes", *PAPER_METHODS]
    assert wide["IFRSCAD"].tolist() == [0.9699, 0.97999, 0.98342]


@pytest.mark.parametrize(("data", "markers"), [(OFFICIAL, 1), (SIMULATED, 0)])
def test_each_marker_stands_over_its_own_bar_unless_data_is_simulated(
    data, markers, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    chapter, drawn = Chapter("ifrscad_comparison"), []
    monkeypatch.setattr(chapter, "figure", lambda name, figure, *_, data: drawn.append(figure))
    results = papers_results("Table 2")
    comparison.show_rate(chapter, 3, "attack TPR", results, table="table_2", data=data)
    axes = drawn[0].axes[0]
    tops = [(bar.get_center()[0], bar.get_height()) for bar in axes.patches]
    np.testing.assert_allclose([height for _, height in tops], 100 * results["attack TPR"])
    assert len(axes.lines) == markers
    for line in axes.lines:
        np.testing.assert_allclose(line.get_xydata(), tops)
    plt.close(drawn[0])


def test_the_six_methods_have_six_colours():
    assert len(set(map(method_colour, PAPER_METHODS))) == 6
    assert method_colour(PAPER_METHODS[3]) == method_colour("deep-rbf")


def test_the_papers_exponents_reproduce_its_claims_about_time():
    rows = np.array([100, 200, 400])
    times = pd.concat(
        pd.DataFrame({"form": form, "rows": rows, "seconds": 1e-6 * rows**power})
        for form, power in ((PLAIN, 1.9), (MCAD_ROOT, 3))
    )
    claims = complexity.exponent_claims(fit_exponents(times, "rows"), ["IFRSCAD", "MCAD"])
    expected = {"reproduced": 1, "not comparable": 1}
    assert verdicts("figure_16", claims) == expected
    assert verdicts("conclusion", complexity.conclusion_claims(1.0, 0.5)) == expected

    times = times.assign(fastest=times["seconds"], slowest=times["seconds"])
    reported = reported_numbers("ifrscad").query("exhibit == 'figure_16'")
    figure = complexity.growth_figure(times, "rows", reported)
    dotted = [line.get_xydata() for line in figure.axes[0].lines if line.get_linestyle() == ":"]
    assert [np.polyfit(*np.log(ends).T, 1)[0] for ends in dotted] == pytest.approx([2, 3])
    plt.close(figure)
