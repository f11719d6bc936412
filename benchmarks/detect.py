"""`anomalybook detect` as a whole command, imports included, beside what a user would write.

`python detect.py 0.1` runs it at a tenth of the size, and `python detect.py 1 stream` runs a part.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measure import RUNS, Result, main

from helpers.analysis.example import simulated_flows

ROWS_AT_ONCE = 100_000
COUNTERS = 20

OURS = "from helpers.cli import app; app(['detect', *__import__('sys').argv[1:]])"
WRITER = """
import sys
from helpers.analysis.example import simulated_flows
simulated_flows(int(sys.argv[2])).drop(columns="label").to_csv(sys.argv[1], index=False)
"""
FOREST = """
import sys, pandas as pd, pyarrow.csv
from sklearn.ensemble import IsolationForest
flows = pd.read_csv(sys.argv[1], engine="pyarrow")
features = pd.get_dummies(flows.drop(columns=["flow_id", "time"]))
flows["anomaly_score"] = -IsolationForest(random_state=0).fit(features).score_samples(features)
pyarrow.csv.write_csv(pyarrow.Table.from_pandas(flows), sys.argv[2])
"""
ARROW = """
import sys, pyarrow.csv
batches = pyarrow.csv.open_csv(sys.argv[1])
with pyarrow.csv.CSVWriter(sys.argv[2], batches.schema) as writer:
    for batch in batches:
        writer.write_batch(batch)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def start(program: str, *arguments: Any, **streams: Any) -> subprocess.Popen[bytes]:
    """Start a Python program in a process of its own."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, **{"stdout": subprocess.DEVNULL} | streams)


def finish(process: subprocess.Popen[bytes], started: float) -> Cost:
    """Wait for a process, and return what it took."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_mb)


def cost(program: str, *arguments: Any, runs: int = RUNS) -> Cost:
    """Return the median cost of a program."""
    costs = []
    for _ in range(runs):
        started = time.perf_counter()
        costs.append(finish(start(program, *arguments), started))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def row(name: str, ours: Cost, peer: Cost, note: str) -> Result:
    """Return a row of the table, with the CPU seconds in its note."""
    note += f"; CPU seconds {ours.cpu_seconds:.1f} and {peer.cpu_seconds:.1f}"
    return Result(name, ours.seconds, peer.seconds, ours.peak_mb, note)


def flows(rows: int, seed: int = 0) -> pd.DataFrame:
    """Return the guide's example, without its labels."""
    return simulated_flows(rows, seed=seed).drop(columns="label")


