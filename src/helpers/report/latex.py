"""A table as LaTeX."""

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.report.tables import apart, as_text

_MOST_LINES_ON_A_PAGE = 36
_LONGEST_LINE = 45
_LONGEST_WORD = 14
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


def to_latex(frame: pd.DataFrame, caption: str, label: str, digits: int, missing: str) -> str:
    """Return a table that fits the text's width. One too long for a page breaks across pages."""
    frame, reported = apart(frame)
    text = as_text(frame, digits, missing)
    names = frame.columns + np.where((reported != "").any(), " (paper)", "")
    text += (" (" + reported + ")").where(reported != "", "")
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in [names, *text.to_numpy()]
    )
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    lengths = text.map(len).to_numpy(dtype=int)
    longest = lengths.max(axis=0, initial=1)
    title = rf"\caption{{{caption.translate(_LATEX)}}}\label{{tab:{label}}}"
    head = [r"\toprule", header, r"\midrule"]
    if (1 + lengths.max(axis=1, initial=0) // _LONGEST_LINE).sum() > _MOST_LINES_ON_A_PAGE:
        words = [max(map(len, name.split()), default=1) for name in names]
        return _long_table(_shares(np.maximum(longest, words), numeric), title, head, body)
    # LaTeX wraps only a column that is given a width.
    wraps = np.where(longest > _LONGEST_LINE, r"p{0.45\linewidth}", "l")
    lines = [
        r"\begin{table}",
        r"% Needs the packages booktabs and graphicx.",
        r"\centering",
        title,
        _SHRINK_TO_FIT,
        rf"\begin{{tabular}}{{{''.join(np.where(numeric, 'r', wraps))}}}",
        *(*head, *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _shares(lengths: IntArray, numeric: BoolArray) -> FloatArray:
    """Share out the width. Sentences wrap, so each asks for much less than its length."""
    wraps = ~numeric & (lengths > _LONGEST_WORD)
    asked = np.where(wraps, np.sqrt(_LONGEST_WORD * lengths), lengths) + 2
    return np.floor(1000 * asked / asked.sum()) / 1000


def _long_table(shares: FloatArray, title: str, head: list[str], body: list[str]) -> str:
    """A table that breaks cannot be shrunk as a whole, so its type is small and it wraps."""
    columns = "".join(rf"p{{\dimexpr{share}\linewidth-4pt}}" for share in shares)
    lines = [
        r"% Needs the packages booktabs and longtable.",
        r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}",
        rf"\begin{{longtable}}{{{columns}}}",
        *(title + r"\\", *head, r"\endfirsthead", *head, r"\endhead"),
        *(*body, r"\bottomrule"),
        r"\end{longtable}",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"
