"""The BETH protocol and its metrics, against libraries, plain forms and hand calculations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from statsmodels.stats.contingency_tables import mcnemar

from helpers.data.beth import beth_dataset
from helpers.data.stand_ins import simulate_beth
from helpers.detectors import make_detector
from helpers.evaluation.origin import Origin
from helpers.report.papers import study
from helpers.studies.beth import limits as beth_limits
from helpers.studies.beth import metrics as beth_metrics
from helpers.studies.beth.claims import conclusions
from helpers.studies.beth.embedding import embed_events
from helpers.studies.beth.models import BENCHMARK, CLUSTERING, paper_models
from helpers.studies.beth.protocol import Benchmark, fits, study_seeds
from helpers.studies.beth.readings import at_once

ORIGIN = Origin("standard", study("beth").settings, study("beth").settings)


@pytest.fixture(scope="module")
def beth():
    return beth_dataset(simulate_beth((600, 300, 300), distinct=60))


@pytest.fixture(params=range(3))
def tied(request):
    """Events with some labels missing, and two models' heavily tied scores."""
    generator = np.random.default_rng(request.param)
    truth = generator.random(400) < 0.4
    labels = pd.Series(truth, dtype="Int64").mask(generator.random(400) < 0.2)
    events = pd.DataFrame(
        {"sus": labels, "evil": labels, "processId": generator.integers(12, size=400)}
    )
    return events, pd.DataFrame({name: generator.poisson(2 + 2 * truth) / 7 for name in "ab"})


def labelled(events, values):
    known = events["evil"].notna()
    return events["evil"][known].to_numpy(dtype=bool), values[known].to_numpy()


def test_scores_are_those_of_a_plain_fit(beth):
    train = beth.train.iloc[::2].drop(columns="threadId")
    benchmark = Benchmark(beth, ORIGIN)
    trials = benchmark.trials({"model": "kmeans"}, without=["threadId"], train=slice(0, None, 2))
    plain = make_detector("kmeans", random_state=42).fit(train)
    for name, split in ("validation", beth.validation), ("test", beth.test):
        ours = benchmark.scores(trials, name)
        np.testing.assert_allclose(ours["model"], plain.anomaly_score(split[train.columns]))


@pytest.mark.parametrize("base", [0, 1])
def test_the_calls_that_the_paper_gives_are_made_literally_with_any_base_seed(beth, base):
    models = paper_models(ORIGIN)
    del models["VAE-DoSE"]
    benchmark, seeds = Benchmark(beth, ORIGIN), study_seeds(ORIGIN, base, 2)
    runs = benchmark.as_published(models, seeds)
    scaler = StandardScaler().fit(beth.train)
    train, test = scaler.transform(beth.train), scaler.transform(beth.test)
    forest = IsolationForest(contamination=0.001, random_state=42)
    expected = {
        "K-Means": KMeans(2, random_state=42).fit(train).transform(test).min(axis=1),
        "Gaussian mixture": -GaussianMixture(2, random_state=42).fit(train).score_samples(test),
        "Isolation Forest": -forest.fit(train).score_samples(test),
    }
    for seed in seeds:
        ours = benchmark.scores(runs).xs(seed, axis="columns", level="seed")
        np.testing.assert_allclose(ours[list(expected)], pd.DataFrame(expected), rtol=1e-6)
    assert runs.origin.changed == {"models": ["VAE-DoSE"]}


def test_fits_say_what_they_saw(beth):
    models = {
        "asked": make_detector("ward", max_samples=100, guard=False),
        "all": make_detector("dbscan", max_samples=None, guard=False),
        "forced": make_detector("ward", max_distinct=10, guard=False),
        "supervised": DecisionTreeClassifier(),
    }
    table = fits(Benchmark(beth, ORIGIN).trials(models))
    assert table["rows fitted"][["asked", "all"]].tolist() == [100, 600]
    notes = ["sample", "", "sample: too many distinct rows", "learns from sus labels"]
    assert table["note"].tolist() == notes
    assert "max_samples=100" in table.loc["asked", "settings"]


def test_each_seed_is_its_own_fit(beth):
    benchmark = Benchmark(beth, ORIGIN)
    model = make_detector("iforest", n_estimators=3, random_state=2, guard=False)
    runs = benchmark.aucs(benchmark.trials({"forest": model}, [1, 2]))
    scores = model.fit(beth.train).anomaly_score(beth.test)
    first, second = runs.loc["forest", "test evil ROC AUC"]
    assert first != second == pytest.approx(roc_auc_score(beth.events["test"]["evil"], scores))


def test_the_trapezoid_can_fall_below_average_precision_or_exceed_it():
    labels = pd.Series([0, 1, 1, 1])
    scores = pd.DataFrame({"false alarm first": [2.0, 1, 1, 1], "all tied": 1.0})
    assert beth_metrics.trapezoid_aucs(labels, scores).tolist() == [0.375, 0.875]
    assert beth_metrics.auc_table(labels, scores)["PR AUC"].tolist() == [0.75, 0.75]


