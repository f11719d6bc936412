"""One table, written three ways: for a program, for a page and for LaTeX."""

from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_FINDINGS = {"reproduced", "better", "worse", "inconclusive", "holds", "does not hold"}
_MOST_ROWS_UNSCROLLED = 30
_LONGEST_NAME = 16
_LONGEST_LATEX_LINE = 45
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "λ": "lambda", "μ": "mu", "ν": "nu"} | {
    "ρ": "rho", "σ": "sigma", "τ": "tau", "χ": "chi", "ε": "varepsilon", "Δ": "Delta",
}  # fmt: skip
_SIGNS = {"±": "pm", "×": "times", "≤": "le", "≥": "ge", "≠": "ne", "≈": "approx", "∈": "in"} | {
    "∞": "infty", "→": "to", "·": "cdot", "∧": "wedge", "✓": "surd",
}  # fmt: skip
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {character: f"$\\{name}$" for character, name in (_GREEK | _SIGNS).items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "²": "$^2$", "³": "$^3$", "–": "--", "…": r"\ldots{}"}
    # At the start of a row, the line break before it would take these for its own.
    | {character: f"{{{character}}}" for character in "[]*"}
)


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


def _apart(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table without its ``"X reported"`` columns, and those as text in X's place."""
    pairs = {f"{name} reported": name for name in frame if f"{name} reported" in frame}
    ours = frame.drop(columns=[*pairs])
    reported = frame[[*pairs]].astype(object).map(_as_printed).rename(columns=pairs)
    return ours, reported.reindex(columns=ours.columns, fill_value="")


def _as_printed(value: Any) -> str:
    """Give a paper's value no more digits than it has."""
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:,.10g}"


def _are_counts(column: pd.Series) -> bool:
    return bool(column.hasnans and column.max() > 1 and (column.dropna() % 1 == 0).all())


def to_html(frame: pd.DataFrame, digits: int, missing: str) -> str:
    """Return an HTML table in which text stays text."""
    frame, reported = _apart(frame)
    text = as_text(frame, digits, missing)
    styles = [
        "number" if dtype.kind in "iuf" else "name" if _are_names(cells) else "prose"
        for dtype, (_, cells) in zip(frame.dtypes, text.items(), strict=True)
    ]

    def cell(tag: str, style: str, content: str, papers: str) -> str:
        # Inline, since JupyterLab has none of the book's styles and aligns everything right.
        side = "right" if style == "number" else "left"
        if tag == "th" and style == "name":
            style = "prose"
        elif tag == "td" and content in _FINDINGS:
            style += " " + content.replace(" ", "-")
        below = f'<br><span class="reported">({escape(papers)})</span>' if papers else ""
        return f'<{tag} class="{style}" style="text-align: {side}">{escape(content)}{below}</{tag}>'

    def row(tag: str, cells: Any, papers: Any) -> str:
        parts = zip(styles, cells, papers, strict=True)
        return f"<tr>{''.join(cell(tag, *part) for part in parts)}</tr>"

    head = row("th", frame.columns, np.where((reported != "").any(), "paper", ""))
    pairs = zip(text.to_numpy(), reported.to_numpy(), strict=True)
    body = "\n".join(row("td", *pair) for pair in pairs)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    long = " long" * (len(frame) > _MOST_ROWS_UNSCROLLED)
    return f'<div class="exhibit-table{long} tex2jax_ignore mathjax_ignore">{table}</div>'


def _are_names(cells: pd.Series) -> bool:
    """Whether a column is short enough to keep each cell on one line."""
    return all(len(cell) <= _LONGEST_NAME for cell in cells)


def to_latex(frame: pd.DataFrame, caption: str, label: str, digits: int, missing: str) -> str:
    """Return a ``table`` environment that fits the text's width; it needs booktabs and graphicx."""
    frame, reported = _apart(frame)
    text = as_text(frame, digits, missing)
    names = frame.columns + np.where((reported != "").any(), " (paper)", "")
    text += (" (" + reported + ")").where(reported != "", "")
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in [names, *text.to_numpy()]
    )
    alignment = "".join(
        "r" if dtype.kind in "iuf" else _latex_text_column(cells)
        for dtype, (_, cells) in zip(frame.dtypes, text.items(), strict=True)
    )
    lines = [
        r"\begin{table}",
        r"% Needs the packages booktabs and graphicx.",
        r"\centering",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\label{{tab:{label}}}",
        _SHRINK_TO_FIT,
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_text_column(cells: pd.Series) -> str:
    """LaTeX wraps only a column that is given a width."""
    return "l" if all(len(cell) <= _LONGEST_LATEX_LINE for cell in cells) else r"p{0.45\linewidth}"
