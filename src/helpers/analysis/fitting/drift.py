"""Tell the columns that have merely moved on since the baseline from the rows that are odd.

A counter, a disk that fills or another sensor's name would flag every row, and a new host all of
its own. Each is one finding, and no reason to flag a row.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.analysis.columns.column import Column, Part, Role
from helpers.analysis.columns.features import Oddities, read_features
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.new_words import new_word
from helpers.analysis.fitting.reasons import UsualCategories, UsualNumbers
from helpers.analysis.journal import Journal, percent
from helpers.analysis.source import Source
from helpers.arrays import FloatArray
from helpers.data.tables import quoted

_NEXT_TO_ALL, _MANY_ROWS, _FEW_VALUES = 0.95, 0.2, 100
_ADVICE = "That alone may flag them; train anew, or with --ignore for it."
_FEWEST_ROWS, _ROWS_SEEN = 30, 5_000
_NEWCOMERS_ROWS = (
    10  # Fewer rows of newcomers than this, or than the rate, are worth an alert each.
)


def without_drift(
    columns: Sequence[Column],
    before: pd.DataFrame,
    times: FloatArray | None,
    after: pd.DataFrame,
    later_times: FloatArray,
    rate: float,
    journal: Journal,
) -> tuple[Column, ...]:
    """Set aside the columns that have changed from the rows `before` to those `after`.

    So has one that changed within the baseline, from its earlier rows to its latest. Where most
    columns have changed, the traffic itself has, and they all stay.
    """
    if len(after) < _FEWEST_ROWS:
        return tuple(columns)
    late = np.zeros(len(before), bool) if times is None else times > np.nanquantile(times, 0.75)
    free = {c.name: c for c in columns if c.name in before and not c.chosen}
    plain = {name: c for name, c in free.items() if c.role in (Role.NUMBER, Role.CATEGORY)}
    shares = {name: _unfamiliar(before[name], after[name]) for name in plain}
    ending = _ending(after, later_times)
    changes = {
        name: _changed(name, shares[name], before[name], after[name])
        for name in _replaced(before, ending, shares)
    }
    for name in (name for name, column in free.items() if column.role is Role.TEXT):
        word = new_word(before[name], after[name], _NEXT_TO_ALL)
        if word and new_word(before[name], ending[name], _NEXT_TO_ALL):
            changes[name] = (
                f"{quoted(name)} has a new word in next to every row, such as {quoted(word)}."
            )
    kept = 2 * len(changes) > before.shape[1]
    what = "It stays in use, since most columns have changed." if kept else "It is set aside."
    journal.headlines += [f"{change} {what}" for change in changes.values()]
    whys = {} if kept else dict.fromkeys(changes, "has changed since the baseline")
    for name, column in plain.items():
        if name in changes:
            continue
        if (
            late.sum() >= _FEWEST_ROWS
            and _unfamiliar(before[name][~late], before[name][late]) >= _NEXT_TO_ALL
        ):
            whys[name] = "moves on with time"
        elif column.part is Part.WHO and shares[name] * len(after) > max(
            _NEWCOMERS_ROWS, rate * len(after)
        ):
            whys[name] = f"new in {percent(shares[name])} of the rows; incidents name newcomers"
    if len(whys) == before.shape[1]:
        return tuple(columns)
    return tuple(
        replace(c, role=Role.ASIDE, why=whys[c.name]) if c.name in whys else c for c in columns
    )


def drift_from(model: Model, source: Source) -> list[str]:
    """Describe the columns that have changed since a saved model was trained."""
    if source.size < _FEWEST_ROWS:
        return []
    found, after = (
        [],
        read_features(draw_sample(source, _ROWS_SEEN).batches, model.columns, Oddities()),
    )
    for each in (each for each in model.usual if each.name in after):
        known = (
            list(each.shares)
            if isinstance(each, UsualCategories)
            else [each.low, each.high, *[np.nan] * (not each.always_filled)]
        )
        before = pd.Series(known, dtype="category" if isinstance(each, UsualCategories) else float)
        if (share := _unfamiliar(before, after[each.name])) >= _NEXT_TO_ALL:
            change = _changed(each.name, share, before, after[each.name])
            found.append(f"{change} {_ADVICE}")
    texts = {f"{c.name} surprise": c.name for c in model.columns if c.role is Role.TEXT}
    if model.text and texts:
        measures = model.text.transform(after[model.text.feature_names_in_])
        found += [
            f"{quoted(texts[each.name])} is stranger than in training throughout. {_ADVICE}"
            for each in model.usual
            if isinstance(each, UsualNumbers)
            and each.name in texts
            and (measures[each.name] > each.median).mean() >= _NEXT_TO_ALL
        ]
    return found


def _ending(rows: pd.DataFrame, times: FloatArray) -> pd.DataFrame:
    """Return the rows of the last quarter of the time, or all if those are few."""
    first, last = np.nanquantile(times, [0.01, 0.99]) if np.isfinite(times).any() else (0, 0)
    ending = rows[times >= last - (last - first) / 4]
    return ending if len(ending) >= _FEWEST_ROWS else rows


def _replaced(before: pd.DataFrame, ending: pd.DataFrame, shares: dict[str, float]) -> list[str]:
    """Return the columns whose new values have taken the place of the old by the log's end.

    Beside a flood, the old ones go on.
    """
    kinds = {name: before[name].nunique() for name in shares if before[name].dtype == "category"}
    gone = {name: _unfamiliar(ending[name], before[name]) for name in kinds}
    few = [name for name in kinds if kinds[name] <= _FEW_VALUES]
    wholly = [
        name
        for name in shares
        if min(shares[name], _unfamiliar(before[name], ending[name])) >= _NEXT_TO_ALL
        and gone.get(name, 1) > 0.5
    ]
    # One of two sensors may be renamed, or a version may change at noon. But then all else goes on.
    rest = [name for name in few if name not in wholly and gone[name] > _MANY_ROWS]
    return wholly + (rest if len(rest) == 1 and shares[rest[0]] > _MANY_ROWS else [])


def _unfamiliar(before: pd.Series, after: pd.Series) -> float:
    """Return the share of the later cells that are new, or outside the earlier ones' range."""
    if before.dtype == "category":
        unseen = after.cat.categories.difference(before.unique().tolist())
        return float(np.isin(after.cat.codes, after.cat.categories.get_indexer(unseen)).mean())
    inside = after.between(before.min(), before.max()) | (after.isna() & before.hasnans)
    return float(1 - inside.mean())


def _changed(name: str, share: float, before: pd.Series, after: pd.Series) -> str:
    def values(cells: pd.Series) -> str:
        if cells.dtype == "category":
            return quoted(cells.mode()[0]) + " and others" * (cells.nunique() > 1)
        return " to ".join(dict.fromkeys(f"{x:.10g}" for x in (cells.min(), cells.max()))).replace(
            "nan", "empty"
        )

    return (
        f"{quoted(name)} has changed in {percent(share)} of the rows: it was {values(before)} in "
        f"training, and is now {values(after)}."
    )
