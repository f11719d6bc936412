import json

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors.rulebook.alpha_search import Trial, best_alpha
from helpers.detectors.rulebook.classifier import RuleBook

duckdb = pytest.importorskip("duckdb")

SIZE, SERVICE = 'bytes "sent"', "it's a service"


def traffic(size=1500, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            SIZE: np.rint(generator.lognormal(5, 2, size)),
            "rate": generator.random(size).astype(np.float32),
            "load": np.where(generator.random(size) < 0.1, np.nan, generator.normal(0, 1, size)),
            SERVICE: generator.choice(["o'web", 'ma"il', "d n s'); --", "", None], size),
            "port": pd.Categorical(generator.choice([22.0, 80.0, np.nan], size)),
            "select": generator.random(size) < 0.5,
            "when": pd.to_datetime(generator.integers(10**9, 2 * 10**9, size), unit="s"),
            "constant": 0.1,
        }
    )
    scan = (frame[SERVICE] == "d n s'); --") & (frame["load"] > 0)
    return frame, np.where(frame["rate"] > 0.85, "flood's", np.where(scan, "scan", "fine"))


def awkward_rows():
    frame = traffic(3000, seed=1)[0]
    frame["port"] = frame["port"].cat.add_categories([443.0])
    oddities = [
        (SERVICE, "never seen"),
        ("port", 443.0),
        (SIZE, np.nan),
        (SIZE, 1e12),
        ("load", -np.inf),
        ("constant", 0.2),
        ("when", pd.NaT),
    ]
    for row, (column, value) in enumerate(oddities):
        frame.loc[row::40, column] = value
    return frame


@pytest.fixture(scope="module")
def model():
    return RuleBook(normal_label="fine").fit(*traffic())


def run_sql(expression, rows):
    connection = duckdb.connect(config={"threads": 1})
    connection.register("flows", rows)
    return [value for (value,) in connection.sql(f"SELECT {expression} FROM flows").fetchall()]


def follow_by_hand(rules, row):
    def holds(condition):
        value = row[condition["column"]]
        if "values" in condition:
            text = "" if pd.isna(value) else str(value).removesuffix(".0")
            return (text in condition["values"]) != condition["negated"]
        if pd.isna(value):
            return condition["or_empty"]
        value = value.timestamp() if isinstance(value, pd.Timestamp) else value
        low, high = condition["at_least"], condition["below"]
        return (low is None or value >= low) and (high is None or value < high)

    return next(
        rule["number"]
        for rule in rules
        if all(map(holds, rule["conditions"])) != (rule["applies"] == "unless")
    )


