"""A row of a log as an event: when, who, what, how much, and whether it failed.

================== ====================================================================
time               Seconds
party 0, 1, ...    The key of `Parties`
value 0, 1, ...    Those `values` of the `Evidence` that are no parties
amount 0, 1, ...   Its `amounts`; and ``duration``, in seconds, if the log has one
failure            See `failures_in`
allowed            See `AllowList.matches`
================== ====================================================================

Empty cells are null.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.evidence import Evidence
from helpers.analysis.columns.failures import failures_in
from helpers.analysis.columns.names import Hint, unit_of
from helpers.analysis.columns.parties import ACCOUNT, PROCESS, WITH_PORT, Parties
from helpers.analysis.scoring.allow import AllowList
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables import Rows
from helpers.data.tables.arrays import matches, text_bytes
from helpers.data.tables.categories import Kind

_FIRST_FREE_PORT, _FIRST_CLIENT_PORT = 1024, 32_768
_SERVICES_PROBED = 3
_SECONDS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}


@dataclass(frozen=True)
class EventReader:
    """Reads what incidents are made from."""

    parties: Parties
    evidence: Evidence
    clock: Clock
    allow: AllowList | None = None

    def column(self, name: str) -> str:
        """Return the column of the events, quoted, that holds a party or a value."""
        if name in self.parties.key:
            return f'"party {self.parties.key.index(name)}"'
        return f'"value {self.evidence.values.index(name)}"'

    def read(self, rows: Rows, features: pd.DataFrame) -> dict[str, pa.Array]:
        """Return the events by column. Numbers are taken from `features` if they are there."""

        def amounts(name: str) -> FloatArray:
            values = features[name].to_numpy() if name in features else rows.numbers(name).values
            return np.nan_to_num(values.clip(0, 1e30))

        key, evidence = key_cells(rows, self.parties), self.evidence
        names = key | {name: rows.categories(name) for name in evidence.values if name not in key}
        events = {self.column(name)[1:-1]: _nulled(cells) for name, cells in names.items()}
        events |= {f"amount {n}": amounts(name) for n, name in enumerate(evidence.amounts)}
        for name in evidence.durations:
            events["duration"] = amounts(name) * _SECONDS.get(unit_of(name), 1.0)
        return events | {
            "time": pa.array(self.clock(rows), from_pandas=True),
            "failure": failures_in(rows, evidence.outcomes, evidence.usual),
            "allowed": self.allow.matches(rows, key, self.parties.actors)
            if self.allow
            else np.zeros(len(rows), np.int8),
        }


def key_cells(rows: Rows, parties: Parties) -> dict[str, pa.DictionaryArray]:
    """Return the parties. A reply counts for the client, or servers would seem to scan them."""
    cells = {party: _party(rows, party, parties.columns_of(party)) for party in parties.key}
    for party in parties.key[:1]:  # A client's port differs from row to row.
        if b":" in text_bytes(names := cells[party].dictionary):
            names = pc.replace_substring_regex(names, WITH_PORT, r"\1")
            cells[party] = names.dictionary_encode().take(cells[party].indices)
    if not parties.source_port or Hint.INITIATOR.fits(parties.key[0]):
        return cells
    source, target, port = parties.key
    own_port = rows.categories(parties.source_port)
    replies = _replies(cells[source], _numbers(own_port), _numbers(cells[port]))
    if not replies.any():
        return cells
    turned = {source: cells[target], target: cells[source], port: own_port}
    return {name: _either(replies, turned[name], cells[name]) for name in cells}


def _party(rows: Rows, party: str, columns: tuple[str, ...]) -> pa.DictionaryArray:
    """Return the first filled of some columns."""
    cells, *others = (rows.categories(name, Kind.ADDRESS) for name in columns)
    for other in others:
        cells = _either(pc.equal(cells.dictionary, "").take(cells.indices), other, cells)
    if party in (PROCESS, ACCOUNT) and columns != (party,):
        # Windows' events differ in case, and in whether they give the folder or the domain.
        names = pc.replace_substring_regex(pc.utf8_lower(cells.dictionary), r".*\\", "")
        return names.dictionary_encode().take(cells.indices)
    return cells


def _replies(sources: pa.DictionaryArray, own_ports: IntArray, ports: IntArray) -> np.ndarray:
    """Return which flows lead from a service's port to a client's."""
    low_to_high = (
        (own_ports < limit) & (limit <= ports) for limit in (_FIRST_FREE_PORT, _FIRST_CLIENT_PORT)
    )
    replies = (own_ports > 0) & np.logical_or(*low_to_high)
    if not replies.any():
        return replies
    # A scanner may send from port 53, but no server answers to several services' ports.
    senders, probing = sources.indices.to_numpy(), np.maximum(own_ports, ports) < _FIRST_FREE_PORT
    probed = pd.Series(ports[probing]).groupby(senders[probing]).nunique()
    return replies & ~np.isin(senders, probed.index[probed >= _SERVICES_PROBED])


def _numbers(ports: pa.DictionaryArray) -> IntArray:
    digits = pc.if_else(matches(ports.dictionary, r"[0-9]{1,5}"), ports.dictionary, "0")
    return np.asarray(digits.cast(pa.int32()).take(ports.indices))


def _either(
    first: object, one: pa.DictionaryArray, other: pa.DictionaryArray
) -> pa.DictionaryArray:
    return pc.if_else(first, one.dictionary_decode(), other.dictionary_decode()).dictionary_encode()


def _nulled(cells: pa.DictionaryArray) -> pa.DictionaryArray:
    codes, empty = cells.indices.to_numpy(), pc.index(cells.dictionary, "").as_py()
    return pa.DictionaryArray.from_arrays(codes, cells.dictionary, mask=codes == empty, safe=False)
