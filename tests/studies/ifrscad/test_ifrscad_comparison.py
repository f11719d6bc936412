from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.data import Dataset, Source
from helpers.evaluation.origin import Origin
from helpers.evaluation.splits import Split
from helpers.evaluation.trial import Trial, Trials
from helpers.report.cells import rank_agreement, with_reported
from helpers.report.chapter import Chapter
from helpers.report.claims import judge
from helpers.studies.ifrscad import comparison
from helpers.studies.ifrscad.audit import audit, printed_rates
from helpers.studies.ifrscad.figures import rate_bars
from helpers.studies.ifrscad.protocol import OWN, TREE
from helpers.studies.ifrscad.rates import estimate, lead, paper_rates

HALF = 50_000
LABELS = pd.Series(np.tile([0, 1], 2 * HALF))
OFFICIAL = Source("toy", "official", "")
DATA = Dataset(pd.DataFrame({"x": LABELS.index}), LABELS, LABELS, OFFICIAL)


def trial(method, normal, attack, attributes=41, seed=0, start=0, source=OFFICIAL):
    """A trial with these TPRs, on the test rows from `start`."""
    test = np.arange(2 * start, 2 * (start + HALF))
    place = np.arange(HALF) / HALF
    flags = np.column_stack([place >= normal, place < attack]).ravel()
    split = Split(DATA, np.arange(4 * HALF), test, seed, {"attributes": attributes})
    return Trial(method, split, Origin().of(source), 0, 0, {}, flags=flags)


def papers_trials(source=OFFICIAL):
    rates = printed_rates().loc["Table 2"].astype(float)
    names = rates.index.str.extract(r"(.+), (\d+)").to_numpy()
    cells = zip(names, rates["normal TPR"], rates["attack TPR"], strict=True)
    return Trials(trial(name, *tprs, int(count), source=source) for (name, count), *tprs in cells)


def verdicts(trials):
    claims = comparison.headlines("kdd99", trials.where(method=OWN), trials.where(method=TREE))
    return judge("ifrscad", claims, Origin()).set_index("id")["verdict"]


def test_rates_by_hand():
    rates = paper_rates([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0])
    assert list(rates.values()) == [0.75, 0.5, 0.25, 0.5, 0.625, 0.375, 4 / 6]


def test_one_split_has_the_binomial_interval():
    rate = estimate(Trials([trial(OWN, 0.9, 0.8)]), "attack TPR")
    exact = stats.binomtest(int(0.8 * HALF), HALF).proportion_ci()
    assert (rate.low, rate.high) == pytest.approx(exact, abs=5e-5)


def test_copies_of_the_test_rows_do_not_narrow_an_interval():
    once = trial(OWN, 0.9, 0.8)
    split = replace(once.split, test=np.tile(once.split.test, 3))
    thrice = replace(once, split=split, flags=np.tile(once.flags, 3))
    assert estimate(Trials([thrice])).low == pytest.approx(estimate(Trials([once])).low)


def test_a_flawless_run_keeps_about_the_rule_of_three():
    rate = estimate(Trials([trial(OWN, 1, 1)]), "attack TPR")
    assert (rate.measured, rate.high) == (1, 1)
    assert 1 - rate.low == pytest.approx(3 / HALF, rel=0.1)


def test_several_splits_have_the_corrected_resampled_interval():
    tprs = [0.80, 0.82, 0.87]
    trials = Trials(trial(OWN, 1, tpr, seed=n, start=n) for n, tpr in enumerate(tprs))
    margin = stats.t.ppf(0.975, 2) * np.std(tprs, ddof=1) * (1 / 3 + 1 / 2) ** 0.5
    assert estimate(trials, "attack TPR").low == pytest.approx(0.83 - margin, abs=1e-4)


def test_pairing_finds_a_lead_that_the_spread_of_the_splits_would_hide():
    own, tree = (
        Trials(trial(name, 1, 0.6 + 0.1 * n + gain, seed=n, start=n) for n in order)
        for name, gain, order in [(OWN, 0.02, [0, 1, 2]), (TREE, 0, [2, 0, 1])]
    )
    assert estimate(own).low < estimate(tree).measured
    assert lead(own, tree)[2:] == pytest.approx((0.01, 0.01), abs=1e-3)
    with pytest.raises(ValueError, match="cannot be paired"):
        lead(Trials(own[:1]), Trials(tree[:1]))


def test_on_fixed_rows_only_disagreements_widen_a_lead():
    own, trees = (
        Trials([trial(OWN, 0.5, 0.51)]),
        Trials(trial(TREE, 0.5, 0.5, seed=n) for n in (4, 5)),
    )
    margin = 1.96 * (0.01 * 0.99 / HALF) ** 0.5 / 2
    assert lead(own, trees).high == pytest.approx(0.005 + margin, abs=2e-5)


def test_the_papers_own_table_gives_its_claims_and_its_order():
    trials = papers_trials()
    assert set(verdicts(trials)) == {"reproduced"}
    cells = with_reported(comparison.cells(trials), "ifrscad", "table_2", "official")
    assert rank_agreement(cells.query("metric == 'attack TPR'"), "attributes") == 1


@pytest.mark.parametrize(("tree", "verdict"), [(0.95, "worse"), (0.90002, "inconclusive")])
def test_a_better_tree_refutes_the_lead_and_a_level_one_leaves_it_open(tree, verdict):
    trials = Trials([trial(OWN, 0.9, 0.9), trial(OWN, 0.8, 0.8, 10), trial(TREE, 0.9, tree)])
    found = verdicts(trials)
    assert found["conclusion/beats-tree/kdd99"] == verdict
    assert found["conclusion/falls/kdd99"] == "worse"


@pytest.mark.parametrize("status", ["official", "simulated"])
def test_each_marker_stands_over_its_own_bar_unless_data_is_simulated(
    status, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    trials = Trials(reversed(papers_trials(Source("toy", status, ""))))
    cells = Chapter("ifrscad_comparison").beside("table_2", comparison.cells(trials)).reset_index()
    assert cells["row"].unique().tolist() == printed_rates().loc["Table 2"].index.tolist()
    figure = rate_bars(cells.query("metric == 'attack TPR'"), "attack TPR")
    tops = [(bar.get_center()[0], bar.get_height()) for bar in figure.axes[0].patches]
    assert len(figure.axes[0].lines) == (status == "official")
    for line in figure.axes[0].lines:
        np.testing.assert_allclose(line.get_xydata(), tops, atol=1e-4)
    plt.close(figure)


def test_the_audit_grades_each_gap_and_says_which_rest_on_our_reading():
    checks = audit()
    within = checks[checks["check"].str.contains("mean|1 − TPR") & (checks["gap"] > 0.00101)]
    assert within["where"].nunique() == 16
    worst = checks.loc[checks["gap"].abs().idxmax()]
    assert worst[["where", "reported", "implied", "grade", "basis"]].tolist() == [
        *("Table 3: Deep-RBF, 115 attributes", 0.0885, pytest.approx(0.80885), "major", "stated")
    ]
    by_name = checks.set_index(["where", "check"])
    assert by_name["grade"].value_counts()["major"] == 6
    assert (
        by_name["implied"]["Table 3: IFRSCAD, 25 attributes", "normal TPR is the highest"] == 0.9745
    )
    assert by_name["gap"][
        "Text: Cuijuan et al., 10 attributes", "attack TPR is Table 2's"
    ] == pytest.approx(0.005)
