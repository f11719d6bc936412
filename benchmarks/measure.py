"""Time a piece of work, and record its peak memory, in a process of its own."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import pandas as pd

RUNS = 3


@dataclass(frozen=True)
class Result:
    """One row of ``benchmarks.csv``: our time and memory, beside a peer's time in the same run."""

    name: str
    ours_s: float
    peer_s: float
    peak_mb: float
    note: str = ""


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return what `function` returns, and the wall seconds that it took."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def isolated(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call a module-level function in a new process; return its result and that process's peak MB.

    The function loads its own data and calls `timed` on the part that counts.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def median_of_runs(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call `isolated` `RUNS` times; return the median of each of its numbers, and the peak."""
    results, peaks = zip(*(isolated(function, *arguments) for _ in range(RUNS)), strict=True)
    return tuple(map(statistics.median, zip(*results, strict=True))), max(peaks)


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main(run: Callable[[], list[Result]]) -> None:
    """Run one benchmark module and print its rows."""
    results = pd.DataFrame(run())
    results.insert(3, "peer/ours", results["peer_s"] / results["ours_s"])
    print(results.round(3).to_string(index=False))
