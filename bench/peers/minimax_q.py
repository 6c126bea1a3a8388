"""Littman's minimax-Q in numba, written for speed.

One table serves both seats. In each round, many lanes play the present policies with some uniform
play and exploring starts. Each entry of Q then moves towards the mean of its sampled targets, and
the matrix game of every state is solved again, unless its last solution still holds. The learner
sees the game only through those samples.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from markov import Game, Policies
from numba import njit

LANES, ACTIONS = 1024, 5
# Each round is longer than the last by this factor.
FIRST_TICKS, GROWTH = 40, 1.07
# The chance that an episode is cut short in a step, and that the next begins in a random state.
CUT, ANYWHERE = 0.05, 0.6
# A stage's solution is kept while it is this near to an equilibrium.
SLACK = 1e-6

Word = np.uint64
GOLDEN = Word(0x9E3779B97F4A7C15)
compiled = njit(fastmath=True, error_model="numpy")


class Settings(NamedTuple):
    stratified: bool
    """Whether a joint action's two successors take turns, as in sparring's server."""
    epsilon: float
    memory: float
    """The weight that earlier samples keep after a round. It sets the learning rate."""


INDEPENDENT, STRATIFIED = Settings(False, 0.3, 0.7), Settings(True, 0.5, 0.0)


class Simulator(NamedTuple):
    """Soccer's chance is always a fair coin. A cell is a state and a joint action."""

    starts: Any
    successors: Any
    """Two for each cell, which may be the same."""
    turn: Any
    """Which of them came last, if they take turns."""
    lanes: Any
    """The state of each."""


@compiled
def splitmix(z: Any) -> Any:
    z = (z ^ z >> Word(30)) * Word(0xBF58476D1CE4E5B9)
    z = (z ^ z >> Word(27)) * Word(0x94D049BB133111EB)
    return z ^ z >> Word(31)


@compiled
def field(word: Any, lowest: int, width: int) -> Any:
    return np.uint16(word >> Word(lowest) & Word((1 << width) - 1))


@compiled
def play(simulator: Any, bounds: Any, values: Any, ticks: int, seed: Any, stratified: bool) -> Any:
    """For each cell, the sum of its sampled successors' values, and their number.

    `bounds` are the policies' cumulative probabilities, times 4,096. One random word makes all the
    draws of a step. Each loop over the lanes is short, so that it is vectorized or pipelined.
    """
    starts, successors, turn, lanes = simulator
    first, second, end = starts[0], starts[1], len(bounds)
    sums = np.zeros((len(successors), 2))
    words, cells = np.empty(LANES, np.uint64), np.empty(LANES, np.uint32)
    for tick in range(ticks):
        for lane in range(LANES):
            words[lane] = splitmix(seed + Word(tick * LANES + lane) * GOLDEN)
        for lane in range(LANES):
            state, one, two = lanes[lane], 0, 0
            for action in range(ACTIONS - 1):
                one += field(words[lane], 0, 12) >= bounds[state, 0, action]
                two += field(words[lane], 12, 12) >= bounds[state, 1, action]
            cells[lane] = (state * ACTIONS + one) * ACTIONS + two
        for lane in range(LANES):
            cell, coin = cells[lane], field(words[lane], 63, 1)
            if stratified:
                turn[cell] = coin = np.uint16(turn[cell] ^ 1)
            lanes[lane] = state = successors[cell, coin]
            sums[cell, 0] += values[state]
            sums[cell, 1] += 1
        for lane in range(LANES):
            word = words[lane]
            start = first if field(word, 62, 1) else second
            anywhere = np.uint16(field(word, 24, 16) * end >> 16)
            fresh = anywhere if field(word, 40, 8) < int(256 * ANYWHERE) else start
            over = (lanes[lane] == end) | (field(word, 48, 8) < int(256 * CUT))
            lanes[lane] = fresh if over else lanes[lane]
    return sums


