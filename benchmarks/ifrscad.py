"""IFRSCAD and its rule book on all of KDD'99 10%, beside a random forest on every core."""

import numpy as np
import pandas as pd
from measure import Result, main, median_of_runs, timed
from sklearn.ensemble import RandomForestClassifier

from helpers.data import load_kdd99
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.rulebook.classifier import RuleBook

NOISE = 0.05


def grown(features: pd.DataFrame, copies: int) -> pd.DataFrame:
    """Repeat the rows. In all copies but the first, each number is off by about `NOISE` of it."""
    generator, columns = np.random.default_rng(0), {}
    rows = np.tile(np.arange(len(features)), copies)
    for name, column in features.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[name] = column.to_numpy(dtype=float)[rows]
            columns[name][len(features) :] *= generator.lognormal(
                0, NOISE, len(rows) - len(features)
            )
        else:
            columns[name] = column.array.take(rows)
    return pd.DataFrame(columns, copy=False)


def new_rows() -> pd.DataFrame:
    """Return the distinct rows of KDD'99's test file, which leave no repeat to skip."""
    return load_kdd99("corrected").features.drop_duplicates()


def forest() -> tuple[float, float, float]:
    """Return the seconds to fit, to predict and to predict `new_rows`, all already numbers."""
    kdd = load_kdd99()
    names = kdd.features.select_dtypes("category")

    def numbered(features: pd.DataFrame) -> np.ndarray:
        codes = {name: names[name].cat.categories.get_indexer(features[name]) for name in names}
        return features.assign(**codes).to_numpy(dtype=np.float32)

    rows, model = numbered(kdd.features), RandomForestClassifier(100, n_jobs=-1, random_state=0)
    fit = timed(model.fit, rows, kdd.labels)[1]
    return fit, timed(model.predict, rows)[1], timed(model.predict, numbered(new_rows()))[1]


def rule_book() -> tuple[float, float, int]:
    """Return the seconds to fit, α's search included, and to predict; and the number of rules."""
    kdd, model = load_kdd99(), RuleBook(normal_label="normal")
    classes = kdd.classes.to_numpy(dtype=str)
    model.fit(kdd.features[::1000], classes[::1000]).predict(kdd.features[:10])  # Compile first.
    fit = timed(model.fit, kdd.features, classes)[1]
    return fit, timed(model.predict, kdd.features)[1], len(model.rules())


def votes() -> tuple[float, float]:
    """Return the published method's seconds to predict its training rows, and `new_rows`."""
    kdd, model = load_kdd99(), IFRSCAD(guard=False, n_jobs=-1)
    model.fit(kdd.features, kdd.labels).predict(kdd.features[::999])  # Compile first.
    return timed(model.predict, kdd.features)[1], timed(model.predict, new_rows())[1]


def granules(copies: int) -> tuple[float, int]:
    """Return the published method's seconds to fit, and its number of granules."""
    kdd, model = load_kdd99(), IFRSCAD(guard=False, n_jobs=-1)
    model.fit(kdd.features[::1000], kdd.labels[::1000])  # Compile first.
    features, labels = grown(kdd.features, copies), np.tile(kdd.labels, copies)
    return timed(model.fit, features, labels)[1], len(model.centres_)


def run() -> list[Result]:
    """Time each run in its own process."""
    kdd = load_kdd99()
    rows = f"{len(kdd.labels):,} {kdd.status} rows"
    (forest_fit, forest_predict, forest_new), _ = median_of_runs(forest)
    (book_fit, book_predict, rules), book_mb = median_of_runs(rule_book)
    (vote, vote_new), vote_mb = median_of_runs(votes)
    (fit, count), fit_mb = median_of_runs(granules, 1)
    peer = "peer: 100-tree random forest on every core"
    return [
        Result("ifrscad_fit", fit, forest_fit, fit_mb, f"{rows}, {count:,} granules; {peer}"),
        Result("ifrscad_predict", book_predict, forest_predict, book_mb, f"the rule book; {peer}"),
        Result(
            "ifrscad_predict_granules", vote, forest_predict, vote_mb, f"every rule votes; {peer}"
        ),
        Result("ifrscad_predict_new", vote_new, forest_new, vote_mb, f"distinct test rows; {peer}"),
        Result("rulebook_fit", book_fit, forest_fit, book_mb, f"{rules} rules, α searched; {peer}"),
    ]


if __name__ == "__main__":
    main(run)
