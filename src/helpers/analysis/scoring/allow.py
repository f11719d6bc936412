"""The parties that the analyst has judged harmless."""

import csv
import ipaddress
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.outputs import INCIDENT_COLUMNS, names_beside
from helpers.analysis.scoring.csv_text import as_written
from helpers.arrays import BoolArray
from helpers.data.tables import Rows, name_key, quoted
from helpers.data.tables.categories import Kind, one_spelling
from helpers.data.tables.delimited import DelimitedParser
from helpers.data.tables.files import naming
from helpers.data.tables.parser import Reading

_REMARKS = {*INCIDENT_COLUMNS, "note", "comment"}
_PATTERN = re.compile(r"\*\..+|[\d.]+/\d{1,2}|[0-9a-fA-F]*:[0-9a-fA-F:]*/\d{1,3}")
_COMMENT = re.compile(r'("[^"]*")|(?:^|\s)#.*')
_JOIN = "\x1f"
_EVERY_SIDE = -1

Entry = tuple[tuple[str | None, str], ...]
"""Columns and values, which must all match. No column means the actor, or after that any party."""


class AllowList:
    """Matches rows against entries, each of exact values, networks or ``*.domain`` endings."""

    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self._entries, self.matched = entries, set[Entry]()
        # Thousands of exact entries cost one look-up for each set of columns.
        self._exact: dict[tuple[str | None, ...], dict[str, Entry]] = defaultdict(dict)
        self._others: list[Entry] = []
        for entry in entries:
            names, values = zip(*entry, strict=True)
            if any(map(_PATTERN.fullmatch, values)) or None in names[1:]:
                self._others.append(entry)
            else:
                self._exact[names][_JOIN.join(values)] = entry

    @property
    def unmatched(self) -> list[str]:
        """The entries that no row has matched so far."""
        idle = (entry for entry in self._entries if entry not in self.matched)
        return [
            ",".join(f"{name}={value}" if name else value for name, value in entry)
            for entry in idle
        ]

    def matches(
        self, rows: Rows, key: Mapping[str, pa.DictionaryArray], actors: Sequence[tuple[str, ...]]
    ) -> NDArray[np.int8]:
        """Return for each row a bit for each of the `actors` for whom it is not to count.

        A bare value that names a further actor, such as a user, hides nothing done to that user.
        """
        cells = cache(
            lambda name: key[name] if name in key else rows.categories(name, Kind.ADDRESS)
        )
        sides = [(1 << n if n else _EVERY_SIDE, actor[-1]) for n, actor in enumerate(actors)]
        allowed = np.zeros(len(rows), dtype=np.int8)
        for (first, *others), entries in self._exact.items():
            for bits, name in [(_EVERY_SIDE, first)] if first else sides:
                texts = (cells(name).dictionary_decode() for name in (name, *others))
                joined = pc.binary_join_element_wise(*texts, _JOIN)
                fits = pc.is_in(joined, pa.array(entries))
                allowed[np.asarray(fits)] |= bits
                self.matched.update(
                    map(entries.__getitem__, joined.filter(fits).unique().to_pylist())
                )
        for entry in self._others:
            (first, value), *rest = entry
            each = [
                np.any([_fit(cells(n), text) for n in ([name] if name else key)], 0)
                for name, text in rest
            ]
            for bits, name in [(_EVERY_SIDE, first)] if first else sides:
                fits = np.all([_fit(cells(name), value), *each], axis=0)
                allowed[fits] |= bits
                self.matched.update([entry] * bool(fits.any()))
        return allowed


def read_allow_list(path: Path, names: Sequence[str], encoding: str) -> AllowList:
    """Read a table whose columns are among the log's `names`, or an entry from each line."""
    spellings = {name_key(name): name for name in names}
    with naming(path):
        data = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
        text = data.decode(encoding)
        lines = [*filter(None, (_COMMENT.sub(r"\1", line).strip() for line in text.splitlines()))]
        heading = {name_key(cell.strip('"')) for cell in re.split(r"[,;\t]", "".join(lines[:1]))}
        if heading.isdisjoint([*spellings, *_REMARKS]):
            entries = [
                [_pair(cell.strip(), spellings) for cell in line]
                for line in csv.reader(lines, skipinitialspace=True)
            ]
        else:
            (rows,) = DelimitedParser(Reading(encoding)).feed(
                (text.rstrip("\n") + "\n").encode(), 1, last=True
            )
            entries = _entries_of(rows, spellings, path)
    filled = [
        tuple((name, one_spelling(value) or value) for name, value in entry if value)
        for entry in entries
    ]
    for value in (value for entry in filled for _, value in entry):
        if _PATTERN.fullmatch(value) and not value.startswith("*"):
            try:
                ipaddress.ip_network(value, strict=False)
            except ValueError:
                raise DetectError(f"--allow: in {path}, {quoted(value)} is no network.") from None
    return AllowList([*dict.fromkeys(filter(None, filled))])


def _pair(cell: str, spellings: Mapping[str, str]) -> tuple[str | None, str]:
    name, equals, value = cell.partition("=")
    return (
        (spellings[name_key(name)], value.strip())
        if equals and name_key(name) in spellings
        else (None, cell)
    )


def _entries_of(
    rows: Rows, spellings: Mapping[str, str], path: Path
) -> list[list[tuple[str | None, str]]]:
    names = rows.layout.names
    # In a copy of incidents.csv, `status` or `reason` is not the log's column of that name.
    ends = (n for n in range(len(names)) if names[n : n + 3] == INCIDENT_COLUMNS[:3])
    used = [n for n in names[: next(ends, None)] if name_key(n) not in _REMARKS - {*spellings}]
    numbered = {
        name_key(new): old
        for old in spellings.values()
        for new in names_beside(INCIDENT_COLUMNS, [old])
    }
    known = numbered | dict(spellings)
    if unknown := [name for name in used if name_key(name) not in known]:
        raise DetectError(f"--allow: the log has no column {quoted(unknown[0])}, as {path} has.")
    return [
        [
            (known[name_key(name)], as_written(value))
            for name, value in zip(used, values, strict=True)
        ]
        for values in zip(*(rows.categories(name).to_pylist() for name in used), strict=True)
    ]


def _fit(cells: pa.DictionaryArray, value: str) -> BoolArray:
    if not _PATTERN.fullmatch(value):
        fits = pc.equal(cells.dictionary, value)
    elif value.startswith("*"):
        fits = pc.ends_with(cells.dictionary, value[1:], ignore_case=True)
    else:
        network = ipaddress.ip_network(value, strict=False)
        fits = [_lies_in(text, network) for text in cells.dictionary.to_pylist()]
    return np.asarray(fits, dtype=bool)[cells.indices.to_numpy()]


def _lies_in(text: str, network: ipaddress.IPv4Network | ipaddress.IPv6Network) -> bool:
    try:
        return ipaddress.ip_address(text) in network
    except ValueError:
        return False
