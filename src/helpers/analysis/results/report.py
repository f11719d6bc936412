"""The report: one HTML file that needs nothing else and runs no script."""

from pathlib import Path

import jinja2

from helpers.analysis.results.findings import Findings
from helpers.analysis.results.histogram import histogram
from helpers.analysis.results.summary import metric_text, visible

_MARK = '<meta name="generator" content="anomalybook detect">'


def render_report(findings: Findings) -> str:
    """Return the page. Everything from the user's files is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"visible": visible, "metric": metric_text, "count": "{:,}".format}
    model = findings.model
    return environment.get_template("report.html.jinja").render(
        findings=findings,
        model=model,
        scored=findings.scored,
        plot=histogram(findings.scored.scores, model.threshold.value),
        rules=model.detector if hasattr(model.detector, "to_sql") else None,
    )


def is_report(path: Path) -> bool:
    """Whether this file is one that `render_report` made."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK.encode() in file.read(500)
