import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors.rulebook.classifier import RuleBook
from helpers.detectors.rulebook.strictness import Trial, best_alpha, periods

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
    [
        {},
        {"alpha": 0},
        {"range_check": False},
        {"anomaly_rules": False},
        {"decoys": False},
        {"max_rules": 1},
    ],
    ids=str,
)
def test_sql_and_json_decide_as_the_model_does(settings):
    model, rows = (
        RuleBook(**{"alpha": 0.95, "normal_label": "fine"} | settings).fit(*traffic()),
        awkward_rows(),
    )
    assert run_sql(model.to_sql(), rows) == model.predict(rows).tolist()
    assert run_sql(model.to_sql("anomaly"), rows) == model.is_anomaly(rows).tolist()
    assert run_sql(model.to_sql("rule"), rows) == model.apply(rows).tolist()
    assert run_sql(model.to_sql("verdict"), rows) == model.verdicts(rows).tolist()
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
        elif "no other rule applies" not in text:
            assert text.startswith(f"Rule {number}, novel: ")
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
def test_a_column_of_ids_leaves_later_rows_covered(ids):
    frame, labels = traffic()
    frame["id"] = ids
    model = RuleBook(normal_label="fine").fit(frame[:1000], labels[:1000], groups=range(1000))
    assert model.is_anomaly(frame[1000:])[labels[1000:] == "fine"].mean() < 0.06
    assert run_sql(model.to_sql(), frame) == model.predict(frame).tolist()


def test_identical_rows():
    frame = pd.DataFrame({"a": [1.0] * 50, "b": np.nan, "c": "x", "d": np.inf})
    model = RuleBook().fit(frame, np.zeros(50))
    assert not model.is_anomaly(frame).any()
    assert model.is_anomaly(frame.assign(a=2)).all()
    assert run_sql(model.to_sql(), frame) == [False] * 50


def test_known_attacks_are_told_from_novelty_and_exported_alone(model):
    rows = awkward_rows()
    verdicts, calm = model.verdicts(rows), (rows["rate"] < 0.8) & ~(rows["load"] > -0.5)
    assert set(verdicts[rows["rate"] > 0.9]) == {"known"}
    assert set(verdicts[calm & (rows[SIZE] == 1e12)]) == {"novel"}
    assert ((verdicts != "normal") == model.is_anomaly(rows)).all()
    known = verdicts == "known"
    assert run_sql(model.to_sql("anomaly", attacks_only=True), rows) == known.tolist()
    classes = np.where(known, model.predict(rows), "fine")
    assert run_sql(model.to_sql(attacks_only=True), rows) == classes.tolist()
    *attacks, otherwise = json.loads(model.to_json(attacks_only=True))
    assert attacks == json.loads(model.to_json())[: len(attacks)]
    assert otherwise["verdict"] == "normal"
    assert sum(rule["support"] for rule in [*attacks, otherwise]) == 1500
    assert "novel" not in model.to_text(attacks_only=True)


def test_reasons_for_another_list_cite_no_number():
    rows = awkward_rows()
    model = RuleBook(1, normal_label="fine").fit(*traffic())
    assert any("The nearest, rule " in text for text in model.explain(rows))
    assert not any(re.search(r"[Rr]ule \d", text) for text in model.explain(rows, numbered=False))


def test_the_order_of_rows_and_columns_changes_nothing(model):
    frame, labels = traffic()
    order = frame[SIZE].to_numpy().argsort()
    other = RuleBook(normal_label="fine").fit(frame.iloc[order, ::-1], labels[order])
    assert other.to_text() == model.to_text()
    rows = awkward_rows()
    np.testing.assert_allclose(other.anomaly_score(rows), model.anomaly_score(rows), atol=1e-9)


@pytest.mark.parametrize("unit", [1e-6, 1024])
def test_units_change_next_to_nothing(model, unit):
    def converted(frame):
        return frame.assign(**{name: frame[name] * unit for name in (SIZE, "load")})

    (frame, labels), rows = traffic(), awkward_rows()
    other = RuleBook(normal_label="fine").fit(converted(frame), labels)
    assert (other.is_anomaly(converted(rows)) == model.is_anomaly(rows)).mean() > 0.98


