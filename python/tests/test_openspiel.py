"""OpenSpiel's games as simulators and as files, and the traps in them."""

import json
import random
import sys
from dataclasses import replace

import pyspiel
import pytest

from sparring import Outcome, Unsuitable, load_policy
from sparring.export import game_file
from sparring.openspiel import export, simulator, view
from sparring.openspiel.reading import read
from sparring.openspiel.tree import source
from sparring.simulator import choices, views_of
from sparring.study.naming import Naming

STAND = 4


def wander(spec, steps):
    """The simulator, before each step of random play."""
    game, rng = simulator(spec), random.Random(1)
    game.reset(0)
    for step in range(steps):
        yield game
        if game.step(*map(rng.choice, choices(game)))[1] != Outcome.CONTINUED:
            game.reset(step)


def test_a_horizon_is_part_of_the_game_and_ends_it():
    # Placing the ball is the first of the horizon's moves.
    game = simulator("markov_soccer(horizon=4)")
    game.reset(0)
    results = [(game.state(), game.step(STAND, STAND)[1]) for _ in range(3)]
    assert len({name for name, _ in results}) == 3 and results[-1][1] == Outcome.ENDED


def test_a_horizon_that_is_ignored_truncates_and_leaves_a_state_to_go_on_from():
    game = simulator("markov_soccer(horizon=4)", time_limit="ignore")
    game.reset(0)
    first = game.state()
    outcomes = [game.step(STAND, STAND)[1] for _ in range(3)]
    assert outcomes == [Outcome.CONTINUED, Outcome.CONTINUED, Outcome.TRUNCATED]
    assert game.state() == first and len(game.legal()[0]) == 5


@pytest.mark.parametrize(
    ("spec", "additions"),
    [
        ("oshi_zumo(coins=4,size=2)", "the clock"),
        ("quoridor(board_size=3)", "the clock"),
        ("einstein_wurfelt_nicht", "the legal actions"),
        ("go(board_size=9)", "the moves so far"),
        ("oware(num_houses_per_player=4)", "the moves so far"),
        ("checkers", "the moves so far"),
        ("chess", "the moves so far"),
        ("connect_four", ""),
        ("markov_soccer", ""),
        ("oshi_zumo(coins=10,size=2,min_bid=1)", ""),
    ],
)
def test_names_hold_what_the_string_leaves_out_and_no_more(spec, additions):
    assert simulator(spec).naming.additions() == additions


def worst_case(policy, state):
    """Seat 1's value with this policy, in OpenSpiel's own game, against the best reply."""
    if state.is_terminal():
        return state.returns()[0]
    if state.current_player() == 1:
        return min(worst_case(policy, state.child(a)) for a in state.legal_actions())
    odds = policy.probabilities(view(state))
    if state.current_player() == 0:
        return sum(p * worst_case(policy, state.child(a)) for a, p in odds.items() if p)

    def after(one, two):
        child = state.clone()
        child.apply_actions([one, two])
        return worst_case(policy, child)

    replies = state.legal_actions(1)
    return min(sum(p * after(a, b) for a, p in odds.items() if p) for b in replies)


@pytest.mark.parametrize("spec", ["go(board_size=2,komi=1.5)", "oshi_zumo(coins=3,horizon=5)"])
def test_the_solution_of_an_export_gets_its_value_in_the_librarys_own_game(cli, spec):
    (cli.directory / "game.json").write_text(json.dumps(export(spec)))
    value = cli.json("solve", "game.json", "--out", "solved")["value"]
    policy = load_policy(cli.directory / "solved/policy-1.json")
    start = pyspiel.load_game(spec).new_initial_state()
    assert worst_case(policy, start) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "suffix"),
    [("go(board_size=2,komi=1.5)", "#"), ("oshi_zumo(coins=2,size=1,horizon=40)", "@")],
)
def test_an_export_tells_states_apart_that_the_probe_did_not(spec, suffix):
    misread = replace(read(spec), naming=Naming.PLAIN)
    assert all(suffix in name[-34:] for name in game_file(source(misread))["states"])


@pytest.mark.parametrize("spec", ["leduc_poker", "goofspiel(imp_info=true)", "python_kuhn_poker"])
def test_a_view_is_openspiels_information_state(spec):
    for game in wander(spec, 100):
        for player, name in enumerate(views_of(game)):
            acts = game.node.legal_actions(player)
            assert name == (game.node.information_state_string(player) if acts else "waiting")


