"""Put a run's findings and exhibits on the prose pages, and in the search."""

import os
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes

from helpers.book.sources import SCORECARD
from helpers.report.exhibits import anchor, exhibit_title
from helpers.report.papers import studies
from helpers.report.records import write_claims
from helpers.report.scorecard import Scorecard

_GENERATED = {
    "<!-- The build puts its findings here. -->": Scorecard.front_page,
    "<!-- The build lists the exhibits here. -->": Scorecard.index_page,
}
_SUMMING_UP = (f"notebooks/{SCORECARD}", "book/intro", "book/exhibits")


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx."""
    app.connect("env-before-read-docs", _prepare)
    app.connect("source-read", _generate)
    app.connect("doctree-resolved", _make_searchable)
    app.connect("html-page-context", _drop_thebe)
    app.connect("build-finished", _finish)
    return {"parallel_read_safe": False, "parallel_write_safe": True}


def _executes(app: Any) -> bool:
    return bool(app.config.nb_execution_mode != "off")


def _prepare(app: Any, _: Any, pages: list[str]) -> None:
    """Have plain ``jupyter-book build .`` write the results, and sum them up last."""
    if not _executes(app):
        return
    os.environ["ANOMALYBOOK_RESULTS"] = str(Path(app.outdir, "results"))
    os.environ["ANOMALYBOOK_CACHE"] = str(Path(app.outdir).parent / "cache")
    if any(page.startswith("notebooks/") for page in pages):
        last = [page for page in _SUMMING_UP if page in app.env.found_docs]
        pages[:] = [*(page for page in pages if page not in last), *last]


def _generate(app: Any, page: str, source: list[str]) -> None:
    results = os.environ.get("ANOMALYBOOK_RESULTS") or Path(app.outdir, "results")
    for marker, write in _GENERATED.items():
        if marker in source[0]:
            source[0] = source[0].replace(marker, write(Scorecard(Path(results))))


def _make_searchable(app: Any, tree: Any, page: str) -> None:
    """Give each of the papers' exhibits the index entries that the search ranks first."""
    html = "".join(node.astext() for node in tree.findall(nodes.raw))
    exhibits = {anchor(p, n): (s.title, n) for p, s in studies().items() for n in s.exhibits}
    for place in exhibits.keys() & re.findall(r'class="exhibit" id="([\w-]+)"', html):
        paper, name = exhibits[place]
        title = exhibit_title(name)
        forms = {title, title.replace("Figure", "Fig."), title.replace("Figure", "Fig")}
        titles = sorted(forms | {f"{paper} {form}" for form in forms})
        tree.append(addnodes.index(entries=[("single", t, place, "main", None) for t in titles]))


def _drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always adds it, though it serves only to run cells on another host."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def _finish(app: Any, error: Exception | None) -> None:
    if _executes(app) and error is None:
        write_claims(Path(app.outdir, "results"))
