"""A table as LaTeX."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from helpers.report.tables import apart, as_text

_MOST_LINES_ON_A_PAGE = 36
_LONGEST_LINE = 45
_CHARACTERS = {"scriptsize": 86, "tiny": 101}  # So many digits fill a line of an article.
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

_BOLD_ON, _BOLD_OFF = "\x02", "\x03"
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
    | {"−": "$-$", "†": r"$^\dagger$", "²": "$^2$", "³": "$^3$", "–": "--", "…": r"\ldots{}"}
    | {_BOLD_ON: r"\textbf{\boldmath ", _BOLD_OFF: "}"}
    # At the start of a row, the line break before it would take these for its own.
    | {character: f"{{{character}}}" for character in "[]*"}
)


def bold(text: str) -> str:
    """Mark a cell for `to_latex` to set in bold."""
    return f"{_BOLD_ON}{text}{_BOLD_OFF}"


def to_latex(frame: pd.DataFrame, caption: str, label: str, digits: int, missing: str) -> str:
    """Return a table that fits the text's width. One too long for a page breaks across pages."""
    frame, reported = apart(frame)
    text = as_text(frame, digits, missing)
    names = frame.columns + np.where((reported != "").any(), " (paper)", "")
    text += (" (" + reported + ")").where(reported != "", "")
    lengths = text.map(len).to_numpy(dtype=int)
    title = rf"\caption{{{caption.translate(_LATEX)}}}\label{{tab:{label}}}"
    if (1 + lengths.max(axis=1, initial=0) // _LONGEST_LINE).sum() > _MOST_LINES_ON_A_PAGE:
        return _long_table(names, text, title)
    header, *body = map(_line, [names, *text.to_numpy()])
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    # LaTeX wraps only a column that is given a width.
    wraps = np.where(lengths.max(axis=0, initial=1) > _LONGEST_LINE, r"p{0.45\linewidth}", "l")
    lines = [
        r"\begin{table}",
        r"% Needs the packages booktabs and graphicx.",
        r"\centering",
        title,
        _SHRINK_TO_FIT,
        rf"\begin{{tabular}}{{{''.join(np.where(numeric, 'r', wraps))}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _long_table(names: Sequence[str], text: pd.DataFrame, title: str) -> str:
    """A table that breaks cannot be shrunk as a whole, so its type is small and it wraps."""
    cells = pd.DataFrame([names, *text.to_numpy()])
    # A column needs room for its longest word; what is left goes to those with longer cells.
    needs = 1 + cells.map(lambda cell: max(map(len, cell.split()), default=1)).max()
    wants = np.sqrt((cells[1:].map(len).max() + 1 - needs).clip(lower=0))
    size = "scriptsize" if (needs + wants).sum() <= _CHARACTERS["scriptsize"] else "tiny"
    widths = needs + max(_CHARACTERS[size] - needs.sum(), 0) * wants / max(wants.sum(), 1)
    shares = np.floor(1000 * widths / widths.sum()) / 1000
    columns = "".join(rf"p{{\dimexpr{share}\linewidth-4pt}}" for share in shares)
    header, *body = (_line(row, r"\ragged ") for row in cells.to_numpy())
    head = [r"\toprule", header, r"\midrule"]
    lines = [
        r"% Needs the packages booktabs and longtable.",
        rf"\begingroup\{size}\setlength{{\tabcolsep}}{{2pt}}",
        r"\def\ragged{\rightskip=0pt plus 1fil\relax}",  # \raggedright would redefine a row's end.
        rf"\begin{{longtable}}{{{columns}}}",
        *(title + r"\\", *head, r"\endfirsthead", *head, r"\endhead"),
        *(*body, r"\bottomrule"),
        r"\end{longtable}",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Iterable[str], before_words: str = "") -> str:
    return " & ".join(before_words * (" " in c) + c.translate(_LATEX) for c in cells) + r" \\"
