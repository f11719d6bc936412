"""A row of a log in a few dozen bytes: hashes of its parties, its time and its amounts."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from helpers.analysis.incidents.allow import AllowList
from helpers.analysis.incidents.parties import Parties
from helpers.arrays import BoolArray
from helpers.data.tables import Rows

Records = NDArray[np.void]
Hashes = NDArray[np.uint64]

_FIRST_CLIENT_PORT = 1024
_NO_PORT = pa.array(["", "0"])
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Events(NamedTuple):
    """A batch's records. A row without any party has the actor 0."""

    records: Records

    @property
    def allowed(self) -> BoolArray:
        """Which rows ``--allow`` matches."""
        return self.records["allowed"]


def read_events(rows: Rows, parties: Parties, features: pd.DataFrame, allow: AllowList) -> Events:
    """Return the records of some rows. Amounts are taken from `features` if they are there."""
    records = np.zeros(len(rows), _layout(parties))
    key = {name: cells.dictionary_encode() for name, cells in key_cells(rows, parties).items()}
    allowed = records["allowed"] = allow.matches(rows, key)
    others = {*parties.spread, *parties.actions} - {*key}
    encoded = key | {name: rows.categories(name).dictionary_encode() for name in others}
    hashes = {name: _hashes(values) for name, values in encoded.items()}

    conversation = _joined([hashes[name] for name in parties.key])
    actor = _joined([hashes[name] for name in parties.actor])
    actor = np.where(actor == 0, conversation, actor)
    # Allowed rows make profiles of their own, so that what they hide can be counted.
    records["actor"] = actor ^ allowed
    records["conversation"] = conversation ^ allowed
    for n, name in enumerate(parties.spread):
        records[f"spread {n}"] = hashes[name]
    if parties.actions:
        records["action"] = _joined([hashes[name] for name in parties.actions])
    for n, name in enumerate(parties.amounts):
        amounts = features[name].to_numpy() if name in features else rows.numbers(name).values
        records[f"amount {n}"] = np.nan_to_num(amounts.clip(0, 1e30))
    records["time"] = sum(map(rows.times, parties.time)) if parties.time else np.nan
    return Events(records)


def key_cells(rows: Rows, parties: Parties) -> dict[str, pa.Array]:
    """Return the key's columns.

    A flow from a service's port to a client's is a reply, and counts for the client. Otherwise,
    in a log of one-way flows, every server would seem to scan its clients' ports.
    """
    cells = {name: rows.categories(name) for name in parties.key}
    if parties.source_port:
        source, target, port = parties.key
        own_port = rows.categories(parties.source_port)
        replies = _is_service(own_port)
        if replies.any():
            replies &= ~_is_service(cells[port]) & ~np.asarray(pc.is_in(own_port, _NO_PORT))
            turned = {source: cells[target], target: cells[source], port: own_port}
            cells = {name: pc.if_else(replies, turned[name], cells[name]) for name in cells}
    return cells


def _is_service(ports: pa.Array) -> BoolArray:
    """Compare as text, which is several times faster than reading numbers."""
    digits = pc.binary_length(ports).to_numpy()
    early = pc.less(ports, str(_FIRST_CLIENT_PORT)).to_numpy(zero_copy_only=False)
    return np.asarray((digits < 4) | ((digits == 4) & early))


def _layout(parties: Parties) -> np.dtype[Any]:
    return np.dtype(
        [("actor", "u8"), ("conversation", "u8"), ("time", "f8"), ("start", "i8"), ("score", "f8")]
        + [(f"spread {n}", "u4") for n in range(len(parties.spread))]
        + [(f"amount {n}", "f4") for n in range(len(parties.amounts))]
        + [("action", "u4"), ("flagged", "?"), ("allowed", "?")],
        align=True,
    )


def _hashes(values: pa.DictionaryArray) -> Hashes:
    """Hash each cell; an empty one gets 0."""
    texts = values.dictionary.to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(texts, categorize=False)
    hashes[pc.binary_length(values.dictionary).to_numpy() == 0] = 0
    return np.asarray(hashes[values.indices.to_numpy()])


def _joined(columns: list[Hashes]) -> Hashes:
    joined = columns[0]
    for hashes in columns[1:]:
        joined = joined * _MIXER + hashes
    return joined
