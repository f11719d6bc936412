"""Execute one chapter, or keep its last run if nothing that it depends on has changed."""

import json
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from helpers.book import BuildError
from helpers.book.parameters import declared_parameters

# The runner gives each core a process, so threads within one would only multiply.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# glibc otherwise hands each large temporary array back to the system, and faults it in again.
_REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


_SUMMARY = "summary-2.json"  # The number goes up when a run's records change form.


class _OwnKernel(AsyncKernelManager):
    """Starts this interpreter's kernel, whatever else is installed under the name python3."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


@dataclass(frozen=True)
class ChapterRun:
    """The folder that holds a chapter's last successful run."""

    name: str
    work: Path

    @property
    def folder(self) -> Path:
        """Holds the executed notebook, its results and `summary`."""
        return self.work / "chapters" / self.name

    @property
    def notebook(self) -> Path:
        """The executed notebook."""
        return self.folder / f"{self.name}.ipynb"

    @property
    def results(self) -> Path:
        """The chapter's own exhibits and record."""
        return self.folder / "results"

    @property
    def summary(self) -> dict[str, Any]:
        """The run's key, parameters and seconds; empty if the chapter has never run."""
        path = self.folder / _SUMMARY
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def execute(
        self, source: Path, parameters: dict[str, Any], key: str, environment: Mapping[str, str]
    ) -> "ChapterRun":
        """Run the notebook in a folder of its own, which replaces the last run only on success."""
        running = self.work / "running" / self.name
        shutil.rmtree(running, ignore_errors=True)
        (running / "results").mkdir(parents=True)
        executed = running / self.notebook.name
        variables = {
            "ANOMALYBOOK_RESULTS": str(running / "results"),
            # The home folder may be read-only, and its start-up scripts are no part of the book.
            "IPYTHONDIR": str(running / "ipython"),
            **environment,
        }
        start = time.perf_counter()
        try:
            with _environment(_ONE_THREAD | _REUSE_MEMORY | variables):
                papermill.execute_notebook(
                    _literal(source),
                    _literal(executed),
                    parameters,
                    kernel_name="python3",
                    language="python",
                    kernel_manager_class=_OwnKernel,
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    stderr_file=sys.stderr,
                    # Silences the kernel's own notices, not the notebook's warnings.
                    extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
                )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            raise BuildError(
                f"Chapter {self.name} failed: {_cause(error)}\nThe executed notebook is {executed}"
            ) from None
        defaults = {name: known.default for name, known in declared_parameters(source).items()}
        parameters = defaults | parameters
        summary = {"key": key, "parameters": parameters, "seconds": time.perf_counter() - start}
        (running / _SUMMARY).write_text(json.dumps(summary), encoding="utf-8")
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.parent.mkdir(exist_ok=True)
        running.rename(self.folder)
        return self


def _literal(path: Path) -> str:
    """papermill reads a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")


def _cause(error: Exception) -> str:
    if isinstance(error, DeadKernelError):
        return "its kernel died, most often for lack of memory."
    return f"{error.ename}: {error.evalue}"  # type: ignore[attr-defined]


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
