"""Stand-ins for the logs: a day of an office's connections with one culprit, and domain names."""

import string

import numpy as np
import pandas as pd

from helpers.data.dataset import Dataset
from helpers.data.logs import log_dataset

_MIDNIGHT, _DAY = 1_704_067_200, 86_400
_SYLLABLES = ["ba", "con", "dia", "el", "for", "gen", "in", "lo", "mar", "net", "pro", "sta", "ter"]


def simulate_log(rows: int = 3000, *, beacon: bool = True, random_state: int = 0) -> Dataset:
    """Return Zeek's columns for `rows` ordinary connections, and a beacon's or a scan's."""
    rng = np.random.default_rng(random_state)
    planted = 200
    size = rows + planted
    log = pd.DataFrame(
        {
            "ts": (_MIDNIGHT + rng.uniform(0, _DAY, size)).round(3),
            "id.orig_h": [f"192.0.2.{n}" for n in rng.integers(1, 60, size)],
            "id.resp_h": [f"198.51.100.{n}" for n in rng.zipf(1.6, size).clip(max=250)],
            "id.resp_p": rng.choice([443, 80, 53, 22], size, p=[0.7, 0.15, 0.13, 0.02]),
            "duration": rng.lognormal(0, 1, size).round(3),
            "orig_bytes": rng.lognormal(6, 1, size).round(),
            "resp_bytes": rng.lognormal(8, 1.5, size).round(),
            "conn_state": rng.choice(["SF", "S0", "RSTO"], size, p=[0.9, 0.05, 0.05]),
        }
    )
    culprit = log.index >= rows
    log.loc[culprit, ["id.orig_h", "id.resp_h"]] = "192.0.2.7", "198.51.100.9"
    if beacon:
        log.loc[culprit, "ts"] = (_MIDNIGHT + rng.uniform(350, 500, planted).cumsum()).round(3)
        log.loc[culprit, "id.resp_p"] = 443
    else:
        log.loc[culprit, "id.resp_p"] = np.arange(1, planted + 1)
        log.loc[culprit, ["orig_bytes", "resp_bytes", "conn_state"]] = 0, 0, "S0"
    classes = pd.Series(np.where(culprit, "malicious", "benign"))
    return log_dataset(log, classes, f"Simulated {'beacon' if beacon else 'scan'}", "simulated")


def simulate_domain_names(rows: int = 2000, random_state: int = 0) -> Dataset:
    """Return names made of syllables, and as many made of random letters."""
    rng = np.random.default_rng(random_state)
    generated = rng.random(rows) < 0.5
    letters = list(string.ascii_lowercase)
    pieces = (
        rng.choice(letters, rng.integers(7, 16))
        if bad
        else rng.choice(_SYLLABLES, rng.integers(2, 6))
        for bad in generated
    )
    names = pd.DataFrame({"query": [f"{''.join(parts)}.example" for parts in pieces]})
    classes = pd.Series(np.where(generated, "letters", "benign"))
    return log_dataset(names, classes, "Simulated domain names", "simulated")
