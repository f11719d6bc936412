"""Say why a row was flagged, by asking the detector itself.

The row is set beside the most similar of some normal training rows. Each column in which they
differ is swapped, and the detector scores the results. The reason names the columns
that move the score most.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from helpers.analysis.columns.features import NEWLY_FILLED, RARE_FILLED, RARE_LARGEST
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import fingerprints
from helpers.detectors.rules.conditions import number_text, quoted

NORMAL_ROWS = 128
MAX_TRIED = 12
MAX_NAMED = 4
_WORTH_NAMING = 0.3  # Of the leading column's effect.
_RARE = 0.05
_RARER = 3  # To be worth telling, a value is so many times rarer than a typical row's.
_CHUNK_CELLS = 100_000
_FAR = 3.0  # No one column, however far out, decides which normal row is nearest.
_OF_RARE_COLUMNS = {
    RARE_FILLED: "{} seldom-used column(s) are filled",
    RARE_LARGEST: "a seldom-used column holds {}",
}


class Clause(NamedTuple):
    """A part of a reason. One that is not `telling` is shown only for want of a better one."""

    text: str
    telling: bool = True


@dataclass(frozen=True)
class UsualNumbers:
    """A numeric column's middle 98% in training, and its values in the normal rows.

    `always_filled` is whether no training row left it empty, and `sampled` whether training saw
    only a sample of the rows.
    """

    name: str
    examples: FloatArray
    low: float
    median: float
    high: float
    always_filled: bool = False
    sampled: bool = False

    @classmethod
    def of(cls, column: pd.Series, chosen: IntArray, *, sampled: bool) -> Self:
        """Describe a training column."""
        values = column.to_numpy()
        finite = values[np.isfinite(values)]
        levels = np.quantile(finite if len(finite) else 0.0, [0.01, 0.5, 0.99], method="nearest")
        low, median, high = levels.tolist()
        return cls(str(column.name), values[chosen], low, median, high, not column.hasnans, sampled)

    def pooled(self, column: pd.Series) -> Any:
        """Return the rows' values, followed by those of the normal rows."""
        return np.concatenate([column.to_numpy(), self.examples])

    def gaps(self, pool: Any, rows: IntArray, others: IntArray) -> FloatArray:
        """Return how far apart pooled values lie; 0 only where they are equal."""
        with np.errstate(over="ignore", invalid="ignore"):
            spread = np.nan_to_num((self.high - self.low) / 4) or 1.0
            places = np.arcsinh(np.nan_to_num((pool - self.median) / spread, nan=-1e3))
        return np.abs(places[rows] - places[others])

    def describe(self, value: float, normal: float) -> Clause:
        """Put a cell beside what is usual."""
        if self.name in _OF_RARE_COLUMNS:
            return Clause(_OF_RARE_COLUMNS[self.name].format(_number(value)), telling=False)
        cell = f"{self.name} is {_number(value)}"
        if np.isnan(value) and self.always_filled:
            return Clause(f"{cell} (never empty in {_training(self)})")
        if value < self.low or value > self.high:
            ends = dict.fromkeys(map(_number, (self.low, self.high)))
            return Clause(f"{cell} (usually {' to '.join(ends)})")
        return Clause(f"{cell} ({_beside(_number(normal))})", not np.isnan(normal))


