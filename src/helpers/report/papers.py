"""What each study's folder says of its paper: its exhibits, its settings and its numbers."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from pydantic import BaseModel, ValidationError

from helpers.evaluation.own_code import book_folder

_SHIPPED = Path(__file__).parents[1] / "studies"
_REQUIRED = ["exhibit", "row", "metric", "reported", "kind", "better"]
_OPTIONAL = {"id": "", "protocol": "paper", "comparable": "yes", "subject": "method", "same_as": ""}
_BOUNDS = ["at least", "at most", "above", "below"]
_CHOICES = {
    "kind": ["rate", "percent", "difference", "alerts", "count", *_BOUNDS],
    "better": ["higher", "lower", "neither"],
    "protocol": ["paper", "ours"],
    "comparable": ["yes", "no", ""],
    "subject": ["method", "rival", "data"],
}


class StudyError(ValueError):
    """A study's files are missing or wrong. The message is fit to show to a user as it is."""


class Study(BaseModel, extra="forbid"):
    """A ``study.yml``. Its `settings` are the choices that the verdicts are about."""

    folder: Path
    title: str
    subject: str = ""
    tables: list[int | str] = []
    figures: list[int | str] = []
    account: dict[str, str] = {}
    settings: dict[str, Any] = {}

    @property
    def exhibits(self) -> list[str]:
        """The names of the paper's own tables and figures."""
        return [f"table_{n}" for n in self.tables] + [f"figure_{n}" for n in self.figures]


def studies() -> dict[str, Study]:
    """Return the package's studies, and then those of the reader's copy of the book, by name."""
    found = dict(_shipped())
    folder = Path(os.environ.get("ANOMALYBOOK_STUDIES") or book_folder() / "studies")
    for path in sorted(folder.glob("*/study.yml")):
        name = path.parent.name
        if name in found or not re.fullmatch(r"[a-z0-9_]+", name):
            raise StudyError(f"{path.parent} needs a name of its own, in a-z, 0-9 and _.")
        found[name] = _read_study(path)
    return found


def study(paper: str) -> Study:
    """Return one study."""
    if paper not in (known := studies()):
        raise StudyError(
            f"The chapter {paper!r} belongs to no study ({', '.join(known)}), so it has no claims. "
            "Start its name with that of a folder in studies/ that holds study.yml and "
            "reported.csv, and run it in that copy of the book."
        )
    return known[paper]


@cache
def _shipped() -> dict[str, Study]:
    return {path.parent.name: _read_study(path) for path in sorted(_SHIPPED.glob("*/study.yml"))}


def _read_study(path: Path) -> Study:
    try:
        fields = dict(yaml.safe_load(path.read_bytes()) or {})
        return Study(folder=path.parent, **{k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        causes = (f"{each['loc'][0]}: {each['msg'].lower()}" for each in error.errors())
        raise StudyError(f"{path}: {'; '.join(causes)}.") from None
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise StudyError(f"{path} must be YAML, with lines such as 'title: X'. {error}") from None


def reported_numbers(paper: str, exhibit: str | None = None) -> pd.DataFrame:
    """Return the numbers of a paper or of one exhibit; ``rounding`` is half the last digit."""
    path = study(paper).folder / "reported.csv"
    frame = _read_numbers(path, path.is_file() and path.read_bytes())
    if exhibit and (frame := frame[frame["exhibit"] == exhibit]).empty:
        raise ValueError(f"The {study(paper).title} paper reports no numbers in {exhibit!r}.")
    decimals = frame["reported"].str.partition(".")[2].str.len()
    return frame.assign(
        paper=paper,
        reported=frame["reported"].astype(float),
        rounding=(0.5 * 10.0**-decimals).where(decimals > 0, 0.0),
    )


@cache
def _read_numbers(path: Path, _content: object) -> pd.DataFrame:
    """Read and check a study's numbers, once for each state of the file."""
    try:
        frame = pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True)
    except (OSError, ValueError) as error:
        raise StudyError(f"{path} must list the paper's numbers. {error}") from None
    if frame.empty or not set(_REQUIRED) <= set(frame) <= {*_REQUIRED, *_OPTIONAL}:
        columns = f"{', '.join(_REQUIRED)}, and may have {', '.join(_OPTIONAL)}"
        raise StudyError(f"{path} needs a line for each number, with the columns {columns}.")
    frame = frame.assign(**{name: v for name, v in _OPTIONAL.items() if name not in frame})
    cells = frame["exhibit"] + "/" + frame["row"] + "/" + frame["metric"]
    frame["id"] = frame["id"].where(frame["id"] != "", cells)
    exhibits = r"(table|figure)_s?\d+|text|abstract|conclusion"
    sizes = pd.to_numeric(frame["reported"], errors="coerce").abs()
    rules = [
        ("exhibit", frame["exhibit"].str.fullmatch(exhibits), "such as table_2, text or abstract"),
        ("reported", frame["reported"].str.fullmatch(r"-?\d*\.?\d+"), "a number in plain digits"),
        ("kind", (frame["kind"] != "rate") | (sizes <= 1), "percent, for a number over 1"),
        ("metric", ~cells.duplicated(), "given once for its exhibit and row"),
        ("id", ~frame["id"].duplicated(), "unique"),
        *((name, frame[name].isin(ok), f"one of {ok}") for name, ok in _CHOICES.items()),
    ]
    for column, sound, expected in rules:
        for place in np.flatnonzero(~sound):
            value = frame[column].iloc[place]
            raise StudyError(f"{path}, line {place + 2}: {column} {value!r} must be {expected}.")
    return frame


def reported_table(paper: str, exhibit: str) -> pd.DataFrame:
    """Return an exhibit's numbers as the paper lays them out, with a column for each metric."""
    # A claim about a whole table, which is not comparable, is none of its cells.
    numbers = reported_numbers(paper, exhibit).query("comparable != 'no'")
    return numbers.pivot_table("reported", "row", "metric", sort=False)
