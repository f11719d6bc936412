"""What a run tells the user: the stage that it has reached, and notes on what it met."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tqdm import tqdm


@dataclass
class Journal:
    """Gathers notes, and `headlines`: findings that concern the whole run, and lead its output.

    If `shown`, it prints a line for each stage and, in a terminal, a bar.
    """

    shown: bool
    notes: list[str] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)

    @contextmanager
    def stage(self, title: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with each number of rows done."""
        if self.shown:
            with suppress(OSError):  # The work goes on though nobody is reading.
                print(f"{title} ...", flush=True)
        disable = None if self.shown else True
        with tqdm(
            total=total, unit=" rows", unit_scale=True, leave=False, delay=0.5, disable=disable
        ) as bar:
            yield bar.update


def some_of(names: Sequence[str], most: int = 8) -> str:
    """Name the first few, and count the rest.

    >>> some_of("abcd", 2)
    'a, b and 2 more'
    """
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def percent(share: float) -> str:
    """Print a share with three significant digits."""
    return f"{float(f'{100 * share:.3g}'):g}%"
