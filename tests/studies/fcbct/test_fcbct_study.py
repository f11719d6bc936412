from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import accuracy_score, f1_score, root_mean_squared_error
from sklearn.tree import DecisionTreeClassifier

from helpers.data import load_uci
from helpers.detectors import FCBCT, CuckooDetector
from helpers.evaluation.origin import Origin
from helpers.evaluation.trial import run_trials
from helpers.report.papers import study
from helpers.search.objectives import ClusteringObjective
from helpers.studies.fcbct import alert_rules
from helpers.studies.fcbct.grid import screen, searches
from helpers.studies.fcbct.protocol import (
    fcbct_parameters,
    folds_text,
    load_study_sets,
    matched,
    pooled_rates,
    rates,
    study_folds,
)
from helpers.studies.fcbct.rivals.centroids import CSO, SADA
from helpers.studies.fcbct.tables import literature_table
from helpers.studies.fcbct.variants import label_free_scores

IRIS, GLASS = load_uci("iris"), load_uci("glass")
ORIGIN = Origin("standard", study("fcbct").settings)


def test_the_estimators_defaults_are_the_studys_settings():
    assert FCBCT(**fcbct_parameters(ORIGIN)).get_params() == FCBCT(guard=False).get_params()


def test_base_seeds_share_no_repeat_and_nsl_kdd_may_have_part_of_one():
    sets = {"Glass": GLASS, "NSL-KDD": IRIS}
    first, second = (study_folds(sets, ORIGIN, 3, 0.4, seed) for seed in (0, 1))
    assert not {tuple(split.test) for split in first} & {tuple(split.test) for split in second}
    trials = run_trials({"tree": DecisionTreeClassifier()}, first)
    assert folds_text(trials) == "3 × 5 folds, and 2 folds on NSL-KDD"


def test_rates_equal_scikit_learns():
    split = study_folds({"Glass": GLASS}, ORIGIN, 2)[7]
    model = FCBCT(max_iter=10, random_state=split.seed, guard=False).fit(*split.training_rows())
    features, labels = split.test_rows()
    predicted, chances = model.predict(features), model.predict_proba(features)[:, 1]
    ours = rates(run_trials({"fcbct": model}, [split], answers=["chances"])[0])
    assert ours["accuracy"] == pytest.approx(100 * accuracy_score(labels, predicted))
    assert ours["f1"] == pytest.approx(100 * f1_score(labels, predicted))
    assert ours["rmse"] == pytest.approx(root_mean_squared_error(labels, chances))


def test_table_1_sets_a_measured_row_under_the_quoted_one_of_its_method():
    models = dict.fromkeys(["CNN", "unquoted"], DecisionTreeClassifier())
    trials = run_trials(models, study_folds({"Iris": IRIS}, ORIGIN, 1), answers=["chances"])
    table = literature_table({"on Iris": trials})
    [place] = table.index[table["Source"] == "measured on Iris"]
    assert table["Study"][place - 1] == "CNN-based IDS"
    assert table["Accuracy"][place] == f"{trials.table(rates)['accuracy'].mean():.2f}"


def test_shuffled_labels_cannot_be_learned():
    noise = replace(GLASS, labels=pd.Series(np.random.default_rng(0).permutation(214) % 2))
    splits = study_folds({"noise": noise}, ORIGIN, 1)
    trials = run_trials({"": FCBCT(max_iter=5, min_samples_leaf=1)}, splits, answers=["chances"])
    assert 38 < trials.table(rates)["accuracy"].mean() < 62


def test_sharing_searches_gives_each_setting_the_score_of_its_own_trial():
    ranges = {"max_iter": [9, 3], "fitness": ["silhouette", "both"], "fuzzifier": [1.5, 3.0]}
    fcbct, splits = FCBCT(n_nests=8, guard=False), study_folds({"Glass": GLASS}, ORIGIN, 1)[:2]
    table = screen(fcbct, searches(ranges), splits)
    settings = table.drop(columns="f1").to_dict("records")
    models = {n: matched(FCBCT, fcbct, **setting) for n, setting in enumerate(settings)}
    scores = run_trials(models, splits, answers=["chances"]).table(rates)
    assert len(table.drop_duplicates()) == 8
    assert table["f1"].nunique() > 2
    np.testing.assert_allclose(table["f1"], scores.groupby("method")["f1"].mean())


