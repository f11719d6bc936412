"""`--scheduler`, with a cluster on loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from helpers.analysis import source

distributed = pytest.importorskip("distributed")


def kill_while_scoring(process, folder):
    for _ in range(12_000):
        with suppress(FileNotFoundError):  # Folders come and go.
            if any(folder.glob("*/.unfinished-run/*/*.parquet")):
                return os.kill(process, signal.SIGKILL)
        time.sleep(0.005)
    pytest.fail("No run was seen scoring.")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


def contents(result):
    return {path.name: path.read_bytes() for path in result.out.iterdir()}


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs a signal that kills")
def test_results_equal_the_local_runs_though_a_worker_dies(
    run, make_log, cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(source, "SMALL_BATCH_BYTES", 0)
    monkeypatch.chdir(tmp_path)
    log = make_log("scan", "upload", "beacon").assign(label="normal")
    log.loc[log["src_ip"] == "10.0.0.66", "label"] = "scan"
    (tmp_path / "hours").mkdir()
    for hour in range(8):
        log[hour::8].to_csv(f"hours/{hour}.csv.gz", index=False)
    make_log(seed=1).assign(label="normal").to_csv("quiet.csv", index=False)
    (tmp_path / "allow.txt").write_text("10.0.0.8\n10.9.9.9\n")
    with distributed.Client(cluster) as client:
        victim, _ = client.run(os.getpid).values()
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_while_scoring, victim, tmp_path)
        for options in (["--train", "quiet.csv", "--allow", "allow.txt"], ["--label", "label"]):
            spread = run("hours", *options, "--scheduler", cluster.scheduler_address)
            killing.result(timeout=0)
            assert contents(spread) == contents(run("hours", *options))


def test_a_fault_in_a_file_or_in_the_address_gets_one_line(run, make_flows, cluster, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        make_flows().to_csv(index=False).replace("ftp", "a,b", 1)
    )
    assert run.fails(path, "--scheduler", cluster.scheduler_address) == run.fails(path)
    assert "no Dask scheduler answers" in run.fails(make_flows(), "--scheduler", "nonsense://")
