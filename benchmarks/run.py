"""Run the benchmarks, one at a time, and write their table and the plot of growth.

Name some of them to run only those; the rows of the others are kept.
"""

import argparse
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from measure import Result, isolated

from helpers.report.theme import WIDTH, apply_theme, method_colour

BENCHMARKS = ("fcbct", "ifrscad", "growth", "beth", "estimators", "reading", "detect")


def rows_of(name: str) -> list[Result]:
    """Run one benchmark. It needs a process of its own, whose size its programs' peaks inherit."""
    return import_module(name).run()


def growth_figure(results: pd.DataFrame) -> Figure:
    """Plot IFRSCAD's time and memory against the number of copies of KDD'99."""
    copies = results["name"].str.extract(r"ifrscad_fit_x(\d+)", expand=False).dropna().astype(int)
    rows = results.loc[copies.index]
    apply_theme()
    figure, (time, memory) = plt.subplots(1, 2, figsize=(WIDTH, 3), sharex=True)
    style = {"marker": "o", "color": method_colour("ifrscad"), "label": "Measured"}
    time.plot(copies, rows["ours_s"], **style)
    time.plot(copies, copies * rows["ours_s"].iloc[0], "k:", label="In proportion to the rows")
    time.legend()
    memory.plot(copies, rows["peak_mb"] / 1024, **style)
    for axes, label in (time, "Seconds to fit"), (memory, "Peak memory (GB)"):
        axes.set(xlabel="Copies of KDD'99 10%", ylabel=label, xticks=copies, ylim=(0, None))
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--out", type=Path, default=Path("build"))
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)!r}")
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "benchmarks.csv"
    results = pd.read_csv(path) if options.names and path.exists() else pd.DataFrame()
    for name in options.names or BENCHMARKS:
        rows = pd.DataFrame(isolated(rows_of, name)[0]).round(3)
        print(rows.to_string(index=False), flush=True)
        results = pd.concat([results, rows], ignore_index=True).drop_duplicates("name", keep="last")
        results.to_csv(path, index=False)
        if name == "growth":
            growth_figure(results).savefig(options.out / "growth.png")


if __name__ == "__main__":
    main()
