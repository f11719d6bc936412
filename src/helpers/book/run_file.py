"""Write ``run.json``: all that is needed to repeat a build."""

import json
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import cpu_count

from helpers.book.execution import ChapterRun
from helpers.evaluation.digest import library_versions
from helpers.report.records import read_records

_TOOLS = ("anomalybook", "matplotlib", "papermill", "jupyter-book")


def write_run_file(results: Path, runs: Sequence[ChapterRun], profile: str) -> None:
    """Describe the chapters whose records are in `results`."""
    parameters = {run.name: run.summary["parameters"] for run in runs}
    sources = {
        (source["name"], source["fingerprint"]): source
        for record in read_records(results)
        for source in record.sources.values()
    }
    description: dict[str, Any] = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "profile": profile,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _TOOLS}
        | library_versions(),
        "parameters": parameters,
        "seeds": {
            chapter: {name: value for name, value in values.items() if _is_seed(name)}
            for chapter, values in parameters.items()
        },
        "data": list(sources.values()),
        "timings": {run.name: round(run.summary["seconds"], 1) for run in runs},
        "machine": {
            "system": platform.platform(),
            "processor": platform.machine(),
            "cores": cpu_count(),
        },
    }
    (results / "run.json").write_text(json.dumps(description, indent=1), encoding="utf-8")


def _is_seed(name: str) -> bool:
    return "seed" in name or name == "random_state"
