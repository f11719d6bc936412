"""The order and the rhythm of each group's events, for all groups at once."""

from typing import NamedTuple

import numpy as np

from helpers.arrays import FloatArray, IntArray

_TOLERANCE = 1.42  # A gap within this factor of the group's typical gap is on the beat.
_BURST = 0.1  # A gap under this share of the typical one lies inside a single burst.
_CHANCE = 0.28  # The share on the beat when events come at random.
_MIN_GAPS = 8
_MIN_NATS = 10  # Against chance: about one group in 20,000 gets there by luck.


class Rhythm(NamedTuple):
    """For each group: 0 for random timing up to 1 for a clock; its gap; its gaps on the beat."""

    regularity: FloatArray
    gap: FloatArray
    beats: FloatArray


def in_order(
    groups: IntArray, values: FloatArray, tags: IntArray | None = None
) -> tuple[IntArray, FloatArray, IntArray]:
    """Sort by group, then value, then tag.

    The three are packed into one integer, which sorts twenty times faster than `numpy.lexsort`.
    So values come back rounded, to the bits that groups and tags leave of 62.
    """
    tags = np.zeros_like(groups) if tags is None else tags
    if len(groups) == 0:
        return groups, values, tags
    tag_bits = int(tags.max()).bit_length()
    value_bits = min(52, 62 - tag_bits - int(groups.max()).bit_length())
    low = values.min()
    unit = 2.0 ** (np.frexp(values.max() - low)[1] - value_bits)
    ticks = ((values - low) / unit).astype(np.int64)
    packed = np.sort((groups << value_bits | ticks) << tag_bits | tags)
    ticks = (packed >> tag_bits) & ((1 << value_bits) - 1)
    return packed >> (value_bits + tag_bits), low + unit * ticks, packed & ((1 << tag_bits) - 1)


def rhythm(groups: IntArray, times: FloatArray, size: int) -> Rhythm:
    """Measure how steadily the events of each of `size` groups recur.

    >>> steady = rhythm(np.zeros(30, dtype=int), 60.0 * np.arange(30), 1)
    >>> [float(measure[0]) for measure in steady]
    [1.0, 60.0, 29.0]
    """
    tick = _resolution(times)
    events = np.bincount(groups, minlength=size)
    enough = (events > _MIN_GAPS)[groups]
    groups, times, _ = in_order(groups[enough], times[enough])
    gaps = np.diff(times)
    within = (groups[1:] == groups[:-1]) & (gaps > 0)
    groups, gaps, _ = in_order(groups[1:][within], gaps[within])

    typical = _typical_gaps(groups, gaps, size)
    ratios = gaps / typical[groups].clip(1e-9)
    tries = np.bincount(groups, ratios >= _BURST, size)
    beats = np.bincount(groups, (ratios > 1 / _TOLERANCE) & (ratios < _TOLERANCE), size)
    share = (beats / tries.clip(1)).clip(_CHANCE, 1 - 1e-12)
    nats = tries * (share * np.log(share / _CHANCE))
    nats += tries * (1 - share) * np.log((1 - share) / (1 - _CHANCE))
    # A busy group fills every tick of a coarse clock, which only looks like a beat.
    only_busy = (typical < 2.5 * tick) & (events > 1.1 * tries + 1)
    steady = (nats >= _MIN_NATS) & ~only_busy
    regularity = ((share - _CHANCE) / (1 - _CHANCE)).round(6)
    return Rhythm(regularity * steady, typical * steady, beats * steady)


def _typical_gaps(groups: IntArray, gaps: FloatArray, size: int) -> FloatArray:
    """Return each group's median of its sorted gaps, weighted by their square roots.

    Unweighted, the many short gaps inside bursts would win; weighted in full, one night's pause.
    """
    weights = np.sqrt(gaps)
    totals = np.bincount(groups, weights, size)
    present = totals > 0
    middles = np.searchsorted(weights.cumsum(), (totals.cumsum() - totals / 2)[present])
    typical = np.zeros(size)
    typical[present] = gaps[middles.clip(max=len(gaps) - 1)]
    return typical


def _resolution(times: FloatArray) -> int:
    """Return the day, hour, minute or second to which the clock rounds, or 0."""
    seconds = times.astype(np.int64)
    if (seconds != times).any():
        return 0
    return next(
        tick for tick in (86_400, 3_600, 60, 1) if not ((seconds - seconds[:1]) % tick).any()
    )
