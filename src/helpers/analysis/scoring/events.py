"""A row of a log as an event: hashes of its parties, its time and its amounts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis.columns.parties import Clock, Parties
from helpers.analysis.scoring.allow import AllowList
from helpers.arrays import BoolArray
from helpers.data.tables import Rows
from helpers.detectors.core.distinct import Hashes

_FIRST_CLIENT_PORT = 1024
_NO_PORT = pa.array(["", "0"])
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class EventReader:
    """Reads what incidents are made from. A row without any party has the actor 0."""

    parties: Parties
    clock: Clock
    allow: AllowList | None

    def read(self, rows: Rows, features: pd.DataFrame) -> dict[str, pa.Array]:
        """Return the events by column. Amounts are taken from `features` if they are there."""
        parties, key = self.parties, _key_cells(rows, self.parties)
        allowed = self.allow.matches(rows, key) if self.allow else np.zeros(len(rows), dtype=bool)
        others = {
            name: rows.categories(name) for name in {*parties.spread, *parties.actions} - {*key}
        }
        hashes = {name: _hashes(values) for name, values in (key | others).items()}
        conversation = _joined([hashes[name] for name in parties.key])
        actor = _joined([hashes[name] for name in parties.actor])
        # Allowed rows make profiles of their own, so that what they hide can be counted.
        events = {
            "actor": np.where(actor == 0, conversation, actor) ^ allowed,
            "conversation": conversation ^ allowed,
            "allowed": allowed,
            "time": self.clock(rows),
        }
        for n, name in enumerate(parties.spread):
            events[f"spread {n}"] = hashes[name].astype(np.uint32)
        if parties.actions:
            events["action"] = _joined([hashes[name] for name in parties.actions]).astype(np.uint32)
        for n, name in enumerate(parties.amounts):
            amounts = features[name].to_numpy() if name in features else rows.numbers(name).values
            events[f"amount {n}"] = np.nan_to_num(amounts.clip(0, 1e30)).astype(np.float32)
        texts = {f"key {n}": cells.dictionary_decode() for n, cells in enumerate(key.values())}
        return {name: pa.array(each, from_pandas=True) for name, each in events.items()} | texts


def _key_cells(rows: Rows, parties: Parties) -> dict[str, pa.DictionaryArray]:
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
            cells = {
                name: pc.if_else(
                    replies, turned[name].cast(pa.string()), cells[name].cast(pa.string())
                ).dictionary_encode()
                for name in cells
            }
    return cells


def _is_service(cells: pa.DictionaryArray) -> BoolArray:
    """Compare as text, which is several times faster than reading numbers."""
    ports = cells.dictionary
    digits = pc.binary_length(ports).to_numpy()
    early = pc.less(ports, str(_FIRST_CLIENT_PORT)).to_numpy(zero_copy_only=False)
    return np.asarray((digits < 4) | ((digits == 4) & early))[cells.indices.to_numpy()]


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
