from functools import partial

import numpy as np
import pytest

from helpers.fuzzy.shapes import SHAPES, membership, trimf
from helpers.studies.fcbct.mamdani import Mamdani

UNIVERSE = np.linspace(0, 1, 501)
NAMES = ("low", "medium", "high")


def terms(shape):
    return {
        name: lambda x, centre=centre: membership(shape, (x - centre) / 0.3)
        for name, centre in zip(NAMES, (0, 0.5, 1), strict=True)
    }


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("shape", SHAPES)
def test_inference_equals_scikit_fuzzy(shape):
    control = pytest.importorskip("skfuzzy.control")
    rng = np.random.default_rng(0)
    rules = {(a, b): NAMES[rng.integers(3)] for a in NAMES for b in NAMES}
    first, second = control.Antecedent(UNIVERSE, "a"), control.Antecedent(UNIVERSE, "b")
    output = control.Consequent(UNIVERSE, "out")
    for variable in (first, second, output):
        for name, term in terms(shape).items():
            variable[name] = term(UNIVERSE)
    theirs = control.ControlSystemSimulation(
        control.ControlSystem(
            [control.Rule(first[a] & second[b], output[then]) for (a, b), then in rules.items()]
        )
    )
    rows = rng.random((5, 2))
    ours = Mamdani((terms(shape), terms(shape)), terms(shape), rules, UNIVERSE).infer(rows)
    for (a, b), value in zip(rows, ours, strict=True):
        theirs.inputs({"a": a, "b": b})
        theirs.compute()
        assert value == pytest.approx(theirs.output["out"], abs=1e-4)


def test_the_middle_of_the_universe_stands_where_no_rule_fires():
    low = {"low": partial(trimf, left=0, peak=0, right=0.3)}
    system = Mamdani((low,), low, {("low",): "low"}, UNIVERSE)
    assert system.infer(np.array([[0.0], [0.9]])) == pytest.approx([0.1, 0.5])
