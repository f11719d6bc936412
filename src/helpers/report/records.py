"""What each chapter leaves beside its exhibits: its settings, data, claims and findings."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from helpers.evaluation.own_code import readers_files
from helpers.report.claims import COLUMNS, all_claims


@dataclass
class Record:
    """One run of one chapter. Entries are kept by name, so a cell that runs again replaces its own.

    The record is published with the book, so it holds no path.
    """

    chapter: str
    profile: str
    settings: dict[str, Any]
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    exhibits: dict[str, dict[str, str]] = field(default_factory=dict)
    claims: dict[str, dict[str, Any]] = field(default_factory=dict)
    findings: dict[str, dict[str, str]] = field(default_factory=dict)
    imports_readers_code: bool = False

    def write(self, results: Path) -> None:
        """Store the record in a results folder."""
        self.imports_readers_code = bool(readers_files())
        path = results / "chapters" / f"{self.chapter}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1, default=str), encoding="utf-8")


def read_records(results: Path) -> list[Record]:
    """Return the records in a results folder, but for those that another release wrote."""
    stored = (json.loads(path.read_bytes()) for path in sorted(results.glob("chapters/*.json")))
    return [Record(**each) for each in stored if each.keys() == Record.__dataclass_fields__.keys()]


def read_claims(results: Path) -> pd.DataFrame:
    """Return every claim of the papers, with what the recorded chapters measured."""
    return all_claims(c for record in read_records(results) for c in record.claims.values())


def write_claims(results: Path) -> None:
    """Gather the records' claims into ``claims.csv``."""
    read_claims(results)[COLUMNS].to_csv(results / "claims.csv", index=False)
