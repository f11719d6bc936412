"""A stand-in for BETH: few kinds of event, much repeated, and one intruder with a noisy scan.

Its structure follows published analyses of the real files: the counts below are theirs.
"""

from math import ceil

import numpy as np
import pandas as pd

from helpers.data.beth import DEFAULT_MOUNT, EVENT_COLUMNS, STAND_IN_MARK
from helpers.data.catalogue import FACTS

_PUBLISHED = FACTS["beth"]["parts"]
OFFICIAL_ROWS = tuple(facts["rows"] for facts in _PUBLISHED.values())

# The five commonest of BETH's 46 event types, and 41 made-up ones. These are their shares outside
# the scan, whose connections bring the totals to the real ones.
_TAIL = 0.88 ** np.arange(41)
_TYPES = pd.DataFrame(
    [
        (42, "connect", 3, 0.002),
        (3, "close", 1, 0.288),
        (257, "openat", 4, 0.276),
        (1005, "security_file_open", 4, 0.172),
        (5, "fstat", 2, 0.115),
        *(
            (4 + 7 * n, f"call_{4 + 7 * n}", n % 6, 0.147 * weight / _TAIL.sum())
            for n, weight in enumerate(_TAIL)
        ),
    ],
    columns=["eventId", "eventName", "argsNum", "share"],
).astype({"eventName": "category"})
_RETURN_SHARES = np.array([0.7, 0.22, 0.08])  # Zero, positive, negative.
_HIGHEST_THREAD, _TRAINING_THREADS, _TRAINING_TYPES = 8619, 588, 32
_HOSTS = {"train": 8, "validation": 4, "test": 1}
_REGULAR_SHARE = 996 / 1269  # Of the suspicious events on hosts that nobody attacked.
_INTRUDER, _INTRUDER_THREADS = 1001, np.arange(7516, 7556)
_SCAN, _BY_INTRUDER, _EVIL_BY_INTRUDER, _TEST_VECTORS = 149_155, 160_987, 157_270, 4002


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
    if len(rows) != 3 or min(rows) < 1 or not 1 <= distinct <= 800_000:
        raise ValueError("rows must be three positive sizes, and distinct from 1 to 800,000.")
    rng, distinct = np.random.default_rng(random_state), min(distinct, rows[0])
    threads = _threads(int(np.clip(_TRAINING_THREADS, distinct / 48, distinct / 8 + 1)), rng)
    splits = {}
    for size, (split, facts) in zip(rows, _PUBLISHED.items(), strict=True):
        sus, evil = (ceil(size * facts["counts"][n] / facts["rows"]) for n in ("sus", "evil"))
        if split == "test":
            events = _attacked_host(threads, size, min(distinct, _TEST_VECTORS), evil, rng)
        else:
            vectors = distinct if split == "train" else ceil(distinct / 4)
            events = _quiet_hosts(threads, size, vectors, round(sus * _REGULAR_SHARE), rng)
        events = events.assign(sus=events.index < sus, evil=events.index < evil)
        # The attack comes late.
        events = events.iloc[np.argsort(rng.normal(events["evil"], 0.3))].reset_index(drop=True)
        events["timestamp"] = np.sort(rng.uniform(120, 4000, size)).round(6)
        hosts = [f"{STAND_IN_MARK}{split}-{number}" for number in range(_HOSTS[split])]
        events["hostName"] = pd.Categorical.from_codes(events["threadId"] % len(hosts), hosts)
        splits[split] = events[list(EVENT_COLUMNS)].astype({"sus": "Int64", "evil": "Int64"})
    return splits


