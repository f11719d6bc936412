"""Run many experiments in parallel, keeping each result on disk."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from joblib import cpu_count, delayed
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from helpers.evaluation.digest import CacheKeys
from helpers.evaluation.own_code import follow_edits, require_current
from helpers.evaluation.progress import with_progress
from helpers.evaluation.workers import worker_pool

Result = TypeVar("Result")
Arguments = Mapping[str, Any]

STANDALONE_FOLDER = Path("notebook-results")
"""Where a notebook writes when it is run alone, so that it never touches a build."""


def run_experiments(
    function: Callable[..., Result],
    tasks: Iterable[Arguments],
    *,
    shared: Arguments | None = None,
    label: str = "Experiments",
) -> list[Result]:
    """Return ``[function(**shared, **task) for task in tasks]``.

    Each result is stored as it arrives, so an interrupted run resumes. It is used again only
    for the same arguments and the same code. A call that involves a function or a class of your
    own is never stored. Each task runs on one thread, so results do not depend on the number
    of jobs.

    Parameters
    ----------
    function : callable
        Depends on its arguments alone: it is given its data, and reads no file.
    tasks : iterable of dict
        The arguments that differ between calls.
    shared : dict, optional
        The arguments of every call.
    label : str
        The name of the progress bar.

    Notes
    -----
    ``ANOMALYBOOK_CACHE`` is the folder of stored results, ``ANOMALYBOOK_JOBS`` the number of
    processes (default: one per core), and ``ANOMALYBOOK_SCHEDULER`` a Dask scheduler's address.
    """
    shared, tasks = dict(shared or {}), list(tasks)
    paths = _result_paths(function, [{**shared, **task} for task in tasks])
    if None in paths:
        follow_edits()
        require_current([function, shared, tasks])
    results = {n: pickle.loads(p.read_bytes()) for n, p in enumerate(paths) if p and p.exists()}
    pending = {number: task for number, task in enumerate(tasks) if number not in results}
    if pending:
        scheduler = os.environ.get("ANOMALYBOOK_SCHEDULER")
        finished = (
            _on_cluster(function, pending, shared, scheduler)
            if scheduler
            else _on_this_machine(function, pending, shared, afresh=None in paths)
        )
        for number, result in with_progress(finished, label, len(pending)):
            results[number] = result
            if path := paths[number]:
                _store(path, result)
    return [results[number] for number in range(len(tasks))]


def job_count() -> int:
    """Return how many processes may work at once."""
    return int(os.environ.get("ANOMALYBOOK_JOBS") or cpu_count())


def _result_paths(function: Callable[..., Any], calls: list[Arguments]) -> list[Path | None]:
    folder = Path(os.environ.get("ANOMALYBOOK_CACHE") or STANDALONE_FOLDER / "cache")
    maker = CacheKeys()
    keys = (maker.of({"": function, **call}) for call in calls)
    return [folder / f"{key}.pickle" if key else None for key in keys]


def _store(path: Path, result: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_bytes(pickle.dumps(result))
    partial.replace(path)


def _call(
    function: Callable[..., Result], number: int, task: Arguments, shared: Arguments
) -> tuple[int, Result]:
    return number, function(**shared, **task)


def _on_this_machine(
    function: Callable[..., Result], pending: dict[int, Arguments], shared: Arguments, afresh: bool
) -> Iterator[tuple[int, Result]]:
    jobs = job_count() if len(pending) > 1 else 1
    if afresh and jobs > 1:  # Idle workers hold the reader's modules as they were before an edit.
        get_reusable_executor(reuse=True).shutdown()
    calls = (delayed(_call)(function, number, task, shared) for number, task in pending.items())
    run = worker_pool(jobs, return_as="generator_unordered")
    with threadpool_limits(1), warnings.catch_warnings():
        # joblib replaces a worker that has grown, as any does on importing torch; no task is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from run(calls)


def _on_cluster(
    function: Callable[..., Result], pending: dict[int, Arguments], shared: Arguments, address: str
) -> Iterator[tuple[int, Result]]:
    import cloudpickle
    from distributed import Client, as_completed

    def call(number: int, task: bytes, common: Arguments) -> tuple[int, Result]:
        with threadpool_limits(1):
            return _call(function, number, pickle.loads(task), common)

    # Not joblib's Dask back end: that scatters the data, which is then lost with its worker.
    # As a task, the data stays with the scheduler and is simply sent again.
    with Client(address, timeout="15s") as client:
        common = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
        futures = [
            client.submit(call, number, cloudpickle.dumps(task), common, pure=False)
            for number, task in pending.items()
        ]
        for _, outcome in as_completed(futures, with_results=True):
            yield outcome
