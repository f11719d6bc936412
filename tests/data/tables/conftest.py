import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8", name="flows.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding) if isinstance(text, str) else text)
        return path

    return write