@pytest.mark.parametrize("spec", ["phantom_go(board_size=3)", "gin_rummy"])
def test_a_seat_remembers_where_the_library_gives_no_information_state(spec):
    for game in wander(spec, 60):
        assert views_of(view(game.node)) == views_of(game)


def test_a_full_board_is_an_end_though_it_comes_at_the_longest_game():
    game = simulator("tic_tac_toe")
    game.reset(0)
    results = [game.step(cell, cell) for cell in [0, 1, 2, 4, 3, 5, 7, 6, 8]]
    assert results[-2:] == [(0, Outcome.CONTINUED), (0, Outcome.ENDED)]


def test_a_horizon_that_decides_the_winner_is_part_of_the_state():
    game = simulator("oshi_zumo(coins=9,horizon=2)")
    game.reset(0)
    first = game.state()
    assert game.step(0, 0) == (0, Outcome.CONTINUED) and game.state() != first
    assert game.step(1, 0) == (1, Outcome.ENDED)


def test_the_waiting_seat_has_exactly_one_action():
    for game in wander("tic_tac_toe", 50):
        mover = game.node.current_player()
        assert choices(game)[mover] == game.node.legal_actions()
        assert len(choices(game)[1 - mover]) == 1


@pytest.mark.parametrize(
    ("spec", "flawed"),
    [
        ("pig(winscore=10)", lambda node: tuple(node.observation_tensor(0))),
        ("laser_tag(zero_sum=true)", lambda node: tuple(node.observation_tensor(0))),
        ("dots_and_boxes", str),
    ],
)
def test_names_and_features_tell_apart_what_the_library_does_not(spec, flawed):
    """What matters is the mover and, in laser tag, the way that each player faces."""
    seen = {
        (flawed(g.node), (str(g.node), g.node.current_player()), g.state(), tuple(g.features()))
        for g in wander(spec, 4000)
    }
    theirs, truths, names, features = (len(set(column)) for column in zip(*seen, strict=True))
    assert theirs < truths == names
    assert len({(name, features) for *_, name, features in seen}) == features


def test_chance_is_drawn_as_the_game_says():
    game, busts = simulator("pig"), 0
    for seed in range(3000):
        game.reset(seed)
        game.step(0, 0)
        busts += game.node.current_player()
    assert busts == pytest.approx(500, abs=70)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("matrix_pd", "not zero-sum"),
        ("pig(players=3)", "3 players"),
        ("socker", "no game `socker`"),
        ("pig(sides=3)", "sides"),
    ],
)
def test_what_is_no_zero_sum_game_for_two_is_refused(spec, message):
    with pytest.raises(Unsuitable, match=message):
        simulator(spec)


@pytest.mark.parametrize(
    ("spec", "discount", "states", "uniform_nash_conv"),
    [
        ("markov_soccer", 0.9, 1444, 1.2480988544),
        ("oshi_zumo(coins=10,size=2,min_bid=1)", 1, 290, 1.9180731922),
        ("tic_tac_toe", 1, 4520, 1.9196593915),
        ("matrix_brps", 1, 1, 16.6666666667),
    ],
)
def test_an_exported_game_is_exact_and_has_the_live_names(
    cli, spec, discount, states, uniform_nash_conv
):
    file = export(spec, discount=discount)
    (cli.directory / "game.json").write_text(json.dumps(file))
    assert len(file["states"]) == states
    found = cli.json("eval", "game.json", "uniform", "uniform")
    assert found["nash_conv"] == pytest.approx(uniform_nash_conv, abs=1e-9)
    for game in wander(spec, 200):
        legal = [[game.actions[seat][a] for a in choices(game)[seat]] for seat in (0, 1)]
        assert file["states"][game.state()]["actions"] == legal


def test_a_large_game_is_not_exported(monkeypatch):
    monkeypatch.setattr("sparring.export.MAX_STATES", 1000)
    with pytest.raises(Unsuitable, match="more than 1,000 states"):
        export("connect_four")


def test_a_view_of_ones_own_state_has_the_simulators_name():
    game, state = simulator("connect_four"), pyspiel.load_game("connect_four").new_initial_state()
    game.reset(0)
    game.step(3, 0)
    assert view(state.child(3)).state() == game.state() != view(state).state()


def test_the_command_line_says_why_a_game_is_refused(cli):
    worker = cli.spawn(sys.executable, "-m", "sparring", "openspiel", "pig(players=3)")
    assert cli.wait(worker, 2).stderr == "error: pig(players=3) has 3 players, and not two\n"
