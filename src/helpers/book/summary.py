"""Describe a finished build: in ``run.json``, so that it can be repeated, and for the terminal."""

import json
import platform
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import cpu_count

from helpers.book.execution import ChapterRun
from helpers.evaluation.digest import library_versions
from helpers.report.records import read_records
from helpers.report.scorecard import Scorecard

_TOOLS = ("anomalybook", "matplotlib", "papermill", "jupyter-book")


def write_run_file(results: Path, runs: Sequence[ChapterRun], profile: str) -> None:
    """Describe the chapters whose records are in `results`."""
    parameters = {run.name: run.summary["parameters"] for run in runs}
    tools = {name: version(name) for name in _TOOLS}
    machine = {"system": platform.platform(), "processor": platform.machine(), "cores": cpu_count()}
    description = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "profile": profile,
        "versions": {"python": platform.python_version(), **tools, **library_versions()},
        "parameters": parameters,
        "seeds": {
            chapter: {n: value for n, value in values.items() if "seed" in n or n == "random_state"}
            for chapter, values in parameters.items()
        },
        "data": list({(s["name"], s["fingerprint"]): s for s in _sources(results)}.values()),
        "timings": {run.name: round(run.summary["seconds"], 1) for run in runs},
        "machine": machine,
    }
    (results / "run.json").write_text(json.dumps(description, indent=1), encoding="utf-8")


def terminal_summary(out: Path, results: Path, kept: Collection[str]) -> str:
    """Say where the book is, what it found, and how to get the data that it lacked."""
    verdicts = Scorecard(results).counts.sum().loc[lambda counts: counts > 0]
    lines = [
        f"The book:    {out / 'html' / 'index.html'}",
        f"Its results: {out / 'results'}",
        "Claims:      " + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()),
    ]
    if earlier := [
        f"{r.chapter} ({r.profile})" for r in read_records(results) if r.chapter in kept
    ]:
        lines.append(f"Kept from earlier builds: {', '.join(earlier)}")
    # One line for each command, however many samples and parts it would replace.
    advice = {
        source["command"]: "  {name}: {status}. Get it with: {command}".format_map(source)
        for source in sorted(unofficial_sources(results), key=lambda source: -len(source["name"]))
    }
    return "\n".join(lines + (["Not official data:", *sorted(advice.values())] if advice else []))


def unofficial_sources(results: Path) -> list[dict[str, Any]]:
    """Return the sources that a command could replace with official data."""
    return [each for each in _sources(results) if each["status"] != "official" and each["command"]]


def _sources(results: Path) -> list[dict[str, Any]]:
    return [source for record in read_records(results) for source in record.sources.values()]
