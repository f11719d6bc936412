"""What the notebook `your_data` needs around `detect_files`."""

from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import publish_display_data

from helpers.analysis.options import Options
from helpers.analysis.results.findings import Findings
from helpers.analysis.results.outputs import REPORT
from helpers.analysis.results.summary import visible
from helpers.evaluation.runner import STANDALONE_FOLDER
from helpers.report.tables import to_html


def notebook_options(**parameters: Any) -> Options:
    """Accept parameters as papermill passes them: one value for a list, 0 for the text "0"."""
    given: dict[str, Any] = {}
    for name, value in parameters.items():
        if value is None or value == "":
            continue
        kind = Path if name in ("files", "train", "model", "out") else str
        if name in ("files", "train", "normal", "ignore", "categorical", "numeric"):
            given[name] = [*map(kind, value if isinstance(value, list | tuple) else [value])]
        else:
            given[name] = {"alert_rate": float, "max_train_rows": int}.get(name, kind)(value)
    # A folder for each file, so that the runs of a batch do not replace one another.
    first = given["files"][0].name if given.get("files") else ""
    given.setdefault("out", STANDALONE_FOLDER / "your_data" / first)
    return Options(**given)


def show_table(frame: pd.DataFrame) -> None:
    """Show a table in which the user's text stays text."""
    safe = frame.map(lambda cell: visible(cell, 300) if isinstance(cell, str) else cell)
    publish_display_data({"text/html": to_html(safe, 4, "undefined")})


def show_report(findings: Findings) -> None:
    """Show the report in a frame of its own."""
    page = escape((findings.options.out / REPORT).read_text(encoding="utf-8"))
    style = "width: 100%; height: 40rem; border: 1px solid #8884"
    frame = f'<iframe title="The report" sandbox style="{style}" srcdoc="{page}"></iframe>'
    publish_display_data({"text/html": frame})
