"""Runs whose game comes from workers: how they share it, fail, and are resumed."""

import json
import os
import re

import pytest

from simulators import command, game
from support import FIRST_LEGAL, eventually, start_bot

SMALL = ["--lanes", 30, "--steps", 9000, "--in-process"]
FIGURES = ["nash_conv_lower_bound", "nash_conv_lower_bound_low", "value_estimate"]


def result(cli, run):
    """The policies and the estimates, which must be the same however a run came to them."""
    folder = cli.directory / run
    summary = json.loads((folder / "summary.json").read_text())
    lines = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
    assert summary["status"] == "finished" and summary["nash_conv"] is None
    assert lines[-1].items() <= summary.items()
    policies = [(folder / f"policy-{seat}.json").read_text() for seat in (1, 2)]
    return policies, [line["steps"] for line in lines], [lines[-1][name] for name in FIGURES]


@pytest.fixture
def unbroken(cli):
    cli.run("run", game("Walk"), *SMALL, "--out", "unbroken")
    return result(cli, "unbroken")


def test_the_result_depends_on_the_seed_but_not_on_the_number_of_workers(cli, unbroken):
    cli.run("run", game("Walk"), *SMALL, "--workers", 4, "--out", "four")
    cli.run("run", game("Walk"), *SMALL, "--seed", 1, "--out", "other")
    assert result(cli, "four") == unbroken != result(cli, "other")


def test_a_run_that_is_extended_by_more_workers_equals_an_unbroken_one(cli, unbroken):
    cli.run("run", game("Walk"), "--lanes", 30, "--steps", 4000, "--out", "run")
    config = cli.directory / "run/config.toml"
    config.write_text(config.read_text().replace("workers = 1", "workers = 2"))
    cli.run("resume", "run", "--steps", 9000)
    assert result(cli, "run") == unbroken


def test_lanes_that_do_not_replay_begin_afresh(cli):
    cli.run("run", game("Unseeded"), *SMALL, "--out", "run")
    assert cli.json("resume", "run", "--steps", 12000)["steps"] == 12000


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", r"worker 2 disconnected: its process ended \(signal: 9"),
        ("freeze", r"worker 2 was too slow"),
        ("garbage", r"worker 2 failed: the reward in lane \d+ is NaN"),
        ("raise", r"worker 2 failed: .*step \d+ of an episode in lane \d+.*KeyError: 'a bug'"),
    ],
)
def test_a_failing_worker_is_named_and_the_run_can_be_resumed(cli, unbroken, fault, message):
    options = [*SMALL, "--workers", 2, "--deadline", "3s", "--checkpoint-every", "10ms"]
    failure = {"FAULT": fault, "FAULT_AFTER": "4000", "FAULT_WORKER": "2"}
    ended = cli.run("run", game("Failing"), *options, "--out", "run", status=1, **failure)
    assert re.search(message, ended.stderr), ended.stderr
    cli.run("resume", "run")
    assert result(cli, "run") == unbroken


@pytest.mark.parametrize(
    ("simulator", "message"),
    [
        ("Missing", "worker 1 failed: it exited before it connected"),
        ("Amnesic", 'other legal actions than before in state "somewhere"'),
    ],
)
def test_a_worker_that_offers_no_game_is_named(cli, simulator, message):
    assert message in cli.run("run", game(simulator), *SMALL, status=1).stderr


def test_a_game_that_the_server_can_not_take_is_refused(cli):
    assert 'the action "heads" twice' in cli.run("run", game("Stuttering"), status=2).stderr


@pytest.mark.parametrize("simulator", ["Unfit", "Failing"], ids=["before the run", "during it"])
def test_a_refusal_is_said_once_and_without_a_traceback(cli, simulator):
    bot = "--p2", cli.script(FIRST_LEGAL)
    process = cli.start("run", game(simulator), *SMALL, *bot, FAULT="refuse", FAULT_AFTER="100")
    said = process.communicate()[1]
    assert process.returncode and said.count("the walk has no path") == 1, said
    assert "Traceback" not in said and "Unsuitable" not in said


def test_a_bug_in_a_simulator_shows_its_traceback(cli):
    ended = cli.run("run", game("Failing"), *SMALL, status=1, FAULT="raise", FAULT_AFTER="100")
    assert 'raise KeyError("a bug")' in ended.stderr


def test_a_replacement_waits_for_the_place_of_a_frozen_worker(cli, address):
    options = [*SMALL, "--listen", address, "--patience", "60s", "--deadline", "3s"]
    server = cli.start("run", "remote", *options, SPARRING_TOKEN_WORKERS="secret")
    dial = {"SPARRING_ADDRESS": address, "SPARRING_TOKEN": "secret"}
    frozen = cli.spawn(*command("Failing"), **dial, FAULT="freeze", FAULT_AFTER="100")
    os.waitpid(frozen.pid, os.WUNTRACED)
    cli.wait(cli.spawn(*command("Walk"), **dial))
    cli.wait(server)