def test_evil_is_undefined_in_validation(beth):
    benchmark = Benchmark(beth, ORIGIN)
    aucs = benchmark.aucs(
        benchmark.with_one_rule(benchmark.trials({"model": "kmeans"})), papers=False
    )
    assert aucs.shape == (2, 8)
    assert aucs.filter(like="validation evil").isna().all(axis=None)
    events = beth.events["test"]
    expected = roc_auc_score(events["evil"], events["userId"] >= 1000)
    assert aucs.loc["One rule", "test evil ROC AUC"] == pytest.approx(expected)


def test_a_label_that_no_event_has_gives_no_number(tied):
    events, scores = tied
    events["evil"] = pd.Series(pd.NA, events.index, dtype="Int64")
    flags = scores > 0.5
    tables = [
        beth_metrics.flag_table(events["evil"], flags),
        beth_limits.per_process_aucs(events, "evil", scores),
        beth_limits.paired_leads(events, "evil", scores, "a", 5, 0).drop(columns="metric"),
        beth_limits.at_prevalences(events["evil"], scores, flags, [0.01]),
        beth_limits.two_stages(events["evil"], flags["a"], scores, flags),
    ]
    assert all(table.isna().all(axis=None) for table in tables)
    assert beth_metrics.curves(events["evil"], scores).empty


def test_aucs_and_curves_match_scikit_learn(tied):
    events, scores = tied
    truth, values = labelled(events, scores["b"])
    expected = [roc_auc_score(truth, values), average_precision_score(truth, values)]
    assert beth_metrics.auc_table(events["evil"], scores).loc["b"].tolist() == pytest.approx(
        expected
    )
    line = beth_metrics.curves(events["evil"], scores).query("model == 'b'")
    roc_area = np.trapezoid(line["recall"], line["false-positive rate"])
    assert [roc_area, (line["recall"].diff() * line["precision"]).sum()] == pytest.approx(expected)


def test_ties_are_in_for_table_2_and_out_for_the_validation_threshold(beth):
    scores = pd.DataFrame({"model": [0.0, 0, 0, 1, 2]})
    assert beth_metrics.flag_top(scores, 0.6)["model"].all()
    assert beth_metrics.flag_top(scores, 0.6, ties=False)["model"].sum() == 2
    benchmark = Benchmark(replace(beth, validation=beth.test), ORIGIN)
    trials = benchmark.with_one_rule(benchmark.trials({"model": "kmeans"}))
    # Nothing lies above the highest validation score, but the rule has no threshold.
    assert benchmark.flags(trials, 100).sum().tolist() == [0, beth.test["is_regular_user"].sum()]


def test_operating_points_match_scikit_learn(tied):
    events, scores = tied
    flags = beth_metrics.flag_top(scores, 0.4)
    row = beth_metrics.operating_points(events, flags).loc["a"]
    expected = precision_recall_fscore_support(*labelled(events, flags["a"]), average="binary")
    assert row.filter(like="evil").tolist() == pytest.approx(expected[:3])
    assert row["alerts"] == flags["a"].sum()


def test_false_positive_rates_by_hand():
    labels = [1] * 8 + [0, 1, 0, 0, 1, 0]
    events = pd.DataFrame({"sus": labels, "evil": labels})
    scores = pd.DataFrame({"model": -np.arange(14.0)})
    rates = beth_metrics.by_label(beth_metrics.false_positive_rates, events, scores)
    assert rates.loc["model"].tolist() == [0, 0.25, 0, 0.25]


def test_mcnemar_matches_statsmodels(tied):
    events, scores = tied
    truth, flags = labelled(events, scores > 0.4)
    table = pd.crosstab(flags[:, 0] == truth, flags[:, 1] == truth)
    pair = beth_metrics.mcnemar_pairs(events["sus"], scores > 0.4).iloc[0]
    assert pair["only first right"] == table.loc[True, False]
    assert pair["p"] == pytest.approx(mcnemar(table).pvalue)


def test_one_busy_process_has_one_vote():
    events = pd.DataFrame(
        {"hostName": list("aaaaaab"), "processId": [1, 1, 1, 1, 2, 3, 1], "evil": [1] * 5 + [0] * 2}
    )
    scores = pd.DataFrame({"model": [9.0, 9, 9, 9, 1, 2, 3]})
    assert beth_limits.per_process_aucs(events, "evil", scores).loc["model", "ROC AUC"] == 0.5
    assert list(beth_limits.concentration(events, "evil").values()) == [4, 2, 5, 0.8]


def test_reweighting_equals_repeating_the_benign_events(tied):
    events, scores = tied
    truth, values = labelled(events, scores["a"])
    times = np.where(truth, 1, 50)
    truth, values = truth.repeat(times), values.repeat(times)
    row = beth_limits.at_prevalences(events["evil"], scores, scores > 0.5, [truth.mean()]).iloc[0]
    alerts = values > 0.5
    assert row.tolist() == pytest.approx(
        [truth[alerts].mean(), 1e6 * alerts.mean(), average_precision_score(truth, values)]
    )


