"""A stand-in for BETH: a limited set of events, much repeated, and one noisy intruder."""

from math import ceil

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.data.beth import DEFAULT_MOUNT, EVENT_COLUMNS, STAND_IN_MARK
from helpers.data.catalogue import FACTS

_PUBLISHED = FACTS["beth"]["parts"]
OFFICIAL_ROWS = tuple(facts["rows"] for facts in _PUBLISHED.values())

# The five commonest of BETH's 46 event types, and 41 made-up ones. These are their shares of benign
# events, such that the intruder's connections bring the totals to the real ones.
_TAIL = 0.88 ** np.arange(41)
_EVENTS = pd.DataFrame(
    [
        (3, "close", 1, 0.28),
        (257, "openat", 4, 0.268),
        (1005, "security_file_open", 4, 0.168),
        (42, "connect", 3, 0.027),
        (5, "fstat", 2, 0.112),
        *(
            (4 + 7 * n, f"call_{4 + 7 * n}", n % 6, 0.145 * weight / _TAIL.sum())
            for n, weight in enumerate(_TAIL)
        ),
    ],
    columns=["eventId", "eventName", "argsNum", "share"],
)
_CONNECT = 3
_RETURN_SHARES = np.array([0.7, 0.22, 0.08])  # Zero, positive, negative.
_THREADS = 8619
_INTRUDER, _INTRUDER_THREADS = 1001, np.arange(7548, 7556)

# An event is coded as one integer: a position in this grid of thread, type and sign of the result.
_GRID = (_THREADS, len(_EVENTS), len(_RETURN_SHARES))


def _threads(rng: np.random.Generator) -> pd.DataFrame:
    """Return each thread's process, owner and level of activity."""
    ids = np.arange(1, _THREADS + 1)
    is_daemon = ids < 1500
    activity = rng.lognormal(0, 2.5, _THREADS) * (0.002 + np.exp(-(((ids - 7400) / 350) ** 2)))
    activity[is_daemon] *= 0.07 * activity.sum() / activity[is_daemon].sum()
    activity[0] = 0.02 * activity.sum()
    user = rng.choice([0, 100, 101, 1000], _THREADS, p=[0.9, 0.04, 0.04, 0.02])
    names = ["systemd", "sshd", "cron", "ps", "sh", "journal", "resolver", "agent"]
    return pd.DataFrame(
        {
            "processId": np.where(rng.random(_THREADS) < 0.05, 1, ids),
            "threadId": ids,
            "parentProcessId": np.where(is_daemon | (rng.random(_THREADS) < 0.1), 1, ids - 7),
            "userId": user,
            "mountNamespace": DEFAULT_MOUNT + np.where(np.isin(user, [100, 101]), 291 + user, 0),
            "processName": pd.Categorical(rng.choice(names, _THREADS)),
            "activity": activity,
        }
    )


def _benign(codes: IntArray, weights: FloatArray, rows: int, rng: np.random.Generator) -> IntArray:
    """Draw events from `codes` so that each event type keeps its share."""
    event = np.unravel_index(codes, _GRID)[1]
    chance = weights / np.bincount(event, weights)[event] * _EVENTS["share"].to_numpy()[event]
    return rng.choice(codes, rows, p=chance / chance.sum())


def _intrusion(rows: int, rng: np.random.Generator) -> IntArray:
    """Draw the intruder's events: mostly one thread's failing connections."""
    is_scan = rng.random(rows) < 0.75
    thread = np.where(is_scan, _INTRUDER_THREADS[-1], rng.choice(_INTRUDER_THREADS, rows)) - 1
    event = np.where(is_scan, _CONNECT, rng.choice(len(_EVENTS), rows, p=_EVENTS["share"]))
    sign = np.where(is_scan, 2, rng.choice(3, rows, p=_RETURN_SHARES))
    return np.asarray(np.ravel_multi_index((thread, event, sign), _GRID))


def _events(
    codes: IntArray, threads: pd.DataFrame, split: str, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the columns of a BETH file for coded events, without labels."""
    thread, event, sign = np.unravel_index(codes, _GRID)
    types = _EVENTS.astype({"eventName": "category"})
    events = pd.concat(
        [threads.iloc[thread].reset_index(drop=True), types.iloc[event].reset_index(drop=True)],
        axis=1,
    )
    events["returnValue"] = np.array([0, 1, -1])[sign] * rng.integers(1, 115, len(codes))
    events["timestamp"] = np.sort(rng.uniform(120, 4000, len(codes))).round(6)
    events["hostName"] = pd.Series(STAND_IN_MARK + split, index=events.index, dtype="category")
    return events


def simulate_beth(
    rows: tuple[int, ...] = (4000, 1000, 2000), distinct: int = 300, random_state: int = 0
) -> dict[str, pd.DataFrame]:
    """Return the events of a stand-in's three splits.

    Parameters
    ----------
    rows : tuple of three int
        The sizes of the training, validation and test splits. Labels keep their published shares,
        so `OFFICIAL_ROWS` gives exactly the published counts.
    distinct : int
        The number of distinct feature vectors in training, if there are that many rows.
    random_state : int
        The seed.
    """
    if len(rows) != 3 or min(rows) < 1 or not 1 <= distinct <= 1_000_000:
        raise ValueError("rows must be three positive sizes, and distinct from 1 to 1,000,000.")
    rng = np.random.default_rng(random_state)
    threads = _threads(rng)
    weights = np.einsum("i,j,k->ijk", threads["activity"], _EVENTS["share"], _RETURN_SHARES).ravel()
    distinct = min(distinct, rows[0])
    # Weighted sampling without replacement. Other hosts also do some things that training lacks.
    keys = rng.exponential(size=weights.size) / weights
    seen = distinct + distinct // 10
    pool = np.argpartition(keys, seen)[:seen]
    pool = pool[np.argsort(keys[pool])]

    splits = {}
    for size, (split, facts) in zip(rows, _PUBLISHED.items(), strict=True):
        sus, evil = (ceil(size * facts["counts"][n] / facts["rows"]) for n in ("sus", "evil"))
        known = pool[:distinct] if split == "train" else pool
        codes = _benign(known, weights[known], size, rng)
        if split == "train":
            codes[rng.choice(size, distinct, replace=False)] = known
        # The rarer an event, the likelier that it is suspicious. The attack comes late.
        oddness = rng.gumbel(size=size) - np.log(weights[codes])
        lateness = np.linspace(0, 1, size) + rng.normal(0, 0.15, size)
        rank = np.argsort(np.argsort(-(lateness if evil else oddness)))
        # The intruder's account makes nearly all evil events, and some that are only suspicious.
        chance = np.select([rank < evil, rank < sus], [157_270 / 158_432, 0.285]) if evil else 0
        by_intruder = rng.random(size) < chance
        codes[by_intruder] = _intrusion(int(by_intruder.sum()), rng)
        events = _events(codes, threads, split, rng)
        events.loc[by_intruder, ["userId", "mountNamespace"]] = _INTRUDER, DEFAULT_MOUNT
        events.loc[by_intruder, "processId"] = events["threadId"]
        events = events.assign(sus=rank < sus, evil=rank < evil)
        splits[split] = events[list(EVENT_COLUMNS)].astype({"sus": "Int64", "evil": "Int64"})
    return splits
