"""`read_table` beside pandas, with the default settings of both."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import RUNS, Result, main, timed

from helpers.analysis.example import simulated_flows
from helpers.data import read_table

FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "jsonl": (
        partial(pd.DataFrame.to_json, orient="records", lines=True, date_format="iso"),
        partial(pd.read_json, lines=True),
    ),
}


def wide(rows: int) -> pd.DataFrame:
    """A hundred columns of counts and measurements."""
    rng = np.random.default_rng(0)
    counts = {f"count_{n}": rng.poisson(50, rows) for n in range(50)}
    return pd.DataFrame(counts | {f"level_{n}": rng.normal(size=rows).round(4) for n in range(50)})


def wordy(rows: int) -> pd.DataFrame:
    """Identifiers, addresses and sentences, few of which recur."""
    rng = np.random.default_rng(0)
    words = np.array(["login", "failed", "from", "café", "host,", '"web"', "disk", "3.5", "error"])
    return pd.DataFrame(
        {
            "id": [f"{n:016x}" for n in rng.integers(2**62, size=rows)],
            "address": [f"10.0.{a}.{b}" for a, b in rng.integers(255, size=(rows, 2))],
            "url": [f"/{n}/index.html" for n in rng.integers(10**6, size=rows)],
            "remark": map(" ".join, rng.choice(words, (rows, 8))),
        }
    )


def gappy(rows: int) -> pd.DataFrame:
    """Flows with a second time, in a zone, and with a tenth of the cells empty."""
    flows = simulated_flows(rows)
    flows["end"] = (flows["time"] + pd.to_timedelta(flows["seconds"], "s")).dt.tz_localize("UTC")
    return flows.mask(np.random.default_rng(0).random(flows.shape) < 0.1)


TABLES = {
    "": (simulated_flows, 500_000),
    "wide_": (wide, 20_000),
    "text_": (wordy, 200_000),
    "gaps_": (gappy, 200_000),
}


def run() -> list[Result]:
    """Read a small and a large file of each shape and format."""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for shape, (make, large) in TABLES.items():
            for rows, runs in (1_000, 10 * RUNS), (large, RUNS):
                table = make(rows)
                for suffix, (write, peer) in FORMATS.items():
                    write(table, path := Path(folder, f"table.{suffix}"))
                    pairs = [
                        [timed(read, path)[1] for read in (read_table, peer)] for _ in range(runs)
                    ]
                    ours_s, peer_s = np.median(pairs, axis=0)
                    name = f"read_{suffix}_{shape}{rows // 1_000}k"
                    note = (
                        f"{rows:,} simulated rows of {table.shape[1]} columns; the peer is pandas"
                    )
                    results.append(Result(name, ours_s, peer_s, np.nan, note))
    return results


if __name__ == "__main__":
    main(run)
