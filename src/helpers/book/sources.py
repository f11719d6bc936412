"""Find the book's notebooks, prose and configuration, in a checkout or in an installed wheel."""

import re
import shutil
import tomllib
from pathlib import Path

import yaml

from helpers.book import BuildError

CHAPTERS = tomllib.loads(Path(__file__).with_name("chapters.toml").read_text("utf-8"))
SCORECARD = "scorecard"
PARTS = ("_config.yml", "_toc.yml", "book", "notebooks")
_LEFTOVERS = shutil.ignore_patterns(".*", "__pycache__", "notebook-results")


def own_sources() -> Path:
    """Return the folder that holds this package's copy of the book."""
    packaged = Path(__file__).parent / "packaged"
    return packaged if packaged.is_dir() else Path(__file__).parents[3]


def chapter_names(sources: Path) -> list[str]:
    """Return the notebooks' names in the order of the table of contents."""
    if missing := [part for part in PARTS if not (sources / part).exists()]:
        raise BuildError(f"{sources} is not a copy of the book: it lacks {', '.join(missing)}.")
    contents = yaml.safe_load((sources / "_toc.yml").read_text(encoding="utf-8"))
    files = [entry.get("file", "") for part in contents["parts"] for entry in part["chapters"]]
    names = (file.removeprefix("notebooks/") for file in files if file.startswith("notebooks/"))
    return [name.removesuffix(".ipynb") for name in names]


def notebook_path(sources: Path, chapter: str) -> Path:
    """Return where a chapter's notebook is."""
    return sources / "notebooks" / f"{chapter}.ipynb"


def is_shipped(notebook: Path) -> bool:
    """Whether a notebook is the package's own. A reader's may depend on any file."""
    ours = notebook_path(own_sources(), notebook.stem)
    return ours.exists() and ours.read_bytes() == notebook.read_bytes()


def studies_in(notebook: Path) -> set[str]:
    """Return the folders of the studies that a notebook is named after or imports."""
    imported = re.findall(r"helpers\.studies(?:\.| import )(\w+)", notebook.read_text("utf-8"))
    return {f"studies/{name}" for name in [notebook.stem.partition("_")[0], *imported]}


def copy_sources(sources: Path, target: Path, parts: tuple[str, ...] = PARTS) -> None:
    """Copy parts of the book into a folder that has none of them."""
    if taken := [part for part in parts if (target / part).exists()]:
        raise BuildError(f"{target} already has {', '.join(taken)}; choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (sources / part).is_dir():
            shutil.copytree(sources / part, target / part, ignore=_LEFTOVERS)
        else:
            shutil.copyfile(sources / part, target / part)
