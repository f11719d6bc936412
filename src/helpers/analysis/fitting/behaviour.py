"""How far each profile stands above the usual, measure by measure, in bits."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis.columns.parties import Parties
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import Hashes
from helpers.features.profiles import Profiles

Records = dict[str, NDArray[Any]]
"""Events by column: hashes of their parties, their times and their amounts."""

NOTABLE = 3.0  # Bits: eight times rarer than the busiest tenth of the peers.
BEAT, STEPS, EVENTS = "beat", "rare steps", "events"

_FEWEST, _MIN_PEERS = 6, 50
_MODEST = {EVENTS: 10.0, "distinct": 3.0, "total": 100.0}  # A total is in median rows.
_KNOWN = 10_000
_LEAST_GAP = 0.5  # Seconds. Any loop in a program is regular at a faster pace.


class Level(NamedTuple):
    """The actors or the conversations of some events: their hashes, and a profile of each."""

    name: str
    hashes: Hashes
    positions: IntArray
    profiles: pd.DataFrame

    def only(self, kept: BoolArray) -> "Level":
        """Return some of the profiles. The positions of the others' events then mean nothing."""
        profiles = self.profiles[kept].reset_index(drop=True)
        return Level(self.name, self.hashes[kept], kept.cumsum()[self.positions] - 1, profiles)

    def measures(self) -> list[str]:
        """Return the names of the measures that count as evidence."""
        return [
            name
            for name in self.profiles
            if name in (EVENTS, BEAT, STEPS) or name.startswith(("distinct", "total"))
        ]


@dataclass(frozen=True)
class Usual:
    """One measure among a profile's peers.

    Attributes
    ----------
    low, high : float
        The 10th and 90th percentiles of the unremarkable; NaN if there are next to no peers.
    reference : float
        Where evidence starts.
    doublings : float
        How many doublings above the reference make one bit.
    """

    low: float
    high: float
    reference: float
    doublings: float

    @classmethod
    def of(cls, measure: str, values: FloatArray, modest: float) -> Self:
        """Describe the peers. Few are filled up with modest ones, so that size counts."""
        values = values if measure in (BEAT, STEPS) else values[values > 0]
        filled = np.concatenate([values, np.full(max(0, _MIN_PEERS - len(values)), modest)])
        reference = max(modest, float(np.quantile(filled, 0.9, method="lower")))
        if len(values) < _FEWEST:
            return cls(np.nan, np.nan, reference, 1.0)
        middle, upper = np.quantile(values, [0.5, 0.75], method="lower")
        # From the median to the upper quartile is one bit. A Pareto tail goes on at that pace.
        doublings = np.log2(upper / middle) if middle > 0 else 1.0
        if measure.startswith("total"):
            doublings = np.clip(doublings, 1, 2)
        elif measure not in (BEAT, STEPS):
            # The busy may be over a tenth of the peers, as in a botnet or a small network.
            reference = min(reference, max(modest, 4 * float(middle)))
            doublings = np.clip(doublings, 0.5, 1)
        plain = values[values <= reference * 2 ** (NOTABLE * doublings)]
        low, high = np.quantile(plain if len(plain) else values, [0.1, 0.9], method="lower")
        return cls(float(low), float(high), reference, float(doublings))


