"""What the notebook `your_data` needs around `detect_files`."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd
from IPython.display import publish_display_data

from helpers.analysis.options import Options
from helpers.analysis.results.summary import visible
from helpers.evaluation.runner import STANDALONE_FOLDER
from helpers.report.tables import to_html


def notebook_options(**parameters: Any) -> Options:
    """Accept parameters as papermill passes them: one value for a list, 0 for the text "0".

    Names that are no option are passed over, so a notebook can give its ``globals()``.
    """
    kinds, given = get_type_hints(Options), dict[str, Any]()
    for name in kinds.keys() & parameters.keys():
        value = parameters[name]
        kind, *_ = get_args(kinds[name]) or [kinds[name]]
        if value is not None and value != "":
            values = [*map(kind, value if isinstance(value, list | tuple) else [value])]
            given[name] = values if get_origin(kinds[name]) is Sequence else values[0]
    options = Options(**given)
    return options if "out" in given else replace(options, out=_own_folder(options.files))


def _own_folder(files: Sequence[Path]) -> Path:
    """Return a folder that only these files get, so that a batch of runs keeps all its results."""
    paths = b"\0".join(bytes(path.expanduser().resolve()) for path in files)
    name = re.sub(r"[^\w.-]", "_", files[0].resolve().name)
    return STANDALONE_FOLDER / "your_data" / f"{name}-{hashlib.sha256(paths).hexdigest()[:8]}"


def show_table(frame: pd.DataFrame) -> None:
    """Show a table in which the user's text stays text."""
    safe = frame.map(lambda cell: visible(cell) if isinstance(cell, str) else cell)
    html = to_html(safe.rename(columns=visible), 3, "")
    publish_display_data({"text/html": html, "text/plain": safe.to_string(index=False)})
