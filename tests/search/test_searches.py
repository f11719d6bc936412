from functools import partial
from itertools import combinations

import numpy as np
import pytest

from helpers.search.cuckoo import cuckoo_evaluations, cuckoo_search, levy_steps
from helpers.search.population import Problem
from helpers.studies.fcbct.rivals.ant_colony import cuckoo_ant_colony
from helpers.studies.fcbct.rivals.evolution import adaptive_evolution
from helpers.studies.fcbct.rivals.swarm import TIME_VARYING, particle_swarm

BUDGET = cuckoo_evaluations(25, 0.25, 100)
SEARCHES = {
    "cuckoo": cuckoo_search,
    "swarm": partial(particle_swarm, evaluations=BUDGET),
    "time-varying": partial(particle_swarm, evaluations=BUDGET, coefficients=TIME_VARYING),
    "evolution": partial(adaptive_evolution, evaluations=BUDGET),
    "ants": partial(cuckoo_ant_colony, evaluations=BUDGET),
}
each_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


def sphere(x):
    return ((x - 1) ** 2).sum(axis=1)


def ackley(x):
    ripples = np.exp(np.cos(2 * np.pi * (x - 1)).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(sphere(x) / x.shape[1])) - ripples


def run(search, objective, seed=0, upper=5.0):
    rng = np.random.default_rng(seed)
    start = rng.uniform(-5, upper, (25, 2))
    return search(Problem(objective, np.full(2, -5.0), np.full(2, upper), start), rng)


@each_search
@pytest.mark.parametrize("objective", [sphere, ackley])
@pytest.mark.parametrize("seed", range(3))
def test_finds_a_known_minimum_and_never_loses_its_best(search, objective, seed):
    result = run(search, objective, seed)
    assert result.best == pytest.approx([1, 1], abs=0.01)
    assert (np.diff(result.history) <= 0).all()
    assert result.history[-1] == objective(result.best[None])[0]


@each_search
def test_spends_the_same_budget_in_batches_inside_the_box(search):
    batches = []

    def recorded(x):
        batches.append(x.copy())
        return sphere(x)

    assert run(search, recorded, upper=0.0).best == pytest.approx([0, 0], abs=1e-3)
    assert len(np.vstack(batches)) == BUDGET
    assert np.vstack(batches).max() <= 0
    assert len(batches) <= 201


def test_no_search_is_another_under_a_new_name():
    histories = [run(search, ackley).history[:50] for search in SEARCHES.values()]
    assert not any(np.array_equal(a, b) for a, b in combinations(histories, 2))


def test_the_best_nest_survives_even_if_all_are_discovered():
    result = run(partial(cuckoo_search, discovery_rate=1.0), ackley)
    assert (np.diff(result.history) <= 0).all()


def test_levy_steps_have_the_tail_of_their_exponent():
    steps = np.abs(levy_steps((400_000,), np.random.default_rng(0)))
    assert np.log((steps > 5).mean() / (steps > 20).mean()) / np.log(4) == pytest.approx(1.5, 0.05)
