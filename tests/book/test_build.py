"""The build's own behaviour, on a book of two small chapters."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
import yaml
from typer.testing import CliRunner

from helpers.book import build, sources
from helpers.book.sources import copy_sources, own_sources
from helpers.cli import app

CHAPTER = """
import os, pathlib, time
if size < 0:
    raise ValueError("size is negative")
with open("runs.txt", "a") as runs:
    print(size or __import__("mine").SIZE, file=runs)
if size == 99:
    from helpers.evaluation.runner import run_experiments
    def nap(name):
        pathlib.Path(f"{name}.asleep").touch()
        time.sleep(120)
    run_experiments(nap, [{"name": NAME}, {"name": NAME * 2}])
pathlib.Path(os.environ["ANOMALYBOOK_RESULTS"], f"{NAME}_{size}.csv").write_text(profile)
"""
RECORD = "from helpers.report.records import Record\nRecord(NAME, profile, {}).write(pathlib.Path(os.environ['ANOMALYBOOK_RESULTS']))"  # noqa: E501


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    copy_sources(own_sources(), tmp_path, ("_config.yml",))
    (tmp_path / "mine.py").write_text("SIZE = 1")
    (tmp_path / "book" / "_static").mkdir(parents=True)
    (tmp_path / "book" / "intro.md").write_text("# Book")
    (tmp_path / "notebooks").mkdir()
    for name in ("one", "two"):
        cells = [
            nbformat.v4.new_markdown_cell(f"# Chapter {name}"),
            nbformat.v4.new_code_cell(
                'profile = "standard"\nsize = 1\nextra_detectors = []',
                metadata={"tags": ["parameters"]},
            ),
            nbformat.v4.new_code_cell(f"NAME = {name!r}{CHAPTER}{RECORD}"),
        ]
        metadata = {"language_info": {"name": "python"}}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
        nbformat.write(notebook, tmp_path / "notebooks" / f"{name}.ipynb")
    chapters = [{"file": "notebooks/one"}, {"file": "notebooks/two"}]
    contents = {"format": "jb-book", "root": "book/intro", "parts": [{"chapters": chapters}]}
    (tmp_path / "_toc.yml").write_text(yaml.safe_dump(contents))
    return lambda *arguments: CliRunner().invoke(app, ["build", "--source", ".", *arguments])


@pytest.mark.parametrize(
    "arguments",
    [["three"], ["-p", "sise=2"], ["-p", "two.size=big"], ["-p", "extra_detectors=iforrest"]],
)
def test_bad_options_stop_the_build_before_anything_runs(run, tmp_path, arguments):
    outcome = run(*arguments)
    assert outcome.exit_code == 1
    assert outcome.stderr.startswith("Error: ")
    assert not (tmp_path / "build").exists()


def test_a_failure_leaves_the_last_good_book(run, tmp_path):
    assert run("one").exit_code == 0
    pages = tmp_path / "build" / "html" / "notebooks"
    assert "left the chapter out" in (pages / "two.html").read_text()
    good = {path: path.read_bytes() for path in pages.iterdir()}

    outcome = run("two", "-p", "size=-1")
    assert outcome.exit_code == 1
    assert "Chapter two failed: ValueError: size is negative" in outcome.stderr
    executed = re.search(r"The executed notebook is (.*)", outcome.stderr)[1]
    assert "size is negative" in str(nbformat.read(executed, 4).cells[-1].outputs)

    (tmp_path / "book" / "intro.md").write_text("# Book\n\n[](missing.md)")
    outcome = run("one")
    assert outcome.exit_code == 1
    assert "missing.md" in outcome.stderr
    assert {path: path.read_bytes() for path in pages.iterdir()} == good


def test_a_chapter_runs_again_only_after_a_change(run, tmp_path, monkeypatch):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "index.html").touch()
    monkeypatch.setattr(build, "render", lambda *_: tmp_path / "pages")
    monkeypatch.setattr(sources, "own_sources", lambda: tmp_path)

    def runs(*arguments):
        (tmp_path / "runs.txt").write_text("")
        assert run(*arguments).exit_code == 0
        return (tmp_path / "runs.txt").read_text().split()

    assert runs() == ["1", "1"]
    assert runs() == []
    assert runs("-p", "two.size=2") == ["2"]
    results = tmp_path / "build" / "results"
    assert {path.stem for path in results.glob("*.csv")} == {"claims", "one_1", "two_2"}
    described = json.loads((results / "run.json").read_text())
    assert described["parameters"]["two"] == {
        "profile": "standard",
        "size": 2,
        "extra_detectors": [],
    }

    (tmp_path / "data" / "kdd99").mkdir(parents=True)
    (tmp_path / "data" / "kdd99" / "corrected.gz").write_text("new")
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path / "data"))
    assert runs("one") == ["1"]

    # A chapter that imports the reader's code, or is the reader's, always runs.
    assert runs("one", "-p", "size=0") == runs("one", "-p", "size=0") == ["1"]
    assert str(tmp_path) not in (results / "chapters" / "one.json").read_text()
    monkeypatch.setattr(sources, "own_sources", lambda: tmp_path / "elsewhere")
    assert runs("two") == runs("two") == ["1"]


def test_a_build_runs_its_own_kernel_and_survives_a_brace(run, tmp_path, monkeypatch):
    other = tmp_path / "jupyter" / "kernels" / "python3"
    other.mkdir(parents=True)
    kernel = {"argv": ["no-such-python"], "display_name": "Another", "language": "python"}
    (other / "kernel.json").write_text(json.dumps(kernel))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    outcome = run("one", "--out", "{out} [1]")
    assert outcome.exit_code == 0, outcome.stderr
    assert (tmp_path / "{out} [1]" / "html" / "notebooks" / "one.html").exists()


def test_killing_a_build_ends_its_workers(run, tmp_path):
    program = "from helpers.cli import app; app()"
    command = [sys.executable, "-c", program, "build", "--source", ".", "-p", "size=99"]
    process = psutil.Popen(
        command, env=os.environ | {"ANOMALYBOOK_JOBS": "4"}, stderr=subprocess.DEVNULL
    )

    def wait_until(condition, seconds):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.2)
        return condition()

    def alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    started = wait_until(lambda: len(list(tmp_path.glob("*.asleep"))) == 4, 100)
    descendants = process.children(recursive=True)
    process.kill()
    process.wait()
    assert started
    assert wait_until(lambda: not any(map(alive, descendants)), 60)
