"""A progress bar that leaves nothing behind, in a terminal or in a notebook."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`. A build shows its chapters' bars in its own terminal, if it has one."""
    in_build = "ANOMALYBOOK_RESULTS" in os.environ
    in_notebook = "ipykernel" in sys.modules and not in_build
    watched = os.environ.get("ANOMALYBOOK_TERMINAL") if in_build else sys.stderr.isatty()
    with _CellOutput() if in_notebook else io.StringIO() as cell:
        yield from tqdm(
            items,
            label,
            total,
            leave=False,
            mininterval=1,
            file=cell if in_notebook else sys.stderr,
            disable=not (in_notebook or watched),
        )


class _CellOutput(io.StringIO):
    """One line of a cell's output. JupyterLab would keep a red box for standard error."""

    def __init__(self) -> None:
        from IPython.display import display

        super().__init__()
        self._line = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> int:
        if self._line:
            self._line.update({"text/plain": text.strip()}, raw=True)
        return len(text)
