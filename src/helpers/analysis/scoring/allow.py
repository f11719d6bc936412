"""The parties that the analyst has judged harmless."""

import ipaddress
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.outputs import INCIDENT_COLUMNS
from helpers.analysis.scoring.csv_text import as_written
from helpers.arrays import BoolArray
from helpers.data.tables import Rows, name_key, quoted
from helpers.data.tables.delimited import DelimitedParser
from helpers.data.tables.files import naming
from helpers.data.tables.parser import Reading

_REMARKS = {*INCIDENT_COLUMNS, "note", "comment"}
_PATTERN = re.compile(r"\*\..+|[\d.]+/\d{1,2}|[0-9a-fA-F]*:[0-9a-fA-F:]*/\d{1,3}")
_JOIN = "\x1f"

Entry = Sequence[tuple[str | None, str]]
"""Columns and values, all of which must match. None stands for any column of the key."""


class AllowList:
    """Matches rows against entries, each of exact values, networks or ``*.domain`` endings."""

    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        # Thousands of exact entries cost one look-up for each set of columns.
        self._exact: dict[tuple[str | None, ...], list[str]] = defaultdict(list)
        self._others: list[Entry] = []
        for entry in entries:
            names, values = zip(*entry, strict=True)
            if any(map(_PATTERN.fullmatch, values)) or (None in names and len(names) > 1):
                self._others.append(entry)
            else:
                self._exact[names].append(_JOIN.join(values))

    def matches(self, rows: Rows, key: Mapping[str, pa.DictionaryArray]) -> BoolArray:
        """Return which rows some entry matches, given the columns of their key."""
        known = dict(key)

        def columns(name: str | None) -> list[pa.DictionaryArray]:
            if name is not None and name not in known:
                known[name] = rows.categories(name)
            return [*key.values()] if name is None else [known[name]]

        allowed = np.zeros(len(rows), dtype=bool)
        for names, values in self._exact.items():
            for first in columns(names[0]):
                cells = [first, *(columns(name)[0] for name in names[1:])]
                joined = pc.binary_join_element_wise(*(c.cast(pa.string()) for c in cells), _JOIN)
                allowed |= np.asarray(pc.is_in(joined, pa.array(values)))
        for entry in self._others:
            fits = [np.any([_fit(c, value) for c in columns(name)], 0) for name, value in entry]
            allowed |= np.all(fits, axis=0)
        return allowed


def read_allow_list(path: Path, names: Sequence[str], encoding: str) -> AllowList:
    """Read a table whose columns are among the log's `names`, or bare values line by line."""
    spellings = {name_key(name): name for name in names}
    with naming(path):
        text = (sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()).decode(
            encoding
        )
    lines = [re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()]
    lines = list(filter(None, lines))
    heading = {name_key(cell.strip('"')) for cell in re.split(r"[,;\t]", "".join(lines[:1]))}
    entries: list[Entry] = []
    if heading.isdisjoint([*spellings, *_REMARKS]):
        entries = [[(None, value.strip()) for value in line.split(",")] for line in lines]
    else:
        with naming(path):
            (rows,) = DelimitedParser(Reading(encoding)).feed(
                text.rstrip("\n") + "\n", 1, last=True
            )
        used = [name for name in rows.layout.names if name_key(name) not in _REMARKS - {*spellings}]
        if unknown := [name for name in used if name_key(name) not in spellings]:
            raise DetectError(
                f"--allow: the log has no column {quoted(unknown[0])}, as {path} has."
            )
        for values in zip(*(rows.categories(name).to_pylist() for name in used), strict=True):
            pairs = zip(used, map(as_written, values), strict=True)
            entries.append([(spellings[name_key(name)], value) for name, value in pairs])
    entries = [[pair for pair in entry if pair[1]] for entry in entries]
    for value in (value for entry in entries for _, value in entry):
        if _PATTERN.fullmatch(value) and not value.startswith("*"):
            try:
                ipaddress.ip_network(value, strict=False)
            except ValueError:
                raise DetectError(f"--allow: in {path}, {quoted(value)} is no network.") from None
    return AllowList(list(filter(None, entries)))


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
