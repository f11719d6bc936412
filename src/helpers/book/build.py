"""Build the book: check, fetch, execute, gather, render, publish."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from helpers.book import BuildError
from helpers.book.execution import ChapterRun
from helpers.book.inputs import data_listing, fetch_data
from helpers.book.output import BookFolder
from helpers.book.parameters import assign, check_detectors, declared_parameters, hint
from helpers.book.rendering import render
from helpers.book.run_file import write_run_file
from helpers.book.sources import SCORECARD, chapter_names, is_shipped, notebook_path, studies_in
from helpers.evaluation.digest import COMPUTING, file_digests, library_versions, parts_digest
from helpers.evaluation.runner import job_count
from helpers.evaluation.workers import worker_pool
from helpers.report.records import Record, read_records, write_claims
from helpers.report.scorecard import Scorecard

_READS_OTHER_FILES = (SCORECARD, "your_data")  # So their last run proves nothing.

# Short chapters are mostly imports and plots, which only whole chapters can overlap. Long ones are
# mostly experiments, which the runner spreads more evenly.
_MOST_AT_ONCE = {"quick": 4, "standard": 2, "paper": 1}
# A readings chapter comes well after the comparison whose stored trials it uses again.
_SLOWEST = (
    "fcbct_comparison",
    "ifrscad_comparison",
    "head_to_head",
    "ifrscad_rulebook",
    "fcbct_plus",
    "beth_models",
    "fcbct_tuning",
    "ifrscad_readings",
    "fcbct_readings",
    "fcbct_membership",
    "beth_sensitivity",
    "real_logs",
)


@dataclass(frozen=True)
class Build:
    """One run of ``anomalybook build``; the fields are its options."""

    sources: Path
    out: Path
    chapters: Sequence[str] = ()
    profile: str = "standard"
    options: Sequence[str] = ()
    require_real: bool = False
    scheduler: str | None = None

    def run(self) -> str:
        """Build the book, and return a summary for the terminal.

        Nothing runs until every option is checked, and nothing is published until all is done.
        """
        parameters = self._checked_parameters()
        with BookFolder(self.out).held() as output:
            return self._build(output, parameters)

    def _build(self, output: BookFolder, parameters: dict[str, dict[str, Any]]) -> str:
        work = output.open_work()
        fetch_data(parameters, require_real=self.require_real)
        runs = {name: ChapterRun(name, work) for name in chapter_names(self.sources)}
        self._execute([runs[name] for name in parameters if name != SCORECARD], parameters)

        scorecard = [runs.pop(SCORECARD)] if SCORECARD in runs else []
        shown = [run for run in runs.values() if run.summary and self._may_show(run)]
        results = _gather(shown, work / "results")
        if scorecard and (SCORECARD in parameters or scorecard[0].summary):
            # It sums up the other chapters, so it follows every change to them.
            given = parameters.get(SCORECARD, {"profile": self.profile})
            self._execute(scorecard, {SCORECARD: given}, ANOMALYBOOK_RESULTS=str(results))
            shown += scorecard
        write_claims(results)
        write_run_file(results, shown, self.profile)
        records = read_records(results)
        summary = _summary(work.parent, results, records, kept=set(runs) - set(parameters))

        _progress("Rendering the pages")
        executed = {run.name: run.notebook for run in shown}
        html = render(self.sources, executed, results, work / "stage")
        output.add(html, "html")
        output.add(results, "html/results")
        output.add(results, "results")
        return summary

    def _checked_parameters(self) -> dict[str, dict[str, Any]]:
        """Return the values to give each selected chapter."""
        names = chapter_names(self.sources)
        names = [name for name in names if notebook_path(self.sources, name).exists()]
        for chapter in self.chapters:
            if chapter not in names:
                raise BuildError(f"There is no chapter {chapter!r}.{hint(chapter, names)}")
        declared = {
            name: declared_parameters(notebook_path(self.sources, name))
            for name in names
            if name in self.chapters or not self.chapters
        }
        given = assign(self.options, declared)
        for values in given.values():
            if "extra_detectors" in values:
                check_detectors(values["extra_detectors"])
        return {
            chapter: given[chapter] | ({"profile": self.profile} if "profile" in parameters else {})
            for chapter, parameters in declared.items()
        }

    def _execute(
        self, runs: list[ChapterRun], parameters: dict[str, dict[str, Any]], **variables: str
    ) -> None:
        environment = {
            "ANOMALYBOOK_CACHE": str(self.out.resolve() / "work" / "cache"),
            "ANOMALYBOOK_REQUIRE_REAL": "1" if self.require_real else "",
            "ANOMALYBOOK_SCHEDULER": self.scheduler or "",
            "ANOMALYBOOK_TERMINAL": "1" if sys.stderr.isatty() else "",
        } | variables
        files, common = file_digests(), (library_versions(), data_listing())
        pending = []
        for run in sorted(runs, key=_slowest_first):
            source = notebook_path(self.sources, run.name)
            code = parts_digest([*COMPUTING, "analysis", "report", *studies_in(source)], files)
            key = joblib.hash((source.read_bytes(), parameters[run.name], code, common))
            own = parameters[run.name].get("extra_detectors") or not is_shipped(source)
            if not own and self._is_current(run, key):
                _progress(f"{run.name}: unchanged")
            else:
                # The build has fetched what our chapters need; a reader's own fetches for itself.
                offline = {"ANOMALYBOOK_OFFLINE": "1"} if is_shipped(source) else {}
                pending.append((run, source, parameters[run.name], key, offline))
        jobs = job_count()
        at_once = max(1, min(jobs, len(pending), _MOST_AT_ONCE[self.profile]))
        environment["ANOMALYBOOK_JOBS"] = str(jobs // at_once)
        calls = (joblib.delayed(_run)(*call, environment | own) for *call, own in pending)
        worker_pool(at_once, batch_size=1)(calls)

    def _is_current(self, run: ChapterRun, key: str) -> bool:
        if run.summary.get("key") != key or run.name in _READS_OTHER_FILES:
            return False
        own = any(record.imports_readers_code for record in read_records(run.results))
        return self._may_show(run) and not own

    def _may_show(self, run: ChapterRun) -> bool:
        statuses = {source["status"] for source in _wanting(read_records(run.results))}
        return not (self.require_real and "simulated" in statuses)


def _slowest_first(run: ChapterRun) -> int:
    """So that no core is left idle while a long chapter finishes."""
    return (*_SLOWEST, run.name).index(run.name)


def _run(run: ChapterRun, *arguments: Any) -> None:
    _progress(f"{run.name}: running")
    run.execute(*arguments)
    _progress(f"{run.name}: done in {run.summary['seconds']:.0f} s")


def _gather(runs: Sequence[ChapterRun], results: Path) -> Path:
    """Merge the chapters' results; a later chapter's exhibit replaces an earlier one's."""
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir()
    for run in runs:
        shutil.copytree(run.results, results, dirs_exist_ok=True)
    return results


