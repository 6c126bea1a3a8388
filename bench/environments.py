"""Small PettingZoo environments for `workers.py`, written as people write them."""

import random
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

AGENTS = "cat", "mouse"
SIDE = 5
MOVES = (0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)


def both(value: Any) -> dict[str, Any]:
    return dict.fromkeys(AGENTS, value)


class Chase(ParallelEnv):  # type: ignore[misc]
    """On a grid, the mouse must reach the cheese before the cat reaches the mouse."""

    possible_agents = AGENTS

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return spaces.Discrete(len(MOVES))

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        cell = spaces.Box(0, SIDE - 1, (2,), np.float32)
        return spaces.Dict(own=cell, other=cell, cheese=spaces.Discrete(SIDE))

    def observe(self, own: tuple[int, int], other: tuple[int, int]) -> Any:
        cells = np.array(own, np.float32), np.array(other, np.float32)
        return {"own": cells[0], "other": cells[1], "cheese": self.cheese}

    def observations(self) -> dict[str, Any]:
        cat, mouse = self.cells["cat"], self.cells["mouse"]
        return {"cat": self.observe(cat, mouse), "mouse": self.observe(mouse, cat)}

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        self.agents, self.cheese = list(AGENTS), random.Random(seed).randrange(SIDE)
        self.cells = {"cat": (0, 2), "mouse": (SIDE - 1, 2)}
        return self.observations(), both({})

    def step(self, actions: dict[str, int]) -> Any:
        for agent, action in actions.items():
            (row, col), (down, right) = self.cells[agent], MOVES[action]
            self.cells[agent] = (
                min(max(row + down, 0), SIDE - 1),
                min(max(col + right, 0), SIDE - 1),
            )
        mouse = self.cells["mouse"]
        won = 1 if mouse == self.cells["cat"] else -1 if mouse == (0, self.cheese) else 0
        self.agents = [] if won else self.agents
        rewards = {"cat": won, "mouse": -won}
        return self.observations(), rewards, both(bool(won)), both(False), both({})


class BoardChase(Chase):
    """Each agent sees planes of the board, and a mask keeps it from walking into a wall."""

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        board, mask = spaces.Box(0, 1, (3, SIDE, SIDE), np.float32), spaces.MultiBinary(len(MOVES))
        return spaces.Dict(board=board, distance=spaces.Discrete(2 * SIDE), action_mask=mask)

    def observe(self, own: tuple[int, int], other: tuple[int, int]) -> Any:
        board = np.zeros((3, SIDE, SIDE), np.float32)
        board[0][own] = board[1][other] = board[2, 0, self.cheese] = 1
        inside = [0 <= own[0] + down < SIDE and 0 <= own[1] + right < SIDE for down, right in MOVES]
        distance = abs(own[0] - other[0]) + abs(own[1] - other[1])
        return {"board": board, "distance": distance, "action_mask": np.array(inside, np.int8)}


class BoxChase(Chase):
    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return spaces.Box(0, 1, (5,), np.float32)

    def observe(self, own: tuple[int, int], other: tuple[int, int]) -> Any:
        return np.array([*own, *other, self.cheese], np.float32) / SIDE


class TupleChase(Chase):
    def observation_space(self, agent: str) -> spaces.Space[Any]:
        cell = spaces.MultiDiscrete([SIDE, SIDE])
        return spaces.Tuple([cell, cell, spaces.Discrete(SIDE)])

    def observe(self, own: tuple[int, int], other: tuple[int, int]) -> Any:
        return np.array(own), np.array(other), self.cheese


class Nim(AECEnv):  # type: ignore[misc]
    """The agents take 1 to 3 stones from one of three heaps. Whoever takes the last one wins."""

    possible_agents = AGENTS

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return spaces.Discrete(9)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        heaps, mask = spaces.Box(0, 9, (3,), np.int8), spaces.MultiBinary(9)
        return spaces.Dict(heaps=heaps, last=spaces.Discrete(10), action_mask=mask)

    def mask(self) -> Any:
        return np.array([heap > more for heap in self.heaps for more in range(3)], np.int8)

    def observe(self, agent: str) -> Any:
        return {
            "heaps": np.array(self.heaps, np.int8),
            "last": self.move,
            "action_mask": self.mask(),
        }

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agents, self.agent_selection = list(AGENTS), AGENTS[0]
        self.heaps, self.move = [5, 7, 9], 9
        self.rewards, self._cumulative_rewards, self.infos = both(0), both(0), both({})
        self.terminations, self.truncations = both(False), both(False)

    def step(self, action: int) -> None:
        mover, self.move = self.agent_selection, action
        self.heaps[action // 3] -= action % 3 + 1
        self.agent_selection = AGENTS[mover == AGENTS[0]]
        if not any(self.heaps):
            self.rewards, self.terminations = {mover: 1, self.agent_selection: -1}, both(True)
        self._accumulate_rewards()


class DiscreteNim(Nim):
    """Its mask is in the info."""

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return spaces.Discrete(480)

    def observe(self, agent: str) -> Any:
        self.infos[agent] = {"action_mask": self.mask()}
        return self.heaps[0] * 80 + self.heaps[1] * 10 + self.heaps[2]
