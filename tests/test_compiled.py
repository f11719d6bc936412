import numpy as np
from numba.core import caching

from helpers.compiled import compiled


def test_compiled_functions_call_each_other_with_nowhere_to_cache(monkeypatch):
    for locator in caching.CacheImpl._locator_classes:
        monkeypatch.setattr(locator, "from_function", lambda *_: None)

    @compiled(error_model="numpy")
    def inverse(number):
        return 1 / number

    @compiled
    def total(numbers):
        return inverse(numbers[0]) + inverse(numbers[1])

    assert total(np.array([2.0, 4.0])) == 0.75
    assert total(np.array([2.0, 0.0])) == np.inf
    assert total._dispatcher.stats.cache_path is None
