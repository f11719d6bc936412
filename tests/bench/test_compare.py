import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers.evaluation import as_dataset, compare
from helpers.evaluation.splits import folds, holdout


class Far:
    """Scores a row by one column's distance from the training mean."""

    def __init__(self, column="size"):
        self.column = column

    def fit(self, X):
        self.mean = X[self.column].mean()

    def anomaly_score(self, X):
        return (X[self.column] - self.mean).abs()

    def is_anomaly(self, X):
        return self.anomaly_score(X) > 2


METHODS = {"size": Far(), "noise": Far("noise"), "logit": LogisticRegression()}


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANOMALYBOOK_JOBS", "1")


def table(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    bad = rng.random(rows) < 0.2
    sizes = rng.normal(2.5 * bad, 1)
    return pd.DataFrame({"size": sizes, "noise": rng.normal(size=rows), "class": bad.astype(int)})


def test_means_intervals_and_tests_agree_with_a_calculation_by_hand():
    frame = table()
    result = compare(frame, METHODS, label="class")
    X, y, aucs = frame[["size", "noise"]], frame["class"], []
    for trial in result.trials.where(method="logit"):
        train, test = trial.split.train, trial.split.test
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X.iloc[train], y[train])
        far = [(X[name][test] - X[name][train].mean()).abs() for name in X]
        scores = [*far, model.decision_function(X.iloc[test])]
        aucs.append([roc_auc_score(y[test], each) for each in scores])
    aucs = pd.DataFrame(aucs, columns=list(METHODS))
    found, widening = result.table.loc[list(METHODS)], np.sqrt(1 / 15 + 1 / 4)
    assert result.table.index.tolist() == ["logit", "size", "noise"]
    np.testing.assert_allclose(found["roc_auc"], aucs.mean(), atol=1e-3)
    margins = stats.t.ppf(0.975, 14) * aucs.std() * widening
    np.testing.assert_allclose(found["roc_auc_high"] - found["roc_auc"], margins, atol=1e-3)
    gaps = aucs[["size", "noise"]].rsub(aucs["logit"], axis="index")
    plain = 2 * stats.t.sf(gaps.mean() / (gaps.std() * widening), 14)
    np.testing.assert_allclose(found["roc_auc_p"], [*plain * [1, 2], np.nan], rtol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_equal_rows_stay_in_one_fold_and_each_row_is_tested_once(seed):
    frame = table(seed, 60).sample(400, replace=True, random_state=seed, ignore_index=True)
    trials = compare(frame, [Far()], "class", repeats=1, seed=seed).trials
    assert sorted(np.concatenate([trial.split.test for trial in trials])) == list(range(400))
    for trial in trials:
        assert set(frame["size"][trial.split.train]).isdisjoint(frame["size"][trial.split.test])


def test_a_time_or_a_group_orders_the_splits_and_is_no_feature():
    frame = table().assign(host=np.arange(300) % 9)
    frame["seen"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(300) * 7 % 100, "h")
    for trial in compare(frame, [Far()], "class", time="seen").trials:
        assert frame["seen"][trial.split.train].max() < frame["seen"][trial.split.test].min()
    for trial in compare(frame, [Far()], "class", group="host").trials:
        assert set(frame["host"][trial.split.train]).isdisjoint(frame["host"][trial.split.test])
        assert list(trial.split.data.features) == ["size", "noise"]


def test_a_file_gives_the_frames_result_and_nothing_gives_the_label_away(tmp_path):
    frame = table()
    words = np.where(frame["class"], "attack", "fine")
    messy = frame.assign(id=frame.index, grp=frame["class"] * 7, **{"class": words})
    pd.concat([messy, messy[:4].assign(**{"class": ""})]).to_csv("t.csv", sep=";", index=False)
    found = compare(tmp_path / "t.csv", ["kmeans"], "class", normal="fine", repeats=1)
    expected = compare(frame, ["kmeans"], "class", repeats=1)
    pd.testing.assert_frame_equal(found.table.iloc[:, :-1], expected.table.iloc[:, :-1])
    assert all(word in repr(found) for word in ("'id' is set", "'grp' is set", "4 row(s) without"))


def test_a_copy_of_the_label_is_set_aside_though_its_type_is_category():
    frame = table().assign(kind=pd.Categorical(np.arange(300) % 3))
    frame["attack_type"] = pd.Categorical(np.where(frame["class"], "dos", "normal"))
    with pytest.warns(UserWarning, match="'attack_type' is set aside"):
        features = as_dataset(frame, "class").features
    assert features.dtypes.to_dict() == {"size": float, "noise": float, "kind": "category"}


@pytest.mark.parametrize("key", ["time", "group"])
def test_the_same_fold_counts_once_however_often_it_is_dealt(key):
    frame = table().assign(part=np.arange(300) // (60 if key == "group" else 1))
    once, often = (compare(frame, [Far()], "class", repeats=n, **{key: "part"}) for n in (1, 4))
    pd.testing.assert_frame_equal(often.table.iloc[:, :-1], once.table.iloc[:, :-1])


def test_splits_are_taken_as_they_are_and_flags_may_be_spared():
    splits = [holdout(as_dataset(table(), "class"), seed=seed) for seed in range(4)]
    result = compare(splits, METHODS, flags=False)
    aucs = [roc_auc_score(t.labels, t.scores) for t in result.trials.where(method="size")]
    assert result.table["roc_auc"]["size"] == pytest.approx(np.mean(aucs))
    assert list(result.printed()) == ["ROC AUC", "PR AUC"]


def test_a_baseline_holds_the_normal_rows_for_methods_without_labels():
    for trial in compare(table(), METHODS, "class", baseline=True, repeats=1).trials:
        assert trial.split.training_rows()[1].any() == (trial.method == "logit")


def test_several_tables_are_ranked_and_each_counts_once():
    result = compare([table(n, 100 + 40 * n) for n in range(7)], METHODS, "class", repeats=1)
    means = pd.DataFrame({name: each.table["roc_auc"] for name, each in result.by_table.items()})
    ranks = means.rank(ascending=False).mean(axis=1)
    pd.testing.assert_series_equal(
        result.table["mean_rank"], ranks.sort_values(), check_names=False
    )
    expected = 2 * stats.wilcoxon(means.loc["logit"], means.loc["noise"]).pvalue
    assert result.table["roc_auc_p"]["noise"] == pytest.approx(expected)
    (axes,) = result.plot().axes
    assert axes.collections[0].get_offsets()[:, 0].tolist() == ranks.sort_values().tolist()


def test_latex_has_the_best_in_bold_and_keeps_names_as_text():
    result = compare(table(), {"a_b & c": Far(), "noise": Far("noise")}, "class")
    lines = [line for line in result.to_latex().splitlines() if r"\pm" in line and "&" in line]
    mean, high = result.table.loc["a_b & c", ["roc_auc", "roc_auc_high"]]
    assert lines[0].startswith(
        rf"a\_b \& c & \textbf{{\boldmath {mean:.3f} $\pm$ {high - mean:.3f}}}"
    )
    assert r"\textbf" not in lines[1]
    assert r"\dagger" in lines[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": None}, "Name the column"),
        ({"label": "klass"}, "Did you mean 'class'"),
        ({"data": table().assign(**{"class": ["a", "b"] * 150})}, "Say with `normal`"),
        ({"data": table().assign(**{"class": 0})}, "needs normal and anomalous"),
        ({"data": table().assign(**{"class": [1] + [0] * 299})}, "fewer than two folds"),
        ({"methods": ["nearest"]}, "Unknown detector"),
        ({"label": table()["class"]}, "Name the column"),
        ({"folds": 3}, "Did you mean 'n_folds'"),
        ({"data": {"a": table(), "b": table().iloc[:, :2]}}, " b has no column"),
        (
            {"methods": [Far("gaps")], "data": table().assign(gaps=[np.nan, 1, 2] * 100)},
            "^Far gave",
        ),
        ({"metric": "auc"}, "must be one of"),
    ],
)
def test_a_fault_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        compare(**{"data": table(), "methods": [Far()], "label": "class"} | change)


def test_the_result_says_what_is_normal_and_doubts_a_ranking_that_is_upside_down():
    right, wrong = (compare(table(), [Far()], "class", normal=n, repeats=1) for n in (0, 1))
    share = table()["class"].mean()
    assert right.notes == [f"the table: Normal is '0'; {share:.1%} of the 300 rows are anomalies."]
    assert "Far did clearly worse than chance" in wrong.notes[-1]


def test_tables_may_differ_in_their_label_and_encoding():
    other = table(1).rename(columns={"class": "schädlich"})
    other.to_csv("other.csv", index=False, encoding="cp1252")
    methods = [LogisticRegression(C=c) for c in (1, 0.1)]
    options = {"label": {"a": "class", "b": "schädlich"}, "encoding": "cp1252", "repeats": 1}
    result = compare({"a": table(), "b": "other.csv"}, methods, **options)
    assert set(result.table.index) == {"LogisticRegression(C=1)", "LogisticRegression(C=0.1)"}
    assert "so few tables cannot reach" in result.caption


def test_a_methods_own_error_names_it():
    with pytest.raises(KeyError, match="came from Far, on the table"):
        compare(table(), [Far("weight")], "class")


def test_folds_take_a_frame():
    frame = table()
    data = as_dataset(frame, "class")
    pd.testing.assert_frame_equal(data.features, frame[["size", "noise"]])
    assert data.labels.tolist() == frame["class"].tolist()
    assert folds(frame, label="class")[0].test.tolist() == folds(data)[0].test.tolist()


@pytest.mark.parametrize(
    ("methods", "told"),
    [(["size", "noise"], "no method; all learnt"), (["size", "logit"], "logit; the others learnt")],
)
def test_the_caption_says_who_saw_the_labels(methods, told):
    chosen = {name: METHODS[name] for name in methods}
    assert told in compare(table(), chosen, "class", baseline=True, repeats=1).caption
