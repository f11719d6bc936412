"""Self-adaptive differential evolution (jDE; Brest et al., 2006)."""

import numpy as np

from helpers.search.population import Problem, SearchResult, keep_better

_REDRAW = 0.1  # The chance that a trial draws a new scale factor; the same for its crossover rate.


def adaptive_evolution(
    problem: Problem, rng: np.random.Generator, evaluations: int
) -> SearchResult:
    """Minimise by rand/1/bin moves, each member keeping the settings that last improved it."""
    members = problem.start.copy()
    size = len(members)
    if size < 4:
        raise ValueError(f"Differential evolution needs at least 4 members, not {size}.")
    values = problem.evaluate(members)
    flat, history = members.reshape(size, -1), [values.min()]
    settings = np.tile([0.5, 0.9], (size, 1))
    for _ in range(problem.rounds_within(evaluations)):
        redrawn = rng.uniform([0.1, 0.0], 1.0, settings.shape)
        tried = np.where(rng.random(settings.shape) < _REDRAW, redrawn, settings)
        scale, crossover = tried[:, :1], tried[:, 1:]
        # Three distinct others for each member: the added diagonal sorts the member itself last.
        base, first, second = flat[(rng.random((size, size)) + np.eye(size)).argsort()[:, :3].T]
        crossed = rng.random(flat.shape) < crossover
        crossed[np.arange(size), rng.integers(flat.shape[1], size=size)] = True
        trials = np.where(crossed, base + scale * (first - second), flat).reshape(members.shape)
        trial_values = problem.evaluate(trials)
        settings = np.where((trial_values <= values)[:, None], tried, settings)
        keep_better(members, values, trials, trial_values)
        history.append(values.min())
    return SearchResult(members, values, np.array(history))
