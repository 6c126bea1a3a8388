"""An environment is learned, scored and exported as its own library plays it."""

import json
import random
import shlex
import sys

import pytest

import environments
from sparring import Outcome, Unsuitable, load_policy
from sparring.pettingzoo import export, registered, remember, simulator, view
from sparring.simulator import choices, views_of


def begun(name, **options):
    env = registered(name) if "_v" in name else getattr(environments, name)()
    game = simulator(env, **options)
    game.reset(0)
    return game


def worker(name, *options):
    return "exec:" + shlex.join([sys.executable, "-m", "sparring", "pettingzoo", name, *options])


def solve(cli, name):
    file = export(getattr(environments, name)(), discount=1)
    (cli.directory / "game.json").write_text(json.dumps(file))
    return cli.json("solve", "game.json", "--out", "solved")["value"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Pennies", 1),
        ("Ambush", 1),
        ("PrivateMask", 1),
        ("Harvest", 5),
        ("Countdown", 5),
        ("EmptyAtTheEnd", 5),
        ("Prize", 0.5),
        ("FromOne", 1),
        ("TwoLevers", 0),
        ("SpacesAfterReset", 1),
        ("InTurns", -1),
        ("BoardNumber", -1),
        ("StaleRewards", -3),
        ("OnlyLast", -3),
        ("Envelope", 3),
        ("converted", 3),
    ],
)
def test_an_export_has_the_environments_value(cli, name, value):
    assert solve(cli, name) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "additions"),
    [
        ("DiceRace", ""),
        ("TimedRace", "the clock"),
        ("Countdown", "the clock"),
        ("Cue", "the moves so far"),
        ("Deal", "the moves so far"),
        ("Hands", "the moves so far"),
        ("LateDeal", "the moves so far"),
        ("OpenDeal", ""),
        ("MaskedOpenDeal", ""),
        ("CueInNoise", "the moves so far"),
        ("connect_four_v3", ""),
        ("rps_v2", "the clock"),
    ],
)
def test_play_finds_what_observations_leave_out(name, additions):
    assert begun(name).naming.additions() == additions


@pytest.mark.parametrize(
    "name", ["tictactoe_v3", "rps_v2", "leduc_holdem_v4", "Countdown", "Harvest", "TwoLevers"]
)
def test_skimmed_steps_lead_where_ordinary_ones_do(name):
    plain, skimmed, rng = begun(name), begun(name), random.Random(0)
    for seed in range(100):
        plain.reset(seed)
        skimmed.reset(seed)
        outcome = Outcome.CONTINUED
        while not outcome:
            assert skimmed.legal() == plain.legal()
            joint = [rng.choice(legal) for legal in choices(plain)]
            reward, outcome = plain.step(*joint)
            if rng.random() < 0.7:
                assert skimmed.skim(*joint) == outcome
            else:
                assert skimmed.step(*joint) == (reward, outcome)
                assert outcome or views_of(skimmed) == views_of(plain)


def test_a_seat_is_shown_nothing_of_the_others_observation():
    shown = set()
    for commitment in 0, 1:
        game = begun("Ambush")
        game.step(0, commitment)
        shown.add((views_of(game)[0], tuple(game.view_features(1))))
    assert len(shown) == 1 and "hidden information" in game.game_note


def test_the_user_may_state_what_kind_of_game_it_is():
    assert not begun("Ambush", information="perfect").hides_information()
    assert begun("Pennies", information="hidden").hides_information()
    assert begun("Envelope", moves="turns").legal()[1] == ()


def test_an_observation_that_would_pass_for_another_is_refused():
    with pytest.raises(Unsuitable, match="observes -1, which is not in its observation_space"):
        begun("MinusOne")


