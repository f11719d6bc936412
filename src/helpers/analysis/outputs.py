"""The files that `detect` writes, and how it knows those of an earlier run."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import reduce
from operator import and_
from pathlib import Path

from helpers.data.tables.names import column_names
from helpers.staging import StagedFolder, shared_like

SCORES, ALERTS, INCIDENTS = "scores.csv", "alerts.csv", "incidents.csv"
REPORT, MODEL = "report.html", "model.zip"
RULES, ATTACK_RULES = "rules.sql", "attack_rules.sql"
RESULT_COLUMNS = ("anomaly_score", "is_anomaly", "reason")
ORIGIN_COLUMNS = ("source_file", "source_row", "alert_kind")
INCIDENT_COLUMNS = (
    "first",
    "last",
    "rows",
    "anomaly_score",
    "reason",
    "id",
    "status",
    "kind",
    *ORIGIN_COLUMNS[:2],
)
SQL_MARK = "-- Written by anomalybook detect."

_SOURCE = "(,source_file,source_row(,alert_kind)?)?"
_MARKS = {
    SCORES: ",anomaly_score,is_anomaly,reason\n",
    ALERTS: f",(anomaly_score,is_anomaly|alerts,rows,anomaly_score),reason{_SOURCE}\n",
    INCIDENTS: f",first,last,rows,anomaly_score,reason(,id,status,kind{_SOURCE})?\n",
    REPORT: '<meta name="generator" content="anomalybook detect">',
    RULES: SQL_MARK,
    ATTACK_RULES: SQL_MARK,
}
_HEAD_BYTES = 1_000_000  # Room for the names of the widest table.


def names_beside(results: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """Return the user's column names, with any numbered that a result has taken."""
    return column_names([*results, *names])[len(results) :]


def is_ours(path: Path) -> bool:
    """Whether this is a result of `detect`, by its name and by how it starts."""
    if not path.is_file():
        return False
    if path.name == MODEL:
        with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return b'"anomalybook model"' in archive.open("model.json").read(100)
    if path.name not in _MARKS:
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return re.search(_MARKS[path.name].encode(), head) is not None


class OutputFolder(StagedFolder):
    """The folder of one run's results."""

    def __init__(self, out: Path, inputs: Iterable[Path]) -> None:
        super().__init__(out)
        self._inputs = [path for path in inputs if path.exists()]

    def objection(self, name: str) -> str:
        if any(map((self.path / name).samefile, self._inputs)):
            return "is an input, and would be replaced"
        return "" if is_ours(self.path / name) else "is not as anomalybook detect writes it"

    def shared_as(self, result: Path) -> int:
        """Results repeat the inputs' cells, so they are no more readable."""
        modes = (shared_like(path, result) if path.is_file() else 0o700 for path in self._inputs)
        return reduce(and_, modes, 0o777)

    def outdated(self) -> Iterable[str]:
        """All but the model, which may be the only copy and describes no scores."""
        return _MARKS


def output_folder(out: Path, inputs: Iterable[Path]) -> AbstractContextManager[OutputFolder]:
    """Hold `out` for one run, and publish its results if all goes well."""
    return OutputFolder(out, inputs).held()