@compiled
def simplex(q: Any, one: Any, two: Any, tableau: Any, labels: Any) -> float:
    """Writes an equilibrium of a matrix with entries above -3, and returns its value."""
    n = ACTIONS
    for a in range(n):
        for b in range(n):
            tableau[a, b] = q[a, b] + 3
        tableau[a, n], tableau[n, a], labels[0, a], labels[1, a] = 1, -1, a, n + a
    tableau[n, n] = 0
    # The limit only guards against cycling, and the next round would try again.
    for _ in range(50):
        row, column, least = 0, 0, 1e30
        for b in range(n):
            column = b if tableau[n, b] < tableau[n, column] else column
        if tableau[n, column] > -1e-8:
            break
        for a in range(n):
            if tableau[a, column] > 1e-7 and tableau[a, n] < least * tableau[a, column]:
                row, least = a, tableau[a, n] / tableau[a, column]
        scale, tableau[row, column] = 1 / tableau[row, column], 1
        for b in range(n + 1):
            tableau[row, b] *= scale
        for a in range(n + 1):
            if a != row:
                factor, tableau[a, column] = tableau[a, column], 0
                for b in range(n + 1):
                    tableau[a, b] -= factor * tableau[row, b]
        labels[0, row], labels[1, column] = labels[1, column], labels[0, row]
    one[:], two[:] = 0, 0
    for a in range(n):
        if labels[0, a] >= n:
            two[labels[0, a] - n] = max(tableau[a, n], 0)
        if labels[1, a] < n:
            one[labels[1, a]] = max(tableau[n, a], 0)
    one /= one.sum()
    two /= two.sum()
    return float(1 / tableau[n, n] - 3)


@compiled
def solve(q: Any, values: Any, policies: Any, bounds: Any, epsilon: float) -> None:
    """Brings every state's value, policies and bounds up to date with Q."""
    tableau, labels = np.empty((ACTIONS + 1, ACTIONS + 1)), np.empty((2, ACTIONS), np.int64)
    for state in range(len(q)):
        one, two, least, most = policies[0, state], policies[1, state], 1e30, -1e30
        for a in range(ACTIONS):
            against_one, against_two = 0.0, 0.0
            for b in range(ACTIONS):
                against_one += one[b] * q[state, b, a]
                against_two += two[b] * q[state, a, b]
            least, most = min(least, against_one), max(most, against_two)
        holds = most - least <= SLACK
        values[state] = (
            (least + most) / 2 if holds else simplex(q[state], one, two, tableau, labels)
        )
        for seat in range(2):
            total = 0.0
            for a in range(ACTIONS - 1):
                total += (1 - epsilon) * policies[seat, state, a] + epsilon / ACTIONS
                bounds[state, seat, a] = 4096 * total


@compiled
def update(q: Any, weights: Any, sums: Any, reward: Any, discount: float, memory: float) -> None:
    for cell in range(len(q)):
        later, visits = sums[cell, 0], sums[cell, 1]
        weights[cell] = memory * weights[cell] + visits
        q[cell] += (visits * (reward[cell] - q[cell]) + discount * later) / (weights[cell] + 1e-9)


def simulate(game: Game) -> Simulator:
    rows, starts = game.transitions, np.flatnonzero(game.start)
    assert set(rows.data) <= {0.5, 1} and len(starts) == 2 and len(game.actions) == ACTIONS
    successors = rows.indices[np.stack([rows.indptr[:-1], rows.indptr[1:] - 1], axis=1)]
    lanes = np.arange(LANES) % len(game.states)
    turn = np.zeros(len(successors))
    return Simulator(*(x.astype(np.uint16) for x in (starts, successors, turn, lanes)))


def train(game: Game, settings: Settings, seed: int) -> Iterator[Policies]:
    simulator, rng, states = simulate(game), np.random.default_rng(seed), len(game.states)
    q, weights = np.zeros_like(game.reward), np.zeros(game.reward.size)
    values, policies = np.zeros(states + 1), np.full((2, states, ACTIONS), 1 / ACTIONS)
    bounds = np.zeros((states, 2, ACTIONS - 1), np.uint16)
    # A first round of no ticks compiles everything.
    ticks = 0.0
    while True:
        draws = rng.integers(2**64, dtype=Word)
        sums = play(simulator, bounds, values, int(ticks), draws, settings.stratified)
        update(q.ravel(), weights, sums, game.reward.ravel(), game.discount, settings.memory)
        solve(q, values, policies, bounds, settings.epsilon)
        yield policies
        ticks = max(GROWTH * ticks, FIRST_TICKS)
