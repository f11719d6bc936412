"""What the notebook `your_data` needs around `detect_files`."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import publish_display_data

from helpers.analysis.options import DECIMAL_MARKS, Options
from helpers.analysis.results.summary import visible
from helpers.evaluation.runner import STANDALONE_FOLDER
from helpers.report.tables import to_html

_LISTS = ("files", "train", "normal", "ignore", "categorical", "numeric", "by")
_KINDS: dict[str, Any] = {"alert_rate": float, "max_train_rows": int} | dict.fromkeys(
    ("files", "train", "model", "out", "allow"), Path
)


def notebook_options(**parameters: Any) -> Options:
    """Accept parameters as papermill passes them: one value for a list, 0 for the text "0"."""
    given: dict[str, Any] = {}
    for name, value in parameters.items():
        if value is None or value == "":
            continue
        kind = _KINDS.get(name, str)
        values = value if isinstance(value, list | tuple) else [value]
        given[name] = [*map(kind, values)] if name in _LISTS else kind(value)
    if "decimal" in given:
        given["decimal"] = DECIMAL_MARKS.get(given["decimal"], given["decimal"])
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
