"""Worker processes that do not outlive the process that started them."""

import os
import threading
import time
from typing import Any

import psutil
from joblib import Parallel, parallel_config


def worker_pool(jobs: int, **options: Any) -> Parallel:
    """Return joblib's `Parallel` with one thread for each worker."""
    with parallel_config(
        "loky", inner_max_num_threads=1, mmap_mode="c", initializer=follow, initargs=(os.getpid(),)
    ):
        return Parallel(jobs, **options)


def follow(parent_id: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