@parametrize_with_checks([RuleBook(0.7)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_learns_the_planted_classes(model):
    frame, labels = traffic(seed=2)
    assert (model.predict(frame) == labels).mean() > 0.95
    assert model.alpha_ in [trial.alpha for trial in model.trials_]


@pytest.mark.parametrize(
    "settings",
    [{}, {"range_check": False}, {"anomaly_rules": False}, {"decoys": False}, {"max_rules": 1}],
    ids=str,
)
def test_sql_and_json_decide_as_the_model_does(settings):
    model, rows = RuleBook(0.95, normal_label="fine", **settings).fit(*traffic()), awkward_rows()
    assert run_sql(model.to_sql(), rows) == model.predict(rows).tolist()
    assert run_sql(model.to_sql("anomaly"), rows) == model.is_anomaly(rows).tolist()
    assert run_sql(model.to_sql("rule"), rows) == model.apply(rows).tolist()
    rules = json.loads(model.to_json())
    by_hand = [follow_by_hand(rules, row) for row in rows[:300].to_dict("records")]
    assert by_hand == model.apply(rows[:300]).tolist()


def test_a_value_on_a_limit_falls_on_the_printed_side(model):
    rules = json.loads(model.to_json())
    parts = [part for rule in rules for part in rule["conditions"] if part["column"] == "load"]
    limits = [part[end] for part in parts for end in ("at_least", "below") if part[end] is not None]
    rows = traffic(len(limits) * 50, seed=3)[0].assign(load=limits * 50)
    assert run_sql(model.to_sql("rule"), rows) == model.apply(rows).tolist()


@pytest.mark.parametrize("max_rules", [1, 2, 5, 100])
def test_the_list_is_short_and_its_counts_are_true(max_rules):
    frame, labels = traffic()
    model = RuleBook(0.95, max_rules=max_rules, max_conditions=4, normal_label="fine")
    rules = model.fit(frame, labels).rules().set_index("rule")
    assert 1 <= len(rules) <= max_rules
    assert rules.loc[rules["applies"] == "if", "length"].max() <= 4
    assert len(model.to_text().splitlines()) == len(rules) + 2
    wrong = pd.Series(model.is_anomaly(frame) != (labels != "fine")).groupby(model.apply(frame))
    for column, counted in (("support", wrong.size()), ("errors", wrong.sum())):
        assert rules[column].tolist() == counted.reindex(rules.index, fill_value=0).tolist()


def test_explanations_quote_the_deciding_rule_or_the_failed_condition(model):
    rows, rules = (
        awkward_rows(),
        model.rules().query("applies == 'if'").set_index("rule")["conditions"],
    )
    texts = model.explain(rows)
    for text, number in zip(texts, model.apply(rows), strict=True):
        if number in rules.index:
            assert text.startswith(f"Rule {number}, ")
            assert text.endswith(rules[number])
        else:
            assert "but the rule needs" in text or ", which " in text
    assert any(t.endswith('is "never seen", which no training row had') for t in texts[::40])
    assert any("constant is 0.2, but the rule needs constant = 0.1" in t for t in texts[5::40])


def test_scores_agree_with_flags_and_do_not_depend_on_the_batch(model):
    rows = awkward_rows()
    scores = model.anomaly_score(rows)
    assert ((scores > 1) == model.is_anomaly(rows)).all()
    alone = [model.anomaly_score(rows[row : row + 1])[0] for row in range(10)]
    np.testing.assert_allclose(alone, scores[:10], atol=1e-12)


def test_a_normal_baseline_finds_new_combinations_and_grades_far_rows():
    generator = np.random.default_rng(0)
    rows = generator.normal(0, 1, (3000, 2)) + 12 * generator.integers(2, size=(3000, 1))
    model = RuleBook().fit(rows[:2000], np.zeros(2000, dtype=int))
    odd = np.array([[0, 6], [0, 12], [12, 1e3], [12, 1e9]])
    assert model.is_anomaly(rows[2000:]).mean() < 0.03
    assert model.is_anomaly(odd).all()
    assert (np.diff(model.anomaly_score(odd)) > 0).all()
    assert run_sql(model.to_sql(), pd.DataFrame(odd).add_prefix("x")) == [True] * 4


@pytest.mark.parametrize("ids", [np.arange(1500), [f"id-{n}" for n in range(1500)]], ids=["n", "s"])
def test_a_column_of_ids_leaves_new_rows_covered(ids):
    frame, labels = traffic()
    frame["id"] = ids
    model = RuleBook(normal_label="fine").fit(frame[:1000], labels[:1000])
    assert model.is_anomaly(frame[1000:])[labels[1000:] == "fine"].mean() < 0.06
    assert run_sql(model.to_sql(), frame) == model.predict(frame).tolist()


def test_identical_rows():
    frame = pd.DataFrame({"a": [1.0] * 50, "b": np.nan, "c": "x", "d": np.inf})
    model = RuleBook().fit(frame, np.zeros(50))
    assert not model.is_anomaly(frame).any()
    assert model.is_anomaly(frame.assign(a=2)).all()
    assert run_sql(model.to_sql(), frame) == [False] * 50


def test_the_best_alpha_is_the_strictest_that_is_quiet_and_accurate():
    trials = Trial(0.4, 0.0, 0.5), Trial(0.7, 0.01, 0.8), Trial(0.8, 0.02, 0.8), Trial(0.9, 0.1, 1)
    assert best_alpha(trials, 0.025) == 0.8
    assert best_alpha((*trials, Trial(0.95, 0.02, 0.6)), 0.025) == 0.8
    assert best_alpha(trials[1:], 0.001) == 0.7
    assert best_alpha((Trial(0.4, 0.0, None), Trial(0.7, 0.01, None)), 0.025) == 0.7
