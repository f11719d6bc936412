import numpy as np
import pytest

from helpers.fuzzy.shapes import SHAPES, membership
from helpers.studies.fcbct.alert_rules import ALERTS, EVENLY_SPACED, LEVELS, RULES, infer


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("shape", SHAPES)
def test_inference_equals_scikit_fuzzy(shape):
    control = pytest.importorskip("skfuzzy.control")
    rng = np.random.default_rng(0)
    numbers, universe = EVENLY_SPACED * rng.uniform(0.9, 1.1, 14), np.linspace(0, 1, 101)
    first, second = control.Antecedent(universe, "a"), control.Antecedent(universe, "b")
    output = control.Consequent(universe, "out")
    for variable, names, centres, widths in (
        (first, LEVELS, (0, 0.5, 1), numbers[:3]),
        (second, LEVELS, (0, 0.5, 1), numbers[3:6]),
        (output, ALERTS, numbers[10:], numbers[6:10]),
    ):
        for name, centre, width in zip(names, centres, widths, strict=True):
            variable[name] = membership(shape, (universe - centre) / width)
    rules = [control.Rule(first[a] & second[b], output[then]) for (a, b), then in RULES.items()]
    theirs = control.ControlSystemSimulation(control.ControlSystem(rules))
    rows = rng.choice(universe, (5, 2))
    for (a, b), value in zip(rows, infer(shape, numbers, rows), strict=True):
        theirs.inputs({"a": a, "b": b})
        theirs.compute()
        assert value == pytest.approx(theirs.output["out"], abs=1e-3)


def test_the_level_is_one_half_where_no_rule_fires():
    narrow = np.r_[[0.02] * 6, EVENLY_SPACED[6:]]
    levels = infer("trimf", narrow, np.array([[1.0, 0.0], [0.25, 0.25]]))
    assert levels == pytest.approx([0.375, 0.5], abs=1e-3)
