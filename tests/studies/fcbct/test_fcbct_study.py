import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score

from helpers.data import load_uci
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.search.objectives import ClusteringObjective
from helpers.studies.fcbct import tuning as fcbct_tuning
from helpers.studies.fcbct import variant as fcbct_variant
from helpers.studies.fcbct.alert_rules import (
    EVENLY_SPACED,
    alert_grid,
    alert_system,
    fit_alert_system,
    left_out_alerts,
)
from helpers.studies.fcbct.cross_validation import Fold, all_folds, unit_points
from helpers.studies.fcbct.methods import comparison_models, extra_models, load_study_sets
from helpers.studies.fcbct.tuning import RANGES, candidates, nested_scores

IRIS = load_uci("iris")


def test_a_known_rule_system_is_recovered_and_a_left_out_value_is_not_seen():
    truth = EVENLY_SPACED * np.random.default_rng(0).uniform(0.9, 1.1, 14)
    grid = alert_grid({"gaussmf": truth}, steps=5).to_numpy(copy=True)
    inputs, alerts = grid[:, :2], grid[:, 2]
    fitted = alert_system("gaussmf", fit_alert_system("gaussmf", inputs, alerts))
    np.testing.assert_allclose(fitted.infer(inputs), alerts, atol=1e-3)
    honest = left_out_alerts("gaussmf", inputs, alerts, [7])
    alerts[7] = 99
    assert left_out_alerts("gaussmf", inputs, alerts, [7]) == honest


def test_the_whole_grid_has_every_combination_once():
    assert len(candidates(list(RANGES))) == np.prod([len(values) for values in RANGES.values()])
    with pytest.raises(ValueError, match="Cannot tune"):
        candidates(["colour"])


def test_nested_tuning_chooses_without_the_test_rows(monkeypatch):
    fold, seen, score_fold = Fold(0, 0), set(), fcbct_tuning.score_fold

    def watched(data, *arguments):
        seen.update(data.features.index)
        return score_fold(data, *arguments)

    monkeypatch.setattr(fcbct_tuning, "score_fold", watched)
    records = nested_scores(IRIS, fold, [{"n_clusters": 1}, {"max_iter": 5}], inner_folds=2)
    assert {record["chosen"] for record in records} == {"max_iter=5"}
    assert seen == set(fold.split(IRIS)[0].features.index)


def test_comparators_follow_fcbct_and_extras_replace_none_of_them():
    models = comparison_models(FCBCT(n_clusters=3, n_nests=10, max_iter=50, discovery_rate=0.5))
    assert (models["sada"].n_clusters, models["sada"].evaluations) == (3, 760)
    assert list(extra_models(["kmeans", "sklearn.svm:SVC"])) == ["kmeans (extra)", "SVC"]
    with pytest.raises(ValueError, match="Unknown data set"):
        load_study_sets(["mnist"])


def test_cso_runs_the_search_that_fcbct_was_given():
    fcbct = FCBCT(max_iter=8, discovery_rate=0.5, step_size=0.7, silhouette_weight=1.0)
    # With the silhouette alone, the fuzzy fitness and the crisp one are the same.
    cso = comparison_models(fcbct)["cso-both"]
    histories = [model.fit(IRIS.features, IRIS.labels).history_ for model in (cso, fcbct)]
    np.testing.assert_allclose(*histories)


@pytest.mark.parametrize("name", ["zoo", "diabetes", "iris", "vehicle", "wine", "glass"])
def test_on_real_rows_the_search_nears_or_beats_the_fitness_of_kmeans(name):
    data = load_uci(name)
    points, _ = unit_points(data, data, FCBCT().max_correlation)
    history = FCBCT().fit_points(points, data.labels.to_numpy()).history_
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


def test_the_variants_f_measures_are_the_means_over_the_folds():
    sets, models = load_study_sets(["Iris", "Wine"]), fcbct_variant.variant_and_tree()
    table = fcbct_variant.f_measures(models, sets, 1)
    assert list(table) == ["Iris", "Wine", "mean"]
    scores = []
    for train, test in (fold.split(sets["Wine"]) for fold in all_folds(1, 5, 0)):
        model = clone(models["F-CBCT+"]).set_params(random_state=len(scores))
        predicted = model.fit(train.features, train.labels).predict(test.features)
        scores.append(100 * f1_score(test.labels, predicted))
    assert table.loc["F-CBCT+", "Wine"] == pytest.approx(np.mean(scores))
