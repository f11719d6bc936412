import pytest

from helpers.book import BuildError, inputs
from helpers.data import kitsune_captures, stand_ins


@pytest.fixture(autouse=True)
def fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path))
    names = []
    monkeypatch.setattr(inputs, "fetch_missing", lambda wanted: names.extend(wanted) or {})
    return names


def test_only_the_chosen_chapters_data_is_fetched(fetched):
    inputs.fetch_data(["beth_data", "ifrscad_complexity", "tour"], require_real=True)
    assert fetched == ["beth", "kdd99"]


@pytest.mark.parametrize("chapter", ["head_to_head", "ifrscad_rules", "ifrscad_comparison"])
def test_real_data_needs_one_kitsune_capture_before_anything_runs(chapter, tmp_path, fetched):
    with pytest.raises(BuildError, match="data get kitsune --capture mirai"):
        inputs.fetch_data([chapter], require_real=True)
    assert not fetched

    stand_ins.write_kitsune_stand_in(tmp_path, "mirai", rows=200)
    inputs.fetch_data([chapter], require_real=True)
    assert "kdd99" in fetched
    assert kitsune_captures() == ("mirai",)


def test_part_of_a_collection_counts_as_real_data(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "fetch_missing", lambda _: {"adbench": "Could not download"})
    with pytest.raises(BuildError, match="Could not download"):
        inputs.fetch_data(["ifrscad_rulebook"], require_real=True)
    (tmp_path / "adbench").mkdir()
    (tmp_path / "adbench" / "6_cardio.npz").touch()
    inputs.fetch_data(["ifrscad_rulebook"], require_real=True)
