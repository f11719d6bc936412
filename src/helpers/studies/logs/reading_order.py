"""How far down a ranked list an analyst reads before meeting the culprit."""

import numpy as np
import pandas as pd

from helpers.data import Dataset

ACTOR = "id.orig_h"
CONVERSATION = [ACTOR, "id.resp_h", "id.resp_p"]
SCORE = "anomaly_score"

_NEARLY_ALL = 0.9


def as_lines(*scores: pd.Series) -> pd.DataFrame:
    """Merge scores, indexed by actor or by conversation, into one list like ``incidents.csv``."""
    parts = [
        part.rename(SCORE).reset_index().astype(dict.fromkeys(part.index.names, "str"))
        for part in scores
    ]
    lines = pd.concat(parts).reindex(columns=[*CONVERSATION, SCORE]).dropna(subset=SCORE)
    lines[CONVERSATION] = lines[CONVERSATION].astype("str").fillna("")
    return lines.sort_values(SCORE, ascending=False, kind="stable", ignore_index=True)


def in_order(incidents: pd.DataFrame) -> pd.DataFrame:
    """Return a list of incidents as lines without ties, since it is read in its own order."""
    return incidents[CONVERSATION].assign(**{SCORE: -np.arange(len(incidents))})


def names_a_culprit(log: Dataset, lines: pd.DataFrame) -> pd.Series:
    """Return which lines are mostly malicious rows. An empty cell of a line matches any value.

    A line that covers nearly the whole log, such as a capture's only device, tells nothing.
    """
    rows = log.features[CONVERSATION].astype("str").assign(malicious=log.labels)
    hits = pd.Series(False, lines.index)
    for filled, alike in lines.groupby([lines[name] != "" for name in CONVERSATION]):
        key = [name for name, given in zip(CONVERSATION, filled, strict=True) if given]
        groups = rows.groupby(key)["malicious"].agg(["mean", "size"])
        covered = alike[key].join(groups, on=key)
        hits[alike.index] = (covered["mean"] > 0.5) & (covered["size"] < _NEARLY_ALL * len(rows))
    return hits


def place_of_culprit(log: Dataset, lines: pd.DataFrame) -> float:
    """Return the place of the first line that names a culprit, or NaN if none does.

    Among tied lines, it is the place expected in a random order.
    """
    hits, scores = names_a_culprit(log, lines), lines[SCORE]
    if not hits.any():
        return np.nan
    best = scores[hits].max()
    tied = scores == best
    return float((scores > best).sum() + (tied.sum() + 1) / (hits[tied].sum() + 1))


def widest_scanners_listed(log: Dataset, lines: pd.DataFrame, widest: int, read: int) -> int:
    """Count how many of the `widest` actors, by ports tried, the first `read` lines name."""
    ports = log.features.groupby(ACTOR, observed=True)["id.resp_p"].nunique()
    return int(ports.nlargest(widest).index.astype("str").isin(lines[ACTOR].head(read)).sum())
