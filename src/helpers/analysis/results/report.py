"""The report: one HTML file that needs nothing else, and runs no script but its own."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from helpers.analysis.columns.column import Part
from helpers.analysis.columns.parties import Clock
from helpers.analysis.results.findings import Findings
from helpers.analysis.results.histogram import histogram
from helpers.analysis.results.incidents.listing import IN_DETAIL
from helpers.analysis.results.incidents.wording import duration, moment
from helpers.analysis.results.queries import ScoredRow
from helpers.analysis.results.summary import metric_text, visible

_FOLDER = Path(__file__).parent
# An address, a number or a date. The limit keeps a long hash from widening the page.
_UNBROKEN = re.compile(r"((?<![\w.])(?=[a-fA-F:]{0,8}\d)[\da-fA-F:][\da-fA-F.:,-]{1,44}(?!\w))")


def render_report(findings: Findings, model_file: Path | None, sql_dialect: str) -> str:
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
        model_file=model_file,
        sql_dialect=sql_dialect,
        incidents=findings.incidents,
        in_detail=IN_DETAIL,
        top=_with_time_and_parties(findings),
        plot=histogram(scored.scores, model.threshold.value) if findings.rows else None,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _with_time_and_parties(findings: Findings) -> list[tuple[ScoredRow, float, list[str]]]:
    """Return each top row, its time in seconds or NaN, and the values of its parties."""
    batches = [row.batch for row in findings.scored.top]
    if findings.incidents is not None:
        clock, key = findings.incidents.clock, findings.incidents.parties.key
    else:
        clock = Clock([c.name for c in findings.model.columns if c.part is Part.WHEN][:1], batches)
        key = tuple(c.name for c in findings.model.columns if c.part is Part.WHO)[:3]
    return [
        (row, clock(rows)[0], [who for name in key if (who := rows.categories(name)[0].as_py())])
        for row, rows in zip(findings.scored.top, batches, strict=True)
    ]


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


def _filled_columns(samples: dict[str, ScoredRow]) -> list[str]:
    cells = (cell for row in samples.values() for cell in row.cells.items())
    filled = {name for name, text in cells if text not in ("", "-")}
    return [
        name
        for name in dict.fromkeys(n for row in samples.values() for n in row.cells)
        if name in filled
    ]
