import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")
_GIVEN_DATA = os.environ.get("ANOMALYBOOK_DATA")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep every test off the network, the user's data folder and any earlier results."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RESULTS", "SCHEDULER", "REQUIRE_REAL", "STUDIES"):
            patch.delenv(f"ANOMALYBOOK_{name}", raising=False)
        patch.setenv("ANOMALYBOOK_OFFLINE", "1")
        patch.setenv("ANOMALYBOOK_JOBS", "1")
        patch.setenv("ANOMALYBOOK_DATA", str(tmp_path_factory.mktemp("no_data")))
        patch.setenv("ANOMALYBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def given_data():
    """Return ANOMALYBOOK_DATA as the tests were given it, if it holds the real files."""
    folders = ("kdd99", "nsl-kdd", "beth", "kitsune", "adbench")
    if _GIVEN_DATA and all(Path(_GIVEN_DATA, name).is_dir() for name in folders):
        return Path(_GIVEN_DATA).resolve()
    return None


@pytest.fixture
def real_data(monkeypatch, given_data):
    """Point the loaders at the real files, or skip."""
    if given_data is None:
        pytest.skip("ANOMALYBOOK_DATA does not hold the real files")
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(given_data))
    return given_data


def pytest_collection_modifyitems(items):
    """Start the whole book's build first, so that the other tests run beside it."""
    items.sort(key=lambda item: item.path.name != "test_quick_book.py")