def test_workers_and_bots_exit_130_when_the_server_is_terminated(cli, address):
    options = "--p2=remote", "--listen", address, "--lanes=4", "--steps=1G", "--out=run"
    tokens = {"SPARRING_TOKEN_WORKERS": "secret", "SPARRING_TOKEN_2": "two"}
    server = cli.start("run", "remote", *options, "--checkpoint-every=10ms", **tokens)
    worker = cli.spawn(*command("Walk"), SPARRING_ADDRESS=address, SPARRING_TOKEN="secret")
    cli.script(FIRST_LEGAL)
    bot = start_bot(cli, address)
    eventually((cli.directory / "run/checkpoint/state").exists)
    server.terminate()
    for process in worker, bot:
        assert "Traceback" not in cli.wait(process, 130).stderr


def test_too_many_states_stop_the_run_with_its_results_kept(cli):
    options = *SMALL, "--p1=fsp:model=table", "--max-states", 500, "--out", "run"
    ended = cli.run("run", game("Boundless"), *options, status=1)
    assert "more states than --max-states allows" in ended.stderr
    assert 500 < len(json.loads((cli.directory / "run/policy-1.json").read_text())["policy"]) < 600


def test_an_interrupted_estimate_loses_nothing_and_is_made_on_resuming(cli):
    options = [*SMALL, "--estimate-steps", "60k"]
    interrupt = {"FAULT": "interrupt", "FAULT_AFTER": "25000"}
    cli.run("run", game("Walk"), *options, "--out", "unbroken")
    ended = cli.run(
        "run", game("Failing"), *options, "--out", "run", "--json", status=130, **interrupt
    )
    summary = json.loads(ended.stdout)
    assert summary["steps"] == 9000 and "nash_conv_lower_bound" not in summary
    assert (cli.directory / "run/policy-1.json").read_text() == result(cli, "unbroken")[0][0]
    assert "inconclusive" in cli.json("resume", "run")
    assert result(cli, "run") == result(cli, "unbroken")


def test_where_states_repeat_even_a_network_is_answered_by_a_table(cli):
    agents = "--p1", "fsp:model=mlp", "--p2", "fixed:heads"
    summary = cli.json("run", game("Walk"), *SMALL, *agents, "--out", "run")
    assert (cli.directory / "run/response-2.json").exists()
    assert 0 < summary["nash_conv_lower_bound_low"] <= summary["nash_conv_lower_bound"] <= 2


def test_the_estimate_can_be_switched_off(cli):
    summary = cli.json("run", game("Walk"), *SMALL, "--estimate-steps", 0)
    assert summary["status"] == "finished" and "nash_conv_lower_bound" not in summary


@pytest.mark.parametrize("fails_after", ["4000", "16000"], ids=["in play", "in the estimate"])
def test_a_patient_server_goes_on_with_a_replacement(cli, address, unbroken, fails_after):
    options = [*SMALL, "--listen", address, "--patience", "60s", "--checkpoint-every", "10ms"]
    server = cli.start("run", "remote", *options, "--out", "run", SPARRING_TOKEN_WORKERS="secret")
    dial = {"SPARRING_ADDRESS": address, "SPARRING_TOKEN": "secret"}
    cli.wait(cli.spawn(*command("Failing"), **dial, FAULT="crash", FAULT_AFTER=fails_after), -9)
    assert "another game" in cli.wait(cli.spawn(*command("Detour"), **dial), 1).stderr
    cli.wait(cli.spawn(*command("Walk"), **dial))
    told = cli.wait(server).stderr
    assert "worker 1 disconnected" in told and "secret" not in told
    assert result(cli, "run") == unbroken


def test_remote_workers_need_the_token_that_the_server_prints(cli, address, unbroken):
    server = cli.start("run", "remote", *SMALL, "--workers", 2, "--listen", address, "--out", "run")
    token = next(m[1] for line in server.stderr if (m := re.search(r"SPARRING_TOKEN=(\w+)", line)))
    stranger, *workers = (
        cli.spawn(*command("Walk"), SPARRING_ADDRESS=address, SPARRING_TOKEN=offered)
        for offered in ["guess", token]
    )
    assert "wrong token" in cli.wait(stranger, 1).stderr
    workers.append(cli.spawn(*command("Walk"), SPARRING_ADDRESS=address, SPARRING_TOKEN=token))
    for process in [*workers, server]:
        cli.wait(process)
    assert result(cli, "run") == unbroken


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--discount", 1], "a discount of 1 is refused"),
        (["--p2", "fixed:edge"], "has no action `edge`"),
        (["--workers", 2, "--lanes", 1], "2 workers can't share 1 lanes"),
    ],
)
def test_settings_that_do_not_suit_the_workers_game_are_refused(cli, options, message):
    assert message in cli.run("run", game("Walk"), *options, status=2).stderr


def test_a_run_is_not_resumed_in_another_game(cli):
    cli.run("run", game("Walk"), *SMALL, "--out", "run")
    config = cli.directory / "run/config.toml"
    config.write_text(config.read_text().replace(" Walk", " Detour"))
    assert "has changed" in cli.run("resume", "run", "--steps", "20k", status=2).stderr
