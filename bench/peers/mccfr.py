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
    """Yields the average policy, which is a view of the solver's tables."""
    solver = SOLVERS[sampling](pyspiel.load_game(game), seed=seed)
    policy, iterate = solver.average_policy(), solver.run_iteration
    while True:
        yield policy
        for _ in range(STRIDE):
            iterate()
