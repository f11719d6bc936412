"""Nothing in the folder of results is lost or mixed, whatever happens to a run."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.analysis import run as run_module
from helpers.analysis.outputs import SCORES, output_folder

VERSION_1_MODEL = Path(__file__).parent / "stored_models/version_1/kmeans.zip"


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_an_input_is_never_replaced(run, make_flows, tmp_path):
    first = run(make_flows())
    before = contents(first.out)
    (tmp_path / "link.csv").symlink_to(first.out / "scores.csv")
    for source in (first.out / "scores.csv", tmp_path / "link.csv"):
        assert "is an input" in run.fails(source, "--out", first.out)
    assert "is an input" in run.fails(make_flows(), "--train", source, "--out", first.out)
    assert "is a file" in run.fails(make_flows(), "--out", first.model)
    assert contents(first.out) == before
    run(make_flows(), "--model", first.model, "--out", first.out)
    assert first.model.read_bytes() == before["model.zip"]


@pytest.mark.parametrize("name", ["scores.csv", "alerts.csv", "report.html", "model.zip"])
def test_a_file_of_the_users_own_is_never_replaced(run, make_flows, tmp_path, name):
    out = tmp_path / "mine"
    out.mkdir()
    (out / name).write_text("student,anomaly_score\nada,9\n")
    before = contents(out)
    assert f"{name} is not as anomalybook detect writes it" in run.fails(make_flows(), "--out", out)
    assert contents(out) == before


def test_results_with_the_analysts_own_column_are_kept(run, make_flows):
    first = run(make_flows())
    first.text("alerts.csv").assign(verdict="harmless").to_csv(
        first.out / "alerts.csv", index=False
    )
    assert "alerts.csv is not as" in run.fails(make_flows(), "--out", first.out)


@pytest.mark.parametrize(
    "alerts", ["bytes,anomaly_score,is_anomaly", "host,alerts,rows,anomaly_score"]
)
def test_a_folder_of_the_first_release_is_replaced(run, make_flows, tmp_path, alerts):
    out = tmp_path / "old"
    out.mkdir()
    (out / "scores.csv").write_text("bytes,anomaly_score,is_anomaly,reason\n")
    (out / "alerts.csv").write_text(f"{alerts},reason\n")
    (out / "report.html").write_text('<meta name="generator" content="anomalybook detect">')
    (out / "model.zip").write_bytes(VERSION_1_MODEL.read_bytes())
    assert len(run(make_flows(), "--out", out).scores) == 200
    assert set(contents(out)) == {"scores.csv", "alerts.csv", "report.html", "model.zip"}


def test_a_late_failure_leaves_the_earlier_results(run, make_flows, monkeypatch):
    first = run(make_flows())
    before = contents(first.out)

    def disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(run_module, "render_report", disk_full)
    assert "No space left" in run.fails(make_flows(seed=1), "--out", first.out)
    assert contents(first.out) == before


@pytest.mark.parametrize("name", ["scores.csv", "model.zip"])
def test_a_locked_result_leaves_all_the_earlier_ones(run, make_flows, monkeypatch, name):
    first = run(make_flows())
    before, replace = contents(first.out), Path.replace

    def unless_open_in_excel(source, target):
        if first.out / name in (source, target):
            raise PermissionError(13, "The file is used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_open_in_excel)
    assert f"{name} cannot be replaced" in run.fails(make_flows(seed=1), "--out", first.out)
    assert contents(first.out) == before


def test_results_that_a_run_does_not_write_do_not_outlive_it(run, make_flows):
    out = run(make_flows(attacks=9), "--label", "label").out
    run(make_flows(seed=1), "--out", out, "--no-report")
    assert set(contents(out)) == {"scores.csv", "alerts.csv", "model.zip"}
    (out / "report.html").write_text("mine")
    assert run(make_flows(), "--out", out, "--no-report").report == "mine"


def test_a_second_run_is_refused_while_the_first_lives_and_tidies_up_after_its_death(
    run, make_flows
):
    first = run(make_flows())
    before = contents(first.out)
    program = (
        "import sys, pathlib; from helpers.analysis.outputs import output_folder\n"
        "with output_folder(pathlib.Path(sys.argv[1]), []) as folder:\n"
        "    (folder.scratch / 'scores.csv').write_text('half'); print(flush=True); input()"
    )
    command = [sys.executable, "-c", program, first.out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert "Another run is writing" in run.fails(make_flows(), "--out", first.out)
        other.send_signal(signal.SIGKILL)
    assert set(contents(first.out)) > set(before)
    assert set(contents(run(make_flows(), "--out", first.out).out)) == set(before)


def test_a_replacement_that_was_cut_short_is_undone(run, make_flows):
    first = run(make_flows())
    before = contents(first.out)
    replaced = first.out / ".unfinished-run/replaced"
    replaced.mkdir(parents=True)
    (first.out / SCORES).replace(replaced / SCORES)
    with pytest.raises(KeyboardInterrupt), output_folder(first.out, []):
        raise KeyboardInterrupt
    assert contents(first.out) == before


def modes(folder):
    return {path.stat().st_mode & 0o777 for path in folder.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize(
    ("folder", "file", "expected"),
    [(0o755, 0o644, 0o644), (0o755, 0o600, 0o600), (0o755, 0o640, 0o640), (0o700, 0o644, 0o600)],
)
def test_results_are_no_more_readable_than_the_inputs_or_than_before(
    run, make_flows, tmp_path, request, folder, file, expected
):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    (logs := tmp_path / "logs").mkdir(mode=folder)
    make_flows().to_csv(logs / "a.csv", index=False)
    (logs / "a.csv").chmod(file)
    out = run(make_flows(seed=1), "--train", logs / "a.csv").out
    assert modes(out) == {expected}
    assert modes(run(make_flows(), "--out", out).out) == {expected}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("source", ["a.csv", "- --model {model} <a.csv"])
def test_a_closed_or_full_output_gets_one_line(run, make_flows, tmp_path, redirection, source):
    make_flows(attacks=2).to_csv(tmp_path / "a.csv", index=False)
    source = source.format(model=run(make_flows(), "--method", "kmeans").model)
    program = f"{sys.executable} -c 'from helpers.cli import app; app()'"
    done = subprocess.run(
        f"{program} detect {source} {redirection}",
        shell=True,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Error: The standard output")