def _threads(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return some system threads: a few early daemons, and mostly late, short-lived ones."""
    ids = np.setdiff1d(np.arange(1, _HIGHEST_THREAD + 1), _INTRUDER_THREADS)
    chances = 0.002 + 0.02 * (ids < 1500) + np.exp(-(((ids - 7400) / 350) ** 2))
    keys = np.where(ids == _HIGHEST_THREAD, 0, rng.exponential(size=len(ids)) / chances)
    ids = rng.permutation(ids[np.argsort(keys)[:count]])
    is_daemon, activity = ids < 1500, rng.lognormal(0, 1.5, len(ids))
    if is_daemon.any():
        activity[is_daemon] *= 0.09 * activity.sum() / activity[is_daemon].sum()
    user = np.where(is_daemon, rng.choice([0, 100, 101], len(ids)), 0)
    names = ["systemd", "sshd", "cron", "ps", "sh", "journal", "resolver", "agent"]
    return pd.DataFrame(
        {
            "processId": np.where(is_daemon & (rng.random(len(ids)) < 0.3), 1, ids),
            "threadId": ids,
            "parentProcessId": np.where(is_daemon | (rng.random(len(ids)) < 0.1), 1, ids - 7),
            "userId": user,
            "mountNamespace": DEFAULT_MOUNT + np.where(user > 0, 291 + user, 0),
            "processName": pd.Categorical(rng.choice(names, len(ids))),
            "activity": activity,
        }
    )


def _quiet_hosts(
    threads: pd.DataFrame, rows: int, distinct: int, regular: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return a regular user's few events, then the system's: the most suspicious first."""
    regular = min(regular, rows - 1) * (distinct > 1)
    own = min(regular, ceil(distinct / 200))
    user = _events(threads.head(12).assign(userId=1000), _TRAINING_TYPES, regular, own, rng)
    system = _events(threads, _TRAINING_TYPES, rows - regular, distinct - own, rng)
    return pd.concat([user, system], ignore_index=True)


def _attacked_host(
    threads: pd.DataFrame, rows: int, distinct: int, evil: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the intruder's events and the system's: the malicious first, then the suspicious."""
    scan, by_intruder, evil_by_intruder = (
        rows * count // OFFICIAL_ROWS[2] for count in (_SCAN, _BY_INTRUDER, _EVIL_BY_INTRUDER)
    )
    ids = {"processId": _INTRUDER_THREADS, "threadId": _INTRUDER_THREADS}
    own = threads.sample(len(_INTRUDER_THREADS), replace=True, random_state=rng)
    own = own.assign(**ids, parentProcessId=7515, userId=_INTRUDER, mountNamespace=DEFAULT_MOUNT)
    vectors = ceil(distinct / 5)
    intruder = pd.concat(
        [
            _events(own.tail(1), 1, scan, 2, rng),
            _events(own.head(-1), len(_TYPES), by_intruder - scan, vectors, rng),
        ]
    )
    system = _events(threads, len(_TYPES), rows - by_intruder, max(distinct - vectors - 2, 1), rng)
    first, second = evil_by_intruder, evil - evil_by_intruder
    parts = intruder[:first], system[:second], intruder[first:], system[second:]
    return pd.concat(parts, ignore_index=True)


def _events(
    threads: pd.DataFrame, types: int, rows: int, distinct: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw events of the first `types` types that have `distinct` vectors, the rarer ones first."""
    shares = _TYPES["share"].to_numpy()[:types]
    weights = np.einsum("i,j,k->ijk", threads["activity"], shares, _RETURN_SHARES)
    keys = rng.exponential(size=weights.shape) / weights  # To sample without replacement.
    if distinct > 2 * (len(threads) + types):  # Then every thread and every type occurs.
        keys[:, 1, 0] = keys[0, :, 0] = 0
    codes = np.argsort(keys, axis=None)[: min(distinct, rows)]
    if rows > len(codes):  # Repeats, such that each type keeps its share.
        kind, own = np.unravel_index(codes, weights.shape)[1], weights.flat[codes]
        chances = own / np.bincount(kind, own)[kind] * shares[kind]
        codes = np.r_[codes, rng.choice(codes, rows - len(codes), p=chances / chances.sum())]
    codes = codes[np.argsort(np.log(weights.flat[codes]) - rng.gumbel(size=rows))]
    thread, kind, sign = np.unravel_index(codes, weights.shape)
    parts = threads.iloc[thread], _TYPES.iloc[kind]
    events = pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")
    return events.assign(returnValue=np.array([0, 1, -1])[sign] * rng.integers(1, 115, rows))