@dataclass(frozen=True)
class UsualCategories:
    """A categorical column's shares in training, and its values in the normal rows."""

    name: str
    examples: tuple[str, ...]
    shares: dict[str, float]
    sampled: bool = False

    @classmethod
    def of(cls, column: pd.Series, chosen: IntArray, *, sampled: bool) -> Self:
        """Describe a training column."""
        shares = column.value_counts(normalize=True)
        examples = tuple(column.iloc[chosen])
        return cls(str(column.name), examples, shares[shares > 0].to_dict(), sampled)

    def pooled(self, column: pd.Series) -> Any:
        """Return the rows' values, followed by those of the normal rows."""
        return pd.Categorical([*column.tolist(), *self.examples])

    def gaps(self, pool: Any, rows: IntArray, others: IntArray) -> FloatArray:
        """Return 0 where pooled values are equal, and more the rarer the row's value is."""
        rarity = np.array([_FAR - 2 * self.shares.get(name, 0) ** 0.25 for name in pool.categories])
        return (pool.codes[rows] != pool.codes[others]) * rarity[pool.codes[rows]]

    def describe(self, value: str, normal: str) -> Clause:
        """Put a cell beside what is usual."""
        if self.name == NEWLY_FILLED:
            return Clause(f"{category_text(value)} is filled (empty in {_training(self)})")
        cell, share = f"{self.name} is {category_text(value)}", self.shares.get(value, 0)
        if not share:
            return Clause(
                f"{cell} (not {'in the training sample' if self.sampled else 'seen in training'})"
            )
        if share < _RARE:
            # Among forty hosts, each is in few rows.
            telling = share < self._typical_share / _RARER
            return Clause(f"{cell} (in {100 * share:.2g}% of training rows)", telling)
        return Clause(f"{cell} ({_beside(category_text(normal))})", normal != "")

    @cached_property
    def _typical_share(self) -> float:
        return sum(share**2 for share in self.shares.values())


Usual = UsualNumbers | UsualCategories


def describe_usual(
    features: pd.DataFrame,
    detector: Any,
    threshold: float,
    normal: BoolArray,
    *,
    sampled: bool = False,
) -> tuple[Usual, ...]:
    """Summarise shuffled training rows, with examples from the `normal` ones that score low."""
    tried = np.flatnonzero(normal)[: 20 * NORMAL_ROWS]
    scores = detector.anomaly_score(features.iloc[tried])
    highest = min(threshold, np.quantile(scores, 0.9, method="lower"))
    plain = tried[scores <= max(highest, scores.min())]
    chosen = plain[~pd.Index(fingerprints(features.iloc[plain])).duplicated()][:NORMAL_ROWS]
    # Ranges describe normal rows, but a category counts as seen wherever it was.
    numbers = features[normal].select_dtypes(float)
    return tuple(
        UsualNumbers.of(
            numbers[name], np.searchsorted(np.flatnonzero(normal), chosen), sampled=sampled
        )
        if name in numbers
        else UsualCategories.of(column, chosen, sampled=sampled)
        for name, column in features.items()
    )


def normal_rows(usual: tuple[Usual, ...]) -> pd.DataFrame:
    """Return the examples as features."""
    return pd.DataFrame({column.name: column.examples for column in usual})


