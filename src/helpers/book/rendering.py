"""Stage prose and executed notebooks, and render them with Jupyter Book."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import nbformat
import yaml

from helpers.book import BuildError
from helpers.book.execution import LESS_GC
from helpers.book.sources import chapter_names, copy_sources, notebook_path

_PARAMETER_PROMPTS = {
    f"code_prompt_{do.lower()}": f"{do} the parameters" for do in ("Show", "Hide")
}


def render(sources: Path, executed: Mapping[str, Path], results: Path, stage: Path) -> Path:
    """Return the folder of HTML pages. A chapter not in `executed` gets a page that says so."""
    shutil.rmtree(stage, ignore_errors=True)
    copy_sources(sources, stage, ("_toc.yml", "book"))
    config = yaml.safe_load((sources / "_config.yml").read_text(encoding="utf-8"))
    config["execute"] = {"execute_notebooks": "off"}
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (stage / "notebooks").mkdir()
    for chapter in chapter_names(sources):
        if chapter in executed:
            notebook = _presentable(executed[chapter])
        else:
            notebook = _placeholder(chapter, notebook_path(sources, chapter))
        nbformat.write(notebook, notebook_path(stage, chapter))

    program = (
        f"{LESS_GC}; from helpers.evaluation.workers import follow; follow({os.getpid()}); "
        "from jupyter_book.cli.main import main; main()"
    )
    options = "build", ".", "-W", "--keep-going", "-q"
    command = [sys.executable, "-X", "utf8", "-c", program, *options]
    environment = os.environ | {"ANOMALYBOOK_RESULTS": str(results)}
    outcome = subprocess.run(
        command, cwd=stage, env=environment, capture_output=True, encoding="utf-8"
    )
    if outcome.returncode:
        complaints = outcome.stderr.partition("Traceback (most recent call last)")[0].strip()
        raise BuildError(f"Jupyter Book could not render {stage}:\n{complaints or outcome.stderr}")
    return stage / "_build" / "html"


def _presentable(path: Path) -> nbformat.NotebookNode:
    """Drop what papermill added for itself, such as paths on this machine, and progress bars."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.pop("papermill", None)
    for before, cell in pairwise(list(notebook.cells)):
        if "injected-parameters" in cell.metadata.get("tags", ()):
            before.source += "\n\n" + cell.source.replace("# Parameters", "# In this build").strip()
            notebook.cells.remove(cell)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "parameters" in cell.metadata.get("tags", ()):
            cell.metadata["mystnb"] = _PARAMETER_PROMPTS
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def _placeholder(chapter: str, source: Path) -> nbformat.NotebookNode:
    cells = nbformat.read(source, as_version=4).cells if source.exists() else []
    lines = (line for c in cells if c.cell_type == "markdown" for line in c.source.splitlines())
    title = next((line for line in lines if line.startswith("# ")), f"# {chapter}")
    text = f"{title}\n\nThis build left the chapter out. `anomalybook build {chapter}` adds it."
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
