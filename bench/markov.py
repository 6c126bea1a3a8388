"""A Markov game as numpy arrays, and a referee of NashConv that shares no code with sparring."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import measure
from numpy.typing import NDArray
from scipy.sparse import csr_array

# The probability of each action, by seat and state.
Policies = NDArray[np.float64]
# How far the value of a best response may be from the truth.
TOLERANCE = 1e-8


class Game(NamedTuple):
    """Every state has the same actions for both seats. The end is the state after the last."""

    states: list[str]
    actions: list[str]
    discount: float
    start: NDArray[np.float64]
    reward: NDArray[np.float64]
    """By state and the two actions."""
    transitions: Any
    """A sparse row of probabilities for each entry of `reward`."""


def load(binary: Path, name: str) -> Game:
    exported = measure(binary, "export", name).json
    names, states = list(exported["states"]), list(exported["states"].values())
    index = {name: number for number, name in enumerate([*names, "end"])}
    actions = states[0]["actions"][0]
    assert all(state["actions"] == [actions, actions] for state in states)

    def sparse(rows: list[Any]) -> Any:
        rows = [{row: 1.0} if isinstance(row, str) else row for row in rows]
        entries = [(p, n, index[name]) for n, row in enumerate(rows) for name, p in row.items()]
        odds, *places = zip(*entries, strict=True)
        return csr_array((odds, places), shape=(len(rows), len(index)))

    start = sparse([exported["start"]]).toarray()[0]
    reward = np.array([state["reward"] for state in states])
    transitions = sparse([cell for state in states for row in state["next"] for cell in row])
    return Game(names, actions, exported["discount"], start, reward, transitions)


def result(game: Game, folder: Path) -> Policies:
    """The policies of a run."""
    seats = [json.loads((folder / f"policy-{n}.json").read_text())["policy"] for n in (1, 2)]
    return np.array(
        [[[seat[s].get(a, 0) for a in game.actions] for s in game.states] for seat in seats]
    )


def nash_conv(game: Game, policies: Policies) -> float:
    """The sum of what each seat's best response earns, by value iteration."""
    assert policies.min() >= 0 and np.allclose(policies.sum(axis=2), 1, rtol=0, atol=1e-6)
    total = 0.0
    for sign, average, other in (1, "sab,sb->as", policies[1]), (-1, "sab,sa->bs", policies[0]):
        values, change = np.zeros(len(game.start)), np.inf
        while change > TOLERANCE * (1 - game.discount):
            later = (game.transitions @ values).reshape(game.reward.shape)
            q = np.einsum(average, sign * game.reward + game.discount * later, other)
            before, values = values, np.append(q.max(axis=0), 0)
            change = float(np.abs(values - before).max())
        total += float(game.start @ values)
    return total