def test_resampled_aucs_equal_those_of_the_copied_processes(tied):
    events, scores = tied
    truth, values = labelled(events, scores["a"])
    groups = labelled(events, events["processId"])[1]
    ours = beth_limits.resampled_aucs(truth, values, groups, 4, seed=3)
    draws = np.random.default_rng(3).multinomial(12, np.full(12, 1 / 12), 4)
    for aucs, times in zip(ours, draws, strict=True):
        copies = truth.repeat(times[groups]), values.repeat(times[groups])
        assert aucs == pytest.approx([roc_auc_score(*copies), average_precision_score(*copies)])


@pytest.mark.filterwarnings("error")
def test_pairing_finds_a_lead_that_each_models_own_interval_would_hide():
    generator = np.random.default_rng(0)
    events = pd.DataFrame({"processId": range(60), "evil": [1] * 6 + [0] * 54})
    noise = generator.normal(size=60)
    scores = pd.DataFrame({"a": noise + events["evil"], "b": noise + 1.3 * events["evil"]})
    leads = beth_limits.paired_leads(events, "evil", scores, "a", 1000, 0)
    a, b = (row for _, row in leads.query("metric == 'ROC AUC'").iterrows())
    own = beth_limits.resampled_aucs(
        events["evil"].to_numpy(bool), scores["a"], np.arange(60), 1000, 0
    )
    assert np.isnan(own).any()  # Some resamples lack an attack.
    assert b["AUC"] < np.nanquantile(own[:, 0], 0.975)
    assert 0 < b["low"] < b["measured"] == pytest.approx(b["AUC"] - a["AUC"])


def test_the_busiest_process_is_that_with_the_most_labelled_events():
    events = pd.DataFrame({"processId": [1, 1, 1, 2, 2, 3], "evil": [0, 0, 0, 1, 1, 1]})
    assert beth_limits.without_busiest(events, "evil")["processId"].tolist() == [1, 1, 1, 3]


def test_each_host_validates_once_and_never_trains_then(beth):
    held = []
    for other in beth_limits.host_splits(beth, 3):
        train, validation = (other.events[split]["hostName"] for split in ("train", "validation"))
        assert set(train).isdisjoint(validation)
        assert other.train["threadId"].equals(other.events["train"]["threadId"])
        assert len(train) + len(validation) == 900
        held += list(validation.unique())
    assert sorted(held) == sorted(
        {*beth.events["train"]["hostName"], *beth.events["validation"]["hostName"]}
    )
    nameless = beth.events | {"train": beth.events["train"].drop(columns="hostName")}
    assert not list(beth_limits.host_splits(replace(beth, events=nameless), 3))


def test_the_bounds_enclose_every_mix_of_the_models_readings():
    generator = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([CLUSTERING + BENCHMARK, [42]], names=["model", "seed"])
    columns = [
        f"{task} {auc} AUC"
        for task in ("validation sus", "test sus", "test evil")
        for auc in ("ROC", "PR")
    ]
    tables = [pd.DataFrame(generator.random((7, 6)), index, columns) for _ in range(3)]
    low, high = (
        pd.Series(conclusions(at_once(tables, favourable=side).droplevel("seed")))
        for side in (False, True)
    )
    for picks in generator.integers(3, size=(20, 7)):
        mix = pd.concat(tables[pick].iloc[[row]] for row, pick in enumerate(picks))
        assert pd.Series(conclusions(mix.droplevel("seed"))).between(low, high).all()


def test_an_rbf_affinity_can_give_the_regular_user_a_cluster_and_neighbours_do_not():
    beth = beth_dataset(simulate_beth((8000, 4000, 50), distinct=1000))
    book, benchmark = paper_models(ORIGIN)["Spectral"], Benchmark(beth, ORIGIN)
    rbf = paper_models(ORIGIN.with_settings(gamma=1 / 8))["Spectral"]
    areas = benchmark.aucs(benchmark.trials({"book": book, "rbf": rbf}))["validation sus PR AUC"]
    assert areas["rbf"] < 0.3 < 0.7 < areas["book"]


def test_two_stages_by_hand():
    labels, gate = pd.Series([1, 1, 0, 0]), pd.Series([True, False, False, False])
    scores = pd.DataFrame({"model": [-2.0, -1.0, 5.0, -3.0]})
    row = beth_limits.two_stages(labels, gate, scores, scores > -2.5).loc["model"]
    assert row.tolist() == [0.5, 0.75, 1, 0.5, 1, 0]


def test_a_map_counts_every_event_and_keeps_the_rare_class(beth):
    labels = beth.events["validation"][["sus", "evil"]]
    whole, few = (embed_events(beth.train, beth.validation, labels, n, 30, 0) for n in (999, 3))
    assert whole.groupby("sus")["events"].sum().to_dict() == labels["sus"].value_counts().to_dict()
    assert len(few[["x", "y"]].drop_duplicates()) == 3
    assert set(few["sus"]) == {0, 1}
