"""PettingZoo's environments as simulators, and the traps in them."""

import shlex
import sys

import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces

import sparring
from sparring import Outcome, Unsuitable
from sparring.pettingzoo import registered, simulator, view
from sparring.pettingzoo.agents import spell
from sparring.simulator import choices

ROCK, PAPER = 0, 1


class Auction(pettingzoo.ParallelEnv):
    """Seat 1 takes its bid from a pot of 2, with a mask in its info. Seat 2 only watches."""

    def __init__(self, fee=0, agents=("bidder", "house"), actions=None):
        self.metadata = {"name": "auction"}
        self.fee, self.possible_agents, self.actions = fee, agents, actions or spaces.Discrete(3)

    def action_space(self, agent):
        return self.actions

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def look(self):
        masks = {"bidder": np.arange(3) <= self.pot, "house": np.zeros(3)}
        infos = {agent: {"action_mask": mask} for agent, mask in masks.items()}
        return dict.fromkeys(masks, np.zeros(1)), infos

    def reset(self, seed=None, options=None):
        self.pot = 2
        return self.look()

    def step(self, actions):
        self.pot -= actions["bidder"]
        observations, infos = self.look()
        rewards = {"bidder": actions["bidder"] - self.fee, "house": -actions["bidder"]}
        over = dict.fromkeys(rewards, self.pot == 0)
        return observations, rewards, over, over, infos


def begun(env, **options):
    game = simulator(env, **options)
    game.reset(0)
    return game


def test_one_step_is_one_decision_and_the_waiting_seat_has_one_action():
    game = begun(registered("tictactoe_v3"))
    assert [len(legal) for legal in choices(game)] == [9, 1]
    assert game.step(0, 0) == (0, Outcome.CONTINUED)
    assert [list(legal) for legal in choices(game)] == [[0], list(range(1, 9))]
    assert np.shape(game.features()) == (20,)
    results = [game.step(*joint) for joint in [(0, 3), (1, 0), (0, 4), (8, 0), (0, 5)]]
    assert results[-2:] == [(0, Outcome.CONTINUED), (-1, Outcome.ENDED)]


@pytest.mark.parametrize("kind", ["aec", "parallel"])
def test_simultaneous_moves_stay_so_and_an_ignored_time_limit_truncates(kind):
    game = begun(pettingzoo.make(kind, "classic/rps-v2", max_cycles=2), time_limit="ignore")
    assert [len(legal) for legal in choices(game)] == [3, 3]
    assert game.step(ROCK, PAPER) == (-1, Outcome.CONTINUED)
    assert game.step(PAPER, ROCK) == (1, Outcome.TRUNCATED)
    assert game.state() == "1,0,0,0|0,1,0,0"


def test_masks_may_be_in_the_infos_and_an_end_outranks_a_time_limit():
    game = begun(Auction())
    assert game.step(1, 0) == (1, Outcome.CONTINUED)
    assert [list(legal) for legal in choices(game)] == [[0, 1], [0]]
    assert game.step(1, 0) == (1, Outcome.ENDED)


def test_a_reader_replaces_observations_that_hide_the_state():
    game = begun(Auction(), state=lambda env: env.pot)
    game.step(1, 0)
    assert (game.state(), list(game.features())) == ("1", [1])


def test_what_is_no_zero_sum_game_for_two_is_refused():
    with pytest.raises(Unsuitable, match="not zero-sum"):
        begun(Auction(fee=0.5))
    with pytest.raises(Unsuitable, match="3 agents"):
        begun(Auction(agents="abc"))
    with pytest.raises(Unsuitable, match="must be Discrete"):
        begun(Auction(actions=spaces.Box(0, 1)))
    with pytest.raises(Unsuitable, match="no environment `go_v0`"):
        registered("go_v0")


def test_different_arrays_have_different_names():
    rows = [[1, 11], [11, 1], [1, 1, 1], [-1, 1], [63, 1], [0] * 2000, [0] * 1999 + [1]]
    assert len({spell(np.array(row, np.int8)) for row in rows}) == len(rows)


def test_a_view_of_ones_own_environment_has_the_simulators_name():
    game = begun(registered("rps_v2"), time_limit="ignore")
    game.step(ROCK, PAPER)
    parallel, turns = registered("rps_v2"), pettingzoo.make("aec", "classic/rps-v2")
    parallel.reset()
    observations, *_, infos = parallel.step({"player_0": ROCK, "player_1": PAPER})
    turns.reset()
    for action in ROCK, PAPER, PAPER:
        turns.step(action)
    assert view(parallel, observations, infos).state() == game.state()
    assert game.state() in [variant.state() for variant in view(turns).variants()]


def test_the_command_line_passes_arguments_to_the_environment(cli):
    words = [sys.executable, "-m", "sparring", "pettingzoo", "rps_v2", "num_actions=5"]
    worker = "exec:" + shlex.join([*words, "max_cycles=1", "screen_height=10"])
    summary = cli.json("run", worker, "--p1", "fixed:4", "--p2", "fixed:3", "--steps", 1000)
    assert summary["value_estimate"] == 1 and summary["nash_conv_lower_bound"] == 2


def test_the_built_in_connect_four_is_the_game_of_pettingzoo(cli, address):
    """A bot replays every move of the server's game in PettingZoo's, and compares what it sees."""

    class Mirror:
        wants_features = True
        games = 0

        def welcome(self, match):
            self.game = simulator(pettingzoo.make("aec", "classic/connect_four-v3"))
            self.game.reset(0)
            self.rng = np.random.default_rng(0)
            assert match.actions == self.game.actions[0]
            assert list(match.shapes) == self.game.feature_shapes()

        def act(self, obs):
            assert obs.names == [self.game.state()]
            assert (obs.features[0] == self.game.features()).all()
            legal = obs.legal[0].nonzero()[0]
            assert tuple(legal) == (self.game.legal()[0] or (0,))
            return [self.rng.choice(legal)]

        def learn(self, step):
            reward, outcome = self.game.step(int(step.action[0]), int(step.opponent[0]))
            assert (reward, outcome == sparring.Outcome.ENDED) == (step.reward[0], step.ended[0])
            if step.ended[0]:
                self.game.reset(0)
                self.games += 1

    options = "--p1=remote", "--p2=uniform", "--lanes=1", "--steps=2500", "--estimate-steps=0"
    server = cli.start("run", "connect-four", *options, "--listen", address, SPARRING_TOKEN_1="one")
    sparring.play(mirror := Mirror(), address, 1, "one")
    cli.wait(server)
    assert mirror.games > 100
