"""The examples learn their games, live from the real packages."""

import json
import re
import sys

import pytest

from conftest import ROOT
from sparring.openspiel import export
from support import python

SOCCER = "examples/python/openspiel_soccer.py"
TICTACTOE = "examples/python/pettingzoo_tictactoe.py"
CONNECT_FOUR = "examples/python/pettingzoo_connect_four.py"
# Found by OpenSpiel's own best response.
UNIFORM_SOCCER = 1.2480988544


def against_random(cli, example, policy):
    """The games that were won, drawn and lost, of 1,000."""
    said = cli.wait(cli.spawn(sys.executable, ROOT / example, policy)).stdout
    return [int(games) for games in re.findall(r"\d+", said)]


@pytest.fixture
def exact(cli):
    (cli.directory / "soccer.json").write_text(json.dumps(export("markov_soccer", discount=0.9)))
    return lambda one, two: cli.json("eval", "soccer.json", one, two)


def test_soccer_is_learned(cli, exact):
    options = ["--steps", "200k", "--estimate-steps", 0, "--workers", 2, "--out", "run"]
    cli.run("run", python(SOCCER), *options)
    assert exact("run/policy-1.json", "run/policy-2.json")["nash_conv"] < UNIFORM_SOCCER / 3
    won, _, lost = against_random(cli, SOCCER, "run/policy-2.json")
    assert won > 5 * lost


def test_the_lower_bound_of_uniform_soccer_is_close_and_honest(cli, exact):
    options = ["--steps=256", "--lanes=256", "--estimate-steps=400k", "--workers=2", "--out=run"]
    found = cli.json("run", python(SOCCER), "--p1", "uniform", "--p2", "uniform", *options)
    assert found["nash_conv"] is None and found["value"] is None
    assert found["nash_conv_lower_bound"] == pytest.approx(UNIFORM_SOCCER, rel=0.05)
    most = exact("run/response-1.json", "uniform")["value"]
    least = exact("uniform", "run/response-2.json")["value"]
    # A 95% interval misses one seed in 20, so this allows three standard errors.
    error = (found["nash_conv_lower_bound_high"] - found["nash_conv_lower_bound_low"]) / 4
    assert found["nash_conv_lower_bound"] == pytest.approx(most - least, abs=3 * error)
    assert found["value_estimate_low"] < 0 < found["value_estimate_high"]


def test_tictactoe_is_learned(cli):
    options = ["--steps", "150k", "--estimate-steps", 0, "--workers", 2, "--out", "run"]
    cli.run("run", python(TICTACTOE), *options)
    # Random play wins 585 and loses 288 as the first player.
    won, _, lost = against_random(cli, TICTACTOE, "run/policy-1.json")
    assert won > 750 and lost < 120


def test_connect_four_is_learned_by_networks_without_being_told(cli):
    options = ["--steps", "60k", "--estimate-steps", 0, "--workers", 2, "--out", "run"]
    assert "fsp learns by a network" in cli.run("run", python(CONNECT_FOUR), *options).stderr
    # Random play wins about 555 as the first player, give or take 16.
    won, _, _ = against_random(cli, CONNECT_FOUR, "run/policy-1.safetensors")
    assert won > 850


def test_a_network_from_the_built_in_connect_four_plays_in_pettingzoo(cli):
    cli.run("run", "connect-four", "--steps", "300k", "--estimate-steps", 0, "--out", "run")
    won, _, _ = against_random(cli, CONNECT_FOUR, "run/policy-2.safetensors")
    assert won > 930
