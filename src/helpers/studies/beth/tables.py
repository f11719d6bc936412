"""The BETH study's descriptive tables."""

from pathlib import Path

import pandas as pd

from helpers.data import Beth
from helpers.evaluation.splits import row_groups


def column_table() -> pd.DataFrame:
    """Return Table S1: the files' columns."""
    return pd.read_csv(Path(__file__).with_name("columns.csv"))


def repeats_table(beth: Beth) -> pd.DataFrame:
    """Return how often each split's feature vectors repeat, and how many are new."""
    splits = {"train": beth.train, "validation": beth.validation, "test": beth.test}
    stacked = pd.concat(splits)
    vectors = pd.Series(row_groups(stacked), stacked.index)
    rows = [
        {
            "split": split,
            "events": len(vectors[split]),
            "distinct vectors": vectors[split].nunique(),
            "share of the commonest": vectors[split].value_counts(normalize=True).iloc[0],
            "share unseen in training": (~vectors[split].isin(vectors["train"])).mean(),
        }
        for split in splits
    ]
    return pd.DataFrame(rows).set_index("split")


def settings_table(fits: pd.DataFrame) -> pd.DataFrame:
    """Return Table S2: each model's settings and score, and the rows that it was fitted to."""
    scores = pd.read_csv(Path(__file__).with_name("scores.csv"), index_col="model")["score"]
    table = fits.assign(score=scores.reindex(fits.index, fill_value="its own"))
    table["settings"] = table["settings"].str.removeprefix("estimator=")
    return table[["settings", "score", "rows fitted", *["note"] * int((fits["note"] != "").any())]]
