import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from helpers.analysis import source
from helpers.analysis.archive import load_model
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.source import Source
from helpers.data.kdd import KDD_FEATURES
from helpers.data.tables import files, open_table
from helpers.detectors import IFRSCAD


def features(result):
    return {
        column.name for column in load_model(result.model).columns if column.role != "set aside"
    }


def test_without_labels_the_planted_rows_come_first(run, make_flows):
    result = run(make_flows(attacks=2))
    assert np.flatnonzero(result.flags).tolist() == [198, 199]
    assert "ensemble (the default without labels)" in result.said
    assert run(make_flows(), "--alert-rate", 0.1).flags.sum() == 20


@pytest.mark.parametrize("method", ["ensemble", "dbscan", "rulebook"])
def test_the_false_alarm_rate_holds_on_new_normal_rows(run, make_flows, method):
    baseline, new = make_flows(1000), make_flows(2000, seed=1)
    rate = run(new, "--train", baseline, "--alert-rate", 0.05, "--method", method).flags.mean()
    assert rate <= 0.07
    assert rate >= 0.03 or method == "rulebook"  # Rows inside its rules tie.


@pytest.mark.parametrize("baseline", [False, True])
def test_the_alert_rate_holds_on_wide_rows_that_training_did_not_see(run, baseline):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 60)).round(3)).add_prefix("x")
    options = ["--train", rows[:600]] if baseline else ["--max-train-rows", 200]
    result = run(rows[600:], "--method", "gmm", "--alert-rate", 0.03, "--no-report", *options)
    assert result.flags.mean() == pytest.approx(0.03, abs=0.02 if baseline else 0.001)


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_the_sample_shares_no_seed_with_simulated_data(tmp_path, seed):
    pd.DataFrame({"u": np.random.default_rng(seed).random(5000)}).to_csv(tmp_path / "a.csv")
    sample = draw_sample(Source([open_table(tmp_path / "a.csv")]), 500, None)
    assert sample.batches[0].numbers("u").values.mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("method", ["ensemble", "rulebook"])
def test_the_order_of_a_baselines_rows_changes_nothing(run, make_flows, method):
    baseline, new = make_flows(), make_flows(30, 2, seed=1)
    first, second = (
        run(new, "--train", rows, "--method", method).scores
        for rows in (baseline, baseline.sort_values("bytes"))
    )
    assert first.equals(second)
    assert first["is_anomaly"][-2:].all()


def test_the_rule_book_describes_a_baseline_in_rules(run, make_flows):
    result = run(make_flows(30, 2, seed=1), "--train", make_flows(), "--method", "rulebook")
    assert result.flags[-2:].all()
    assert load_model(result.model).detector.to_text()


def test_ifrscad_is_the_papers_method(run, make_flows):
    known, new = make_flows(attacks=20), make_flows(50, 5, seed=1)
    result = run(new, "--train", known, "--label", "label", "--method", "ifrscad")
    columns = ["bytes", "seconds", "service"]
    papers = IFRSCAD(normal_label="normal").fit(known[columns], known["label"])
    np.testing.assert_allclose(result.scores["anomaly_score"], papers.anomaly_score(new[columns]))
    assert isinstance(load_model(result.model).detector, IFRSCAD)


def test_a_baseline_with_labels_is_learnt_from_its_normal_rows(run, make_flows):
    arguments = ["--train", make_flows(attacks=60), "--label", "label", "--method", "gmm"]
    result = run(make_flows(30, 5, seed=1).drop(columns="label"), *arguments)
    assert "trained on 140 normal rows" in result.said
    assert result.flags[-5:].all()
    assert "Metrics" not in result.said


def test_metrics_agree_with_scikit_learn_and_skip_unlabelled_rows(run, make_flows):
    flows = make_flows(attacks=20)
    flows.loc[:9, "label"], flows.loc[10:14, "label"] = "", "attack"
    result = run(flows, "--label", "label")
    scores = result.scores[10:]
    truth = scores["label"] == "attack"
    assert f"ROC AUC {roc_auc_score(truth, scores['anomaly_score']):.4f}" in result.said
    assert f"Recall {recall_score(truth, scores['is_anomaly']):.4f}" in result.said
    assert "The 10 without a label are left out" in result.report
    assert "scored out of fold" in result.report


