"""A continuous ant colony (Socha and Dorigo, 2008) whose archive also makes cuckoo moves."""

import numpy as np

from helpers.arrays import FloatArray
from helpers.search.cuckoo import levy_flights
from helpers.search.population import Problem, SearchResult, keep_better

_LOCALITY = 0.1  # q: how strongly the ants prefer the best of the archive.
_EVAPORATION = 0.85  # ξ: the width of their steps.
_STEP_SIZE = 0.1


def cuckoo_ant_colony(problem: Problem, rng: np.random.Generator, evaluations: int) -> SearchResult:
    """Minimise by turns: Lévy flights from each solution in an archive, then ants around it."""
    archive = problem.start.copy()
    values = problem.evaluate(archive)
    history = [values.min()]
    for turn in range(problem.rounds_within(evaluations)):
        if turn % 2 == 0:
            eggs = levy_flights(archive, values, _STEP_SIZE, rng)
            keep_better(archive, values, eggs, problem.evaluate(eggs))
        else:
            ants = _ants(archive[values.argsort(kind="stable")], rng)
            pooled = np.concatenate([values, problem.evaluate(ants)])
            kept = pooled.argsort(kind="stable")[: len(archive)]
            archive, values = np.concatenate([archive, ants])[kept], pooled[kept]
        history.append(values.min())
    return SearchResult(archive, values, np.array(history))


def _ants(ranked: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Sample around good solutions, as widely as the rest of the archive lies from them."""
    size = len(ranked)
    appeal = np.exp(-0.5 * (np.arange(size) / (_LOCALITY * size)) ** 2)
    guides, inverse = np.unique(
        rng.choice(size, size, p=appeal / appeal.sum()), return_inverse=True
    )
    widths = _EVAPORATION * np.abs(ranked[guides, None] - ranked).sum(axis=1) / (size - 1)
    return ranked[guides[inverse]] + widths[inverse] * rng.standard_normal(ranked.shape)
