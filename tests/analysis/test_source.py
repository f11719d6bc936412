"""Files, folders, patterns and pipes."""

import os
import threading

import pytest


@pytest.fixture
def logs(tmp_path, make_flows):
    folder = tmp_path / "logs"
    (folder / "older").mkdir(parents=True)
    for seed, name in enumerate(["week_1.csv", "week_2.csv", "older/week_0.csv", "today.csv"]):
        make_flows(50, seed=seed).to_csv(folder / name, index=False)
    (folder / ".DS_Store").write_bytes(b"\0\1")
    return folder


def test_all_files_after_train_are_the_baseline(run, logs):
    weeks, today = sorted(logs.glob("week_*.csv")), logs / "today.csv"
    for arguments in (
        [today, "--train", *weeks],
        [today, "--train", logs / "week_*.csv"],
        [today, f"--train={weeks[0]}", weeks[1], "--no-report"],
        [today, "--train", *logs.glob("*.csv")],
        ["--train", *weeks, "--alert-rate", 0.01, today],
        ["--train", weeks[0], "--train", weeks[1], today],
    ):
        result = run(*arguments, "--method", "kmeans")
        assert "trained on 100 rows of week_" in result.said
        assert len(result.scores) == 50


def test_a_list_that_does_not_say_where_the_baseline_ends_is_refused(run, logs):
    result, _, _ = run.invoke(["--train", *sorted(logs.glob("*.csv"))])
    assert result.exit_code == 2
    assert "where the --train files end" in result.stderr


def test_a_folder_stands_for_its_files_but_not_for_todays_or_for_results(run, logs):
    for _ in range(2):
        result = run(logs / "today.csv", "--train", logs, "--out", logs / "results")
        assert "trained on 150 rows of week_0.csv, week_1.csv, week_2.csv" in result.said
    assert len(run(logs, "--model", result.model).scores) == 200


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_and_standard_input_give_the_results_of_files(run, logs, tmp_path):
    today, week, pipe = logs / "today.csv", logs / "week_1.csv", tmp_path / "63"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[week.read_bytes()], daemon=True).start()
    piped = run("-", "--train", pipe, stdin=today.read_bytes())
    assert piped.text().equals(run(today, "--train", week).text())
    assert "of pipe-63" in piped.said
