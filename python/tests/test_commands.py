"""The commands as functions, with the games and agents that Python has."""

import html
import os
import pty
import signal
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pettingzoo
import pyspiel
import pytest

import sparring
from conftest import ROOT
from sparring import Outcome
from support import eventually, processes_in

pytestmark = pytest.mark.usefixtures("here")

# Without a saddle point, [[a, b], [c, d]] has the value (ad - bc) / (a + d - b - c).
PAYOFFS, VALUE = [[3, -1], [-2, 4]], 1.0
LABELLED = pd.DataFrame(PAYOFFS, index=["# 1", 'a, "b"'], columns=[2019, 2024])


class FirstLegal:
    steps = 0

    def act(self, obs):
        return obs.legal.argmax(axis=1)

    def learn(self, step):
        self.steps += len(step.reward)


class Pennies(sparring.Simulator):
    game, discount, actions = "pennies", 1, (["heads", "tails"],) * 2

    def reset(self, seed):
        pass

    def state(self):
        return "start"

    def step(self, one, two):
        return 1 if one == two else -1, Outcome.ENDED


def others_in(directory):
    return set(processes_in(directory)) - {str(os.getpid())}


@pytest.mark.parametrize(
    "game",
    [
        PAYOFFS,
        np.array(PAYOFFS),
        np.array(PAYOFFS) * Fraction(1),
        pd.DataFrame(PAYOFFS),
        LABELLED,
        LABELLED.reset_index(),
        pd.DataFrame(
            [["s", a, b, PAYOFFS[a][b], -PAYOFFS[a][b]] for a in (0, 1) for b in (0, 1)],
            columns=["state", "a_1", "a_2", "u_1", "u_2"],
        ).assign(to_state=""),
        pyspiel.create_matrix_game(PAYOFFS, (-np.array(PAYOFFS)).tolist()),
    ],
)
def test_one_matrix_in_many_forms_has_one_solution(game):
    solution = sparring.solve(game, discount=0.5)
    assert solution.value == pytest.approx(VALUE)
    one, two = (list(strategy.values()) for strategy in solution.strategies)
    assert one == pytest.approx([0.6, 0.4]) and two == pytest.approx([0.5, 0.5])


def test_a_table_keeps_its_labels_and_a_policy_is_looked_up_by_name():
    policy = sparring.solve(LABELLED).policy(1)
    assert policy["start"] == pytest.approx({"# 1": 0.6, 'a, "b"': 0.4})
    assert "start" in policy and list(dict(policy)) == ["start"]
    with pytest.raises(KeyError, match="names are like 'start'"):
        policy["begin"]
    assert sparring.exploit(LABELLED, policy, seat=1).nash_conv == pytest.approx(0, abs=1e-9)


def test_a_path_is_a_file_even_if_a_built_in_game_has_its_name(here):
    game = '{"version": 1, "start": "s", "states": {"s": %s}}'
    (here / "rps").write_text(
        game % '{"actions": [["a"], ["b"]], "reward": [[7]], "next": [["end"]]}'
    )
    assert sparring.solve((here / "rps").relative_to(here)).value == 7


def test_games_of_both_libraries_are_solved():
    assert sparring.solve(pyspiel.load_game("kuhn_poker")).value == pytest.approx(-1 / 18)
    solution = sparring.solve(lambda: pettingzoo.make("parallel", "classic/rps-v2", max_cycles=1))
    assert list(solution.strategies[0].values()) == pytest.approx([1 / 3] * 3)


def test_a_run_is_that_of_the_command_line_and_opens_again(cli):
    run = sparring.run("markov-soccer", steps=2e5, seed=1, blind=True, in_process=False)
    printed = cli.json("run", "markov-soccer", "--steps", "200k", "--seed", "1", "--blind")
    assert run.keys() == printed.keys() and run.nash_conv == printed["nash_conv"]
    assert sparring.load_run(run.folder) == run and run.config.seed == 1
    assert pd.DataFrame(run.metrics).nash_conv.iloc[-1] == run.nash_conv
    assert sparring.exploit("markov-soccer", run).nash_conv == pytest.approx(run.nash_conv)


def test_a_run_on_an_array_resumes_unless_the_array_has_changed():
    sparring.run(PAYOFFS, steps="1k", out="run")
    resumed = sparring.run(PAYOFFS, steps="5k", out="run", resume=True)
    assert resumed.nash_conv == sparring.run(PAYOFFS, steps="5k").nash_conv
    with pytest.raises(sparring.BadInput, match="another run"):
        sparring.run(np.eye(2), steps="9k", out="run", resume=True)


def test_the_callers_own_objects_play_and_learn(here):
    bot = FirstLegal()
    bot.lock = threading.Lock()  # It can be neither pickled nor copied.
    run = sparring.run(Pennies, p2=bot, steps="20k", workers=2)
    assert bot.steps == run.steps and run.policy(1)["start"]["heads"] > 0.95
    assert run.folder == here / "runs/Pennies-1" and not others_in(here)


def test_regret_begins_anew_against_each_opponent():
    bot = FirstLegal()
    regret = sparring.regret(
        "rps", bot, against=["fixed:paper", lambda view: "scissors"], steps="20k"
    )
    assert [row.against for row in regret.results] == ["fixed:paper", "<lambda>"]
    assert [row.regret_low for row in regret.results] == pytest.approx([2, 0]) and bot.steps == 0


