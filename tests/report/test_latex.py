import re
import shutil
import subprocess

import pandas as pd
import pytest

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


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
@pytest.mark.parametrize("rows", [3, 80])
@pytest.mark.parametrize("counts", [1, 6])
def test_tex_sets_each_cell_inside_its_column(tmp_path, rows, counts):
    frame = pd.DataFrame({"then": "warezclient", "rule": ["src_bytes ≤ 1 AND " * 20] * rows})
    frame = frame.assign(**{f"support {n}": 134_162 for n in range(counts)})
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    latex = preamble + to_latex(frame, "At 5% & α.", "rules", 1, "–") + r"\end{document}"
    (tmp_path / "table.tex").write_text(latex)
    command = ["pdflatex", "-interaction=nonstopmode", "table.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True).stdout
    assert "Overfull" not in log
    assert ("(1 page" in log) == (rows == 3)
