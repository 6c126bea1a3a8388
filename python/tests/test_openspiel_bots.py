"""OpenSpiel's bots and policies, checked against OpenSpiel's own figures."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import exploitability

import sparring
from sparring.openspiel import from_bot, from_policy

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker", "liars_dice(dice_sides=3)"])
def test_a_policy_has_the_nash_conv_that_openspiel_finds(name):
    game = pyspiel.load_game(name)
    policy = policies.TabularPolicy(game).copy_with_noise(1, 2, np.random.RandomState(0))
    found = sparring.exploit(game, from_policy(game, policy)).nash_conv
    assert found == pytest.approx(exploitability.nash_conv(game, policy), abs=1e-9)


def test_a_policy_in_cpp_plays_as_it_says():
    game = pyspiel.load_game("kuhn_poker")
    solver = pyspiel.CFRSolver(game)
    for _ in range(5):
        solver.evaluate_and_update_policy()
    policy, uniform = solver.average_policy(), pyspiel.UniformRandomPolicy(game)
    bot, start = from_policy(game, policy), game.new_initial_state()
    assert sparring.exploit(game, bot).nash_conv == pytest.approx(pyspiel.nash_conv(game, policy))
    first = pyspiel.expected_returns(start, [policy, uniform], -1, True)[0]
    second = pyspiel.expected_returns(start, [uniform, policy], -1, True)[1]
    [pair] = sparring.match(game, [bot, "uniform"], games=20_000, exact=False).pairs
    assert pair.mean == pytest.approx((first + second) / 2, abs=pair.mean_high - pair.mean_low)


def test_a_policy_plays_simultaneous_moves():
    game = pyspiel.load_game("matrix_brps")
    # Against uniform play, paper earns (25 - 5) / 3 in either seat.
    assert sparring.exploit(
        game, from_policy(game, policies.UniformRandomPolicy(game))
    ).nash_conv == pytest.approx(50 / 3)


def test_mcts_with_a_solver_never_loses_tic_tac_toe():
    game = pyspiel.load_game("tic_tac_toe")
    rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, rollouts, 2, 5000, 100, True, 0, False)
    agents = {"mcts": from_bot(game, bot), "uniform": "uniform"}
    [pair] = sparring.match(game, agents, games=40).pairs
    assert pair.losses == 0 and pair.wins > 25


class Witness(pyspiel.Bot):
    """Keeps a state of its own from what it is told, and checks it against the one that it gets."""

    moves = 0

    def __init__(self, game, player):
        super().__init__()
        self.game, self.player, self.rng = game, player, np.random.default_rng(0)

    def restart(self):
        self.state = self.game.new_initial_state()

    def inform_action(self, state, player, action):
        self.state.apply_action(action)

    def inform_actions(self, state, actions):
        self.state.apply_actions(actions)

    def step(self, state):
        assert isinstance(state, pyspiel.State) and state.history() == self.state.history()
        Witness.moves += 1
        action = self.rng.choice(state.legal_actions(self.player))
        if not state.is_simultaneous_node():
            assert state.current_player() == self.player
            self.state.apply_action(action)
        return action


@pytest.mark.parametrize(
    "name",
    [
        "pig(winscore=10)",
        "backgammon",
        "leduc_poker",
        "phantom_ttt",
        "oshi_zumo(coins=5,min_bid=1)",
        "goofspiel(num_cards=4,imp_info=True)",
    ],
)
def test_a_bot_is_told_the_history_of_each_state_that_it_is_given(name):
    game, Witness.moves = pyspiel.load_game(name), 0
    bot = from_bot(game, lambda player: Witness(game, player))
    [pair] = sparring.match(game, [bot, "uniform"], games=8, exact=False).pairs
    assert pair.games == 8 and Witness.moves >= 8


def test_a_bot_for_another_game_or_player_is_named():
    game = pyspiel.load_game("kuhn_poker")
    with pytest.raises(TypeError, match="tied to one player"):
        from_bot(game, pyspiel.make_uniform_random_bot(0, 0))
    first = from_bot(game, lambda player: pyspiel.make_uniform_random_bot(player, 0))
    with pytest.raises(sparring.Unsuitable, match="another game is being played"):
        sparring.run("kuhn-poker", p1=first, steps=100)


def test_a_game_whose_deal_has_countless_outcomes_is_played_live():
    [pair] = sparring.match(pyspiel.load_game("gin_rummy"), ["uniform", "fixed:0"], games=2).pairs
    assert pair.games == 2