def against_forest(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """A small file, a middling one and a large one."""
    path = folder / "flows.csv"
    sizes = {"1k": 1_000, "500k": round(5e5 * scale), "5m": round(5e6 * scale)}
    for name, rows in sizes.items():
        cost(WRITER, path, rows, runs=1)  # Not here, for a program inherits its parent's peak.
        ours = cost(OURS, path, "--out", folder / "out", runs=runs)
        peer = cost(FOREST, path, folder / "peer.csv", runs=runs)
        note = f"{rows:,} simulated flows; the peer is pandas, Arrow's CSV and Isolation Forest"
        yield row(f"detect_{name}", ours, peer, note)


def write_wide_flows(path: Path, size: float) -> int:
    """Write flows between 3,000 clients and 500 servers until the file has `size` bytes."""
    clients = np.array([f"10.1.{n // 250}.{n % 250 + 1}" for n in range(3_000)])
    servers = np.array([f"203.0.{n // 250}.{n % 250 + 1}" for n in range(500)])
    rows, elapsed = 0, pd.Timedelta(0)
    with path.open("wb") as file:
        while file.tell() < size:
            rng = np.random.default_rng(rows)
            part = flows(ROWS_AT_ONCE, seed=rows).drop(columns="host")
            part["flow_id"] += rows
            # Some seventy flows a second, so that the whole file spans about two days.
            offsets = ((part["time"] - part["time"][0]) / 100).dt.round("ms")
            part["time"] = (part["time"][0] + elapsed + offsets).astype("datetime64[ms]")
            part.insert(2, "src_ip", rng.choice(clients, ROWS_AT_ONCE))
            part.insert(3, "dst_ip", servers[rng.zipf(1.3, ROWS_AT_ONCE) % len(servers)])
            for n in range(COUNTERS):
                part[f"counter_{n}"] = rng.lognormal(n % 5, 1, ROWS_AT_ONCE).round(n % 4)
            options = pyarrow.csv.WriteOptions(include_header=rows == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.Table.from_pandas(part), file, options)
            rows, elapsed = rows + ROWS_AT_ONCE, elapsed + offsets.iloc[-1]
    return rows


def against_arrow(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """A large file, once. The temporary folder needs room for four times its size."""
    path, out = folder / "large.csv", folder / "large"
    rows = write_wide_flows(path, 2e9 * scale)
    ours = cost(OURS, path, "--out", out, runs=1)
    assert (out / "incidents.csv").exists()
    shutil.rmtree(out)
    peer = cost(ARROW, path, folder / "copy.csv", runs=1)
    note = (
        f"{rows:,} simulated flows of 31 columns, {path.stat().st_size / 1e9:.2g} GB, with "
        "incidents; the peer, Arrow, only reads and writes them"
    )
    yield row("detect_2gb", ours, peer, note)


def against_one_file(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """Awkward shapes, beside the same cells in one CSV file."""

    def both(awkward: Path, table: pd.DataFrame) -> tuple[Cost, Cost]:
        table.to_csv(folder / "plain.csv", index=False)
        paths = awkward, folder / "plain.csv"
        ours, plain = (cost(OURS, path, "--out", folder / "out", runs=runs) for path in paths)
        return ours, plain

    table, hours = flows(500 * 20), folder / "hours"
    hours.mkdir()
    for n in range(500):
        table[20 * n : 20 * n + 20].to_csv(hours / f"{n:03}.csv", index=False)
    note = "500 files of 20 flows; the peer is the same rows in one file"
    yield row("detect_500_files", *both(hours, table), note)

    rng, path = np.random.default_rng(0), folder / "sparse.jsonl"
    events = [
        {"kind": f"k{kind}"} | {f"k{kind}_{n}": int(rng.poisson(50)) for n in range(5)}
        for kind in rng.integers(100, size=12_000)
    ]
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    dense = pd.DataFrame([[*event.values()] for event in events], columns=["kind", *"abcde"])
    note = "1 MB of JSON Lines, 6 of 501 keys a line; the peer is a dense CSV of its filled cells"
    yield row("detect_sparse_json", *both(path, dense), note)


def many_alerts(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """A day that is mostly attack, beside a quiet one."""
    base, quiet, bad = (folder / f"{name}.csv" for name in ("base", "quiet", "bad"))
    flows(20_000, seed=1).to_csv(base, index=False)
    (today := flows(round(200_000 * scale))).to_csv(quiet, index=False)
    attack = today.index % 10 > 0
    today.loc[attack, "service"] = "irc"
    today.to_csv(bad, index=False)
    ours, peer = (
        cost(OURS, path, "--train", base, "--out", folder / "out", runs=runs)
        for path in (bad, quiet)
    )
    note = f"{len(today):,} flows against a baseline, 90% flagged; the peer has 1% flagged"
    yield row("detect_90_percent", ours, peer, note)


def on_a_cluster(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """The CPU seconds that stay on the client, beside those of a local run."""
    from distributed import LocalCluster

    (logs := folder / "logs").mkdir()
    rows = write_wide_flows(logs / "0.csv", 5e7 * scale)
    for copy in range(1, 10):
        shutil.copy(logs / "0.csv", logs / f"{copy}.csv")
    arguments = OURS, logs, "--out", folder / "out"
    local = cost(*arguments, runs=1)
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        client = cost(*arguments, "--scheduler", cluster.scheduler_address, runs=1)
    note = f"CPU seconds of the client alone, for {10 * rows:,} flows; the peer is a local run"
    yield Result("detect_cluster", client.cpu_seconds, local.cpu_seconds, client.peak_mb, note)


def stream(folder: Path, scale: float, runs: int) -> Iterator[Result]:
    """The delay of an alert, and the pace and memory over many rows."""
    path, model = folder / "flows.csv", folder / "model/model.zip"
    flows(5_000, seed=1).to_csv(path, index=False)
    cost(OURS, path, "--out", model.parent, runs=1)
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    delays = []
    alert = (
        flows(1).assign(time="", bytes_out=10**12).to_json(orient="records", lines=True).encode()
    )
    with start(OURS, "-", "--model", model, stdout=subprocess.PIPE, bufsize=0, **pipes) as process:
        for _ in range(21):
            sent = time.perf_counter()
            process.stdin.write(alert)
            assert json.loads(process.stdout.readline())["is_anomaly"]
            delays.append(time.perf_counter() - sent)
    first, *later = delays
    note = (
        f"from a line of JSON to its alert: the median of {len(later)}, at most {max(later):.3f} "
        f"s; the first, with the start of the program, {first:.1f} s; no peer"
    )
    yield Result("detect_stream_delay", statistics.median(later), np.nan, np.nan, note)

    header, _, lines = flows(ROWS_AT_ONCE).to_csv(index=False).encode().partition(b"\n")

    def feed(copies: int) -> Cost:
        started, process = time.perf_counter(), start(OURS, "-", "--model", model, **pipes)
        with process.stdin:
            process.stdin.writelines([header + b"\n", *[lines] * copies])
        return finish(process, started)

    copies = max(1, round(10 * scale))
    path.write_bytes(header + b"\n" + lines * copies)
    short, long = feed(copies), feed(10 * copies)
    as_file = cost(OURS, path, "--model", model, "--out", folder / "out", runs=1)
    rows = copies * ROWS_AT_ONCE
    note = (
        f"{rows:,} flows of CSV through a pipe; the peer is the same as a file; ten times as many "
        f"go at {10 * rows / long.seconds:,.0f} rows a second, in {long.peak_mb:.0f} MB"
    )
    yield row("detect_stream", short, as_file, note)


PARTS: dict[str, Callable[[Path, float, int], Iterator[Result]]] = {
    "forest": against_forest,
    "shapes": against_one_file,
    "alerts": many_alerts,
    "cluster": on_a_cluster,
    "stream": stream,
    "arrow": against_arrow,
}


def run(scale: float | str = 1.0, *parts: str) -> list[Result]:
    """Run the parts, or all. Below full `scale`, each program runs once, on fewer rows."""
    results = []
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            results += PARTS[part](Path(folder), float(scale), RUNS if float(scale) >= 1 else 1)
    return results


if __name__ == "__main__":
    main(lambda: run(*sys.argv[1:]))
