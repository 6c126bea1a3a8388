"""OpenSpiel as a referee: of NashConv, of games between two players, and of moves in positions."""

import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyspiel
from numpy.typing import NDArray

import sparring
from sparring.network import Network
from sparring.openspiel import view

# Given an OpenSpiel state, the probability of each action id.
Player = Callable[[Any], NDArray[np.float64]]
OPENING_MOVES = 2


class Result(NamedTuple):
    wins: float
    score: float
    """With a draw as half a win."""
    margin: float
    """Half the width of the score's 95% interval."""


def nash_conv(game: str, policy: Any) -> float:
    return float(pyspiel.nash_conv(pyspiel.load_game(game), policy, True))


def leduc_result(folder: Path) -> Any:
    """The policies of a run on `leduc-poker`, as one of OpenSpiel's."""
    seats = [json.loads((folder / f"policy-{n}.json").read_text())["policy"] for n in (1, 2)]
    cards, actions = ("Js", "Jh", "Qs", "Qh", "Ks", "Kh"), ("fold", "call", "raise")
    table = {}

    def visit(state: Any, public: list[str]) -> None:
        if state.is_chance_node():
            for card in state.legal_actions():
                shown = ["/", cards[card]] if public else []
                visit(state.child(card), public + shown)
        elif not state.is_terminal():
            mover, legal = state.current_player(), state.legal_actions()
            odds = seats[mover][" ".join([cards[state.history()[mover]], *public])]
            table[state.information_state_string()] = [(a, odds.get(actions[a], 0)) for a in legal]
            for action in legal:
                visit(state.child(action), [*public, actions[action]])

    visit(pyspiel.load_game("leduc_poker").new_initial_state(), [])
    return pyspiel.TabularPolicy(table)


def certain(state: Any, action: int) -> NDArray[np.float64]:
    return np.array(np.arange(state.num_distinct_actions()) == action, np.float64)


def uniform(state: Any) -> NDArray[np.float64]:
    legal = np.array(state.legal_actions_mask(), np.float64)
    return legal / np.sum(legal)


def mcts(game: str, simulations: int, seed: int = 0) -> Player:
    """OpenSpiel's, in C++: one random rollout for each leaf, and solving on."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    bot = pyspiel.MCTSBot(
        pyspiel.load_game(game), rollouts, 2, simulations, 1000, True, seed, False
    )
    return lambda state: certain(state, bot.step(state))


def live_result(folder: Path) -> Player:
    """The networks of a run on an OpenSpiel game."""
    seats = [sparring.load_policy(folder / f"policy-{seat}.safetensors") for seat in (1, 2)]

    def play(state: Any) -> NDArray[np.float64]:
        odds = seats[state.current_player()].probabilities(view(state))
        return np.array([odds.get(action, 0.0) for action in range(state.num_distinct_actions())])

    return play


def connect_four_features(state: Any) -> NDArray[np.float32]:
    """As PettingZoo's game has them, and the built-in one."""
    mover = state.current_player()
    rows = np.array([list(row) for row in str(state).split()])
    stones = np.stack([rows == "xo"[mover], rows == "ox"[mover]], axis=-1)
    return np.append(stones, [mover == 0, mover == 1]).astype(np.float32)


def connect_four_result(folder: Path) -> Player:
    """The networks of a run on `connect-four`, or on PettingZoo's."""
    seats = [Network(folder / f"policy-{seat}.safetensors") for seat in (1, 2)]
    return lambda state: seats[state.current_player()](
        connect_four_features(state), np.array(state.legal_actions_mask(), bool)
    )


def likeliest(player: Player) -> Player:
    return lambda state: certain(state, int(player(state).argmax()))


def duel(
    game: str,
    player: Player,
    opponent: Player,
    games: int,
    seats: Sequence[int] = (0, 1),
    opening: int = OPENING_MOVES,
) -> Result:
    """The `player` takes the `seats` in turn. Each game begins with some random moves."""
    rules, rng, returns = pyspiel.load_game(game), random.Random(0), []
    for number in range(games):
        state, own = rules.new_initial_state(), seats[number % len(seats)]
        while not state.is_terminal():
            mover = player if state.current_player() == own else opponent
            odds = uniform(state) if state.move_number() < opening else mover(state)
            state.apply_action(rng.choices(range(len(odds)), odds.tolist())[0])
        returns.append(state.returns()[own])
    scores = (np.array(returns) + 1) / 2
    margin = 1.96 * scores.std(ddof=1) / games**0.5
    return Result(float(np.mean(scores > 0.5)), float(scores.mean()), float(margin))


def right_moves(player: Player, positions: Path) -> float:
    """A line has the columns played so far, a space and the right columns, all from 1."""
    rules, shares = pyspiel.load_game("connect_four"), []
    for played, right in map(str.split, positions.read_text().splitlines()):
        state = rules.new_initial_state()
        for column in played:
            state.apply_action(int(column) - 1)
        shares.append(player(state)[[int(column) - 1 for column in right]].sum())
    return float(np.mean(shares))
