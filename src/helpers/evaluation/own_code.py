"""The reader's own files: where they are."""

from pathlib import Path


def book_folder() -> Path:
    """Return the current folder; JupyterLab runs a kernel in ``notebooks``, so then the book's."""
    here = Path.cwd()
    return here.parent if (here.parent / "_toc.yml").exists() else here
