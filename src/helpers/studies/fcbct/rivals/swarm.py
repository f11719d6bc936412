"""Particle swarm optimisation, with constant or time-varying coefficients."""

import numpy as np

from helpers.arrays import FloatArray
from helpers.search.population import Problem, SearchResult, keep_better

CONSTANT = np.tile([0.7298, 1.49618, 1.49618], (2, 1))
"""The standard swarm, with Clerc and Kennedy's (2002) constriction."""

TIME_VARYING = np.array([[0.9, 2.5, 0.5], [0.4, 0.5, 2.5]])
"""Ratnaweera, Halgamuge and Watson's (2004): roam alone at first, follow the best later."""

_TOP_SPEED = 0.2  # As a share of the box's side.


def particle_swarm(
    problem: Problem,
    rng: np.random.Generator,
    evaluations: int,
    coefficients: FloatArray = CONSTANT,
) -> SearchResult:
    """Minimise with particles that are drawn to their own best place and to the swarm's.

    `coefficients` are the inertia and those two pulls, in the first round and in the last.
    """
    positions = problem.start.copy()
    values = problem.evaluate(positions)
    bests, velocities, history = positions.copy(), np.zeros_like(positions), [values.min()]
    limit = _TOP_SPEED * (problem.upper - problem.lower)
    first, last = coefficients
    for inertia, cognitive, social in np.linspace(first, last, problem.rounds_within(evaluations)):
        own, shared = rng.random((2, *positions.shape))
        velocities *= inertia
        velocities += cognitive * own * (bests - positions)
        velocities += social * shared * (bests[values.argmin()] - positions)
        positions += velocities.clip(-limit, limit, out=velocities)
        keep_better(bests, values, positions, problem.evaluate(positions))
        history.append(values.min())
    return SearchResult(bests, values, np.array(history))
