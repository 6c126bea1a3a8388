"""OpenSpiel's two Monte Carlo CFR solvers, which are written in C++."""

from collections.abc import Iterator
from typing import Any

import pyspiel

SOLVERS = {
    "outcome sampling": pyspiel.OutcomeSamplingMCCFRSolver,
    "external sampling": pyspiel.ExternalSamplingMCCFRSolver,
}
# The clock is read once in so many iterations, so that reading it costs nothing.
STRIDE = 100


def train(game: str, sampling: str, seed: int) -> Iterator[Any]:
    """Yields the solver. Its `average_policy` is a view of its tables, and must not outlive it."""
    solver = SOLVERS[sampling](pyspiel.load_game(game), seed=seed)
    iterate = solver.run_iteration
    while True:
        yield solver
        for _ in range(STRIDE):
            iterate()