def test_a_match_takes_specs_classes_functions_and_one_object_twice():
    def paper(view):
        return "paper"

    rock = FirstLegal()
    match = sparring.match("rps", [rock, rock, FirstLegal, paper, "fixed:scissors"], games=20)
    means = {(pair.a, pair.b): pair.mean for pair in match.pairs}
    assert means["FirstLegal", "FirstLegal-2"] == 0 and means["FirstLegal-3", "paper"] == -1
    assert means["paper", "fixed:scissors"] == -1


def test_a_function_is_asked_only_for_choices_and_probabilities_are_exploited_exactly():
    def uniform(view):
        assert view.legal.sum() > 1 and view.features.shape == (view.match.features,)
        return view.legal / view.legal.sum()

    bot = sparring.from_policy(uniform, wants_features=True)
    assert sparring.exploit("leduc-poker", bot).nash_conv == pytest.approx(4.7472222222)


class Mistake(Exception):
    pass


def mistaken(*_):
    raise Mistake


class Crashing(Pennies):
    step = mistaken


def test_an_exception_in_the_callers_code_comes_back_as_itself(here):
    for call in lambda: sparring.run("rps", p1=mistaken), lambda: sparring.run(mistaken):
        with pytest.raises(Mistake):
            call()
    with pytest.raises(RuntimeError, match="lane 0, in state 'start'") as raised:
        sparring.run(Crashing)
    assert isinstance(raised.value.__cause__, Mistake) and not others_in(here)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sparring.run("rsp"), sparring.BadInput, "^`rsp` is neither a file nor"),
        (lambda: sparring.run("rps", stepz=1), ValueError, "similar argument exists: '--steps'$"),
        (lambda: sparring.solve(np.zeros(3)), ValueError, "^payoffs.npy: the array has 1 dim"),
        (lambda: sparring.solve(Pennies), ValueError, "does not list its states"),
        (lambda: sparring.run(Pennies()), TypeError, "give the function that makes it"),
        (lambda: sparring.run(lambda: 3), TypeError, "function gave 3"),
        (lambda: sparring.run("rps", p1=3), TypeError, "an agent is"),
        (lambda: sparring.run("rps", p1=lambda view: 0.0), ValueError, 'gave 0.0 in state "start"'),
        (lambda: sparring.run("rps", p1="exec:false"), sparring.Failed, "seat 1 failed"),
        (lambda: sparring.run("tic-tac-toe", p1=lambda view: 0), sparring.Failed, "illegal action"),
        (lambda: sparring.match("rps", {"a:b": "uniform"}), ValueError, "without `:`"),
        (lambda: sparring.load_run("."), ValueError, "not a run folder"),
        (
            lambda: sparring.exploit("rps", sparring.from_policy(lambda view: [1, 1, 0])),
            ValueError,
            "not a distribution",
        ),
    ],
)
def test_a_failure_is_an_exception_with_its_cause(call, error, message, capsys):
    with pytest.raises(error, match=message):
        call()
    assert "error:" not in capsys.readouterr().err


def test_a_slow_function_begins_again_with_fewer_lanes_and_is_never_called_twice_at_once():
    busy = threading.Lock()

    def slow(view):
        assert not busy.locked()
        with busy:
            time.sleep(0.02)
        return 0

    # With the lanes that suit a fast bot, its first answer would miss the deadline.
    run = sparring.run("rps", p2=slow, steps=160, deadline="30s")
    assert run.status == "finished"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_the_caller_leaves_no_process_behind(cli, here, how):
    program = "import sparring; sparring.run('rps', p2=lambda view: 0, steps='1e12', out='run')"
    caller = cli.spawn(sys.executable, "-c", program)
    metrics = here / "run/metrics.jsonl"
    eventually(lambda: metrics.exists() and metrics.read_text())
    caller.send_signal(how)
    caller.wait()
    if how == signal.SIGINT:
        assert "KeyboardInterrupt" in caller.stderr.read() and not others_in(here)
        assert sparring.load_run("run").status == "interrupted"
    eventually(lambda: not others_in(here))


def test_a_terminal_shows_a_bar_that_is_then_taken_away(cli):
    reader, terminal = pty.openpty()
    program = "import sparring; sparring.run('rps', steps='1e12')"
    caller = subprocess.Popen([sys.executable, "-c", program], stderr=terminal, env=cli.env)
    cli.processes.append(caller)
    os.close(terminal)
    shown = b""
    while b"NashConv" not in shown:
        shown += os.read(reader, 4096)
    caller.send_signal(signal.SIGINT)
    with suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
    os.close(reader)
    assert shown.count(b" steps") > shown.count(b" steps\r\n") == 0 and b"   \r" in shown


def test_a_notebook_shows_the_report_in_a_frame_where_names_stay_text():
    run = sparring.run(pd.DataFrame(PAYOFFS, index=['"><script>', "b"]), steps="1k", quiet=True)
    shown = run._repr_html_()
    assert shown.count("<") == 4 and "<iframe sandbox " in shown
    assert html.unescape(shown.split('srcdoc="')[1].split('"')[0]) == (
        (run.folder / "report.html").read_text()
    )


def test_the_wheel_and_the_package_alone_declare_the_same():
    wheel, alone, cargo = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("pyproject.toml", "python/pyproject.toml", "Cargo.toml")
    )
    del alone["project"]["optional-dependencies"]["dev"]
    assert alone["project"] == {key: wheel["project"][key] for key in alone["project"]}
    assert wheel["project"]["version"] == cargo["workspace"]["package"]["version"]
