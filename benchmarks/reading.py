"""`read_table` beside pandas, with the default settings of both."""

import statistics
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


def run() -> list[Result]:
    """Read a small and a large file of each format."""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for size, rows in {"1k": 1_000, "500k": 500_000}.items():
            flows = simulated_flows(rows)
            for suffix, (write, peer) in FORMATS.items():
                write(flows, path := Path(folder, f"flows.{suffix}"))
                ours_s, peer_s = (
                    statistics.median(timed(read, path)[1] for _ in range(RUNS))
                    for read in (read_table, peer)
                )
                note = f"{rows:,} simulated flows; the peer is pandas"
                results.append(Result(f"read_{suffix}_{size}", ours_s, peer_s, np.nan, note))
    return results


if __name__ == "__main__":
    main(run)
