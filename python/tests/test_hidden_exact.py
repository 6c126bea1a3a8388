"""Exact figures in games with hidden information, against OpenSpiel's own."""

import json
import random

import pyspiel
import pytest
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import nash_conv
from open_spiel.python.policy import TabularPolicy

# OpenSpiel's name of each game, and our names of its cards.
GAMES = {
    "kuhn-poker": ("kuhn_poker", ["J", "Q", "K"]),
    "leduc-poker": ("leduc_poker", ["Js", "Jh", "Qs", "Qh", "Ks", "Kh"]),
}


def action_name(game, earlier, action):
    if game == "leduc-poker":
        return ["fold", "call", "raise"][action]
    return (["fold", "call"] if "raise" in earlier else ["call", "raise"])[action]


def our_names(game, state):
    """Of the mover's view, and of its legal actions."""
    cards, history = GAMES[game][1], state.full_history()
    words = [cards[history[state.current_player()].action]]
    for move in history[2:]:
        dealt = move.player == pyspiel.PlayerId.CHANCE
        words.append(f"/ {cards[move.action]}" if dealt else action_name(game, words, move.action))
    return " ".join(words), {a: action_name(game, words, a) for a in state.legal_actions()}


@pytest.mark.parametrize("game", GAMES)
def test_a_lopsided_policy_has_the_figures_that_openspiel_gives_it(cli, game):
    theirs, rng = pyspiel.load_game(GAMES[game][0]), random.Random(1)
    policy, ours = TabularPolicy(theirs), [{}, {}]
    for state, row in zip(policy.states, policy.action_probability_array, strict=True):
        view, actions = our_names(game, state)
        row[list(actions)] = [rng.random() ** 4 for _ in actions]
        row /= row.sum()
        ours[state.current_player()][view] = {name: row[a] for a, name in actions.items()}
    for seat, views in enumerate(ours, 1):
        file = {"version": 1, "seat": seat, "otherwise": "uniform", "policy": views}
        (cli.directory / f"{seat}.json").write_text(json.dumps(file))

    found = cli.json("eval", game, "1.json", "2.json")
    value = policy_value(theirs.new_initial_state(), [policy, policy])[0]
    assert found["nash_conv"] == pytest.approx(nash_conv(theirs, policy), abs=1e-9)
    assert found["value"] == pytest.approx(value, abs=1e-9)
