import re

import pandas as pd

from helpers.report.latex import to_latex


def test_latex_wraps_sentences_and_escapes_what_it_would_misread():
    frame = pd.DataFrame(
        {"name": ["* a {b", "c}} …"], "rule": ["x ≤ 1 AND " * 9, "#1"], "rate": [0.5, None]}
    )
    latex = to_latex(frame, "At 5% & α.", "rules", 1, "–")
    assert r"\begin{tabular}{lp{0.45\linewidth}r}" in latex
    assert "\n" + r"{*} a \{b & x $\le$ 1" in latex
    assert r"c\}\} \ldots{} & \#1 & -- \\" in latex
    assert latex.isascii()
    commands = re.sub(r"\\[{}%$]|%.*", "", latex)
    assert commands.count("{") == commands.count("}")
    assert commands.count("$") % 2 == 0


def test_a_long_table_breaks_across_pages_and_fits_the_width():
    frame = pd.DataFrame({"rule": ["x ≤ 1 AND " * 20] * 58, "rate": 0.5})
    latex = to_latex(frame, "Rules.", "rules", 1, "–")
    assert latex.count(r"& 0.5 \\") == 58
    assert r"\begin{longtable}" in latex
    rule, rate = map(float, re.findall(r"dimexpr([\d.]+)", latex))
    assert rate < rule < rule + rate <= 1
