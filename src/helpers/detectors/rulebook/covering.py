"""Cover the known attacks with one set of boxes, and the normal rows with another."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.codes import Codes
from helpers.detectors.rulebook.grid import Grid
from helpers.detectors.rulebook.points import Points, make_decoys
from helpers.detectors.rulebook.search import contents, grow, in_any, length, refit

# The price of a condition. The square root of a count varies by about a half through luck.
_ATTACK_PRICE, _NORMAL_PRICE = 0.35, 0.2
_LEAST_COST = 0.3  # Of a false alarm. A lower one adds no F1, and flags much of a hard table.
_LEAST_GAIN = 0.4  # By an attack rule: in attacks, for each of its conditions.
_OTHER_ATTACK = 0.2  # In a rule for one class, an attack of another counts as so many false alarms.
_MISSED_ATTACK, _MOST_RARITY = 3.0, 20.0  # In a normal rule, an attack counts as so many errors.
_STRICTEST = 0.75  # The decoys' weight at α = 1, as a share of the normal rows' weight.
_FEWEST_COVERED, _LEAST_COVER = 3, 0.001  # By a normal rule: in rows, and as a share.
_SPLITS_TRIED = 4
_CONVINCING = 50  # Attack rules that find this many rows without an error need no second opinion.


@dataclass(frozen=True)
class Plan:
    """What to look for.

    Attributes
    ----------
    normal : int
        The normal class's code, or -1 if there is none.
    room : int
        The most boxes, of both kinds together.
    cost : float
        What a false alarm costs an attack rule, where an attack that it finds is worth 1.
    """

    grid: Grid
    normal: int
    room: int
    max_conditions: int
    anomaly_rules: bool
    with_decoys: bool
    cost: float = _LEAST_COST

    def decoys(self, points: Points, generator: np.random.Generator) -> Codes:
        """Return rows that stand for the attacks that `points` lack."""
        made = make_decoys(self.grid, points, self.normal, generator)
        return made if self.with_decoys else made[:0]

    def aimed_at_f1(self, points: Points) -> Self:
        """Return the plan with the cost at which a rule pays just when it raises F1.

        That is F1 / (2 − F1). A draft of the attack rules shows the F1 to expect, if each of
        their conditions is taken to have found one attack by luck.
        """
        odd = points.classes != self.normal
        boxes = [box for box, _ in attack_boxes(self, points, alone=True)]
        flagged = points.counts * in_any(boxes, points.codes)
        found = flagged[odd].sum() - sum(map(length, boxes))
        f1 = 2 * found / max(flagged.sum() + points.counts[odd].sum(), 1)
        return replace(self, cost=max(_LEAST_COST, f1 / (2 - f1)))


def attack_boxes(plan: Plan, points: Points, *, alone: bool) -> list[tuple[BoolArray, int]]:
    """Return boxes with their classes. Each is for the class with the most rows still uncovered.

    Unless they decide `alone`, they leave half of the room to the normal boxes.
    """
    usual = points.classes == plan.normal
    room = plan.anomaly_rules * (plan.room if alone or not usual.any() else (plan.room + 1) // 2)
    found: list[tuple[BoolArray, int]] = []
    left, sought = points.counts.copy(), ~usual
    while len(found) < room and left[sought].any():
        code = int(np.bincount(points.classes, left * sought).argmax())
        wanted = points.classes == code
        weights = left * np.where(wanted, 1, -plan.cost * np.where(usual, 1, _OTHER_ATTACK))
        # On this scale the price is the same share of luck, whichever side is the lighter.
        scaled = weights / np.sqrt(plan.cost)
        box = grow(plan.grid, points.codes, scaled, _ATTACK_PRICE, plan.max_conditions)
        inside = contents(box, points.codes)
        # A rule that gains one row, or little for its length, most likely describes noise.
        least = min(max(1, _LEAST_GAIN * length(box)), points.counts[wanted].sum() / 2)
        if weights[inside].sum() > least:
            found.append((box, code))
            left[inside] = 0
        else:
            sought &= ~wanted
    return found


def decoy_weights(plan: Plan, points: Points, decoys: Codes, alpha: float) -> FloatArray:
    """Return each decoy's weight, in rows."""
    total = _STRICTEST * alpha**2 * points.counts[points.classes == plan.normal].sum()
    return np.full(len(decoys), total / max(len(decoys), 1))


