from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from helpers.detectors.core.schema import Schema
from helpers.detectors.rulebook.grid import Grid, round_number
from helpers.detectors.rulebook.points import Points
from helpers.detectors.rulebook.search import contents, grow, refit
from helpers.detectors.rules.conditions import holds


def table(seed, size=400):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": np.where(generator.random(size) < 0.1, np.nan, generator.integers(8, size=size)),
            "b": generator.choice(list("pqrs"), size),
            "c": generator.lognormal(0, 3, size),
        }
    )
    schema = Schema.of(frame)
    values = schema.values(frame)
    return frame, schema, values, Grid.fit(schema, values, np.ones(size, dtype=bool), 16)


def neighbours(grid, box):
    """Every box that differs in one limit, the empty cell, or one column's set of categories."""
    for at, (size, ordered) in enumerate(zip(grid.sizes, grid.ordered, strict=True)):
        sets = [] if ordered else [c for n in range(size) for c in combinations(range(size), n + 1)]
        if ordered and (run := np.flatnonzero(box[at, : size - 1])).size:
            spans = [range(run[0], end) for end in range(size)]
            spans += [range(start, run[-1] + 1) for start in range(size - 1)]
            sets = [[*span, *empty] for span, empty in product(spans, ([], [size - 1]))]
        for codes in sets:
            other = box.copy()
            other[at, :size] = np.isin(np.arange(size), codes)
            yield other


@pytest.mark.parametrize("seed", range(5))
def test_no_single_change_improves_a_refitted_box(seed):
    _, schema, values, grid = table(seed)
    codes, weights = grid.codes(values), np.random.default_rng(seed).choice([-1.0, 1.0], 400)
    box = refit(grid, np.ones((3, grid.sizes.max()), dtype=bool), codes, weights, 0.0, 3)
    inside = contents(box, codes)
    best = max(weights[contents(other, codes)].sum() for other in neighbours(grid, box))
    assert weights[inside].sum() == best > 0
    assert (holds(schema, grid.conditions(schema, box), values).all(axis=0) == inside).all()


def test_a_small_planted_box_is_found_exactly():
    frame, schema, values, grid = table(0, 5000)
    planted = frame["a"].between(2, 3) & (frame["b"] == "q")
    box = grow(grid, grid.codes(values), np.where(planted, 1.0, -1.0), 0.2, 5)
    assert list(map(str, grid.conditions(schema, box))) == ["1.5 ≤ a < 3.5", "b = q"]


def test_a_round_number_parts_its_two_neighbours():
    generator = np.random.default_rng(0)
    lows = generator.normal(size=500) * 10.0 ** generator.integers(-300, 299, 500)
    for low, step in zip(lows, 10.0 ** generator.integers(-17, 1, 500), strict=True):
        high = max(low + abs(low) * step, np.nextafter(low, np.inf))
        assert low < round_number(low, high) <= high


def test_thinning_keeps_rare_classes_and_the_weight_of_each_class():
    generator = np.random.default_rng(0)
    codes = generator.integers(100, size=(30_000, 4)).astype(np.int16)
    classes = np.repeat([0, 1, 2], [20_000, 9_995, 5])
    codes[:10_000] = 0
    points = Points.of(codes, classes, None, generator).thinned(0, 2000, generator)
    assert np.bincount(points.classes).tolist() == [2000, 995, 5]
    np.testing.assert_allclose(
        np.bincount(points.classes, points.counts), np.bincount(classes), rtol=0.06
    )
