"""`match` and `exploit` with agents and games in Python, and slow bots in every command."""

import json
import signal
import sys

import pytest

from support import FIRST_LEGAL, eventually, processes_in

BOT = """
import sys, time, numpy as np, sparring

class Bot:
    def welcome(self, match):
        self.rng = np.random.default_rng(0 if "one seed" in sys.argv else match.seed)

    def act(self, obs):
        with open("rows", "a") as log:
            print(len(obs), file=log)
        if "slow" in sys.argv:
            time.sleep(0.005 * len(obs))
        if "slow to begin" in sys.argv and not hasattr(self, "warm"):
            self.warm = time.sleep(2.5)
        if "stalls" in sys.argv:
            time.sleep(600)
        if "crashes" in sys.argv:
            raise RuntimeError("out of ideas")
        allowed = obs.legal | ("cheats" in sys.argv)
        return np.argmax(allowed * self.rng.random(allowed.shape), axis=1)

sparring.play(Bot())
"""
# The higher bid gets 1 and the other 0. A coin decides between equal ones.
AUCTION = """
import random, sparring

class Auction(sparring.Simulator):
    game, discount, constant_sum = "auction", 1, 1
    actions = ["low", "high"], ["low", "high"]

    def reset(self, seed):
        self.coin = random.Random(seed).random() < 0.5

    def state(self):
        return "start"

    def step(self, one, two):
        return float(self.coin if one == two else one > two), sparring.Outcome.ENDED

sparring.simulate(Auction)
"""


def bot(cli, flaw=""):
    return f"{cli.script(BOT)} '{flaw}'"


def rows(cli):
    return [int(line) for line in (cli.directory / "rows").read_text().split()]


def test_agents_that_crash_stall_or_cheat_are_counted_and_the_rest_go_on(cli):
    flawed = [f"{flaw}={bot(cli, flaw)}" for flaw in ("crashes", "stalls", "cheats")]
    agents = "uniform", f"sound={bot(cli)}", *flawed
    found = cli.json("match", "tic-tac-toe", *agents, "--games=20", "--deadline=1s")
    assert [pair["games"] for pair in found["pairs"]] == [20] + [0] * 9
    causes = {pair["b"]: pair["failure"] for pair in found["pairs"][1:4]}
    for name, words in {
        "crashes": "out of ideas",
        "stalls": "too slow",
        "cheats": "illegal",
    }.items():
        assert causes[name]["agent"] == name and words in causes[name]["cause"]
    assert [agent["failures"] > 0 for agent in found["agents"]] == [False, False, True, True, True]
    assert not processes_in(cli.directory)


def test_a_failed_block_is_tried_again_and_an_edited_bot_is_another_agent(cli):
    needy = cli.script(BOT.replace("class Bot", 'open("weights")\nclass Bot'))
    command = "match", "rps", needy, "uniform", "--out=out"
    cli.run(*command, status=1)
    (cli.directory / "weights").touch()
    assert cli.json("resume", "out")["pairs"][0]["games"] == 1000
    cli.script(FIRST_LEGAL)
    assert "a script is changed" in cli.run(*command, status=2).stderr


def test_a_slow_bot_passes_the_check_of_many_lanes(cli):
    check = cli.start("check-agent", bot(cli, "slow"))
    assert "FAILED" not in next(line for line in check.stdout if "many lanes" in line)


def test_a_bot_that_ignores_its_seed_gives_one_block_of_evidence(cli):
    (pair,) = cli.json("match", "tic-tac-toe", bot(cli, "one seed"), "equilibrium")["pairs"]
    assert pair["repeats"] and pair["counted_games"] == 128


def test_a_live_game_is_played_with_the_same_luck_and_judged_by_its_constant_sum(cli):
    game = cli.script(AUCTION, "game.py")
    found = cli.json(
        "match", game, "fixed:low", "fixed:low", "fixed:high", "--games=200", "--workers=2"
    )
    tosses, outbid, _ = found["pairs"]
    assert (tosses["wins"], tosses["losses"], tosses["mean"]) == (100, 100, 0)
    assert (outbid["losses"], outbid["mean"]) == (200, -0.5)