@dataclass(frozen=True)
class Behaviour:
    """What is usual for a log's actors and conversations. It is part of the saved model.

    Attributes
    ----------
    parties : Parties
    actors : Profiles
        It knows how common each step is.
    usual : dict
        For each level and measure, such as ``"actor events"``.
    span : float
        The seconds that the log covered.
    known : dict
        Under the same names: the hashes of a baseline's notable profiles, and their evidence.
    """

    parties: Parties
    actors: Profiles
    usual: dict[str, Usual]
    span: float
    known: dict[str, tuple[Hashes, FloatArray]] = field(default_factory=dict)

    @classmethod
    def learn(cls, parties: Parties, records: Records, span: float) -> tuple[Self, list[Level]]:
        """Learn from the events of some actors. Their levels are returned too, to save a pass."""
        actors = Profiles(
            "key",
            time="time" if parties.time else None,
            categories=[f"spread {n}" for n in range(len(parties.spread))],
            amounts=[f"amount {n}" for n in range(len(parties.amounts))],
            steps="action" if parties.actions else None,
        )
        behaviour = cls(parties, actors.fit(_frame(records, records["actor"])), {}, span)
        levels = behaviour.levels(records)
        actors_level, conversations = levels
        behaviour._describe(actors_level, np.ones(len(actors_level.hashes), dtype=bool), records)
        # One scanner's many probes must not make a single row the usual conversation.
        scanners = (behaviour.evidence(actors_level).filter(like="distinct") >= NOTABLE).any(axis=1)
        peers = np.zeros(len(conversations.hashes), dtype=bool)
        peers[conversations.positions] = ~scanners.to_numpy()[actors_level.positions]
        behaviour._describe(conversations, peers | (peers.sum() < _FEWEST), records)
        return behaviour, levels

    def _describe(self, level: Level, peers: BoolArray, records: Records) -> None:
        for measure in level.measures():
            values = level.profiles[measure].to_numpy()[peers]
            usual = Usual.of(measure, values, _modest(measure, records))
            self.usual[f"{level.name} {measure}"] = usual

    def levels(self, records: Records) -> list[Level]:
        """Profile the actors and the conversations."""
        conversations = Profiles("key", time=self.actors.time, amounts=self.actors.amounts)
        transforms = {"actor": self.actors.transform, "conversation": conversations.fit_transform}
        levels = []
        for name, transform in transforms.items():
            positions, hashes = pd.factorize(records[name])
            profiles = transform(_frame(records, positions))
            if self.parties.time:  # Steadiness counts for more, the longer it lasts.
                hours = profiles["beats"] * profiles["gap"] / 3600
                length = np.log2(1 + profiles["beats"] * (1 + hours))
                profiles[BEAT] = profiles["regularity"] * length * (profiles["gap"] >= _LEAST_GAP)
            levels.append(Level(name, hashes, positions, profiles))
        return levels

    def evidence(self, level: Level) -> pd.DataFrame:
        """Return the bits by which each profile exceeds the usual, in each measure."""
        evidence: dict[str, FloatArray] = {}
        events = level.profiles[EVENTS].to_numpy()
        for measure in level.measures():
            usual, values = (
                self.usual[f"{level.name} {measure}"],
                level.profiles[measure].to_numpy(),
            )
            if measure == BEAT:
                bits = values - usual.reference
            elif measure == STEPS:  # A mean over a few steps says little.
                bits = (values - usual.reference) * (np.log2(events) / 4).clip(0, 1)
            else:
                bits = np.log2((values / usual.reference).clip(1)) / usual.doublings
            if measure == EVENTS:  # Among the notable, sheer size counts too.
                bits += (bits >= NOTABLE) * np.log2(usual.reference / _MODEST[EVENTS]) / 2
            if measure.startswith("total"):  # Many rows make a large total by themselves.
                bits *= bits > evidence[EVENTS]
            evidence[measure] = bits.clip(0).round(6)
        return pd.DataFrame(evidence, copy=False)

    def familiar(self, level: Level, evidence: pd.DataFrame) -> pd.DataFrame:
        """Return where a profile does hardly more than its own key did in the baseline."""
        familiar = pd.DataFrame(False, evidence.index, evidence.columns)
        for measure in evidence:
            if known := self.known.get(f"{level.name} {measure}"):
                before = pd.Series(known[1], known[0]).reindex(level.hashes).to_numpy()
                familiar[measure] = evidence[measure] < before + NOTABLE
        return familiar

    def knowing(self, level: Level) -> Self:
        """Return a copy that also knows these profiles of a baseline."""
        known = dict(self.known)
        for measure, bits in self.evidence(level).items():
            name = f"{level.name} {measure}"
            hashes, earlier = known.get(name, (level.hashes[:0], np.empty(0)))
            both = pd.Series(np.r_[earlier, bits], np.r_[hashes, level.hashes])
            kept = both[both > 0].groupby(level=0).max().nlargest(_KNOWN)
            known[name] = kept.index.to_numpy(), kept.to_numpy()
        return replace(self, known=known)


def _modest(measure: str, records: Records) -> float:
    """Return a value that is no cause for notice in any log."""
    if measure.startswith("total"):
        amounts = records[measure.removeprefix("total ")]
        amounts = amounts[amounts > 0]
        return _MODEST["total"] * float(np.median(amounts)) if len(amounts) else 1.0
    return _MODEST.get(measure.split()[0], 0.0)


def _frame(records: Records, keys: IntArray | Hashes) -> pd.DataFrame:
    columns = {"key": keys}
    for name in records:
        if name.startswith("spread"):
            columns[name] = pd.arrays.IntegerArray(records[name], records[name] == 0)
        else:
            columns[name] = records[name]
    return pd.DataFrame(columns, copy=False)