def test_agents_with_unequal_spaces_have_as_many_features():
    game = begun("UnequalSpaces", time_limit="ignore")
    assert list(game.features()) == [0, 0, 1, 0, 0, 0, 0, 0, 1, 0]
    game.step(1, 0)
    assert list(game.features()) == [0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


def test_a_misspelt_option_is_refused():
    with pytest.raises(Unsuitable, match="no option `infomation`"):
        begun("Pennies", infomation="hidden")
    with pytest.raises(Unsuitable, match="'keep' or 'ignore', and not 'drop'"):
        begun("Pennies", time_limit="drop")


def test_a_secret_that_shows_only_during_the_run_stops_it(cli):
    said = cli.run("run", worker("environments:LateAmbush"), "--steps", "50k", status=1).stderr
    assert said.count("--information hidden") == 1 and "Traceback" not in said


def test_a_time_limit_is_dropped_where_the_discount_makes_it_negligible():
    game = begun("RepeatedPennies", discount=0.01)
    assert [game.step(0, 0)[1] for _ in range(3)][-1] == Outcome.TRUNCATED
    assert "@" not in game.state()


def test_the_successor_of_a_time_limit_has_the_true_mover():
    game = begun("DeadsFirst", time_limit="ignore")
    assert game.step(1, 0)[1] == Outcome.TRUNCATED and game.legal() == ((), (0, 1))


def test_a_constant_sum_is_accepted_only_where_it_changes_nothing():
    assert begun("Prize").discount == 1
    with pytest.raises(Unsuitable, match="use a discount of 1"):
        begun("Prize", discount=0.9)
    with pytest.raises(Unsuitable, match="add up to 0 in one episode and to 1 in another"):
        begun("PrizeOrNothing")


def test_the_discount_is_fixed_only_where_the_reading_rests_on_it():
    assert begun("Prize").fixed_discount
    assert begun("RepeatedPennies", discount=0.01).fixed_discount
    assert not begun("RepeatedPennies", discount=0.01, time_limit="ignore").fixed_discount
    assert not begun("RepeatedPennies").fixed_discount
    assert not begun("PrizeAtOnce").fixed_discount


@pytest.mark.parametrize("name", ["DiceRace", "Safe"])
def test_an_environment_with_chance_is_not_exported(name):
    with pytest.raises(Unsuitable, match="has chance"):
        export(getattr(environments, name)())


def test_a_policy_that_goes_by_the_clock_needs_an_environment_that_remembers(cli):
    solve(cli, "Harvest")
    policy, bare = load_policy(cli.directory / "solved/policy-1.json"), environments.Harvest()
    with pytest.raises(Unsuitable, match="remember"):
        policy.act(view(bare, *bare.reset()))
    env, earned = remember(bare, discount=1), 0
    env.reset()
    while env.agents:
        earned += env.step({"east": policy.act(view(env)), "west": 0})[1]["east"]
    assert earned == 5


def test_a_policy_gives_actions_as_the_environment_takes_them(cli):
    solve(cli, "TwoLevers")
    env = environments.TwoLevers()
    action = load_policy(cli.directory / "solved/policy-2.json").act(view(env, *env.reset()))
    assert env.action_space("west").contains(action) and action[1] == 2


def test_a_live_run_says_what_it_found_and_reports_in_the_environments_words(cli):
    ran = cli.run("run", worker("environments:InTurns"), "--steps", "5k", "--out", "run")
    report = (cli.directory / "run/report.html").read_text()
    assert "turns with perfect information" in ran.stdout + ran.stderr
    assert "west" in report and "east has played" in report


def test_a_discount_that_the_reading_rests_on_is_not_replaced(cli):
    refused = cli.run("run", worker("environments:Prize"), "--discount", "0.5", status=2)
    assert "give --discount 0.5 to the simulator's own command" in refused.stderr


def test_a_hidden_move_is_learned_live(cli):
    game = worker("environments:Ambush", "--discount", "1")
    assert cli.json("run", game, "--steps", "60k")["value_estimate"] == pytest.approx(1, abs=0.3)


def test_a_deal_that_alternates_is_scored_from_both_sides(cli):
    game = worker("environments:Alternating", "--discount", "1", "--information", "hidden")
    assert cli.json("run", game, "--steps", "10k")["value_estimate"] == pytest.approx(0, abs=0.3)


def test_a_card_game_is_learned_and_played_in_its_own_loop(cli):
    options = "--steps", "12k", "--lanes", 64, "--estimate-steps", 0, "--out", "run"
    cli.run("run", worker("leduc_holdem_v4"), *options)
    policy = load_policy(cli.directory / "run/policy-1.json")
    env, known, earned = remember(registered("leduc_holdem_v4")), [], 0
    for seed in range(600):
        env.reset(seed=seed)
        env.action_space("player_1").seed(seed)
        for agent in env.agent_iter():
            observation, reward, over, _, _ = env.last()
            if agent == "player_0":
                earned += reward
                known += [] if over else [view(env) in policy]
                env.step(None if over else policy.act(view(env)))
            else:
                mask = observation["action_mask"]
                env.step(None if over else env.action_space(agent).sample(mask))
    assert sum(known) > 0.95 * len(known) and earned / 600 > 0.2
