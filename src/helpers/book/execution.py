"""Execute one chapter, and keep its last successful run."""

import json
import os
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from helpers.book import BuildError
from helpers.book.parameters import declared_parameters
from helpers.report.parameters import for_profile

# The runner gives each core a process, so threads within one would only multiply.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# glibc otherwise hands each large temporary array back to the system, and faults it in again.
_REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# Python otherwise searches the libraries for garbage, all through their import and at exit.
LESS_GC = "import atexit, gc; gc.set_threshold(20_000); atexit.register(gc.freeze); del atexit, gc"
_SUMMARY = "summary-3.json"  # The number goes up when a run's records change form.


class _OwnKernel(AsyncKernelManager):
    """Starts this interpreter's kernel, whatever else is installed under the name python3."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


class ChapterRun:
    """A chapter's `source`, and the executed `notebook` and `results` of its last run."""

    def __init__(self, source: Path, work: Path) -> None:
        self.name, self.source = source.stem, source
        self._last, self._running = work / "chapters" / self.name, work / "running" / self.name
        self.notebook, self.results = self._last / source.name, self._last / "results"

    @property
    def summary(self) -> dict[str, Any]:
        """The run's cache key, parameters and seconds; empty if the chapter has never run."""
        path = self._last / _SUMMARY
        return json.loads(path.read_bytes()) if path.exists() else {}

    def execute(self, given: dict[str, Any], key: str | None, variables: Mapping[str, str]) -> None:
        """Run the notebook in a folder of its own, which replaces the last run only on success."""
        show_progress(f"{self.name}: running")
        shutil.rmtree(self._running, ignore_errors=True)
        (self._running / "results").mkdir(parents=True)
        executed, start = self._running / self.source.name, time.perf_counter()
        folders = {
            "ANOMALYBOOK_RESULTS": str(self._running / "results"),
            # The home folder may be read-only, and its start-up scripts are no part of the book.
            "IPYTHONDIR": str(self._running / "ipython"),
        }
        try:
            with patch.dict(os.environ, {**_ONE_THREAD, **_REUSE_MEMORY, **folders, **variables}):
                _run_papermill(self.source, executed, given)
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            cause = "its kernel died, most often for lack of memory."
            if isinstance(error, papermill.PapermillExecutionError):
                cause = f"{error.ename}: {error.evalue}"
            failure = f"Chapter {self.name} failed: {cause}\nThe executed notebook is {executed}"
            raise BuildError(failure) from None
        declared, profile = declared_parameters(self.source), given.get("profile", "standard")
        defaults = {name: for_profile(known.default, profile) for name, known in declared.items()}
        seconds = time.perf_counter() - start
        summary = {"key": key, "parameters": defaults | given, "seconds": seconds}
        (self._running / _SUMMARY).write_text(json.dumps(summary), encoding="utf-8")
        shutil.rmtree(self._last, ignore_errors=True)
        self._last.parent.mkdir(exist_ok=True)
        self._running.rename(self._last)
        show_progress(f"{self.name}: done in {seconds:.0f} s")


def _run_papermill(source: Path, executed: Path, parameters: dict[str, Any]) -> None:
    papermill.execute_notebook(
        # papermill reads a path as a format string.
        *(str(path).replace("{", "{{").replace("}", "}}") for path in (source, executed)),
        parameters=parameters,
        kernel_name="python3",
        language="python",
        kernel_manager_class=_OwnKernel,
        progress_bar=False,
        request_save_on_cell_execute=False,
        stderr_file=sys.stderr,
        # Silences the kernel's own notices, not the notebook's warnings.
        extra_arguments=[
            "--IPKernelApp.log_level=CRITICAL",
            f"--IPKernelApp.code_to_run={LESS_GC}",
        ],
    )


def show_progress(message: str) -> None:
    """Print a line over any progress bar."""
    blank = f"\r{' ' * 79}\r" if sys.stderr.isatty() else ""
    print(blank + message, file=sys.stderr, flush=True)
