"""Where a run's files are parsed and its batches are scored: in threads, or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from helpers.analysis import DetectError

THREADS = min(joblib.cpu_count(), 4)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Executor:
    """Works in threads of this process."""

    remote = False

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """Yield the results in order, while the next few items are being worked on."""
        with threadpool_limits(1), ThreadPoolExecutor(THREADS) as pool:
            yield from _in_order(lambda item: pool.submit(work, item), items, THREADS)


class _Cluster(Executor):
    remote = True

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        # Scattered data is lost with its worker. As a task, the model is simply sent again.
        shared = self._client.submit(pickle.loads, pickle.dumps(work), pure=False)
        submit = partial(self._client.submit, _call, shared, pure=False)
        yield from _in_order(submit, items, 2 * max(sum(self._client.nthreads().values()), 1))


@contextmanager
def executor_for(scheduler: str | None, scratch: Path) -> Iterator[Executor]:
    """Connect to the `scheduler`, if there is one, whose workers must see `scratch`."""
    if scheduler is None:
        yield Executor()
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise DetectError('--scheduler needs Dask: pip install ".[cluster]".') from None
    try:
        client = Client(scheduler, timeout="15s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise DetectError(f"--scheduler: no Dask scheduler answers at {scheduler}.") from error
    with client:
        if not all(client.run(scratch.is_dir).values()):
            raise DetectError(f"--scheduler: a worker does not see the folder {scratch.parent}.")
        try:
            yield _Cluster(client)
        except KilledWorker as error:
            raise DetectError("Several workers died on one task. Give them more memory.") from error


def _call(work: Callable[[_Item], _Result], item: _Item) -> _Result:
    with threadpool_limits(1):
        return work(item)


def _in_order(submit: Callable[[_Item], Any], items: Iterable[_Item], ahead: int) -> Iterator[Any]:
    waiting: deque[Any] = deque()
    for item in items:
        waiting.append(submit(item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
