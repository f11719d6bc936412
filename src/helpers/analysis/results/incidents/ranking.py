"""From evidence to a list of incidents, worst first, which no actor or kind can fill."""

import numpy as np
import pandas as pd

from helpers.analysis.fitting.behaviour import EVENTS, NOTABLE, Behaviour, Level, Records
from helpers.arrays import BoolArray, FloatArray, IntArray

ODD_ROWS = "odd rows"
MAX_INCIDENTS = 10_000
MAX_CONVERSATIONS = 10  # For one actor. Its others fold into its own incident.


def find_candidates(
    behaviour: Behaviour, records: Records, levels: list[Level], flagged_scores: FloatArray
) -> pd.DataFrame:
    """Return the actors and conversations among some events that deserve a line.

    The columns are in groups: "key" (an actor's own line has the conversation 0), "value" (the
    profile), "bits" (the evidence) and "familiar".
    """
    actors, conversations = levels
    owners = np.empty(len(conversations.hashes), dtype=np.int64)
    owners[conversations.positions] = actors.positions
    alone = np.bincount(owners) == 1  # By actor: whether it has one conversation.
    flagged = np.flatnonzero(records["flagged"])
    # Most conversations are plain, and are set aside at once.
    kept = _best(behaviour.evidence(conversations)) >= NOTABLE
    kept[conversations.positions[flagged]] = True
    conversations, owners = conversations.only(kept), owners[kept]
    of_actors, of_conversations = _judged(behaviour, actors), _judged(behaviour, conversations)
    _credit_main_conversations(of_actors, of_conversations, owners)

    scores = records["score"][flagged]
    of_conversations["bits", ODD_ROWS] = _odd_rows(conversations, flagged, scores, flagged_scores)
    listed = _own_lines(of_actors["bits"], of_conversations["bits"], conversations, owners, alone)
    rest = ~listed[conversations.positions[flagged]]
    of_actors["bits", ODD_ROWS] = _odd_rows(actors, flagged[rest], scores[rest], flagged_scores)
    notable = _best(of_actors["bits"]) > 0

    lines = of_conversations[listed].copy()
    lines["key", "actor"] = actors.hashes[owners[listed]]
    lines["key", "conversation"] = conversations.hashes[listed]
    # An actor with one conversation has one line, with the measures of both.
    merged = alone[owners[listed]]
    own = of_actors.iloc[owners[listed][merged]].set_axis(lines.index[merged])
    lines = lines.join(own[own.columns.difference(lines.columns)])
    notable[owners[listed][merged]] = False
    rows = of_actors[notable].copy()
    rows["key", "actor"] = actors.hashes[notable]
    rows["key", "conversation"] = np.uint64(0)

    found = pd.concat([lines, rows], ignore_index=True).sort_index(axis=1)
    found["key", "allowed"] = np.isin(found["key", "actor"], records["actor"][records["allowed"]])
    return found.sort_index(axis=1).fillna(0)


def rank(candidates: pd.DataFrame) -> pd.DataFrame:
    """Sort the candidates, and add each one's score and kind to the "key" group.

    The strongest measure counts in full and the next by a quarter. Then each incident is marked
    down for those above it of the same kind, and more steeply for those of the same actor.
    """
    bits = candidates["bits"]
    strongest = np.sort(bits.to_numpy(), axis=1)
    key = candidates["key"].assign(
        kind=bits.columns[bits.to_numpy().argmax(axis=1)],
        score=strongest[:, -1] + strongest[:, -2] / 4,
    )

    def in_order(key: pd.DataFrame) -> pd.DataFrame:
        return key.sort_values(["score", "actor", "conversation"], ascending=False)

    key = in_order(key).drop_duplicates(["actor", "conversation"])
    for same, steepness in (("kind", 0.2), ("actor", 0.4)):
        key["score"] /= (1 + key.groupby(["allowed", same]).cumcount()) ** steepness
        key = in_order(key)
    groups = {name: candidates[name].loc[key.index] for name in ("bits", "familiar", "value")}
    return pd.concat({"key": key, **groups}, axis=1).sort_index(axis=1).reset_index(drop=True)


def _judged(behaviour: Behaviour, level: Level) -> pd.DataFrame:
    """Return values and notable evidence. What a key already did in the baseline counts half."""
    bits = behaviour.evidence(level)
    familiar = behaviour.familiar(level, bits)
    bits /= 1 + familiar
    groups = {"bits": bits * (bits >= NOTABLE), "familiar": 1.0 * familiar, "value": level.profiles}
    return pd.concat(groups, axis=1).sort_index(axis=1)


def _credit_main_conversations(
    actors: pd.DataFrame, conversations: pd.DataFrame, owners: IntArray
) -> None:
    """Drop an actor's evidence where its notable conversations have most of it."""
    for measure in actors["bits"].columns.intersection(conversations["bits"].columns):
        notable = conversations["value", measure] * (conversations["bits", measure] > 0)
        told = np.bincount(owners, notable, len(actors)) > actors["value", measure] / 2
        actors.loc[told, ("bits", measure)] = 0.0


def _odd_rows(level: Level, rows: IntArray, scores: FloatArray, ranked: FloatArray) -> FloatArray:
    """Weigh flagged rows: their number, their share of the profile, and the worst one's rank."""
    size, positions = len(level.hashes), level.positions[rows]
    counts = np.bincount(positions, minlength=size)
    above = np.full(size, len(ranked))
    np.minimum.at(above, positions, len(ranked) - np.searchsorted(ranked, scores, side="right"))
    shares = counts / level.profiles[EVENTS].to_numpy()
    bits = np.log2(2 + 4 * counts * shares) + 0.75 * np.log2((len(ranked) + 1) / (above + 1))
    return np.asarray(bits * (counts > 0))


def _own_lines(
    actors: pd.DataFrame,
    conversations: pd.DataFrame,
    level: Level,
    owners: IntArray,
    alone: BoolArray,
) -> BoolArray:
    """Choose the conversations that do not fold into their actor's incident."""
    best = _best(conversations)
    behaves_oddly = _best(conversations.drop(columns=ODD_ROWS)) > 0
    wanted = np.flatnonzero(
        behaves_oddly | (best > _best(actors)[owners]) | (alone[owners] & (best > 0))
    )
    wanted = wanted[np.lexsort((level.hashes[wanted], -best[wanted]))]
    places = pd.Series(wanted).groupby(owners[wanted]).cumcount().to_numpy()
    listed = np.zeros(len(owners), dtype=bool)
    listed[wanted[places < MAX_CONVERSATIONS]] = True
    return listed


def _best(bits: pd.DataFrame) -> FloatArray:
    return np.asarray(bits.to_numpy().max(axis=1))
