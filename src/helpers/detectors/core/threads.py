"""Keep the libraries' thread pools out of a detector's work.

Their threads wait for each other by spinning. Our steps are short, so they gain little on an idle
machine, and on a busy one they take up to twelve times the CPU of one thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import current_thread, main_thread

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # To find them takes milliseconds.


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread, and afterwards put the caller's limits back."""
    # BLAS has one limit for the whole process, which overlapping threads would put back wrongly.
    own = ["openmp", "blas"] if current_thread() is main_thread() else ["openmp"]
    with _pools().select(user_api=own).limit(limits=1):
        yield
