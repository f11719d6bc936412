"""Events as one row for each actor or conversation."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import FloatArray, IntArray
from helpers.features.timing import Rhythm, in_order, rhythm

_STEP_VALUES = 256  # With one code for the start of a profile, and one for all rarer values.
_START, _OTHER = 0, 1


@dataclass(eq=False, repr=False)
class Profiles(TransformerMixin, BaseEstimator):
    """Sum up the events that share a key, so that a detector can score behaviour.

    Unlike most transformers, it returns fewer rows than it gets; `positions` leads back from
    profiles to events. With a `time`, the events may come in any order.

    ============== ==========================================================================
    events         The number of rows
    distinct X     The number of values of each of the `categories`; missing cells do not count
    total X        The sum of each of the `amounts`
    rare steps     The mean, over its steps from one value of `steps` to the next, of
                   -log2 of the share of training profiles that ever take that step
    duration       From its first event to its last
    regularity     0 for timing that chance explains, up to 1 for a clock
    gap, beats     If it is regular: its typical gap, and the number of gaps near that
    ============== ==========================================================================

    Parameters
    ----------
    by : str or sequence of str
        The columns of the key, such as a source address, or a source, destination and port.
    time : str, optional
        A column of seconds or of datetimes. Without it, steps follow the order of the rows.
    period : float, optional
        Seconds. Each key then gets a profile for each period, and not one for all time.
    categories, amounts : sequence of str
    steps : str, optional
        The column that says what each event did, such as a system call or a status.

    Attributes
    ----------
    step_values_ : ndarray
        The commonest values of `steps` in training.
    step_bits_ : ndarray
        The surprise of each step.

    Examples
    --------
    >>> log = pd.DataFrame({"src": list("aaab"), "port": [21, 22, 23, 80], "bytes": [0, 0, 0, 9]})
    >>> Profiles("src", categories=["port"], amounts=["bytes"]).fit_transform(log)
    ... # doctest: +NORMALIZE_WHITESPACE
         events  distinct port  total bytes
    src
    a       3.0            3.0          0.0
    b       1.0            1.0          9.0
    """

    _saved = (
        "by",
        "time",
        "period",
        "categories",
        "amounts",
        "steps",
        "step_values_",
        "step_bits_",
    )

    by: str | Sequence[str] = ()
    _: KW_ONLY
    time: str | None = None
    period: float | None = None
    categories: Sequence[str] = ()
    amounts: Sequence[str] = ()
    steps: str | None = None

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Learn how common each step is. A profile counts once for a step, however busy it is."""
        if len(self.by) == 0:
            raise ValueError("by must name at least one column.")
        if self.period is not None and not (self.time and self.period > 0):
            raise ValueError("period needs a time, and must be a positive number of seconds.")
        self.step_values_: NDArray[Any] = np.empty(0)
        self.step_bits_ = np.empty(0)
        if self.steps is not None:
            counts = X[self.steps].value_counts(sort=False).sort_index()
            common = counts.nlargest(_STEP_VALUES - 2).sort_index()
            self.step_values_ = np.asarray(common.index)
            groups, steps = self._steps(X, self.positions(X))
            kinds = (len(common) + 2) ** 2
            takers = np.bincount(_distinct(groups * kinds + steps) % kinds, minlength=kinds)
            self.step_bits_ = np.log2((len(_distinct(groups)) + 1) / (takers + 1))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the profiles, indexed and sorted by their keys."""
        check_is_fitted(self)
        grouped = self._grouped(X)
        groups, events = grouped.ngroup().to_numpy(), grouped.size()
        size = len(events)
        measures = {"events": events.to_numpy()}
        for name in self.categories:
            codes, values = pd.factorize(X[name])
            width = max(len(values), 1)
            pairs = _distinct((groups * width + codes)[codes >= 0])
            measures[f"distinct {name}"] = np.bincount(pairs // width, minlength=size)
        for name in self.amounts:
            amounts = X[name].to_numpy(np.float64, na_value=0)
            measures[f"total {name}"] = np.bincount(groups, amounts, size)
        if self.steps is not None:
            owners, steps = self._steps(X, groups)
            bits = np.bincount(owners, self.step_bits_[steps], size)
            measures["rare steps"] = bits / np.bincount(owners, minlength=size).clip(1)
        if self.time is not None:
            measures |= _timing(groups, _seconds(X[self.time]), size)
        return pd.DataFrame(measures, events.index, dtype=np.float64)

    def positions(self, X: pd.DataFrame) -> IntArray:
        """Return, for each event, the position of its profile in ``transform(X)``."""
        return np.asarray(self._grouped(X).ngroup())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` gives."""
        names = ["events", *(f"distinct {name}" for name in self.categories)]
        names += [f"total {name}" for name in self.amounts]
        names += ["rare steps"] * (self.steps is not None)
        names += ["duration", *Rhythm._fields] * (self.time is not None)
        return np.array(names, dtype=object)

    def _grouped(self, X: pd.DataFrame) -> Any:
        keys = [X[name] for name in ([self.by] if isinstance(self.by, str) else self.by)]
        if self.period is not None:
            starts = _seconds(X[self.time]) // self.period * self.period
            keys.append(pd.Series(starts, X.index, name="period"))
        return X.groupby(keys, dropna=False, observed=True)

    def _steps(self, X: pd.DataFrame, groups: IntArray) -> tuple[IntArray, IntArray]:
        """Return each event's profile, and the code of the step that led to the event."""
        times = np.arange(len(X), dtype=np.float64) if self.time is None else _seconds(X[self.time])
        codes = pd.Index(self.step_values_).get_indexer(X[self.steps]) + _OTHER + 1
        timed = np.isfinite(times)
        groups, _, codes = in_order(groups[timed], times[timed], codes[timed])
        before = np.where(np.diff(groups, prepend=-1) == 0, np.roll(codes, 1), _START)
        return groups, before * (len(self.step_values_) + 2) + codes


def _timing(groups: IntArray, times: FloatArray, size: int) -> dict[str, FloatArray]:
    timed = np.isfinite(times)
    groups, times = groups[timed], times[timed]
    first, last = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, times)
    return {"duration": (last - first).clip(0), **rhythm(groups, times, size)._asdict()}


def _seconds(times: pd.Series) -> FloatArray:
    if times.dtype.kind == "M":
        times = (times - pd.Timestamp(0, tz=times.dt.tz)).dt.total_seconds()
    return np.asarray(times.to_numpy(np.float64, na_value=np.nan))


def _distinct(codes: IntArray) -> IntArray:
    codes = np.sort(codes)  # Several times faster than the hash table in `numpy.unique`.
    return codes[np.diff(codes, prepend=-1) > 0]