@pytest.mark.parametrize("method", ["rulebook", "ifrscad"])
@pytest.mark.parametrize("own_baseline", [False, True])
def test_random_labels_cannot_be_learnt_even_from_copies(run, tmp_path, method, own_baseline):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(150, 4))).add_prefix("x").assign(y=rng.integers(0, 2, 150))
    rows = pd.concat([rows] * 3)
    baseline = ["--train", rows] if own_baseline else []
    scores = run(rows, "--label", "y", "--method", method, *baseline).scores
    assert abs(roc_auc_score(scores["y"] == "1", scores["anomaly_score"]) - 0.5) < 0.15
    assert scores.groupby("x0")["anomaly_score"].nunique().max() == 1


def test_a_model_says_when_it_meets_its_own_training_file(run, make_flows):
    flows = make_flows(attacks=20)
    model = run(flows, "--label", "label").model
    new = make_flows(50, 5, seed=1)
    said = run(pd.concat([new, flows[:30]]), "--model", model).said
    assert "The model learnt the class of 30 of these rows" in said
    assert "45 rows are normal" in said
    assert "too good" not in run(new, "--model", model).said


def test_a_saved_model_takes_another_alert_rate(run, make_flows):
    flows = make_flows()
    assert run(flows, "--model", run(flows).model, "--alert-rate", 0.2).flags.sum() == 40


def test_the_answers_of_known_data_sets_are_never_features(run, tmp_path):
    rng = np.random.default_rng(0)
    kdd = pd.DataFrame(rng.integers(0, 9, (60, 41))).astype(str)
    kdd[1], kdd[41], kdd[42] = "tcp", ["normal", "smurf"] * 30, rng.integers(0, 22, 60)
    kdd.to_csv(tmp_path / "KDDTest+.txt", header=False, index=False)
    for options in ([], ["--label", "class", "--method", "gmm"], ["--numeric", "difficulty"]):
        assert features(run(tmp_path / "KDDTest+.txt", *options)) <= set(KDD_FEATURES)
    beth = pd.DataFrame(rng.integers(0, 2, (60, 3)), columns=["argsNum", "sus", "evil"])
    assert features(run(beth)) == features(run(beth, "--label", "evil")) == {"argsNum"}


def test_the_publishers_files(run, real_data):
    result = run(real_data / "nsl-kdd" / "KDDTest-21.txt", "--label", "class", "--method", "kmeans")
    assert "2,152 rows are normal" in result.said


def test_the_sample_is_even_ignores_batching_and_keeps_a_rare_class(tmp_path, monkeypatch):
    rows = pd.DataFrame({"n": np.arange(5000), "y": "normal"})
    rows.loc[[1234, 4321], "y"] = "rare"
    rows.to_csv(tmp_path / "a.csv", index=False)

    def drawn():
        sample = draw_sample(Source([open_table(tmp_path / "a.csv")]), 400, "y")
        assert (sample.source.size, sample.classes) == (5000, {"normal": 4998, "rare": 2})
        return np.concatenate([rows.numbers("n").values for rows in sample.batches])

    whole = drawn()
    monkeypatch.setattr(files, "BATCH_BYTES", 3000)
    monkeypatch.setattr(source, "SMALL_BATCH_BYTES", 0)
    assert drawn().tolist() == whole.tolist() == sorted(set(whole))
    assert len(whole) == 400
    assert {1234, 4321} <= set(whole)
    assert np.histogram(whole, 4)[0].min() > 75


def test_training_rows_inside_another_file_are_scored_out_of_fold(run, make_flows):
    known, new = make_flows(attacks=10), make_flows(attacks=10, seed=1)
    options = ("--train", known, "--label", "label")
    assert "200 rows were used in training" in run(pd.concat([new, known]), *options).said
    assert "50 rows were used in training" in run(known[-50:], *options).said
    assert "3 rows were used in training" in run(pd.concat([new, known[:3]]), *options).said
    assert "out of fold" not in run(new, *options).said


@pytest.mark.parametrize("method", ["fcbct-plus", "dbscan"])
@pytest.mark.parametrize("share", [0.3, 0.8])
def test_overlap_does_not_reveal_random_labels(run, method, share):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(600, 8))).add_prefix("x").assign(y=rng.integers(0, 2, 600))
    start = round(300 * (1 - share))
    today = rows[start : start + 300].sample(frac=1, random_state=0).round(12)
    scores = run(today, "--train", rows[:300], "--label", "y", "--method", method).scores
    assert roc_auc_score(scores["y"] == "1", scores["anomaly_score"]) < 0.6