def host(seed, size, ports):
    """Attacks are inbound; the size and ports of normal traffic depend on the host."""
    generator = np.random.default_rng(seed)
    inbound = generator.random(2000) < 0.5
    frame = pd.DataFrame(
        {
            "inbound": np.where(inbound, "T", "F"),
            "bytes": np.rint(generator.lognormal(np.where(inbound, 5, size), 1.5)),
            "port": np.where(
                inbound, generator.integers(9999, size=2000), generator.choice(ports, 2000)
            ),
        }
    )
    return frame, inbound.astype(int)


def test_where_one_rule_suffices_the_list_travels_to_another_host():
    model = RuleBook().fit(*host(0, 7, [80, 443]))
    assert model.rules().query("applies == 'if'")["conditions"].tolist() == ["inbound = T"]
    frame, labels = host(1, 9, [22, 53, 8080])
    assert model.is_anomaly(frame).tolist() == (labels == 1).tolist()
    assert model.is_anomaly(frame.assign(bytes=1e9)).all()


def test_where_kinds_of_attack_differ_the_list_stays_open_to_a_new_kind():
    generator = np.random.default_rng(0)
    rows, kinds = generator.normal(size=(3000, 5)), np.repeat(range(6), [2000, *[200] * 5])
    rows[2000:] += 5.5 * np.eye(5)[kinds[2000:] - 1]
    model = RuleBook().fit(rows[kinds < 5], kinds[kinds < 5])
    assert (model.verdicts(rows[kinds == 5]) == "novel").mean() > 0.9
    assert model.is_anomaly(generator.normal(size=(2000, 5))).mean() < 0.03
    assert (
        RuleBook(0).fit(rows[kinds < 5], kinds[kinds < 5]).is_anomaly(rows[kinds == 5]).mean() < 0.1
    )


def test_drift_between_periods_loosens_the_rules():
    generator = np.random.default_rng(0)
    time = generator.permutation(3000)
    rows = generator.normal(size=(3000, 3)) + np.outer(time, [0, 0, 0.005])
    at_random, by_time = (RuleBook().fit(rows, np.zeros(3000), groups) for groups in (None, time))
    assert by_time.alpha_ < at_random.alpha_
    with pytest.raises(ValueError, match="inconsistent numbers"):
        RuleBook().fit(rows, np.zeros(3000), time[1:])


