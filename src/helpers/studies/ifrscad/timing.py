"""Time IFRSCAD and MCAD as the rows or the attributes grow, and fit the exponent."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from helpers.data.dataset import Dataset
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.ifrscad.plain import plain_fit
from helpers.evaluation.intervals import Estimate, mean_interval
from helpers.evaluation.origin import Origin, with_origin
from helpers.evaluation.runner import run_experiments
from helpers.studies.ifrscad.rivals.mcad import MCAD

PLAIN, FAST = "IFRSCAD, plain", "IFRSCAD, fast"
MCAD_ROOT, MCAD_TENTH = "MCAD", "MCAD, k = m/10"

_FITS: dict[str, Callable[[pd.DataFrame, pd.Series, float], Any]] = {
    PLAIN: plain_fit,
    # With its cap on granules, the growth of the fast form would turn linear by decree.
    FAST: lambda X, y, alpha: IFRSCAD(alpha, max_granules=None, guard=False).fit(X, y),
    MCAD_ROOT: lambda rows, *_: MCAD().fit(rows),
    MCAD_TENTH: lambda rows, *_: MCAD(n_clusters=max(1, len(rows) // 10)).fit(rows),
}
_SHORTEST_TIMING = 0.04  # Seconds. Some systems count CPU time in steps of 16 ms.
_WARM_UP_ROWS = 32


def time_fit(
    data: Dataset, form: str, rows: int, attributes: int, seed: int, alpha: float
) -> float:
    """Return the CPU seconds of one fit, on rows and attributes drawn at random.

    For one seed, a smaller draw is part of every larger one. Past the data's own width, the
    attributes come round again.
    """
    available = data.features.shape
    if rows > available[0]:
        raise ValueError(f"Cannot draw {rows} rows from {available[0]}.")
    generator = np.random.default_rng(seed)
    chosen = generator.permutation(available[0])[:rows]
    columns = np.resize(generator.permutation(available[1]), attributes)
    features = data.features.iloc[chosen].iloc[:, columns].set_axis(range(attributes), axis=1)
    labels = data.labels.iloc[chosen]
    fit = _FITS[form]
    fit(features.head(_WARM_UP_ROWS), labels.head(_WARM_UP_ROWS), alpha)  # Compiles and imports.
    start, fits = time.process_time(), 0
    while (seconds := time.process_time() - start) < _SHORTEST_TIMING or not fits:
        fit(features, labels, alpha)
        fits += 1
    return seconds / fits


def measure_times(
    data: Dataset, sizes: Iterable[tuple[str, int, int]], seeds: Sequence[int], origin: Origin
) -> pd.DataFrame:
    """Return the `seconds` of each (form, rows, attributes), on one draw for each seed."""
    keys = ["form", "rows", "attributes"]
    tasks = [dict(zip(keys, size, strict=True), seed=seed) for size in sizes for seed in seeds]
    shared = {"data": data, "alpha": origin.settings["alpha"]}
    seconds = run_experiments(time_fit, tasks, shared=shared, label="Timings")
    return with_origin(pd.DataFrame(tasks).assign(seconds=seconds), origin.of(data))


def medians(draws: pd.DataFrame) -> pd.DataFrame:
    """Return the median `seconds`, `fastest` and `slowest` of each form and size."""
    groups = draws.groupby(["form", "rows", "attributes"], sort=False)["seconds"]
    times = groups.agg(seconds="median", fastest="min", slowest="max", draws="count")
    return with_origin(times.reset_index(), draws)


def time_ratio(draws: pd.DataFrame, first: str, second: str) -> Estimate:
    """Return one form's time over another's, paired on the draws of their largest shared size."""
    seconds = draws.pivot(index=["rows", "seed"], columns="form", values="seconds")
    ratios = (seconds[first] / seconds[second]).dropna().sort_index()
    mean, _, low, high = np.exp(mean_interval(np.log(ratios.loc[ratios.index[-1][0]])))
    return Estimate(mean, math.nan, low, high)


def halvings(largest: int, count: int) -> list[int]:
    """Return `count` sizes up to `largest`, each twice the one before.

    >>> halvings(4000, 4)
    [500, 1000, 2000, 4000]
    """
    if largest < 2**count:
        raise ValueError(f"{largest} rows are too few for {count} sizes; {2**count} are needed.")
    return [largest >> step for step in reversed(range(count))]


def fit_exponents(times: pd.DataFrame, over: str) -> pd.DataFrame:
    """Fit ``seconds = constant × size^exponent`` for each form, with a 95% interval.

    Each size counts once, so the interval widens where the points bend away from a power law,
    and more repeats cannot hide that. `last step` is the slope between the two largest sizes.
    """
    rows = []
    for form, group in times.groupby("form", sort=False):
        sizes, seconds = np.log(group.sort_values(over)[[over, "seconds"]].to_numpy(float)).T
        if len(np.unique(sizes)) < 3:
            raise ValueError(f"An exponent with an interval needs three sizes of {over}.")
        line = stats.linregress(sizes, seconds)
        margin = stats.t.ppf(0.975, len(sizes) - 2) * line.stderr
        rows.append(
            {
                "form": form,
                "over": over,
                "exponent": line.slope,
                "low": line.slope - margin,
                "high": line.slope + margin,
                "last step": (seconds[-1] - seconds[-2]) / (sizes[-1] - sizes[-2]),
                "constant": np.exp(line.intercept),
            }
        )
    return with_origin(pd.DataFrame(rows).set_index("form"), times)


def exponent_text(exponents: pd.DataFrame, form: str) -> str:
    """Print a form's exponent with its interval."""
    return "{exponent:.2f} ({low:.2f} to {high:.2f})".format_map(exponents.loc[form])


def rounded_exponent(fit: pd.Series) -> Estimate:
    """Round an exponent and its interval to whole numbers, as "linear" and "quadratic" are."""
    return Estimate(round(fit["exponent"]), math.nan, round(fit["low"]), round(fit["high"]))


def exponent_gap(first: pd.Series, second: pd.Series) -> Estimate:
    """Return the difference between two exponents that were fitted to separate timings."""
    gap = first["exponent"] - second["exponent"]
    margin = math.hypot(first["high"] - first["exponent"], second["high"] - second["exponent"])
    return Estimate(gap, math.nan, gap - margin, gap + margin)