def test_openings_and_endless_play_in_a_live_game(cli):
    game, first = (
        f"exec:{sys.executable} -m sparring openspiel tic_tac_toe",
        cli.script(FIRST_LEGAL),
    )
    (pair,) = cli.json("match", game, first, first, "--games=400", "--openings=1")["pairs"]
    assert pair["counted_games"] == 2 * 9
    endless = AUCTION.replace("ENDED", "CONTINUED").replace('"auction", 1, 1', '"auction", 0.5, 2')
    (pair,) = cli.json("match", cli.script(endless, "game.py"), "fixed:high", "fixed:low")["pairs"]
    assert pair["games"] == 1000 and pair["mean"] == pytest.approx(1, abs=1e-3)


def test_a_remote_agent_takes_both_seats(cli, address):
    tokens = {"SPARRING_TOKEN_1": "1", "SPARRING_TOKEN_2": "2"}
    server = cli.start(
        "match", "rps", "remote", "fixed:paper", "--listen", address, "--json", **tokens
    )
    cli.script(FIRST_LEGAL)
    bots = [
        cli.spawn(
            sys.executable,
            "bot.py",
            SPARRING_ADDRESS=address,
            SPARRING_SEAT=seat,
            SPARRING_TOKEN=seat,
        )
        for seat in "12"
    ]
    assert json.loads(cli.wait(server).stdout)["pairs"][0]["losses"] == 1000
    for process in bots:
        cli.wait(process)


def test_a_match_with_a_slow_bot_plays_about_its_games_and_resumes(cli):
    match = cli.start(
        "match", "tic-tac-toe", bot(cli, "slow"), "uniform", "--games=100", "--out=out"
    )
    log = cli.directory / "out/games.jsonl"
    eventually(lambda: log.exists() and log.read_text().count("\n") > 1)
    match.send_signal(signal.SIGINT)
    assert "sparring resume out" in cli.wait(match, 130).stderr
    assert cli.json("resume", "out")["pairs"][0]["games"] == 100
    assert sum(rows(cli)) < 1.25 * 9 * 100


@pytest.mark.parametrize("command", [("run", "tic-tac-toe", "--p2"), ("exploit", "tic-tac-toe")])
def test_a_slow_bot_plays_about_the_steps_that_were_asked_for(cli, command):
    cli.run(*command, bot(cli, "slow"), "--steps=1000")
    assert 800 < sum(rows(cli)) < 1200


def test_a_slow_bot_gets_defaults_that_suit_it(cli):
    run = cli.start("run", "tic-tac-toe", "--p2", bot(cli, "slow"), "--out=run")
    assert "a step, so the run has" in next(line for line in run.stderr if "seat 2" in line)
    run.send_signal(signal.SIGINT)
    cli.wait(run, 130)
    config = (cli.directory / "run/config.toml").read_text().splitlines()
    settings = dict(line.split(" = ") for line in config)
    assert int(settings["lanes"]) <= 32 and int(settings["steps"]) <= 10_000


def test_a_bot_that_is_only_slow_to_begin_keeps_the_usual_lanes(cli):
    found = cli.json("run", "rps", "--p2", bot(cli, "slow to begin"), "--steps=5M")
    assert (
        rows(cli)[-1] == 16_384
        and found["wins"] + found["draws"] + found["losses"] == found["steps"]
    )


def test_a_black_box_in_leduc_poker_is_exploited_nearly_in_full(cli):
    # OpenSpiel gives uniform play a NashConv of 4.7472.
    found = cli.json("exploit", "leduc-poker", bot(cli), "--steps=1M", "--out=out")
    most = cli.json("eval", "leduc-poker", "out", "uniform")["value"]
    least = cli.json("eval", "leduc-poker", "uniform", "out")["value"]
    assert 0.95 * 4.7472 < most - least < 4.7473
    assert found["nash_conv_lower_bound"] == pytest.approx(most - least, rel=0.03)
