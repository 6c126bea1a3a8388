"""An agent reads observations as gymnasium does, however often it has seen them."""

from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces

from sparring.pettingzoo.agents import AgentSpaces

BOARD = spaces.Box(-3, 3, (2, 3), np.int8)
SPACES = [
    BOARD,
    spaces.Box(0, 1, ()),
    spaces.Discrete(4, start=-2),
    spaces.MultiBinary([2, 2]),
    spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [-1, 5]]),
    spaces.MultiDiscrete([100, 100], np.int8),
    spaces.Text(3),
    spaces.Tuple([BOARD, spaces.Discrete(3)]),
    spaces.Dict(z=BOARD, a=spaces.Dict(n=spaces.Discrete(2), x=spaces.Box(0, 1, (2,)))),
]


def agent_in(space):
    env = SimpleNamespace(
        action_space=lambda _: spaces.Discrete(2), observation_space=lambda _: space
    )
    return AgentSpaces(env, "east")


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_the_numbers_are_those_of_gymnasiums_flatten(space):
    agent = agent_in(space)
    space.seed(0)
    for observation in [space.sample() for _ in range(30)] * 2:
        ours, theirs = agent.sight(observation, {}).numbers(), spaces.flatten(space, observation)
        assert ours.dtype == theirs.dtype and ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("kind", [np.int8, object])
def test_an_environment_may_reuse_its_array(kind):
    agent, board = agent_in(spaces.Dict(board=BOARD)), np.zeros((2, 3), kind)
    agent.sight({"board": board}, {})
    board[0, 0] = 1
    assert agent.sight({"board": board}, {}).spelled() == "100000"
    assert agent.sight({"board": board * 0}, {}).spelled() == "000000"


def test_a_transposed_array_is_not_taken_for_the_original():
    agent, board = agent_in(spaces.Box(0, 1, (2, 2), np.int8)), np.array([[0, 1], [0, 0]], np.int8)
    assert [agent.sight(b, {}).spelled() for b in (board, board.T)] == ["0100", "0010"]


def test_one_observation_may_come_with_different_masks():
    agent = agent_in(spaces.Discrete(2))
    infos = {}, {"action_mask": np.array([1, 0])}, {"action_mask": [0, 1]}
    assert [agent.sight(0, info).legal for info in infos] == [(0, 1), (0,), (1,)]
