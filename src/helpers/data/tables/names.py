"""Column names, and the wording of faults."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

MAX_COLUMNS = 5_000


class TableError(ValueError):
    """A file cannot be read as a table. The message names the file and the cause."""


@lru_cache(maxsize=4 * MAX_COLUMNS)
def name_key(name: str) -> str:
    """Return what is left of a column name when case and padding are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quoted(text: str, width: int = 40) -> str:
    """Return a short, one-line quotation of a cell for a message."""
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """Trim names, name the unnamed by position, and number the repeats.

    >>> column_names([" bytes", "", "Bytes"])
    ('bytes', 'column_2', 'Bytes_2')
    """
    given = [cell.strip() or f"column_{n}" for n, cell in enumerate(header, start=1)]
    taken = {name_key(name) for name in given}
    repeats: dict[str, int] = {}
    names = []
    for name in given:
        key = name_key(name)
        number = repeats.get(key, 0) + 1
        while number > 1 and f"{key}_{number}" in taken:
            number += 1
        repeats[key] = number
        names.append(name if number == 1 else f"{name}_{number}")
    return tuple(names)


def check_width(columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise TableError(f"it has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return each name once, as it was first spelled."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(name_key(name), name)
    return tuple(spellings.values())
