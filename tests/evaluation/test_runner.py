import os
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.data import load_uci
from helpers.detectors import make_detector
from helpers.evaluation import digest, runner
from helpers.evaluation.metrics import detection_at_false_alarms
from helpers.evaluation.runner import run_experiments
from helpers.studies.beth.metrics import auc_table


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def calls(monkeypatch):
    """Record the rate of each call that is really made, and be interrupted at `calls.stop`."""
    made = type("Calls", (list,), {"stop": None})()
    call = runner._call

    def logged(function, number, task, shared):
        if task.get("rate", 0) == made.stop:
            raise KeyboardInterrupt
        made.append(task.get("rate"))
        return call(function, number, task, shared)

    monkeypatch.setattr(runner, "_call", logged)
    return made


def run(scores=(0, 1, 1, 1), rates=(0.0, 0.25, 0.5)):
    shared = {"labels": [0, 0, 1, 1], "scores": pd.Series(scores)}
    return run_experiments(detection_at_false_alarms, [{"rate": r} for r in rates], shared=shared)


def test_an_interrupted_run_resumes(calls):
    calls.stop = 0.5
    with pytest.raises(KeyboardInterrupt):
        run()
    calls.stop = None
    assert run() == [0, 0.5, 1]
    assert calls == [0, 0.25, 0.5]


def test_only_changed_parameters_or_data_recompute(calls):
    run()
    assert run(rates=(1.0, 0.25)) == [1, 0.5]
    assert run(scores=(0, 0, 1, 1), rates=(0.0,)) == [1]
    assert calls == [0, 0.25, 0.5, 1, 0]


@pytest.mark.parametrize(
    ("edited", "recomputes"),
    [
        ("detectors/base.py", True),
        ("studies/beth/metrics.py", True),
        ("studies/fcbct/claims.py", False),
        ("report/theme.py", False),
    ],
)
def test_an_edit_discards_only_what_may_depend_on_it(edited, recomputes, calls, monkeypatch):
    task = {"labels": pd.Series([0, 1]), "scores": pd.DataFrame({"a": [0.0, 1.0]})}
    run_experiments(auc_table, [task])
    files = digest.file_digests() | {Path(edited): b"edited"}
    monkeypatch.setattr(digest, "file_digests", lambda: files)
    monkeypatch.setattr(digest, "_AS_IMPORTED", files)
    for _ in range(2):
        run_experiments(auc_table, [task])
    assert len(calls) == 1 + recomputes


def test_nothing_is_stored_while_the_loaded_code_is_not_that_on_disk(calls, monkeypatch):
    files = digest.file_digests() | {Path("detectors/base.py"): b"edited"}
    monkeypatch.setattr(digest, "file_digests", lambda: files)
    run(rates=(0.5,))
    assert calls == [0.5]
    assert not Path("cache").exists()


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_readers_own_code_is_never_stale(jobs, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_JOBS", jobs)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(Path.cwd())
    Path("mine.py").write_text("import used\nclass Mine:\n    def __abs__(self): return used.X\n")
    for value in (1, 2):
        Path("used.py").write_text(f"X = {value}")
        for name in ("mine", "used"):
            sys.modules.pop(name, None)
        tasks = [{"a": np.array([import_module("mine").Mine()])}] * 2
        assert run_experiments(lambda a: abs(a[0]), tasks) == [value, value]
        assert digest.CacheKeys().of(tasks[0]) is None


def scores_over_seeds(monkeypatch, cache):
    def score(data, model):
        return model.fit(data.features).anomaly_score(data.features)

    monkeypatch.setenv("ANOMALYBOOK_CACHE", cache)
    tasks = [{"model": make_detector("kmeans", random_state=seed)} for seed in range(4)]
    return run_experiments(score, tasks, shared={"data": load_uci("glass")})


def test_results_do_not_depend_on_the_number_of_jobs(monkeypatch):
    alone = scores_over_seeds(monkeypatch, "one")
    monkeypatch.setenv("ANOMALYBOOK_JOBS", "2")
    np.testing.assert_array_equal(scores_over_seeds(monkeypatch, "two"), alone)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"ANOMALYBOOK_DATA": "/no/such/folder", "ANOMALYBOOK_CACHE": "/no/such/folder"},
    ) as cluster:
        yield cluster


def test_a_cluster_without_the_data_folder_gives_the_local_results(cluster, monkeypatch):
    local = scores_over_seeds(monkeypatch, "local")
    monkeypatch.setenv("ANOMALYBOOK_SCHEDULER", cluster.scheduler_address)
    np.testing.assert_array_equal(scores_over_seeds(monkeypatch, "cluster"), local)


def test_a_run_survives_the_loss_of_a_worker(cluster, monkeypatch, tmp_path):
    def work(table, factor, marker):
        if factor == 3 and not marker.exists():
            marker.touch()
            os._exit(1)
        return float(table["a"].sum() * factor), os.getpid()

    monkeypatch.setenv("ANOMALYBOOK_SCHEDULER", cluster.scheduler_address)
    shared = {"table": pd.DataFrame({"a": [1, 2]}), "marker": tmp_path / "died"}
    results = run_experiments(work, [{"factor": n} for n in range(8)], shared=shared)
    assert shared["marker"].exists()
    assert [total for total, _ in results] == [3 * n for n in range(8)]
    assert os.getpid() not in {process for _, process in results}
