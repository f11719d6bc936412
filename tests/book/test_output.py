import pytest

from helpers.book import BuildError
from helpers.book.output import OutputFolder, claimed


def folder_of(path, *names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(path.name)
    return path


def test_a_build_removes_its_own_outdated_files_and_no_others(tmp_path):
    out = folder_of(tmp_path / "out", "html/mine.txt")
    OutputFolder(out).publish({"html": folder_of(tmp_path / "first", "index.html", "old/a.html")})
    folder_of(out, "html/old/notes.txt")
    OutputFolder(out).publish({"html": folder_of(tmp_path / "second", "index.html")})
    files = {path.name: path.read_text() for path in (out / "html").rglob("*.*")}
    assert files == {"mine.txt": "out", "notes.txt": "out", "index.html": "second"}


def test_two_builds_never_share_a_folder(tmp_path):
    with claimed(tmp_path), pytest.raises(BuildError, match="Another build"), claimed(tmp_path):
        pass
    with claimed(tmp_path) as output:
        assert output.work.is_dir()


@pytest.mark.parametrize("name", ["html/index.html", "work/thesis.tex", "html/page.html"])
def test_a_build_overwrites_no_file_of_the_users(tmp_path, name):
    out = folder_of(tmp_path / "out", name)
    with pytest.raises(BuildError, match="not written by a build"):
        OutputFolder(out).publish({"html": folder_of(tmp_path / "new", "index.html", "page.html")})
    assert (out / name).read_text() == "out"