def normal_boxes(
    plan: Plan, points: Points, decoys: Codes, alpha: float, attacks: list[BoolArray]
) -> list[BoolArray]:
    """Return boxes that together hold the normal rows, and few attacks and decoys.

    Attacks count even where an attack rule catches them: their unknown kin will slip past it.
    """
    usual, codes = points.classes == plan.normal, np.vstack([points.codes, decoys])
    # Each class shows another way to attack, so the rarer it is, the more its rows count.
    sizes = np.bincount(points.classes, points.counts * ~usual)
    rarity = np.sqrt(sizes.max() / sizes.clip(1)).clip(1, _MOST_RARITY)[points.classes]
    weights = np.append(
        np.where(usual, ~in_any(attacks, points.codes), -_MISSED_ATTACK * rarity) * points.counts,
        -decoy_weights(plan, points, decoys, alpha),
    )
    room, total = plan.room - len(attacks), points.counts[usual].sum()
    least = min(max(_FEWEST_COVERED, _LEAST_COVER * total), total / 2)
    found: list[BoolArray] = []
    holders = np.zeros(len(codes), dtype=np.int64)
    while len(found) < room and (left := weights * ((holders == 0) | (weights < 0))).max() > 0:
        box = grow(plan.grid, codes, left, _NORMAL_PRICE, plan.max_conditions)
        inside = contents(box, codes)
        if weights[inside & (holders == 0)].sum() < least:
            break
        found.append(box)
        holders += inside
    # Each box was grown for purity. Now it takes in whatever lowers the whole list's errors.
    price, polished = max(1.0, least / 10), list[BoolArray]()
    while found:
        box = found.pop(0)
        holders -= contents(box, codes)
        alone = weights * (holders == 0)
        parts = [refit(plan.grid, box, codes, alone, price, plan.max_conditions)]
        if usual.all() and len(polished) + len(found) + 1 < room:
            parts = _parted(plan, parts[0], codes, alone, price)
        holders += sum(contents(part, codes) for part in parts)
        (polished if len(parts) == 1 else found).extend(parts)
    return sorted(polished, key=lambda box: -weights[contents(box, codes)].clip(0).sum())


def _parted(
    plan: Plan, box: BoolArray, codes: Codes, weights: FloatArray, price: float
) -> list[BoolArray]:
    """Return the box, or two halves of it if they keep out many more decoys.

    Two clumps on a diagonal need two boxes, yet no single limit shows any gain. Where there are
    real attacks, they show the way.
    """
    inside = contents(box, codes)
    rows, best = codes[inside & (weights > 0)], [box]
    bar = weights[inside].sum() + max(-weights[inside].clip(max=0).sum() / 4, 20 * price)
    varied = np.flatnonzero(rows.max(axis=0, initial=0) > rows.min(axis=0, initial=2**14))
    if length(box) >= plan.max_conditions:
        varied = varied[~box[varied].all(axis=1)]
    for column in varied[:: len(varied) // _SPLITS_TRIED + 1]:
        middle = min(np.median(rows[:, column]), rows[:, column].max() - 1)
        low, halves = np.arange(box.shape[1]) <= middle, list[BoolArray]()
        for side in low, ~low:
            half, mine = box.copy(), side[codes[:, column]] | (weights < 0)
            half[column, : plan.grid.sizes[column]] &= side[: plan.grid.sizes[column]]
            halves.append(refit(plan.grid, half, codes, weights * mine, price, plan.max_conditions))
        if (worth := weights[in_any(halves, codes)].sum()) > bar:
            best, bar = halves, worth
    return best


def second_opinions(
    plan: Plan, points: Points, attacks: list[BoolArray], generator: np.random.Generator
) -> list[BoolArray]:
    """Return overlapping normal boxes, for a list in which they only rank the rows.

    Each sees a random half of the columns, as a forest's trees do, so that they err differently.
    """
    usual, room = points.classes == plan.normal, plan.room - len(attacks)
    flawless = (in_any(attacks, points.codes) != usual).all()
    if usual.all() or not usual.any() or (flawless and points.counts[~usual].sum() >= _CONVINCING):
        return []
    found: list[BoolArray] = []
    weights = np.where(usual, 1, -1) * points.counts
    for _ in range(room + room // 2):
        columns = generator.random(len(plan.grid.columns)) < 0.5
        box = grow(plan.grid, points.codes, weights, _NORMAL_PRICE, plan.max_conditions, columns)
        inside = contents(box, points.codes)
        sound = 2 * points.counts[inside & usual].sum() > points.counts[inside].sum()
        if sound and not box.all() and not any((box == other).all() for other in found):
            found.append(box)
            weights[inside & usual] /= 2
        if len(found) == room:
            break
    return found
