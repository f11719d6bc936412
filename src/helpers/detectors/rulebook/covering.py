"""Choose a short ordered list of boxes that tells normal rows from anomalies, known or not.

Known anomalies say which conditions work against known attacks. For the others there are
decoys: normal rows with a few cells changed, kept only if they lie in no normal granule.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.ifrscad.granules import sample_evenly
from helpers.detectors.ifrscad.levels import Codes, NumberScale, Scale
from helpers.detectors.ifrscad.relation import Relation
from helpers.detectors.rulebook.boxes import BoxSearch, column_starts, constrained

MEAN_CONDITIONS = 8
"""The list's rules have at most this many conditions on average."""

RANGE_CHECK, _DECOY = -2, -3  # In place of a class.
# Weights are in normal rows. All were chosen on training files, with attack types held out.
_MISSED_ANOMALY = 2.0
_MISNAMED_NORMAL = 10.0
_DECOYS_PER_ODDS = 0.1
_RANGE_CHECK_SHARE = 0.03
_CHANGED_CELLS = 2.5
_BORROWED_SHARE = 0.15
_LEAST_COVER = 1e-4
_SPREAD_OUT = 0.01
_PATIENCE = 8


class Points(NamedTuple):
    """Distinct rounded rows, their class codes, and the training rows that each stands for."""

    codes: Codes
    classes: IntArray
    counts: FloatArray

    def where(self, chosen: BoolArray | IntArray) -> "Points":
        """Return some of the points."""
        return Points(self.codes[chosen], self.classes[chosen], self.counts[chosen])

    def thinned(self, normal: int, size: int, generator: np.random.Generator) -> "Points":
        """Keep `size` normal points and a third as many others, with each class's count intact."""
        usual = self.classes == normal
        parts = (np.flatnonzero(usual), size), (np.flatnonzero(~usual), size // 3)
        chosen = [rows[sample_evenly(self.classes[rows], most, generator)] for rows, most in parts]
        sample = self.where(np.sort(np.concatenate(chosen)))
        before, after = (np.bincount(part.classes, part.counts) for part in (self, sample))
        scale = before[sample.classes] / after[sample.classes]
        return sample._replace(counts=sample.counts * scale)


@dataclass(frozen=True)
class Plan:
    """What to look for. `normal` is the normal class's code, or -1 if there is none."""

    scales: tuple[Scale, ...]
    normal: int
    max_rules: int
    max_conditions: int
    anomaly_rules: bool
    decoys: bool
    range_check: bool


@dataclass(frozen=True)
class Boxes:
    """An ordered list of boxes, of which the first that applies to a row decides it.

    Attributes
    ----------
    allowed : array of bool, shape (boxes, flags)
        The boxes of anomalous classes, then the range check, then the normal boxes.
    classes : array of int
        The class that each box names, or RANGE_CHECK: that box applies to the rows outside it.
    risks : array of float
        For a normal box, the weight of anomalies and decoys per normal row that it decides.
    """

    allowed: BoolArray
    classes: IntArray
    risks: FloatArray


def choose_boxes(
    plan: Plan, points: Points, alpha: float, decoys: int, generator: np.random.Generator
) -> Boxes:
    """Learn the list from `points` and at most so many decoys."""
    return _Cover(plan, points, alpha, decoys, generator).boxes()


def make_decoys(
    relation: Relation, points: Points, normal: int, count: int, generator: np.random.Generator
) -> Codes:
    """Change a few cells of `count` normal rows; return those that no normal granule then holds.

    Half take their new cells at random from the training range, and half from one other row.
    """
    usual = points.codes[points.classes == normal]
    half, columns = count // 2, usual.shape[1]
    cells = points.codes[generator.integers(len(points.codes), size=count)]
    for column, scale in enumerate(relation.scales):
        cells[:half, column] = generator.choice(scale.ordinary, size=half)
    share = np.where(np.arange(count) < half, _CHANGED_CELLS / columns, _BORROWED_SHARE)
    changed = generator.random((count, columns), dtype=np.float32) < share[:, None]
    decoys = np.where(changed, cells, usual[generator.integers(len(usual), size=count)])
    uncovered = np.empty(count, dtype=bool)
    for chosen, granules in relation.granules(decoys, usual):
        uncovered[chosen] = ~granules.any(axis=1)
    return decoys[uncovered]


class _Cover:
    """One greedy search, over the points and their decoys."""

    def __init__(
        self, plan: Plan, points: Points, alpha: float, decoys: int, generator: np.random.Generator
    ) -> None:
        self.plan, self.generator = plan, generator
        self.starts = column_starts(plan.scales)
        self.relation = Relation(plan.scales, alpha, 0.5, "attribute")
        usual = points.classes == plan.normal
        self.normal_rows = points.counts[usual].sum()
        made = points.codes[:0]
        if plan.decoys and usual.any():
            made = make_decoys(self.relation, points, plan.normal, decoys, generator)
        # Strictness grows with α twice over: fewer decoys are excused, and each weighs more.
        odds = alpha / max(1 - alpha, 0.01)
        self.decoy_weight = _DECOYS_PER_ODDS * odds * self.normal_rows / decoys
        self.rows = np.vstack([points.codes, made])
        self.classes = np.append(points.classes, np.full(len(made), _DECOY))
        self.normal, self.decoy = self.classes == plan.normal, self.classes == _DECOY
        self.anomalous = ~self.normal & ~self.decoy
        # A flood repeats one row thousands of times; it must not drown the other anomalies.
        counts = np.where(usual, points.counts, np.sqrt(points.counts))
        self.weights = np.append(counts, np.full(len(made), self.decoy_weight))
        self.search = BoxSearch(plan.scales, self.rows)

    def boxes(self) -> Boxes:
        plan, has_normal = self.plan, bool(self.normal.any())
        named: list[tuple[BoolArray, int]] = []
        if plan.anomaly_rules:
            named = self._anomaly_boxes((plan.max_rules + 2) // 5 if has_normal else plan.max_rules)
        gains = self.weights * np.select([self.normal, self.decoy], [1, -1], -_MISSED_ANOMALY)
        if plan.range_check and has_normal and plan.max_rules > 1:
            named.append((self._range_check(), RANGE_CHECK))
            gains *= self.search.contents(named[-1][0])
        normal_boxes = self._normal_boxes(plan.max_rules - len(named), gains)
        named += [(box, plan.normal) for box in normal_boxes]
        allowed = np.array([box for box, _ in named], dtype=bool).reshape(-1, self.starts[-1])
        classes = np.array([code for _, code in named], dtype=np.int64)
        self._shorten(allowed, classes, gains)
        return self._with_risks(allowed, classes, gains)

    def _granule(self, weights: FloatArray) -> tuple[int, BoolArray]:
        """Draw a row in proportion to its positive weight; return it and its granule."""
        totals = np.cumsum(np.maximum(weights, 0))
        seed = int(np.searchsorted(totals, self.generator.random() * totals[-1], side="right"))
        cells = zip(self.relation.related, self.rows[seed], strict=True)
        return seed, np.concatenate([related[code] for related, code in cells])

    def _range_check(self) -> BoolArray:
        """Hold nearly all normal rows, and no far value, new category or unexpected empty cell."""
        weights = self.weights * (self.normal - _RANGE_CHECK_SHARE * self.decoy)
        box = np.ones(self.starts[-1], dtype=bool)
        box = self.search.grow(box, weights, 0.0, len(self.plan.scales))
        for scale, first, column in zip(self.plan.scales, self.starts, self.rows.T, strict=False):
            special = np.arange(scale.size) == scale.size - 1
            if isinstance(scale, NumberScale):
                special |= scale.far
            met = np.bincount(column[self.normal], minlength=scale.size) > 0
            box[first : first + scale.size] &= met | ~special
        return box

    def _anomaly_boxes(self, room: int) -> list[tuple[BoolArray, int]]:
        """Cover the anomalies class by class, with boxes that hold next to no normal row."""
        left = self.weights * ~self.decoy
        sizes = np.bincount(self.classes[self.anomalous], self.weights[self.anomalous])
        price = 0.1 * sizes[sizes > 0].min(initial=5) + _LEAST_COVER * self.normal_rows
        found: list[tuple[BoolArray, int]] = []
        failures = 0
        while len(found) < room and failures < _PATIENCE and left[self.anomalous].any():
            candidates = []
            for _ in range(3):
                seed, granule = self._granule(left * self.anomalous)
                code = int(self.classes[seed])
                weights = left * np.select(
                    [self.classes == code, self.normal], [1, -_MISNAMED_NORMAL], -1
                )
                box = self.search.grow(granule, weights, price, self.plan.max_conditions)
                inside = self.search.contents(box)
                candidates.append((weights @ inside, box, code, inside))
            gain, box, code, inside = max(candidates, key=lambda candidate: candidate[0])
            # A rule for one or two rows of a larger class would most likely describe noise.
            if gain < min(3.0, sizes[code] / 2):
                failures += 1
                continue
            found.append((box, code))
            left[inside] = 0
        return found

    def _normal_boxes(self, room: int, gains: FloatArray) -> list[BoolArray]:
        """Cover the normal rows with boxes that hold few anomalies and decoys."""
        left, found = gains.copy(), list[BoolArray]()
        categorical = [not isinstance(scale, NumberScale) for scale in self.plan.scales]
        cells = distinct_rows(self.rows[:, categorical].astype(np.float64)).inverse
        price, failures = min(self.decoy_weight / 2, 0.5), 0
        while len(found) < room and failures < 2 * _PATIENCE and (left > 0).any():
            seed, granule = self._granule(left)
            # Rules for one combination of categories are tighter, if there is room for them all.
            largest_first = -np.sort(-np.bincount(cells, np.maximum(left, 0)))
            crowded = (
                largest_first[(room - len(found)) // 2 :].sum() > _SPREAD_OUT * self.normal_rows
            )
            weights = left if crowded else np.where(cells == cells[seed], left, np.minimum(left, 0))
            box = self.search.grow(granule, weights, price, self.plan.max_conditions)
            inside = self.search.contents(box)
            if left @ inside < _LEAST_COVER * self.normal_rows:
                failures += 1
                continue
            found.append(box)
            left[inside & self.normal] = 0
        return found

    def _shorten(self, allowed: BoolArray, classes: IntArray, gains: FloatArray) -> None:
        """Drop the normal rules' least useful conditions until the list is short enough."""
        lengths, budget = (
            constrained(allowed, self.starts).sum(axis=1),
            MEAN_CONDITIONS * len(allowed),
        )
        # On a very wide table the range check alone could use the whole budget.
        excess = (
            np.where(classes == RANGE_CHECK, np.minimum(lengths, budget // 3), lengths).sum()
            - budget
        )
        rules, losses = np.flatnonzero(classes == self.plan.normal), np.minimum(gains, 0)
        if excess <= 0 or len(rules) == 0:
            return
        work = np.array([self.search.work(allowed[rule], losses) for rule in rules])
        for _ in range(min(excess, np.isfinite(work).sum() - len(rules))):
            position, column = divmod(int(work.argmin()), work.shape[1])
            allowed[rules[position], self.starts[column] : self.starts[column + 1]] = True
            work[position] = self.search.work(allowed[rules[position]], losses)

    def _with_risks(self, allowed: BoolArray, classes: IntArray, gains: FloatArray) -> Boxes:
        undecided, risks = np.ones(len(gains), dtype=bool), np.ones(len(allowed))
        for rule in np.flatnonzero(classes == self.plan.normal):
            inside = self.search.contents(allowed[rule])
            decided = gains[inside & undecided]
            risks[rule] = (1 - decided[decided < 0].sum()) / (1 + decided[decided > 0].sum())
            undecided &= ~inside
        return Boxes(allowed, classes, risks)
