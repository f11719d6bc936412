"""Build the book: check, fetch, execute, gather, render, publish."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from joblib import delayed

from helpers.book import BuildError
from helpers.book.execution import ChapterRun, show_progress
from helpers.book.inputs import data_listing, fetch_data
from helpers.book.output import BookFolder
from helpers.book.parameters import checked_parameters
from helpers.book.rendering import render
from helpers.book.sources import (
    CHAPTERS,
    SCORECARD,
    chapter_names,
    is_shipped,
    notebook_path,
    studies_in,
)
from helpers.book.summary import terminal_summary, unofficial_sources, write_run_file
from helpers.evaluation.digest import CacheKeys
from helpers.evaluation.runner import job_count
from helpers.evaluation.workers import worker_pool
from helpers.report.claims import all_claims
from helpers.report.papers import StudyError
from helpers.report.records import read_records, write_claims

# Short chapters are mostly imports and plots, which only whole chapters can overlap. Long ones are
# mostly experiments, which the runner spreads more evenly.
_MOST_AT_ONCE = {"quick": 4, "standard": 2, "paper": 1}


@dataclass(frozen=True)
class Build:
    """One run of ``anomalybook build``; the fields are its options."""

    sources: Path
    out: Path
    profile: str
    require_real: bool
    scheduler: str | None

    def run(self, chapters: Sequence[str], options: Sequence[str]) -> str:
        """Build the book, and return a summary for the terminal.

        Nothing runs until every option is checked, and nothing is published until all is done.
        """
        with patch.dict(os.environ, ANOMALYBOOK_STUDIES=str(self.sources.resolve() / "studies")):
            try:
                all_claims([])
            except StudyError as error:
                raise BuildError(str(error)) from None
            return self._run(chapters, options)

    def _run(self, chapters: Sequence[str], options: Sequence[str]) -> str:
        notebooks = {n: notebook_path(self.sources, n) for n in chapter_names(self.sources)}
        given = checked_parameters(notebooks, chapters, options, self.profile)
        with BookFolder(self.out).held() as output:
            work = output.open_work()
            fetch_data(given, require_real=self.require_real)
            runs = {name: ChapterRun(source, work) for name, source in notebooks.items()}
            scorecard = runs.pop(SCORECARD, None)
            self._execute({runs[name]: given[name] for name in given if name in runs})

            shown = [run for run in runs.values() if run.summary and self._may_show(run)]
            results = _gather(shown, work / "results")
            if scorecard and (SCORECARD in given or scorecard.summary):
                # It sums up the other chapters, so it follows every change to them.
                values = given.get(SCORECARD, {"profile": self.profile})
                self._execute({scorecard: values}, ANOMALYBOOK_RESULTS=str(results))
                shown.append(scorecard)
            write_claims(results)
            write_run_file(results, shown, self.profile)

            show_progress("Rendering the pages")
            executed = {run.name: run.notebook for run in shown}
            output.add(render(self.sources, executed, results, work / "stage"), "html")
            output.add(results, "html/results")
            output.add(results, "results")
            return terminal_summary(work.parent, results, kept=runs.keys() - given)

    def _execute(self, given: Mapping[ChapterRun, dict[str, Any]], **variables: str) -> None:
        """Run those chapters whose last run no longer holds."""
        keys, data, pending = CacheKeys(), data_listing(), {}
        for run in sorted(given, key=lambda run: [*CHAPTERS, run.name].index(run.name)):
            inputs = {"notebook": run.source.read_bytes(), "given": given[run], "data": data}
            key = keys.of(inputs, code=["analysis", "report", *studies_in(run.source)])
            if key and run.summary.get("key") == key and self._may_keep(run):
                show_progress(f"{run.name}: unchanged")
            else:
                pending[run] = key
        at_once = max(1, min(job_count(), len(pending), _MOST_AT_ONCE[self.profile]))
        variables |= {
            "ANOMALYBOOK_CACHE": str(self.out.resolve() / "work" / "cache"),
            "ANOMALYBOOK_JOBS": str(job_count() // at_once),
            "ANOMALYBOOK_REQUIRE_REAL": "1" if self.require_real else "",
            "ANOMALYBOOK_SCHEDULER": self.scheduler or "",
            "ANOMALYBOOK_STUDIES": os.environ["ANOMALYBOOK_STUDIES"],
            "ANOMALYBOOK_TERMINAL": "1" if sys.stderr.isatty() else "",
        }
        # The build has fetched what our chapters need; a reader's own fetches for itself.
        offline = variables | {"ANOMALYBOOK_OFFLINE": "1"}
        worker_pool(at_once, batch_size=1)(
            delayed(run.execute)(given[run], key, offline if is_shipped(run.source) else variables)
            for run, key in pending.items()
        )

    def _may_keep(self, run: ChapterRun) -> bool:
        """Whether a run depends on nothing outside its key. A reader's code can read anything."""
        return is_shipped(run.source) and not (
            CHAPTERS.get(run.name, {}).get("reads_other_files")
            or run.summary["parameters"].get("extra_detectors")
            or any(record.imports_readers_code for record in read_records(run.results))
            or not self._may_show(run)
        )

    def _may_show(self, run: ChapterRun) -> bool:
        statuses = {source["status"] for source in unofficial_sources(run.results)}
        return not (self.require_real and "simulated" in statuses)


def _gather(runs: Sequence[ChapterRun], results: Path) -> Path:
    """Merge the chapters' results; a later chapter's exhibit replaces an earlier one's."""
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir()
    for run in runs:
        shutil.copytree(run.results, results, dirs_exist_ok=True)
    return results
