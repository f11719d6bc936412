from pathlib import Path

import pytest

from helpers.book.output import BookFolder


def folder_of(path, *names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(path.name)
    return path


def build(out, pages):
    with BookFolder(out).held() as folder:
        folder.open_work()
        folder.add(pages, "html")
        folder.add(folder_of(out.parent / "tables", "claims.csv", "run.json"), "results")


def pages_in(out):
    return {path.name: path.read_text() for path in (out / "html").rglob("*.*")}


def test_a_build_removes_its_own_outdated_files_and_no_others(tmp_path):
    out = folder_of(tmp_path / "out", "html/mine.txt")
    build(out, folder_of(tmp_path / "first", "index.html", "old/a.html", "gone/b.html"))
    folder_of(out, "html/old/notes.txt")
    build(out, folder_of(tmp_path / "second", "index.html"))
    assert pages_in(out) == {"mine.txt": "out", "notes.txt": "out", "index.html": "second"}
    assert not (out / "html" / "gone").exists()

    folder_of(out, "html/old/a.html")
    build(out, tmp_path / "second")
    assert pages_in(out)["a.html"] == "out"


def test_two_builds_never_share_a_folder(tmp_path):
    out, pages = tmp_path / "out", folder_of(tmp_path / "pages", "index.html")
    with BookFolder(out).held(), pytest.raises(OSError, match="Another run"):
        build(out, pages)
    build(out, pages)
    assert pages_in(out) == {"index.html": "pages"}


@pytest.mark.parametrize("name", ["html/index.html", "work/thesis.tex", "html/page.html"])
def test_a_build_overwrites_no_file_of_the_users(tmp_path, name):
    out = folder_of(tmp_path / "out", name)
    with pytest.raises(OSError, match="not written by a build"):
        build(out, folder_of(tmp_path / "new", "index.html", "page.html"))
    assert (out / name).read_text() == "out"


def test_a_page_that_cannot_be_replaced_leaves_the_last_book_whole(tmp_path, monkeypatch):
    out, replace = tmp_path / "out", Path.replace
    build(out, folder_of(tmp_path / "first", "index.html", "deep/a.html"))

    def unless_last(source, target):
        if target == out / "html" / "deep" / "b.html":
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_last)
    with pytest.raises(OSError, match=r"b\.html cannot be replaced"):
        build(out, folder_of(tmp_path / "second", "index.html", "deep/b.html"))
    assert pages_in(out) == {"index.html": "first", "a.html": "first"}
