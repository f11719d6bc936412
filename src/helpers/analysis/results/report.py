"""The report: one HTML file that needs nothing else, and runs no script but its own."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Part
from helpers.analysis.results.findings import Findings, LogFindings
from helpers.analysis.results.histogram import histogram
from helpers.analysis.results.incidents.listing import IN_DETAIL
from helpers.analysis.results.incidents.wording import duration
from helpers.analysis.results.queries import ScoredRow
from helpers.analysis.results.summary import metric_text, visible
from helpers.analysis.scoring.events import key_cells
from helpers.data.tables import name_key

_FOLDER = Path(__file__).parent
_NUMBER = re.compile(r"[\d.,eE+ ]+")
# An address, a number or a date. The limit keeps a long hash from widening the page.
_UNBROKEN = re.compile(r"((?<![\w.])(?=[a-fA-F:]{0,8}\d)[\da-fA-F:][\da-fA-F.:,-]{1,44}(?!\w))")


def render_report(findings: Findings, model_file: Path | None) -> str:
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
        "dated": _dated,
        "fields": _fields,
        "histogram": lambda log: (
            histogram(log.scored.scores, log.model.threshold.value) if log.rows else None
        ),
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
        incidents=findings.incidents,
        in_detail=IN_DETAIL,
        top=[_TopRow.of(log, row) for log, row in findings.top],
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


class _TopRow(NamedTuple):
    """A row with its cells, its time in seconds and in words, and its parties."""

    row: ScoredRow
    cells: dict[str, str]
    time: float
    when: str
    who: list[str]

    @classmethod
    def of(cls, log: LogFindings, row: ScoredRow) -> "_TopRow":
        named = [row.batch.categories(c.name) for c in log.model.columns if c.part is Part.WHO][:3]
        parties = key_cells(row.batch, log.model.parties).values() or named
        time, who = log.clock(row.batch)[0], (cells[0].as_py() for cells in parties)
        return cls(row, _dated(row, log.clock), time, log.clock.show(time), [*filter(None, who)])


def _dated(row: ScoredRow, clock: Clock) -> dict[str, str]:
    """Return a row's cells, with a date in place of a time that is a bare number."""
    clocks = [*map(name_key, clock.names)] if len(clock.names) == 1 else []
    return {
        name: (clock.show(clock(row.batch)[0]) or cell)
        if name_key(name) in clocks and _NUMBER.fullmatch(cell)
        else cell
        for name, cell in row.cells.items()
    }


def _fields(own: Mapping[str, str], more: Mapping[str, str | None] | None = None) -> str:
    """Return what the filter matches, as JSON. The user's columns win over ours of that name."""
    fields = {**own, **(more or {})}
    return json.dumps(
        [(name.strip(), text.strip()) for name, text in fields.items() if text and len(text) < 300]
    )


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
    top = max(counts) or 1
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
