"""The kinds of fault that users of anomaly detectors meet."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.archive import load_model
from helpers.detectors import DETECTORS, VARIANTS

METHODS = [*DETECTORS, *VARIANTS]
SUPERVISED = ("fcbct", "fcbct-plus", "ifrscad", "rulebook")


def roles(run):
    return {column.name: column.role for column in load_model(run.model).columns}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_on_awkward_rows(run, make_flows, method):
    known = make_flows(attacks=12 if method in SUPERVISED else 0).assign(sensor=7)
    usual = {"service": "http", "bytes": 1000, "seconds": 5, "label": "normal", "sensor": 7}
    known.loc[:49] = list(usual.values())
    known.loc[50:51, "seconds"] = np.nan
    changes = [
        *[{}] * 50,
        {"service": "irc"},
        {"service": "gopher"},
        {"seconds": np.nan},
        {"seconds": np.inf},
        {"seconds": -np.inf},
        {"bytes": 110_000},
    ]
    new = pd.DataFrame([usual | change for change in changes])
    first = run(new, "--train", known, "--label", "label", "--method", method)
    batch = first.scores
    score = batch["anomaly_score"]

    # Awkward cells get finite scores, and identical rows one score and no flag.
    assert np.isfinite(score).all()
    assert score[:50].nunique() == 1
    assert not batch["is_anomaly"][:50].any()
    assert (score[53:] >= score[0]).all()
    # An unseen category is not taken for a known one, and all unseen ones are alike.
    assert score[50] == score[51]
    # Isolation trees cut only where training varied, and DoSE also finds a good fit odd.
    assert score[50] > score[0] or method in ("iforest", "vae-dose")
    assert "a value of 'service' that training did not see, such as" in first.said
    # Reasons go with flags, and name the one column that was changed.
    assert (batch["reason"] != "").equals(batch["is_anomaly"])
    assert batch["is_anomaly"][55] or method == "iforest"
    for change, flagged, reason in zip(changes, batch["is_anomaly"], batch["reason"], strict=True):
        assert not flagged or next(iter(change)) in reason

    # The saved model gives the same results: for the batch, and for a row alone.
    assert run(new, "--model", first.model).text().equals(first.text())
    for row in (50, 55):
        alone = run(new[row : row + 1], "--model", first.model, "--no-report").scores
        assert alone["anomaly_score"][0] == pytest.approx(score[row], rel=1e-9)
        assert alone["reason"][0] == batch["reason"][row]


def test_a_second_run_writes_the_same_bytes(run, make_flows, tmp_path):
    make_flows(attacks=3).to_csv(tmp_path / "a.csv", index=False)
    first, second = (run(tmp_path / "a.csv", "--max-train-rows", 100) for _ in range(2))
    for name in ("scores.csv", "alerts.csv", "report.html", "model.zip"):
        assert (first.out / name).read_bytes() == (second.out / name).read_bytes()


def test_the_default_flags_an_unseen_category_and_a_broken_constant(run, make_flows):
    new = make_flows(20, seed=1).assign(errors=0)
    new.loc[3, "service"], new.loc[7, "errors"] = "irc", 9
    scores = run(new, "--train", make_flows(500).assign(errors=0)).scores
    assert scores["reason"][3].startswith("service is irc (not seen in training)")
    assert scores["reason"][7].startswith("errors is 9 (usually 0)")


def test_one_stray_cell_scores_as_an_empty_one_and_is_reported(run, make_flows):
    flows = make_flows(attacks=2).astype({"bytes": object})
    flows.loc[5, "bytes"] = ""
    empty = run(flows)
    flows.loc[5, "bytes"] = "#REF!"
    stray = run(flows)
    assert stray.scores["anomaly_score"].equals(empty.scores["anomaly_score"])
    assert "1 cell(s) of the numeric column 'bytes' hold text, such as '#REF!'" in stray.said


@pytest.mark.parametrize("method", ["ensemble", "iforest"])
@pytest.mark.parametrize("rate", [0.001, 0.5])
def test_ties_flag_neither_nothing_nor_everything(run, method, rate):
    rows = pd.DataFrame({"bytes": [10] * 190 + [900] * 10})
    result = run(rows, "--alert-rate", rate, "--method", method)
    assert result.flags.tolist() == [False] * 190 + [True] * 10
    assert "Tied scores share a flag" in result.said


def test_ties_in_a_baseline_do_not_multiply_its_false_alarms(run):
    baseline = pd.DataFrame({"service": ["http"] * 140 + ["ftp"] * 60})
    new = pd.DataFrame({"service": ["http", "ftp", "irc"]})
    assert run(new, "--train", baseline).flags.tolist() == [False, False, True]


@pytest.mark.parametrize("method", ["dbscan", "spectral", "ward"])
def test_near_duplicates_take_little_memory(run, method):
    points = np.random.default_rng(0).normal(0, 1e-6, (12_000, 11)).round(9)
    points[-1] += 5
    rows = pd.DataFrame(points).add_prefix("x")
    tracemalloc.start()
    result = run(rows, "--method", method, "--alert-rate", 0.001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6  # All pairwise distances would take 1,150 MB.
    assert "fitted to a seeded sample" in result.said
    assert result.flags.sum() <= 24


@pytest.mark.parametrize(
    ("normal", "attack", "options"),
    [
        ("normal.", "smurf.", []),
        ("BENIGN", "DDoS", []),
        ("normal", "not normal", []),
        (0, 1, []),
        (0.0, 1.0, []),
        (False, True, []),
        ("Good", "bad", ["--normal", "good"]),
        (1, 0, ["--normal", "1"]),
        ("-", "alarm", ["--normal", "-"]),
    ],
)
def test_spellings_of_labels(run, make_flows, normal, attack, options):
    flows = make_flows(attacks=4)
    flows["label"] = flows["label"].map({"normal": normal, "attack": attack})
    result = run(flows, "--label", "LABEL", "--method", "gmm", *options)
    assert "196 rows are normal" in result.said
    assert "and 4 are anomalous" in result.said


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("y", ["a", "b"]),
        ("y", [1, -1]),
        ("y", [0, 1, 2]),
        ("is_benign", [True, False]),
        ("y", ["normal", "attack", "0", "1"]),
        ("y", ["benign", "Normal traffic", "bot"]),
    ],
)
def test_the_normal_class_is_never_guessed(run, make_flows, column, values):
    flows = make_flows().assign(**{column: np.resize(values, 200)})
    assert "means normal? It holds" in run.fails(flows, "--label", column)


def test_a_port_between_two_usual_ones_is_still_new(run, make_flows):
    baseline = make_flows(300).assign(to=np.resize([80, 443, 8080], 300))
    new = pd.DataFrame({"service": "http", "bytes": 1000, "seconds": 5, "to": [443.0, 444.0]})
    reasons = run(new, "--train", baseline, "--categorical", "to").scores["reason"]
    assert reasons.tolist() == ["", "to is 444 (not seen in training)"]


def test_bad_input_gets_one_line(run, make_flows, tmp_path):
    flows, mixed = make_flows(), make_flows(attacks=5)
    (tmp_path / "empty.csv").touch()
    model = run(flows).model
    cases = {
        "Too few rows to learn from: 3": [flows[:3]],
        "no rows": [flows[:0]],
        "it is empty": [tmp_path / "empty.csv"],
        "no such file": [tmp_path / "absent.csv"],
        "one class only: every labelled row is normal": [flows, "--label", "label"],
        "Too few anomalous rows": [
            make_flows(attacks=1),
            "--label",
            "label",
            "--method",
            "rulebook",
        ],
        "lacks 'bytes', which": [flows.drop(columns="bytes"), "--model", model],
        "lacks 'seconds', which": [flows.drop(columns="seconds"), "--train", flows],
        "'bytes' should hold numbers": [flows.assign(bytes="many"), "--model", model],
        "No column is left": [pd.DataFrame({"a": [1] * 50, "b": "x"})],
        "Did you mean 'label'?": [flows, "--label", "lable"],
        "--group-by: ": [flows, "--group-by", "host"],
        "No row has the --normal value 'ok'": [mixed, "--label", "label", "--normal", "ok"],
        "--normal needs --label": [mixed, "--normal", "normal"],
        "There is no method 'magic'": [flows, "--method", "magic"],
        "fcbct learns from both": [flows, "--method", "fcbct", "--train", flows],
        "ifrscad needs a --label": [flows, "--method", "ifrscad"],
        "between 0 and 1": [flows, "--alert-rate", 5],
        "--method is for training": [flows, "--model", model, "--method", "gmm"],
        "no --sql-dialect 'cobol'": [flows, "--sql-dialect", "cobol"],
        "--decimal is point or comma": [flows, "--decimal", "dash"],
        "unknown encoding": [flows, "--encoding", "klingon"],
    }
    for message, arguments in cases.items():
        assert message in run.fails(*arguments)


def test_an_unnamed_index_with_gaps_is_set_aside(run, make_flows, tmp_path):
    make_flows(600).query("service == 'http'").to_csv(tmp_path / "part.csv")
    assert roles(run(tmp_path / "part.csv", "--method", "kmeans"))["column_1"] == "set aside"
