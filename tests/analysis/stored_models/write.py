"""Store a model of every method that has none here yet, with the results that it gives.

Every later release must open these files and give the same results, so never replace one.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.analysis.archive import VERSION
from helpers.analysis.example import simulated_flows
from helpers.analysis.options import Options
from helpers.analysis.run import detect_files
from helpers.detectors import DETECTORS, VARIANTS

FOLDER = Path(__file__).parent / f"version_{VERSION}"
COLUMNS = ["time", "host", "service", "dst_port", "bytes_out", "seconds", "label"]
WORDS = ["mail", "news", "shop", "wiki", "files", "video", "maps", "login", "search", "cloud"]


def flows(rows, attack_share, seed):
    """Return flows with actors and a column of text, so that a model has all its parts."""
    words = np.random.default_rng(seed).choice(WORDS, (rows, 3))
    queries = [f"{first}.{second}{third}.example" for first, second, third in words]
    return simulated_flows(rows, attack_share, seed)[COLUMNS].assign(query=queries)


def main():
    FOLDER.mkdir(exist_ok=True)
    rows = FOLDER / "rows.csv"
    if not rows.exists():
        new = flows(12, 0.25, seed=1)
        new.loc[0, "service"], new.loc[1, "seconds"] = "gopher", None
        new.loc[2, "query"] = "x9q7zk2vj4w8r1t6y3u5.example"
        new.to_csv(rows, index=False)
    with tempfile.TemporaryDirectory() as scratch:
        names = ("simulated", "flood", "burst", "text")
        known, flooded, burst, texts = (Path(scratch, f"{name}.csv") for name in names)
        table, out = flows(150, 0.15, seed=0), Path(scratch, "out")
        table.to_csv(known, index=False)
        pd.concat([table, table.iloc[[0] * 60]]).to_csv(flooded, index=False)
        pd.concat([flows(240, 0, seed=2), table.iloc[[0] * 60]]).to_csv(burst, index=False)
        table[["query"]].to_csv(texts, index=False)
        runs = {
            method: Options([rows], [known], "label", method=method, out=out)
            for method in DETECTORS | VARIANTS
        }
        runs |= {"flood": Options([flooded], out=out), "only-text": Options([texts], out=out)}
        runs["burst"] = Options([burst], out=out)
        for name, options in runs.items():
            if not (model := FOLDER / f"{name}.zip").exists():
                detect_files(options)
                shutil.copy(out / "model.zip", model)
                detect_files(Options([rows], model=model, out=out))
                results = pd.read_csv(out / "scores.csv", dtype=str)
                results[["anomaly_score", "is_anomaly"]].to_csv(FOLDER / f"{name}.csv", index=False)


if __name__ == "__main__":
    main()
