from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from helpers.detectors import make_detector
from helpers.detectors.core.threads import one_thread


def limits():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("kmeans", "classic.kmeans.weighted_kmeans"),
        ("fcbct", "fcbct.clustering.cuckoo_search"),
        ("vae-dose", "classic.vae_training.losses_and_gradients"),
    ],
)
def test_a_fit_uses_one_thread_and_leaves_the_callers_limits_even_if_it_fails(
    name, step, monkeypatch
):
    def fail(*_, **__):
        raise RuntimeError(f"threads: {max(limits().values())}.")

    rows, labels = np.arange(40.0).reshape(20, 2), [0, 1] * 10
    model = make_detector(name, **{"steps": 1} if name == "vae-dose" else {})
    model.fit(rows, labels)  # torch sizes its pool at first use.
    monkeypatch.setattr(f"helpers.detectors.{step}", fail)
    with threadpool_limits(3):
        before = limits()
        with pytest.raises(RuntimeError, match=r"threads: 1\."):
            model.fit(rows, labels)
        assert limits() == before


def test_overlapping_fits_leave_the_callers_limits():
    entered, first_left = Event(), Event()

    @one_thread()
    def second():
        entered.set()
        first_left.wait(10)

    with threadpool_limits(3), ThreadPoolExecutor(1) as pool:
        before = limits()
        with one_thread():
            inside = pool.submit(second)
            entered.wait(10)
        first_left.set()
        inside.result()
        assert limits() == before
