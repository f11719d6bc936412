"""Name, stamp and lay out one table or figure."""

import base64
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.origin import Origin
from helpers.report import tables
from helpers.report.latex import to_latex
from helpers.report.theme import RED

_STATUSES = ("simulated", "excerpt", "official", "none")


def caveat(data: Any) -> str:
    """Return the words that open a finding on data that is not official."""
    statuses = {source.status for source in Origin().of(data).sources}
    if "simulated" in statuses:
        return "*Simulated data, not a result.* "
    if "excerpt" in statuses:
        return "*Partly on an excerpt.* " if "official" in statuses else "*On an excerpt.* "
    return ""


def with_status(frame: pd.DataFrame, status: str) -> pd.DataFrame:
    """Add the ``data`` column, unless `frame` already gives each row's own status there."""
    if "data" not in frame.columns:
        return frame.assign(data=status)
    if not frame["data"].isin(_STATUSES).all():
        raise ValueError("The column name 'data' is kept for the status of each row's data.")
    return frame


def exhibit_title(name: str) -> str:
    """Return ``"Table S3"`` for ``"table_s3"``, and nothing for an exhibit of the book's own."""
    match = re.fullmatch(r"(table|figure)_(s?\d+)", name)
    return f"{match[1].title()} {match[2].upper()}" if match else ""


def anchor(paper: str, name: str) -> str:
    """Return the id of an exhibit on its page."""
    return f"{paper}-{name}".replace("_", "-")


@dataclass(frozen=True)
class Exhibit:
    """A table or figure, which writes its files and returns its HTML."""

    folder: Path
    name: str
    caption: str
    origin: Origin
    in_book: bool

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9_]+", self.name):
            raise ValueError(f"Exhibit names are file names in snake_case, unlike {self.name!r}.")

    @property
    def stamp(self) -> str:
        """The warning that goes wherever data is not official."""
        notes = []
        for status, words in ("simulated", "Simulated data, not a result"), ("excerpt", "Excerpt"):
            names = list(dict.fromkeys(s.name for s in self.origin.sources if s.status == status))
            if names:
                more = f" and {len(names) - 2} more" if len(names) > 3 else ""
                notes.append(f"{words}: {', '.join(names[:2] if more else names)}{more}.")
        if notes and any(source.status == "official" for source in self.origin.sources):
            notes.append("The rest is official.")
        return " ".join(notes)

    @property
    def departure(self) -> str:
        """The note that goes wherever data was put through less than the study's experiment."""
        departs = self.origin.sources and self.origin.departure
        return f"Run with {self.origin.departure}." if departs else ""

    def table(
        self, frame: pd.DataFrame, digits: int, missing: str, hidden: Sequence[str] = ()
    ) -> str:
        """Write the CSV and LaTeX files."""
        frame = self._write_csv(frame).drop(columns=list(hidden))
        caption = " ".join(filter(None, [self.caption, self.departure, self.stamp]))
        latex = to_latex(frame, caption, anchor(self.folder.name, self.name), digits, missing)
        self._path("tex").write_text(latex, encoding="utf-8")
        return self._frame(self._caption("csv", "tex") + tables.to_html(frame, digits, missing))

    def figure(self, figure: Figure, frame: pd.DataFrame) -> str:
        """Stamp the figure, and write it as PNG and PDF beside the CSV of what it plots."""
        self._write_csv(frame)
        if self.origin.status == "simulated":
            style: dict[str, Any] = {"fontsize": 44, "weight": "bold", "color": RED, "alpha": 0.16}
            figure.text(0.5, 0.5, "SIMULATED", ha="center", va="center", rotation=15, **style)
        # Laying out is most of the cost of saving, so do it once for both formats.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for legend in figure.legends:  # Otherwise it follows the saved box's edge, over the stamp.
            legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
        if note := f"{self.departure} {self.stamp}".strip():
            drawn = figure.get_tightbbox()
            x, y = (drawn.x1, drawn.y0 - 0.06) / figure.get_size_inches()
            figure.text(x, y, textwrap.fill(note, 120), ha="right", va="top", color=RED, fontsize=8)
        box = figure.get_tightbbox().padded(0.12)
        figure.savefig(self._path("png"), bbox_inches=box)
        figure.savefig(self._path("pdf"), bbox_inches=box, metadata={"CreationDate": None})
        picture = base64.b64encode(self._path("png").read_bytes()).decode()
        image = (
            f'<img src="data:image/png;base64,{picture}" alt="{escape(self.caption)}" '
            f'width="{round(100 * box.width)}" style="max-width: 100%">'
        )
        if self.in_book:  # So that a phone can enlarge it.
            image = f'<a href="../results/{self.folder.name}/{self.name}.png">{image}</a>'
        return self._frame(image + self._caption("csv", "png", "pdf"))

    def _path(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def _write_csv(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = tables.flat(frame)
        self.folder.mkdir(parents=True, exist_ok=True)
        with_status(frame, self.origin.status).to_csv(self._path("csv"), index=False)
        return frame

    def _caption(self, *suffixes: str) -> str:
        title = exhibit_title(self.name)
        parts = [f"<strong>{title}.</strong>" if title else "", escape(self.caption)]
        if self.departure:
            parts.append(f"<em>{escape(self.departure)}</em>")
        if self.stamp:
            parts.append(f'<strong class="stamp">{escape(self.stamp)}</strong>')
        if self.in_book:
            parts.append(
                f'<span class="exhibit-files">{" ".join(map(self._link, suffixes))}</span>'
            )
        return f'<p class="exhibit-caption">{" ".join(parts)}</p>'

    def _link(self, suffix: str) -> str:
        paper, file = self.folder.name, f"{self.name}.{suffix}"
        return f'<a href="../results/{paper}/{file}" download="{paper}_{file}">{suffix.upper()}</a>'

    def _frame(self, content: str) -> str:
        return f'<div class="exhibit" id="{anchor(self.folder.name, self.name)}">{content}</div>'