def test_a_known_rule_system_is_recovered():
    truth = alert_rules.EVENLY_SPACED * np.random.default_rng(0).uniform(0.9, 1.1, 14)
    grid = alert_rules.alert_grid({"gaussmf": truth}).to_numpy(copy=True)
    inputs, alerts = grid[:, :2], grid[:, 2]
    numbers = alert_rules.fit_alert_system("gaussmf", inputs, alerts)
    np.testing.assert_allclose(alert_rules.infer("gaussmf", numbers, inputs), alerts, atol=1e-3)


def test_pooled_rates_count_every_row_once():
    splits = study_folds({"Glass": GLASS, "NSL-KDD": IRIS}, ORIGIN, 2, 0.4)
    trials = run_trials({"tree": DecisionTreeClassifier()}, splits, answers=["chances"])
    pooled, first = pooled_rates(trials), trials.where(repeat=0, fold=0)
    right = np.concatenate([(trial.chances > 0.5) == trial.labels for trial in first])
    assert len(pooled) == 2
    assert pooled["accuracy"].iloc[0] == pytest.approx(100 * right.mean())


def test_memberships_that_sum_to_one_bound_the_score():
    (split, *_) = study_folds({"Glass": GLASS}, ORIGIN, 1)
    model = CuckooDetector(max_iter=5, min_cluster_size=0, guard=False).fit(
        split.training_rows()[0]
    )
    scores = label_free_scores(model, split)
    assert scores["as they are"] == pytest.approx(model.anomaly_score(split.test_rows()[0]))
    assert 0.5 < scores["summing to one"].max() <= 1 - 1 / 5
    assert (scores["half as wide"] > scores["as they are"]).all()


def test_a_matched_rival_has_fcbcts_clusters_and_budget():
    sada = matched(SADA, FCBCT(n_clusters=3, n_nests=10, max_iter=50, discovery_rate=0.5))
    assert (sada.n_clusters, sada.population, sada.evaluations) == (3, 10, 760)


def test_cso_runs_the_search_that_fcbct_was_given():
    # With the silhouette alone, the fuzzy fitness and the crisp one are the same.
    fcbct = FCBCT(max_iter=8, discovery_rate=0.5, step_size=0.7, silhouette_weight=1.0, guard=False)
    models = matched(CSO, fcbct), fcbct
    np.testing.assert_allclose(*(m.fit(IRIS.features, IRIS.labels).history_ for m in models))


@pytest.mark.parametrize("name", ["zoo", "diabetes", "iris", "vehicle", "wine", "glass"])
def test_on_real_rows_the_search_nears_or_beats_the_fitness_of_kmeans(name):
    data = load_uci(name)
    model = FCBCT(guard=False).fit(data.features, data.labels)
    points, history = model.space_.transform(model.schema_.values(data.features)), model.history_
    centroids = KMeans(5, n_init=10, random_state=0).fit(points).cluster_centers_
    [target] = ClusteringObjective(points, 5, 0.5, "psigmf")(centroids[None])
    assert history[-1] < history[0]
    assert history[0] - history[-1] > 0.75 * (history[0] - target)


def test_a_reader_can_choose_the_anomalous_classes():
    sets = load_study_sets(["wine", "Iris"], anomalous_classes=["Wine:1", "wine:2"])
    assert [data.labels.sum() for data in sets.values()] == [59 + 71, 50]
    with pytest.raises(ValueError, match="not a class"):
        load_study_sets(["Iris"], anomalous_classes=["Iris:rose"])
    with pytest.raises(ValueError, match="without a normal class"):
        load_study_sets(["Wine"], anomalous_classes=["Wine:1", "Wine:2", "Wine:3"])
    with pytest.raises(ValueError, match="Unknown data set"):
        load_study_sets(["mnist"])
