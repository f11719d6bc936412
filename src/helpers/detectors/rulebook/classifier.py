"""A list of rules short enough to read, which is itself the model."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import Count, Seed, Share, estimator, whole
from helpers.detectors.rulebook.covering import (
    Plan,
    attack_boxes,
    decoy_weights,
    normal_boxes,
    second_opinions,
)
from helpers.detectors.rulebook.export import Rule
from helpers.detectors.rulebook.grades import Grades, grade_of_odds
from helpers.detectors.rulebook.grid import Grid
from helpers.detectors.rulebook.listing import RuleListing, deciding_lines
from helpers.detectors.rulebook.points import Points
from helpers.detectors.rulebook.ranges import excess, usual_ranges
from helpers.detectors.rulebook.sql import SqlWriter
from helpers.detectors.rulebook.sql_cells import column_kind
from helpers.detectors.rulebook.sql_scores import score_above
from helpers.detectors.rulebook.strictness import Trial, best_alpha, periods, try_alphas
from helpers.detectors.rules.conditions import Condition, holds

_POINTS, _TRIAL_POINTS = 40_000, 16_000  # Normal ones, at most.
_FEWEST_TO_HOLD_OUT = 40
_PERIODS = 10
_NOVEL_PER_ATTACK = 0.1  # More false alarms than this from novelty would bury the known attacks.

# How a line applies, its conditions, and its class's code; None for novelty.
_Line = tuple[Any, tuple[Condition, ...], int | None]


@estimator
class RuleBook(RuleListing):
    """A short ordered list of rules, which is itself the model.

    The first rules name *known* attacks. The next checks each column's range, and the rest
    describe normal rows. A row that fails the check, or that no rule covers, is *novel*: so the
    list also finds kinds of attack that it never saw, and can be learned from normal rows alone.

    `anomaly_score` is above 1 for flagged rows and below 1 for the others. On each side, rows are
    ranked by the degree to which they meet each rule.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        Strictness, from 0 to 1: the higher, the tighter the normal rules. At 0, a row that no rule
        covers is normal. "auto" holds out normal rows and whole kinds of attack from the training
        rows, and takes the loosest α that finds about as many of those as any.
    max_rules : int, default=30
        The most rules, not counting the closing "otherwise".
    max_conditions : int, default=16
        The most conditions in any rule but the range check.
    max_false_alarms : float, default=0.025
        The share of held-out normal rows that "auto" may call novel. With labelled attacks, it
        also calls at most one normal row novel for every ten of them.
    levels : int, default=255
        About the most places in a column where a limit can fall, and the most categories named.
    range_check, anomaly_rules, decoys, graded : bool, default=True
        Switch off, in turn: the range check; the rules for known attacks; the altered normal rows
        that keep the normal rules tight; the ranking in `anomaly_score`.
    normal_label : object, default=0
        The class that means normal.
    random_state : int or None, default=0
        Seeds the decoys, the held-out rows and the sample of a large table.

    Attributes
    ----------
    classes_ : array
        The training classes.
    alpha_ : float
        The α in use.
    trials_ : tuple of Trial
        How each α fared on held-out rows; empty if there was no search.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"logins": [0, 1, 2, 1, 0, 9, 8, 9]})
    >>> model = RuleBook().fit(rows, [0, 0, 0, 0, 0, 1, 1, 1])
    >>> model.explain(pd.DataFrame({"logins": [7]}))
    ['Rule 1, known attack (class 1): logins ≥ 5']
    """

    decision_threshold = 1.0
    _saved = ("rules_", "grades_", "alpha_")

    alpha: Share | Literal["auto"] = field(default="auto", kw_only=False)
    max_rules: Count = 30
    max_conditions: Count = 16
    max_false_alarms: Share = 0.025
    levels: Annotated[int, whole(2, 1025)] = 255
    range_check: bool = True
    anomaly_rules: bool = True
    decoys: bool = True
    graded: bool = True
    normal_label: Any = 0
    random_state: Seed = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn the rules from the rows `X` and their classes `y`.

        Parameters
        ----------
        groups : array, optional
            Each row's time, or its host, file or other group. Settings are then chosen by testing
            the later or higher half of the groups on rules from the other half, and the reverse.
            Without them the halves are random, which cannot show how much the traffic drifts.
        """
        frame = self._learn_schema(X)
        values, classes = self.schema_.values(frame), self._learn_classes(y, frame)
        if groups is not None:
            check_consistent_length(values, groups)
        dtypes = X.infer_objects().dtypes if isinstance(X, pd.DataFrame) else [None] * len(values.T)
        self.column_kinds_ = tuple(map(column_kind, dtypes, self.schema_.categories, values.T))
        self._fit_values(values, classes, groups)
        return self

    def _fit_values(self, values: FloatArray, codes: IntArray, groups: Any = None) -> None:
        normal = self._normal_code() if self.normal_label in self.classes_.tolist() else -1
        usual, generator = codes == normal, np.random.default_rng(self.random_state)
        halves, tenths = (
            None if groups is None else periods(groups, usual, n) for n in (2, _PERIODS)
        )
        check: tuple[Condition, ...] = ()
        if self.range_check and usual.any() and self.max_rules > 1:
            check = usual_ranges(self.schema_, values, usual, tenths)
        grid = Grid.fit(self.schema_, values, usual, self.levels)
        room = self.max_rules - bool(check)
        plan = Plan(grid, normal, room, self.max_conditions, self.anomaly_rules, self.decoys)
        points = Points.of(grid.codes(values), codes, halves, generator)
        fewer = points.thinned(normal, _TRIAL_POINTS, generator)
        plan = plan.aimed_at_f1(fewer)
        self._choose_alpha(plan, fewer, generator)

        points = points.thinned(normal, _POINTS, generator)
        attacks = attack_boxes(plan, points, alone=not self.alpha_)
        known = [box for box, _ in attacks]
        if self.alpha_:
            decoys = plan.decoys(points, generator)
            normals = normal_boxes(plan, points, decoys, self.alpha_, known)
        else:
            decoys = points.codes[:0]
            normals = second_opinions(plan, points, known, generator)
        lines: list[_Line] = [
            ("if", grid.conditions(self.schema_, box), code) for box, code in attacks
        ]
        lines += [("unless", check, None)] * bool(check)
        lines += [("if", grid.conditions(self.schema_, box), normal) for box in normals]
        closed = usual.any() and not (self.alpha_ and normals)
        self._write([*lines, ("otherwise", (), normal if closed else None)], values, codes, normal)

        decoys = decoys[: 0 if attacks else None]  # Real attacks say more about the ranking.
        self.grades_ = Grades.fit(
            grid,
            (known + normals) * self.graded,
            np.vstack([points.codes, decoys]),
            np.append(points.classes != normal, np.ones(len(decoys), dtype=bool)),
            np.append(points.counts, decoy_weights(plan, points, decoys, self.alpha_)),
        )

    def _choose_alpha(self, plan: Plan, points: Points, generator: np.random.Generator) -> None:
        self.trials_: tuple[Trial, ...] = ()
        self.alpha_ = 0.0 if self.alpha == "auto" else float(self.alpha)
        usual = points.classes == plan.normal
        normals, attacks = points.counts[usual].sum(), points.counts[~usual].sum()
        if self.alpha == "auto" and normals >= _FEWEST_TO_HOLD_OUT:
            most = min(self.max_false_alarms, _NOVEL_PER_ATTACK * attacks / normals or np.inf)
            self.trials_ = try_alphas(plan, points, most, generator)
            self.alpha_ = best_alpha(self.trials_, most, attacks)

    def _write(self, lines: list[_Line], values: FloatArray, codes: IntArray, normal: int) -> None:
        """Number the lines, and count the training rows that each decides."""
        drafts = [
            Rule(at + 1, applies, conditions, None, code != normal, 0, 0)
            for at, (applies, conditions, code) in enumerate(lines)
        ]
        decided = self._in_chunks(lambda rows: deciding_lines(self.schema_, drafts, rows), values)
        self.counts_ = np.zeros((len(lines), len(self.classes_)), dtype=np.int64)
        np.add.at(self.counts_, (decided, codes), 1)
        attack = np.arange(len(self.classes_)) != normal
        self.rules_ = tuple(
            replace(
                draft,
                # `predict` must name a class for a novel row too: the commonest attack there.
                label=self.classes_.tolist()[
                    ((counts + 1) * attack).argmax() if code is None else code
                ],
                support=int(counts.sum()),
                errors=int(counts[attack != draft.anomaly].sum()),
            )
            for draft, (*_, code), counts in zip(drafts, lines, self.counts_, strict=True)
        )

    def _score_values(self, values: FloatArray) -> FloatArray:
        values = np.asfortranarray(values)
        odds, check = self.grades_.odds(values), self._check.conditions if self._check else ()
        far = ~holds(self.schema_, check, values).all(axis=0)
        odds[far] = np.maximum(odds[far], 0) + excess(self.schema_, check, values[far])
        return grade_of_odds(odds) + np.take(self._levels(self.rules_), self._lines(values))

    @property
    def _check(self) -> Rule | None:
        return next((rule for rule in self.rules_ if rule.applies == "unless"), None)

    def _levels(self, rules: Sequence[Rule]) -> list[int]:
        """Return the whole part of the score of each rule's rows."""
        self._normal_code()
        # With no known attack to come first, a glaring value is the strongest sign there is.
        alone = len(self.classes_) == 1
        return [int(rule.anomaly) + (alone and rule.applies == "unless") for rule in rules]

    def _sql_by_score(self, writer: SqlWriter, rules: Sequence[Rule], threshold: float) -> str:
        return score_above(writer, rules, self._levels(rules), self.grades_, self._check, threshold)
