"""Show which stage the work has reached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tqdm import tqdm


@dataclass(frozen=True)
class Progress:
    """Prints a line for each stage and, in a terminal, a bar below it."""

    shown: bool = True

    @contextmanager
    def stage(self, title: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with each number of rows done."""
        if self.shown:
            print(f"{title} ...", flush=True)
        disable = None if self.shown else True
        with tqdm(
            total=total, unit=" rows", unit_scale=True, leave=False, delay=0.5, disable=disable
        ) as bar:
            yield bar.update
