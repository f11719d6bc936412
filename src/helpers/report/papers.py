"""What each study's folder says of its paper: its exhibits, its settings and its numbers."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

_STUDIES = Path(__file__).parents[1] / "studies"
_FILES = {
    path.parent.name: yaml.safe_load(path.read_text(encoding="utf-8"))
    for path in sorted(_STUDIES.glob("*/study.yml"))
}

PAPERS: dict[str, str] = {paper: study["title"] for paper, study in _FILES.items()}
PAPER_SUBJECTS = {paper: study.get("subject", "") for paper, study in _FILES.items()}
PAPER_EXHIBITS = {
    paper: [f"{kind}_{number}" for kind in ("table", "figure") for number in study[f"{kind}s"]]
    for paper, study in _FILES.items()
}


def study_account(paper: str) -> dict[str, str]:
    """Return the parts of a paper's account that no run changes, by heading."""
    return dict(_FILES[paper].get("account", {}))


def study_settings(paper: str) -> dict[str, Any]:
    """Return the choices that a paper's verdicts are about."""
    return dict(_FILES[paper]["settings"])


def reported_numbers(paper: str, exhibit: str | None = None) -> pd.DataFrame:
    """Return the numbers of a paper or of one exhibit; ``rounding`` is half the last digit."""
    frame = pd.read_csv(_STUDIES / paper / "reported.csv", dtype=str, keep_default_na=False)
    if exhibit and (frame := frame[frame["exhibit"] == exhibit]).empty:
        raise ValueError(f"The {PAPERS[paper]} paper reports no numbers in {exhibit!r}.")
    decimals = frame["reported"].str.partition(".")[2].str.len()
    return frame.assign(
        paper=paper,
        reported=frame["reported"].astype(float),
        rounding=(0.5 * 10.0**-decimals).where(decimals > 0, 0.0),
    )


def reported_table(paper: str, exhibit: str) -> pd.DataFrame:
    """Return an exhibit's numbers as the paper lays them out, with a column for each metric."""
    # A claim about a whole table, which is not comparable, is none of its cells.
    numbers = reported_numbers(paper, exhibit).query("comparable != 'no'")
    return numbers.pivot_table("reported", "row", "metric", sort=False)
