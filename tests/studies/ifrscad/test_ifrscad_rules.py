import numpy as np
import pandas as pd

from helpers.data import Dataset, Source, load_kdd99
from helpers.detectors.rulebook.classifier import RuleBook
from helpers.studies.ifrscad import rules_exhibits as report
from helpers.studies.ifrscad.granules import alpha_effect, closure_effect
from helpers.studies.ifrscad.protocol import distinct_split
from helpers.studies.ifrscad.rule_trace import check_conditions, trace
from helpers.studies.ifrscad.rulebook_exhibits import equal_alarms_summary, targets_table
from helpers.studies.ifrscad.rulebook_study import BOOSTED, RULE_BOOK, Outcome


def connections(size, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(0, 1 + seed, (size, 3)), columns=["a", "b", "c"])
    frame["service"] = generator.choice(["web", "mail", None], size)
    frame.loc[::11, "b"] = np.nan
    return frame, (frame["a"] > 1).astype(int)


def test_a_trace_ends_at_the_rule_that_decides():
    book, rows = RuleBook(0.95).fit(*connections(500, 0)), connections(40, 1)[0]
    exported, forms = book.to_json(), set()
    for (_, row), number in zip(rows.iterrows(), book.apply(rows), strict=True):
        last = trace(exported, row).iloc[-1]
        assert last["rule"] == number
        assert check_conditions(exported, number, row)["holds"].all() == (last["form"] != "unless")
        forms.add(last["form"])
    assert {"if", "unless"} <= forms


def test_the_closure_of_a_chain_is_one_granule():
    table = closure_effect(pd.DataFrame({"x": [0, 1, 2, 3, 4]}), np.array([0, 0, 0, 1, 1]), 0.7)
    assert table.iloc[:, 1:].to_numpy().tolist() == [[5, 2.6, 0.6], [1, 5, 0]]


def test_whole_rows_make_larger_granules(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_CACHE", str(tmp_path))
    monkeypatch.setenv("ANOMALYBOOK_JOBS", "1")
    frame, labels = connections(200, 0)
    data = Dataset(frame, labels, labels.astype("category"), Source("test", "simulated", "0"))
    effect = alpha_effect(distinct_split(data), [0.4, 0.9]).set_index(["reading", "alpha"])
    sizes = effect["rows in a granule"]
    assert sizes["row", 0.4] > sizes["attribute", 0.4] > sizes["attribute", 0.9]


def test_a_missed_target_is_reported_as_missed():
    rates = {"false_positive_rate": 0.1, "recall": 0.9, "accuracy": 0.9, "balanced_accuracy": 0.99}
    book = Outcome(rates, (np.array([0, 0.1, 1]), np.array([0, 0.9, 1])), [8, 9], None)
    boosted = Outcome(rates, (np.array([0, 0.05, 1]), np.array([0, 0.8, 1])), [], None)
    methods = {RULE_BOOK: book, BOOSTED: boosted}
    table = targets_table(dict.fromkeys(["holdout", "corrected", "KDDTest+"], methods))
    assert table["met"].tolist() == [True, False, True, False, True, False, True]
    assert equal_alarms_summary("KDDTest+", methods).endswith("45.0% and boosted trees find 80.0%.")


def test_a_tenth_of_the_release_is_an_excerpt_of_it(real_data):
    table, _ = report.data_table(load_kdd99())
    assert table.iloc[0].tolist() == ["KDD'99", 494_021, 4_898_431, 41, 38, 3, "excerpt"]
