"""IFRSCAD: classification by intuitionistic fuzzy-rough rules, one for each granule."""

from collections.abc import Callable, Sequence
from dataclasses import field
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.codes import Codes
from helpers.detectors.core.parameters import (
    Count,
    NonNegative,
    PositiveShare,
    Seed,
    estimator,
    whole,
)
from helpers.detectors.core.schema import as_frame
from helpers.detectors.ifrscad.granules import approximate_classes, class_points, priority_sample
from helpers.detectors.ifrscad.levels import (
    LEVELS,
    Scale,
    Scaling,
    encode,
    encode_distinct,
    fit_scales,
    total_excess,
)
from helpers.detectors.ifrscad.relation import Relation, in_threads
from helpers.detectors.ifrscad.votes import NO_RULE, Detail, nearest_rule, vote
from helpers.detectors.ifrscad.words import KINDS, Wording, rule_degrees
from helpers.detectors.rules.conditions import quoted
from helpers.detectors.rules.failures import name_unseen
from helpers.fuzzy.intuitionistic import TERMS, sugeno_non_membership
from helpers.fuzzy.rough import Reading


@estimator
class IFRSCAD(AnomalyClassifier):
    """Intuitionistic fuzzy-rough set-based classification for anomaly detection.

    Each training row gathers the rows α-related to it into a granule. A granule inside one class
    gives a certain rule, and one that meets a class gives a possible rule. A new row takes the
    vote of the certain rules that it matches, or else of the possible ones. A row that no rule
    covers is an anomaly, so the model can also learn from normal rows alone.

    `anomaly_score` is the share of the vote against the normal class. For an uncovered row it is
    0.5 plus the distance to the nearest normal rule. ``levels=None, max_granules=None`` gives the
    paper's granules exactly. An empty number counts as the training median. For a list short
    enough to read, use `RuleBook`.

    Parameters
    ----------
    alpha : float, default=0.4
        The least correlation at which two values are related. Granules shrink as it grows.
    reading : {"attribute", "row"}, default="attribute"
        Correlate each attribute and join them by the infimum, or correlate whole rows.
    hesitancy : float, default=0.5
        Sugeno's λ, which sets each non-membership; 0 gives ordinary fuzzy sets.
    terms : sequence of str, default=("low", "medium", "high")
        The words that describe a number. Their triangles are spaced evenly along its scale.
    scaling : {"auto", "linear", "quantile"}, default="auto"
        How a number finds its place in [0, 1]: ``"auto"`` is linear, after a signed logarithm if
        the column is heavy-tailed.
    levels : int or None, default=33
        Numbers are rounded to this many steps of their scale. ``None`` leaves the training
        values as they are, which suits up to a few thousand rows.
    max_granules : int or None, default=150_000
        Past this many distinct rounded rows, a weighted sample stands for them all, so that the
        time stays linear. Rare classes are kept whole; supports become estimates.
    normal_label : object, default=0
        The class that means normal.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    n_jobs : int or None, default=None
        Threads for fitting and voting: one by default, and -1 for every core.
    random_state : int or None, default=0
        Seeds that sample, if there is one.

    Attributes
    ----------
    classes_ : array
        The training classes.
    relation_ : Relation
        Which values are α-related. `scales_` says how each column is scaled and rounded.
    centres_ : array of shape (granules, columns)
        The rounded rows around which the granules lie.
    approximations_ : Approximations
        Each granule's counts and degrees in each class.

    References
    ----------
    Mazarbhuiya and Shenify, "An Intuitionistic Fuzzy-Rough Set-Based Classification for Anomaly
    Detection", Applied Sciences, 2023.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"service": ["web", "web", "mail", "mail"], "logins": [0, 1, 1, 9]})
    >>> model = IFRSCAD(0.8, normal_label="fine").fit(rows, ["fine", "fine", "fine", "guessing"])
    >>> new = pd.DataFrame({"service": ["web", "mail", "web"], "logins": [1, 8, 8]})
    >>> model.is_anomaly(new).tolist()
    [False, True, True]
    >>> print(model.explain(new)[2])  # doctest: +ELLIPSIS
    No rule covers this row. Nearest normal rule, ...: logins is 8, but the rule needs 0 ≤ ...
    """

    _saved = ("relation_", "centres_", "approximations_")

    alpha: PositiveShare = field(default=0.4, kw_only=False)
    reading: Reading = "attribute"
    hesitancy: NonNegative = 0.5
    terms: Annotated[Sequence[str], list, tuple] = TERMS
    scaling: Scaling = "auto"
    levels: Annotated[int, whole(2, 1025)] | None = LEVELS
    max_granules: Count | None = 150_000
    normal_label: Any = 0
    guard: bool = True
    n_jobs: int | None = None
    random_state: Seed = 0

    @property
    def scales_(self) -> tuple[Scale, ...]:
        """How each column is scaled and rounded."""
        return self.relation_.scales

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes `y` of the rows `X`."""
        if self.guard:
            return super().fit(X, y)
        # Only the guard needs the values as one matrix, and making room for it doubles the time.
        frame = self._learn_schema(X)
        self._fit_columns([*self.schema_.columns(frame)], self._learn_classes(y, frame))
        return self

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self._fit_columns([*values.T], codes)

    def _fit_columns(self, columns: list[NDArray[Any]], codes: IntArray) -> None:
        if len(self.terms) < 2:
            raise ValueError(f"terms needs at least two words, not {self.terms!r}.")
        levels, exact = self.levels or LEVELS, self.levels is None
        scales = fit_scales(self.schema_, columns, levels, exact=exact, scaling=self.scaling)
        relation = Relation(scales, self.alpha, self.hesitancy, self.reading, tuple(self.terms))
        rows, inverse = encode_distinct(scales, columns)
        points, classes, counts = class_points(rows, inverse, codes)
        generator = np.random.default_rng(self.random_state)
        kept, counts = priority_sample(classes, counts, self.max_granules or len(points), generator)
        points, classes = points[kept], classes[kept]
        self.relation_, self.centres_ = relation, rows[pd.unique(points)]
        self.approximations_ = approximate_classes(
            relation, self.centres_, rows[points], classes, counts, self.n_jobs
        )

    def _per_row(self, function: Callable[[FloatArray], NDArray[Any]], X: Any) -> NDArray[Any]:
        # Rows are merged after they are rounded, which is cheaper and leaves fewer.
        return function(self._read(X))

    def _vote(self, codes: Codes, detail: Detail) -> tuple[FloatArray, IntArray]:
        voting = partial(vote, self.relation_, self.centres_, self.approximations_, detail=detail)
        return in_threads(voting, codes, self.n_jobs)

    def _nearest(self, classes: BoolArray, codes: Codes) -> tuple[IntArray, FloatArray]:
        """Find the nearest granule led by one of `classes`, or failing that one meeting them."""
        counts = self.approximations_.counts
        choices = (
            classes[counts.argmax(axis=1)],
            counts[:, classes].any(axis=1),
            counts.any(axis=1),
        )
        granules = np.flatnonzero(next(choice for choice in choices if choice.any()))
        nearest, gaps = nearest_rule(self.relation_, self.centres_[granules], codes)
        return granules[nearest], gaps

    def _nearest_normal(self, codes: Codes) -> tuple[IntArray, FloatArray]:
        return self._nearest(np.arange(len(self.classes_)) == self._normal_code(), codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        codes, inverse = encode_distinct(self.scales_, values.T)
        return self._class_shares(codes, "shares")[inverse]

    def _class_shares(self, codes: Codes, detail: Detail) -> FloatArray:
        shares, _ = self._vote(codes, detail)
        uncovered = ~shares.any(axis=1)
        anomalous = ~self._is_normal()
        if anomalous.sum() <= 1:
            shares[uncovered, anomalous.argmax()] = 1
        else:
            nearest, _ = self._nearest(anomalous, codes[uncovered])
            counts = (self.approximations_.counts[nearest] + 1e-9) * anomalous
            shares[uncovered] = counts / counts.sum(axis=1, keepdims=True)
        return shares

    def _flag_values(self, values: FloatArray) -> BoolArray:
        codes, inverse = encode_distinct(self.scales_, values.T)
        shares, _ = self._vote(codes, "winner")
        return ((shares.argmax(axis=1) != self._normal_code()) | (shares.max(axis=1) == 0))[inverse]

    def _score_values(self, values: FloatArray) -> FloatArray:
        codes, inverse = encode_distinct(self.scales_, values.T)
        shares, _ = self._vote(codes, "shares")
        scores, uncovered = 1 - shares[:, self._normal_code()], shares.max(axis=1) == 0
        scores[uncovered] = 0.5 + self._nearest_normal(codes[uncovered])[1]
        scores, uncovered = scores[inverse], uncovered[inverse]
        scores[uncovered] += total_excess(self.scales_, values[uncovered])
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest training class."""
        check_is_fitted(self)
        columns = self.schema_.columns(as_frame(self, X, reset=False))
        codes, inverse = encode_distinct(self.scales_, columns)
        return self.classes_[self._class_shares(codes, "winner").argmax(axis=1)[inverse]]

    def rules(
        self, kind: str | None = None, label: Any = None, top: int | None = None
    ) -> pd.DataFrame:
        """Return the rules, best supported first.

        Parameters
        ----------
        kind : {"certain", "possible", "boundary"}, optional
            Only rules from the lower approximation, the upper one, or their difference.
        label : object, optional
            Only rules for this class.
        top : int, optional
            Only this many. A large table has hundreds of thousands.

        Returns
        -------
        DataFrame
            `granule`, `kind`, `class`; `membership` and `non_membership` (equations 6 to 8);
            `support`, the granule's training rows in the class, and their `share` of it; and
            `conditions`, in words and original units.
        """
        check_is_fitted(self)
        if kind is not None and kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
        if label is not None and label not in self.classes_.tolist():
            raise ValueError(f"{label!r} is not among the classes {self.classes_.tolist()}.")
        rules = rule_degrees(self.approximations_, self.relation_.hesitancy)
        rules["class"] = self.classes_[rules["class"]]
        for column, wanted in (("kind", kind), ("class", label)):
            rules = rules if wanted is None else rules[rules[column] == wanted]
        rules = rules.sort_values("support", ascending=False, kind="stable", ignore_index=True)
        rules = rules[:top]
        wording = Wording(self.schema_, self.relation_)
        premises = {g: wording.premise(self.centres_[g]) for g in rules["granule"].unique()}
        return rules.assign(conditions=pd.Series(map(premises.get, rules["granule"]), dtype=object))

    def conditions(self, granule: int) -> pd.DataFrame:
        """Return one granule's conditions: each attribute's term, μ, ν, and interval."""
        check_is_fitted(self)
        wording = Wording(self.schema_, self.relation_)
        cells = enumerate(self.centres_[granule].tolist())
        return pd.DataFrame([wording.condition(*cell) for cell in cells]).drop(columns="text")

    def explain(self, X: Any) -> list[str]:
        """Return the rule behind each prediction, or what parts the row from a normal rule."""
        texts = super()._per_row(self._explain_values, X).tolist()
        return name_unseen(texts, self.schema_, as_frame(self, X, reset=False))

    def _explain_values(self, values: FloatArray) -> NDArray[np.object_]:
        codes, wording = encode(self.scales_, values), Wording(self.schema_, self.relation_)
        shares, granules = self._vote(codes, "rule")
        texts = np.empty(len(values), dtype=object)
        for row in np.flatnonzero(granules != NO_RULE):
            texts[row] = self._rule_text(wording, granules[row], int(shares[row].argmax()))
        uncovered = np.flatnonzero(granules == NO_RULE)
        if len(uncovered):
            nearest, _ = self._nearest_normal(codes[uncovered])
            for row, granule in zip(uncovered, nearest, strict=True):
                failed = wording.differences(values[row], codes[row], self.centres_[granule])
                texts[row] = f"No rule covers this row. Nearest normal rule, {granule}: {failed}"
        passed = self._is_normal()[shares.argmax(axis=1)]
        for row in np.flatnonzero(passed & (granules != NO_RULE) & (self._excess(values) > 0)):
            texts[row] = f"{self._glaring_cells(values[row])}. Rule {granules[row]} would pass it."
        return texts

    def _glaring_cells(self, row: FloatArray) -> str:
        assert self.range_check_ is not None
        cells = zip(self.schema_.names, self.range_check_.columns, row, strict=True)
        names = [quoted(name) for name, check, cell in cells if check.excess(np.array([cell]))[0]]
        return f"Unlike the training rows in {', '.join(names)}"

    def _rule_text(self, wording: Wording, granule: int, code: int) -> str:
        rules = self.approximations_
        support = rules.counts[granule, code]
        certain = support == rules.counts[granule].sum()
        membership = (rules.least if certain else rules.greatest)[granule, code]
        non_membership = sugeno_non_membership(membership, self.relation_.hesitancy)
        return (
            f"{'Certain' if certain else 'Possible'} rule {granule} for class "
            f"{quoted(str(self.classes_[code]))} (μ {membership:.2f}, ν {non_membership:.2f}, "
            f"support {support}): {wording.premise(self.centres_[granule])}"
        )