def _wanting(records: Sequence[Record]) -> list[dict[str, str]]:
    """Return the sources that a command could replace with official data."""
    sources = (source for record in records for source in record.sources.values())
    return [source for source in sources if source["status"] != "official" and source["command"]]


def _summary(out: Path, results: Path, records: Sequence[Record], kept: set[str]) -> str:
    verdicts = Scorecard(results).counts.sum().loc[lambda counts: counts > 0]
    lines = [
        f"The book:    {out / 'html' / 'index.html'}",
        f"Its results: {out / 'results'}",
        "Claims:      " + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()),
    ]
    if earlier := [f"{r.chapter} ({r.profile})" for r in records if r.chapter in kept]:
        lines.append(f"Kept from earlier builds: {', '.join(earlier)}")
    # One line for each command, however many samples and parts it would replace.
    wanting = {
        source["command"]: f"  {source['name']}: {source['status']}. Get it with: "
        for source in sorted(_wanting(records), key=lambda source: -len(source["name"]))
    }
    advice = sorted(line + command for command, line in wanting.items())
    return "\n".join(lines + (["Not official data:", *advice] if advice else []))


def _progress(message: str) -> None:
    over_any_bar = f"\r{' ' * 79}\r" if sys.stderr.isatty() else ""
    print(over_any_bar + message, file=sys.stderr, flush=True)
