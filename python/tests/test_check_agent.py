import re

import pytest

from support import FIRST_LEGAL, processes_in, python, start_bot


def check(cli, agent, *options, status):
    """What was said of each check, by its verdict."""
    before = set(cli.directory.iterdir())
    printed = cli.run("check-agent", agent, *options, status=status).stdout
    assert set(cli.directory.iterdir()) == before
    assert not processes_in(cli.directory)
    verdicts = {"ok": {}, "FAILED": {}, "skipped": {}}
    for verdict, name, why in re.findall(r"^(ok|FAILED|skipped) +([^:\n]+)(.*)", printed, re.M):
        verdicts[verdict][name] = why
    return verdicts


def flawed(*flaws):
    return python("python/tests/flawed_bot.py", *flaws)


def test_a_plain_bot_passes_and_is_asked_for_no_more(cli):
    verdicts = check(cli, cli.script(FIRST_LEGAL), status=0)
    offers = {"growing lanes", "truncation", "features", "policy", "saving", "network"}
    assert set(verdicts["skipped"]) == offers
    assert "the last message" in verdicts["ok"]


def test_the_example_keeps_its_promises(cli):
    verdicts = check(cli, python("examples/python/bot.py"), status=0)
    assert {"truncation", "policy", "saving"} <= set(verdicts["ok"])


def test_a_bot_need_not_use_its_seed(cli):
    verdicts = check(cli, flawed("unseeded"), "--game", "tic-tac-toe", status=0)
    assert {"policy", "saving"} <= set(verdicts["ok"])


@pytest.mark.parametrize(
    ("flaws", "failures"),
    [
        (
            ["squeezes", "needs sight", "one byte of mask", "ascii names", "forgets", "bad exit"],
            {
                "one lane": "shape ()",
                "blind play": "AttributeError",
                "masks of more than 8 actions": "illegal action 0",
                "hidden information": "AttributeError",
                "state names": "UnicodeEncodeError",
                "saving": "once restored",
                "the last message": "exit status: 3",
            },
        ),
        (
            ["few lanes", "seat 2 only", "no truncation", "four features", "no distribution"],
            {
                "many lanes": "shape (1000,)",
                "the other seat": "seat 1 failed",
                "truncation": "AssertionError",
                "features": "ValueError",
                "policy": "not a distribution",
            },
        ),
        (
            ["plain", "no mask", "no ends", "small keys", "the opponent's actions"],
            {
                "seats with different actions": "ValueError",
                "episode ends": "AssertionError",
                "masks": "illegal action",
                "masks of more than 8 actions": "illegal action",
                "turn-taking": "illegal action",
                "large state keys": "IndexError",
                "state names": "IndexError",
            },
        ),
    ],
)
def test_each_flaw_fails_its_own_check_alone(cli, flaws, failures):
    failed = check(cli, flawed(*flaws), status=1)["FAILED"]
    assert failed.keys() == failures.keys()
    assert all(failures[name] in failed[name] for name in failures), failed


@pytest.mark.parametrize(
    ("agent", "name", "why"),
    [
        (flawed("skewed policy"), "policy", "its policy promised about"),
        (flawed("pure policy"), "policy", "gave probability 0"),
        (flawed("asking draws"), "policy", "changes what it plays"),
        (flawed("plain", "lingers"), "the last message", "had not exited"),
        (python("python/tests/raw_agent.py", "bad-network"), "network", "not a safetensors file"),
        (python("python/tests/raw_agent.py", "early-exit"), "hello", "exited before it connected"),
    ],
    ids=["skewed", "pure", "asking", "lingers", "network", "hello"],
)
def test_a_broken_promise_is_named(cli, agent, name, why):
    failed = check(cli, agent, "--game", "rps", "--deadline", "5s", status=1)["FAILED"]
    assert list(failed) == [name]
    assert why in failed[name]


def test_the_last_tick_needs_an_answer(cli):
    agent = python("python/tests/raw_agent.py", "no-last-act")
    assert "last tick" in check(cli, agent, "--game", "rps", status=1)["FAILED"]["one lane"]


def test_a_remote_bot_dials_in_for_each_match(cli, address):
    cli.script(FIRST_LEGAL + "while True:\n    sparring.play(Bot())\n")
    checker = cli.start("check-agent", "remote", "--listen", address, SPARRING_TOKEN_2="two")
    start_bot(cli, address)
    assert "ok       turn-taking" in cli.wait(checker).stdout
