"""A stand-in for KDD'99 and NSL-KDD: connections drawn from a dozen made-up kinds of traffic."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.catalogue import CATALOGUE
from helpers.data.kdd import KDD99_COLUMNS, STAND_IN_MARK

# What a typical connection of each kind looks like. The last three attacks are never in training.
_KINDS = pd.read_csv(Path(__file__).with_name("kdd_kinds.csv"))
_NEW_ATTACKS = 3
_RARE_COUNTS = (
    *("land", "wrong_fragment", "urgent", "num_failed_logins", "num_compromised", "root_shell"),
    *("su_attempted", "num_root", "num_file_creations", "num_shells", "num_access_files"),
    *("is_host_login", "is_guest_login"),
)
# Part -> default rows, and whether it is a test file.
_PARTS = {
    "10_percent": (6000, False),
    "corrected": (4000, True),
    "full": (12000, False),
    "train": (3000, False),
    "test": (1500, True),
    "test-21": (800, True),
}


def _connections(kind: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return one connection for each row of `kind`, scattered around its typical values."""
    rows = len(kind)

    def around(typical: pd.Series, spread: float, most: float = np.inf) -> pd.Series:
        return (typical * rng.lognormal(0, spread, rows)).clip(upper=most).round().astype("int64")

    def rate(typical: pd.Series, spread: float) -> pd.Series:
        noise = rng.normal(0, spread, rows) * (rng.random(rows) < 0.4)
        return (typical + noise).clip(0, 1).round(2).abs()

    table = kind[["protocol_type", "service", "flag"]].copy()
    table["duration"] = around(kind["duration"], 1.2)
    table["src_bytes"] = around(kind["src_bytes"], 0.7)
    table["dst_bytes"] = around(kind["dst_bytes"], 1.0)
    table["hot"] = rng.poisson(kind["hot"])
    table["logged_in"] = (rng.random(rows) < kind["logged_in"]).astype("int64")
    for name in _RARE_COUNTS:
        table[name] = (rng.random(rows) < 0.001 + 0.04 * kind["hot"]).astype("int64")
    table["num_outbound_cmds"] = 0
    table["count"] = around(kind["count"], 0.7, 510) + 1
    table["srv_count"] = around(table["count"] * kind["same_service"], 0.3, 510) + 1
    table["dst_host_count"] = around(40 + 3 * kind["count"], 0.9, 255)
    table["dst_host_srv_count"] = around(220 * kind["same_service"], 0.6, 255)
    for scope, spread in (("", 0.08), ("dst_host_", 0.2)):
        for prefix in (scope, f"{scope}srv_"):
            table[f"{prefix}serror_rate"] = rate(1.0 * (kind["flag"] == "S0"), spread)
            table[f"{prefix}rerror_rate"] = rate(1.0 * (kind["flag"] == "REJ"), spread)
        table[f"{scope}same_srv_rate"] = rate(kind["same_service"], spread)
        table[f"{scope}diff_srv_rate"] = rate((1 - kind["same_service"]) / 3, spread)
        table[f"{scope}srv_diff_host_rate"] = rate(0.2 / kind["count"], spread)
    table["dst_host_same_src_port_rate"] = rate(1.0 * (kind["protocol_type"] == "icmp"), 0.2)
    return table


def simulate_kdd(part: str, rows: int | None = None, random_state: int = 0) -> pd.DataFrame:
    """Return the 41 attributes and the label of a stand-in for a part of KDD'99 or NSL-KDD.

    Test parts hold attack types that training parts lack. As in the real files, KDD'99's floods
    repeat a few records many times, within and across parts, and NSL-KDD's do not.
    """
    default_rows, is_test = _PARTS[part]
    rows = default_rows if rows is None else rows
    rng = np.random.default_rng([random_state, list(_PARTS).index(part)])
    repeats = part in CATALOGUE["kdd99"]
    is_normal = (_KINDS["name"] == "normal").to_numpy()
    normal_shares = _KINDS["share"].to_numpy() * is_normal
    attack_shares = _KINDS["share"].to_numpy() * ~is_normal
    if not is_test:
        attack_shares[-_NEW_ATTACKS:] = 0

    is_attack = rng.permutation(rows) < np.ceil(rows * (0.65 if repeats else 0.5))
    normal = rng.choice(len(_KINDS), rows, p=normal_shares / normal_shares.sum())
    attack = rng.choice(len(_KINDS), rows, p=attack_shares / attack_shares.sum())
    # A few attacks look like ordinary traffic, so that no detector is perfect.
    looks = np.where(is_attack & (rng.random(rows) > 0.02), attack, normal)
    table = _connections(_KINDS.iloc[looks].reset_index(drop=True), rng)
    if repeats:
        floods = np.flatnonzero(_KINDS["name"].isin(["echo_flood", "syn_flood"]))
        kinds = _KINDS.iloc[np.repeat(floods, 20)].reset_index(drop=True)
        common = _connections(kinds, np.random.default_rng(random_state))
        copies = np.isin(looks, floods) & (rng.random(rows) < 0.85)
        original = rows + 20 * np.searchsorted(floods, looks) + rng.integers(0, 20, rows)
        table = pd.concat([table, common]).iloc[np.where(copies, original, np.arange(rows))]
    names = _KINDS["name"].where(is_normal, STAND_IN_MARK + _KINDS["name"])
    table = table.assign(label=names.to_numpy()[np.where(is_attack, attack, normal)])
    return table[list(KDD99_COLUMNS)].reset_index(drop=True)