def test_a_category_is_checked_only_if_later_periods_bring_no_new_values():
    time = np.arange(1000)
    frame = pd.DataFrame({"version": (time // 50).astype(str), "site": (time % 20).astype(str)})
    new = pd.DataFrame({"version": ["new", "3"], "site": ["3", "new"]})
    assert RuleBook(0).fit(frame, np.zeros(1000)).is_anomaly(new).tolist() == [True, True]
    assert RuleBook(0).fit(frame, np.zeros(1000), time).is_anomaly(new).tolist() == [False, True]


def test_periods_keep_groups_whole_and_need_normal_rows_on_both_sides():
    everyone = np.ones(6, dtype=bool)
    assert periods([5, 1, np.nan, 1, 2, 9], everyone, 2).tolist() == [1, 0, 1, 0, 0, 1]
    assert periods(list("aaaaab"), everyone, 2).tolist() == [0, 0, 0, 0, 0, 1]
    assert periods(list("aaaaab"), np.arange(6) < 5, 2) is None


def test_corrupt_normal_rows_do_not_widen_the_range_check():
    sizes = np.append(
        np.sort(np.random.default_rng(0).normal(1000, 100, 295)), [1e6, 1e9, 1e12, -1e9, np.inf]
    )
    model = RuleBook().fit(sizes[:, None], np.zeros(300))
    assert model.is_anomaly([[1000], [1e5], [-1e5]]).tolist() == [False, True, True]


def test_a_wide_sparse_table_does_not_fail_its_range_check():
    rows = (np.random.default_rng(0).random((400, 300)) < 0.002).astype(float)
    model = RuleBook(0).fit(rows[:200], np.zeros(200))
    assert not model.is_anomaly(rows[200:]).any()
    assert model.is_anomaly(1000 * np.eye(300)).all()


@pytest.mark.parametrize(("attacks", "flagged"), [(0.35, True), (0.1, False)])
def test_a_mixed_region_is_flagged_if_enough_of_it_is_attacks(attacks, flagged):
    frame = pd.DataFrame({"service": np.repeat(["web", "mail", "dns", "ssh"], 500)})
    labels = (np.arange(2000) < 500 * attacks).astype(int)
    assert RuleBook().fit(frame, labels).is_anomaly(frame[::500]).tolist() == [flagged, 0, 0, 0]


def test_where_most_attacks_are_plain_a_mixed_region_would_lower_f1():
    frame = pd.DataFrame(
        {"service": np.repeat(["web", "mail", "dns", "ssh"], [100, 900, 500, 500])}
    )
    labels = np.repeat([0, 1, 0], [65, 935, 1000])
    flags = RuleBook(0).fit(frame, labels).is_anomaly(frame)
    assert flags.tolist() == (frame["service"] == "mail").tolist()
    assert f1_score(labels, flags) > f1_score(labels, flags | (frame["service"] == "web"))


def test_a_mislabelled_row_gets_no_rule_of_its_own():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(600, 5))
    labels = (rows[:, 0] > 1.3) ^ (generator.random(600) < 0.02)
    assert (RuleBook().fit(rows, labels.astype(int)).rules()["verdict"] == "known").sum() == 1


def test_on_overlapping_classes_its_flags_beat_a_trees():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(8000, 5))
    labels = (rows[:, :2].sum(axis=1) + generator.normal(0, 1.5, 8000) > 3).astype(int)
    book, tree = (
        f1_score(labels[2000:], learner.fit(rows[:2000], labels[:2000]).predict(rows[2000:]))
        for learner in (RuleBook(), DecisionTreeClassifier(max_leaf_nodes=30, random_state=0))
    )
    assert book > tree + 0.03


@pytest.mark.parametrize(("copies", "flagged"), [(3, True), (9, True), (60, False)])
def test_a_few_odd_rows_in_a_baseline_do_not_make_their_category_normal(copies, flagged):
    ports = np.repeat(["443", "80", "22", "6667"], [1200, 600, 200, copies])
    model = RuleBook(0).fit(pd.DataFrame({"port": ports}), np.zeros(len(ports)))
    assert model.is_anomaly(pd.DataFrame({"port": ["22", "6667"]})).tolist() == [False, flagged]


def test_a_long_tail_of_rare_categories_stays_normal():
    users = np.append(
        np.repeat(["ann", "bob"], 5000), np.repeat(np.arange(40), np.arange(40) // 4 + 3)
    )
    frame = pd.DataFrame({"user": users})
    assert 0 < RuleBook(0).fit(frame, np.zeros(len(frame))).is_anomaly(frame).mean() <= 0.005


def test_grades_rank_better_than_the_bare_rules():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(4000, 4))
    labels = (rows[:, :3].sum(axis=1) + generator.normal(0, 0.5, 4000) > 2.5).astype(int)
    graded, bare = (RuleBook(graded=g).fit(rows[:1000], labels[:1000]) for g in (True, False))
    assert (graded.is_anomaly(rows) == bare.is_anomaly(rows)).all()
    precision = [
        average_precision_score(labels[1000:], m.anomaly_score(rows[1000:])) for m in (graded, bare)
    ]
    assert precision[0] > precision[1] + 0.15


def test_alpha_is_the_strictest_quiet_one_unless_it_gains_nothing():
    def best(*detections, budget=0.025, attacks=10_000):
        trials = tuple(Trial(n / 5, n / 100, found) for n, found in enumerate(detections))
        return best_alpha(trials, budget, attacks)

    assert best(0.3, 0.5, 0.8, 1.0) == 0.4
    assert best(0.3, 0.8, 0.8, 1.0) == 0.4
    assert best(1.0, 1.0, 1.0, 1.0) == 0
    assert best(0.8, 0.5, 0.8, 1.0) == 0
    assert best(0.6, 0.7, 0.8, attacks=16) == 0
    assert best(None, None, None, budget=0.01, attacks=0) == 0.2