def explain(
    detector: Any,
    threshold: float,
    usual: tuple[Usual, ...],
    features: pd.DataFrame,
    scores: FloatArray,
) -> list[str]:
    """Return a reason for each flagged row. It does not depend on the other rows."""
    step = max(1, _CHUNK_CELLS // len(usual))
    return [
        reason
        for start in range(0, len(features), step)
        for reason in _Contrast(
            detector, usual, features[start : start + step], scores[start : start + step]
        ).reasons(threshold)
    ]


class _Contrast:
    """Flagged rows, each beside its nearest normal row."""

    def __init__(
        self, detector: Any, usual: tuple[Usual, ...], features: pd.DataFrame, scores: FloatArray
    ) -> None:
        self._detector, self._usual = detector, usual
        self._pools = [column.pooled(features[column.name]) for column in usual]
        self._rows = np.arange(len(features))
        examples = len(features) + np.arange(len(usual[0].examples))
        distances = np.zeros((len(features), len(examples)))
        for column, pool in zip(usual, self._pools, strict=True):
            distances += np.minimum(column.gaps(pool, self._rows[:, None], examples), _FAR)
        self._normal = examples[distances.argmin(axis=1)]
        self._own_scores = scores
        self._normal_scores = detector.anomaly_score(normal_rows(usual))[self._normal - len(scores)]

    def _scores(self, rows: IntArray, swapped: BoolArray) -> FloatArray:
        """Score these rows with the normal row's values in the `swapped` columns."""
        if len(rows) == 0:
            return np.empty(0)
        normal = self._normal[rows]
        mixed = {
            column.name: pool[np.where(swap, normal, rows)]
            for column, pool, swap in zip(self._usual, self._pools, swapped.T, strict=True)
        }
        return self._detector.anomaly_score(pd.DataFrame(mixed, copy=False))

    def _effects(self, gaps: FloatArray, threshold: float) -> FloatArray:
        """Return the fall in score when each value is swapped for the normal row's."""
        tried = (_ranks(-gaps) < MAX_TRIED) & (gaps > 0)
        rows, columns = np.nonzero(tried)
        one = columns[:, None] == np.arange(gaps.shape[1])
        without = np.full(gaps.shape, np.inf)
        without[tried] = self._scores(rows, one)
        effects = self._own_scores[:, None] - without
        # Two values that are each bad enough hide each other, so try each alone as well.
        hidden = np.flatnonzero((without.min(axis=1) > threshold)[rows])
        alone = self._scores(rows[hidden], ~one[hidden]) - self._normal_scores[rows[hidden]]
        effects[rows[hidden], columns[hidden]] += alone
        # Rounding keeps the last bits of a score from deciding between equal effects.
        span = np.maximum(np.abs(self._own_scores - self._normal_scores), 1e-6)
        return np.round(effects / span[:, None], 6)

    def reasons(self, threshold: float) -> list[str]:
        pairs = zip(self._usual, self._pools, strict=True)
        gaps = np.column_stack([u.gaps(pool, self._rows, self._normal) for u, pool in pairs])
        # If the cell that differs most explains nearly all, no other need be tried. A flood of such
        # rows then costs one more score each, and not a dozen.
        first = _ranks(-gaps) == 0
        nearly = self._normal_scores + _WORTH_NAMING * (self._own_scores - self._normal_scores)
        enough = self._scores(self._rows, first) <= np.minimum(nearly, threshold)
        effects = np.where(
            enough[:, None], first, self._effects(gaps * ~enough[:, None], threshold)
        )
        order = np.lexsort((-gaps, -effects), axis=1)
        ranks = np.argsort(order, axis=1)
        most = np.minimum((gaps > 0).sum(axis=1), MAX_NAMED)
        strong = (effects > 0) & (effects >= _WORTH_NAMING * effects.max(axis=1, keepdims=True))
        named = np.minimum(np.maximum(strong.sum(axis=1), 1), most)
        # Name more columns until the row, with those set to normal, would pass.
        pending = self._rows[~enough]
        while len(pending):
            swapped = ranks[pending] < named[pending, None]
            enough[pending] = self._scores(pending, swapped) <= threshold
            pending = pending[~enough[pending] & (named[pending] < most[pending])]
            named[pending] += 1
        values = [pool.tolist() for pool in self._pools]
        more = ~enough & ((gaps > 0).sum(axis=1) > named)
        reasons = []
        for row, normal in enumerate(self._normal.tolist()):
            clauses = [
                self._usual[column].describe(values[column][row], values[column][normal])
                for column in order[row, : named[row]].tolist()
            ]
            parts = [c.text for c in clauses if c.telling] or [c.text for c in clauses]
            parts += ["and other columns"] * int(more[row])
            reasons.append("; ".join(parts) or "It scores just above the threshold.")
        return reasons


def _ranks(values: FloatArray) -> IntArray:
    return np.argsort(np.argsort(values, axis=1, kind="stable"), axis=1)


def _beside(normal: str) -> str:
    return (
        "unlike a similar normal row" if normal == "empty" else f"a similar normal row has {normal}"
    )


def _training(usual: Usual) -> str:
    return "the training sample" if usual.sampled else "training"


def _number(value: float) -> str:
    return "empty" if np.isnan(value) else number_text(value)


def category_text(value: str) -> str:
    """Return a category as a reason quotes it."""
    return quoted(value[:60] + "…" * (len(value) > 60)) if value else "empty"