def test_a_reason_cites_the_saved_rules(run, make_flows):
    result = run(make_flows(attacks=20), "--label", "label")
    saved = run(make_flows(attacks=20), "--model", result.model)
    assert result.text()["reason"][-20:].equals(saved.text()["reason"][-20:])


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "names", [[f"c{n}" for n in range(43)], [*KDD_FEATURES, "kind", "last_flag"]]
)
def test_the_answers_of_a_renamed_copy_of_kdd_are_never_features(run, tmp_path, names, index):
    kdd = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (60, 43))).astype(str)
    kdd[1], kdd[3], kdd[41] = ["tcp", "udp"] * 30, ["SF", "S0"] * 30, ["normal", "smurf"] * 30
    kdd.to_csv(tmp_path / "copy.csv", header=names, index=index)
    assert features(run(tmp_path / "copy.csv", "--method", "kmeans")) == set(names[:41])


def test_a_crowd_of_equal_rows_is_not_flagged_for_being_the_smaller_one(run):
    rows = pd.DataFrame({"event": ["login"] * 52 + ["logout"] * 48})
    result = run(rows)
    assert not result.flags.any()
    assert "Tied scores" in result.said
    assert run(rows, "--model", result.model, "--alert-rate", 0.4).flags.sum() == 48


def test_equal_glaring_rows_are_flagged_beyond_the_rate(run, make_flows):
    flows = make_flows(1000)
    flows.loc[:9] = ["http", 9e8, 5.0, "normal"]
    assert np.flatnonzero(run(flows, "--alert-rate", 0.001).flags).tolist() == list(range(10))


def test_a_rare_normal_row_that_recurs_is_judged_by_the_saved_rules(run, make_flows):
    known = make_flows(attacks=20)
    known.loc[0, "service"] = "ntp"
    today = pd.concat([make_flows(50, seed=1), *[known[:1]] * 40])
    result = run(today, "--train", known, "--label", "label")
    assert result.scores.equals(run(today, "--model", result.model).scores)
    assert "out of fold" not in result.said


def test_a_small_wide_baseline_gives_nearly_the_rate_asked_for(run):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2300, 30)).round(3)).add_prefix("x")
    result = run(rows[300:], "--train", rows[:300], "--alert-rate", 0.05, "--no-report")
    assert result.flags.mean() == pytest.approx(0.05, abs=0.015)


def test_a_long_tail_of_hosts_does_not_raise_a_baselines_threshold(run):
    rng = np.random.default_rng(0)
    hosts = [f"h{number}" for number in rng.zipf(1.8, 4500)]
    rows = pd.DataFrame({"host": hosts, "bytes": rng.lognormal(7, 1, 4500).round()})
    assert 0.004 < run(rows[1500:], "--train", rows[:1500], "--no-report").flags.mean() < 0.02


def test_an_amount_in_hours_and_minutes_is_no_time_of_day(run, make_flows):
    lengths = [f"0:{minutes:02}:10" for minutes in np.random.default_rng(0).integers(1, 9, 199)]
    result = run(make_flows().assign(call_length=["19:12:44", *lengths]), "--no-report")
    assert result.scores["anomaly_score"].idxmax() == 0


@pytest.mark.parametrize(
    ("name", "written"),
    [("size", hex), ("wait", lambda n: f"PT{n // 3600}H{n % 3600 // 60}M{n % 60}S")],
    ids=["hexadecimal", "ISO duration"],
)
def test_an_amount_scores_alike_in_another_notation(run, make_flows, name, written):
    amounts = [90_000_000, *np.random.default_rng(0).integers(100, 900, 199).tolist()]
    plain, other = (
        run(make_flows(200).assign(**{name: cells}), "--no-report").scores["anomaly_score"]
        for cells in (amounts, [*map(written, amounts)])
    )
    assert other.idxmax() == 0
    np.testing.assert_allclose(other, plain)


@pytest.mark.parametrize("options", [[], ["--method", "gmm"], ["--label", "label"]])
def test_the_saved_detector_flags_what_the_command_flags(run, make_flows, options):
    flows = make_flows(400, attacks=8)
    model = run(flows, "--alert-rate", 0.05, *options).model
    flags, detector = run(flows, "--model", model).flags, load_model(model).detector
    assert flags.sum() >= 8
    assert detector.is_anomaly(flows[detector.feature_names_in_]).tolist() == flags.tolist()
