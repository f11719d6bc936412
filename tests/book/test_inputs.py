import pytest

from helpers.book import BuildError, inputs
from helpers.book.sources import CHAPTERS, chapter_names, own_sources
from helpers.data import kitsune_captures, stand_ins
from helpers.data.catalogue import CATALOGUE


@pytest.fixture(autouse=True)
def empty_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path))


def supply(folder, *data_sets):
    for part in (part for name in data_sets for part in CATALOGUE[name].values()):
        (folder / part.data_set).mkdir(exist_ok=True)
        (folder / part.data_set / part.files[0]).touch()


def test_every_chapter_names_its_data():
    assert set(CHAPTERS) == set(chapter_names(own_sources()))
    assert {name for facts in CHAPTERS.values() for name in facts["data"]} <= set(CATALOGUE)


def test_only_the_chosen_chapters_data_is_fetched(monkeypatch):
    fetched = []
    monkeypatch.setattr(inputs, "fetch_missing", lambda wanted: fetched.extend(wanted) or {})
    inputs.fetch_data(["beth_data", "ifrscad_complexity", "tour", "mine"], require_real=False)
    assert sorted(fetched) == ["beth", "kdd99"]


@pytest.mark.parametrize("chapter", ["head_to_head", "ifrscad_rules", "ifrscad_comparison"])
def test_real_data_needs_one_kitsune_capture_before_anything_runs(chapter, tmp_path):
    supply(tmp_path, "beth", "kdd99", "nsl-kdd", "adbench")
    with pytest.raises(BuildError, match="data get kitsune --capture mirai"):
        inputs.fetch_data([chapter], require_real=True)

    stand_ins.write_kitsune_stand_in(tmp_path, "mirai", rows=200)
    inputs.fetch_data([chapter], require_real=True)
    assert kitsune_captures() == ("mirai",)


def test_part_of_a_collection_counts_as_real_data(tmp_path):
    supply(tmp_path, "kdd99", "nsl-kdd")
    with pytest.raises(BuildError, match="Could not download"):
        inputs.fetch_data(["ifrscad_rulebook"], require_real=True)
    (tmp_path / "adbench").mkdir()
    (tmp_path / "adbench" / "6_cardio.npz").touch()
    inputs.fetch_data(["ifrscad_rulebook"], require_real=True)

    (tmp_path / "nsl-kdd" / "KDDTest+.txt").unlink()
    with pytest.raises(BuildError, match="Could not download NSL-KDD KDDTest"):
        inputs.fetch_data(["ifrscad_rulebook"], require_real=True)
