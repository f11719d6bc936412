"""A table as text, and as HTML."""

import re
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_FINDINGS = {"reproduced", "better", "worse", "holds", "does not hold", "depends on the reading"}
_MOST_ROWS_UNSCROLLED = 30
_LONGEST_NAME = 16
_INTERVAL = re.compile(r"\([+−]?[\d.]+ to [+−]?[\d.]+\)$")


@dataclass(frozen=True)
class Link:
    """A cell that is a link on a page, and plain text elsewhere."""

    text: str
    address: str

    def __str__(self) -> str:
        return self.text


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with one level of column names, and any meaningful index as columns."""
    if isinstance(frame.columns, pd.MultiIndex):
        names = [" ".join(map(str, parts)).strip() for parts in frame.columns]
        frame = frame.set_axis(names, axis="columns")
    meaningful = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    return frame.reset_index(drop=not meaningful).rename(columns=str).rename_axis(columns=None)


def format_cell(value: Any, digits: int, missing: str) -> str:
    """Print a cell. A small number keeps two significant digits, so that it never reads as 0.

    >>> [format_cell(value, 3, "none") for value in (0.12345, 0.00004, 12345, float("nan"))]
    ['0.123', '4.0e-05', '12,345', 'none']
    """
    if pd.isna(value) is True:
        return missing
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}" if abs(int(value)) >= 10_000 else str(value)
    if isinstance(value, Real):
        size = abs(float(value))
        if 0 < size < 0.5 * 10**-digits:
            return f"{value:.1e}"
        return f"{value:,.0f}" if size >= 1000 else f"{value:.{digits}f}"
    return str(value)


def as_text(frame: pd.DataFrame, digits: int, missing: str) -> pd.DataFrame:
    """Return every cell as it is printed."""
    # One empty cell turns a column of counts into floats.
    counts = [name for name, column in frame.select_dtypes("float").items() if _are_counts(column)]
    frame = frame.astype(dict.fromkeys(counts, "Int64"))
    return frame.astype(object).map(format_cell, digits=digits, missing=missing)


def apart(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table without its ``"X reported"`` columns, and those as text in X's place.

    A column ``"X bound"`` gives the sign that goes before a reported value.
    """
    pairs = {f"{name} reported": name for name in frame if f"{name} reported" in frame}
    ours = frame.drop(columns=[*pairs])
    reported = frame[[*pairs]].astype(object).map(_as_printed).rename(columns=pairs)
    for name in (name for name in reported if f"{name} bound" in ours):
        reported[name] = (ours.pop(f"{name} bound").astype("str") + " ").fillna("") + reported[name]
    return ours, reported.reindex(columns=ours.columns, fill_value="")


def _as_printed(value: Any) -> str:
    """Give a paper's value no more digits than it has."""
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:,.10g}"


def _are_counts(column: pd.Series) -> bool:
    return bool(column.hasnans and column.max() > 1 and (column.dropna() % 1 == 0).all())


def to_html(frame: pd.DataFrame, digits: int, missing: str) -> str:
    """Return an HTML table in which text stays text."""
    frame, reported = apart(frame)
    text = as_text(frame, digits, missing)
    styles = [
        "number" if dtype.kind in "iuf" else "name" if _are_names(cells) else "prose"
        for dtype, (_, cells) in zip(frame.dtypes, text.items(), strict=True)
    ]

    def cell(tag: str, style: str, content: str, papers: str, value: Any) -> str:
        # Inline, since JupyterLab has none of the book's styles and aligns everything right.
        side = "right" if style == "number" else "left"
        if tag == "th" and style == "name":
            style = "prose"
        elif tag == "td" and content in _FINDINGS:
            style += " " + content.replace(" ", "-")
        below = f'<br><span class="reported">({escape(papers)})</span>' if papers else ""
        html = _INTERVAL.sub(r'<span class="interval">\g<0></span>', escape(content))
        if isinstance(value, Link):
            html = f'<a href="{escape(value.address)}">{html}</a>'
        return f'<{tag} class="{style}" style="text-align: {side}">{html}{below}</{tag}>'

    def row(tag: str, *columns: Any) -> str:
        parts = zip(styles, *columns, strict=True)
        return f"<tr>{''.join(cell(tag, *part) for part in parts)}</tr>"

    head = row("th", frame.columns, np.where((reported != "").any(), "paper", ""), frame.columns)
    rows = zip(text.to_numpy(), reported.to_numpy(), frame.to_numpy(), strict=True)
    body = "\n".join(row("td", *cells) for cells in rows)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    long = len(frame) > _MOST_ROWS_UNSCROLLED
    classes = f"exhibit-table{' long' * long} tex2jax_ignore mathjax_ignore"
    more = f'<p class="exhibit-more">Scroll for all {len(frame):,} rows.</p>' * long
    return f'<div class="{classes}">{table}</div>{more}'


def _are_names(cells: pd.Series) -> bool:
    """Whether a column is short enough to keep each cell on one line."""
    return all(len(cell) <= _LONGEST_NAME for cell in cells)
