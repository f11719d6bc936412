"""The report: one HTML file that needs nothing else, and runs no script but its own."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np
import pyarrow as pa
from markupsafe import Markup, escape

from helpers.analysis.incidents.listing import IN_DETAIL
from helpers.analysis.incidents.wording import duration, moment
from helpers.analysis.results.findings import Findings
from helpers.analysis.results.histogram import histogram
from helpers.analysis.results.scoring import TopRow
from helpers.analysis.results.summary import metric_text, visible
from helpers.data.tables import Rows

_FOLDER = Path(__file__).parent
# An address, a number or a date. The limit keeps a long hash from widening the page.
_UNBROKEN = re.compile(r"((?<![\w.])(?=[a-fA-F:]{0,8}\d)[\da-fA-F:][\da-fA-F.:,-]{1,44}(?!\w))")


def render_report(findings: Findings) -> str:
    """Return the page. Everything from the user's files is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "visible": _visible,
        "unbroken": _unbroken,
        "metric": metric_text,
        "count": "{:,}".format,
        "moment": moment,
        "duration": duration,
        "timeline": _timeline,
        "filled_columns": _filled_columns,
    }
    script = (_FOLDER / "report.js").read_text("utf-8")
    model, scored = findings.model, findings.scored
    return environment.get_template("report.html.jinja").render(
        findings=findings,
        model=model,
        scored=scored,
        incidents=findings.incidents,
        in_detail=IN_DETAIL,
        top=[(row, *_when_and_who(findings, row)) for row in scored.top],
        plot=histogram(scored.scores, model.threshold.value) if findings.rows else None,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _when_and_who(findings: Findings, row: TopRow) -> tuple[float, list[str]]:
    """Return a row's time in seconds, or NaN, and the values of its parties."""
    table = next(table for table in findings.tables if findings.name_of(table) == row.file)
    rows = Rows(table, [pa.array([row.cells.get(name, "")]) for name in table.names])
    if findings.incidents is not None:
        clocks, key = findings.incidents.parties.time, findings.incidents.parties.key
    else:
        clocks = tuple(c.name for c in findings.model.columns if c.why == "a timestamp")[:1]
        key = tuple(c.name for c in findings.model.columns if c.identity)[:3]
    time = sum(rows.times(name)[0] for name in clocks) if clocks else np.nan
    return time, [value for name in key if (value := rows.categories(name)[0].as_py())]


def _visible(text: str, width: int | None = None) -> str:
    return (
        text if text.isprintable() and len(text) <= (width or len(text)) else visible(text, width)
    )


def _unbroken(text: str, width: int | None = None) -> Markup:
    """Escape text that may wrap anywhere, except inside an address or a number."""
    pieces = _UNBROKEN.split(_visible(text, width))
    return Markup(
        "".join(
            f'<span class="short">{piece}</span>' if n % 2 else escape(piece)
            for n, piece in enumerate(pieces)
        )
    )


def _timeline(counts: Sequence[int]) -> str:
    """Return an SVG path of bars, in a box one unit wide for each and 20 high."""
    top = max(counts)
    return "".join(
        f"M{n} 20v-{2 + 18 * count / top:.0f}h.8V20z" for n, count in enumerate(counts) if count
    )


def _filled_columns(samples: dict[str, dict[str, str]]) -> list[str]:
    rows = list(samples.values())
    return [name for name in rows[0] if any(row[name] not in ("", "-") for row in rows)]
