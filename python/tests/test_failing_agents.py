import pytest

from support import FIRST_LEGAL, processes_in, python, start_bot


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ("illegal", 'played the illegal action 7 (no action has that id) in state "'),
        ("odd-column", "malformed message: `actions` has 15 bytes"),
        ("short-column", "malformed message: 7 actions for 8 lanes"),
        ("oversized", "larger than the limit"),
        ("garbage", "malformed message"),
        ("wrong-answer", "a PolicyAnswer, where an Act was due"),
        ("large-piece", "a Piece has 2097152 bytes"),
        ("long-figure", "256 bytes"),
        ("figure-of-two-lines", "control character"),
        ("long-failure", "failed: first"),
        ("crash", "disconnected"),
        ("early-exit", "exited before it connected (exit status: 3)"),
        ("freeze", "too slow"),
        ("deaf", "too slow"),
    ],
)
def test_a_failing_agent_ends_the_run_and_is_named(cli, flaw, words):
    # Any other fault must end the run without the help of the deadline, which outlasts the test.
    deadline = "2s" if words == "too slow" else "1h"
    agent = python("python/tests/raw_agent.py", flaw)
    settings = ("--lanes=8", "--steps=800", "--deadline", deadline)
    stderr = cli.run("run", "rps", "--p2", agent, *settings, status=1).stderr
    [error] = [line for line in stderr.splitlines() if line.startswith("error: ")]
    assert error.startswith("error: seat 2 ")
    assert words in error
    assert len(error) < 2000
    assert not processes_in(cli.directory)


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ("[0, 0.5, 0]", "illegal action 0.5"),
        ("np.ones(3)", "illegal action 1.0"),
        ("np.array([0, 0, -1])", "illegal action -1"),
        ("np.array([0, 65536, 0])", "illegal action 65536"),
        ("np.zeros((3, 1), int)", "shape (3, 1)"),
    ],
)
def test_what_is_no_action_id_is_never_made_into_one(cli, returned, words):
    bot = cli.script(FIRST_LEGAL.replace("np.argmax(obs.legal, axis=1)", returned))
    stderr = cli.run("run", "rps:memory=1", "--p2", bot, "--lanes=3", status=1).stderr
    [error] = [line for line in stderr.splitlines() if line.startswith("error: seat 2 ")]
    assert words in error
    assert 'in state "start"' in error


def test_an_exception_reaches_the_server_and_the_bots_caller(cli, address):
    cli.script(FIRST_LEGAL.replace("np.argmax(obs.legal, axis=1)", "{}['missing']"))
    server = cli.start("run", "rps", "--p2=remote", "--listen", address, SPARRING_TOKEN_2="two")
    bot = start_bot(cli, address)
    assert "seat 2 failed: KeyError: 'missing'" in cli.wait(server, 1).stderr
    assert cli.wait(bot, 1).stderr.endswith("KeyError: 'missing'\n")


def test_a_child_sees_no_token_but_its_own(cli):
    bot = cli.script(
        "import os; open('environment', 'w').write(repr(dict(os.environ)))" + FIRST_LEGAL
    )
    tokens = {"SPARRING_TOKEN_1": "first-secret", "SPARRING_TOKEN_2": "second-secret"}
    cli.run("run", "rps", "--p2", bot, "--steps=1", **tokens)
    environment = (cli.directory / "environment").read_text()
    assert "'SPARRING_TOKEN': 'second-secret'" in environment
    assert not any(word in environment for word in [*tokens, "first-secret"])
