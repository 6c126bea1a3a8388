"""SciPy's HiGHS, on the linear program of a matrix game."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog


class Solution(NamedTuple):
    one: NDArray[np.float64]
    two: NDArray[np.float64]
    cpu: float
    wall: float


def solve(payoffs: NDArray[np.float64]) -> Solution:
    """With positive payoffs, seat 2's strategy is the largest weights that hold each row to 1.

    The duals are seat 1's. The interior-point method is HiGHS's fastest here, and ends at a vertex.
    """
    positive, (rows, columns) = payoffs - payoffs.min() + 0.01, payoffs.shape
    settings = {"method": "highs-ipm", "options": {"presolve": False}}
    cpu, wall = time.process_time(), time.perf_counter()
    result = linprog(-np.ones(columns), positive, np.ones(rows), **settings)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return Solution(result.ineqlin.marginals / result.fun, -result.x / result.fun, cpu, wall)
