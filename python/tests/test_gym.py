"""One seat as a Gymnasium environment."""

import os
import signal
import sys
import threading
import time
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import sparring
from sparring import Outcome
from support import processes_in, python

pytestmark = pytest.mark.usefixtures("here")


class Race(sparring.Simulator):
    """Seat 2 moves 0 to 2 times before each of seat 1's turns, and every step pays seat 1 one.

    Seat 1's action 0 ends the episode, and the seventh step truncates it.
    """

    game, discount, actions = "race", 0.9, (["stop", "go"], ["a", "b"])

    def reset(self, seed):
        self.rng, self.steps = np.random.default_rng(seed), 0
        self.due = self.rng.integers(3)

    def state(self):
        return f"{self.steps} {self.due}"

    def features(self):
        return [self.steps, self.due]

    def legal(self):
        return ((), (0, 1)) if self.due else ((0, 1), ())

    def step(self, one, two):
        self.steps += 1
        if not self.due and one == 0:
            return 1, Outcome.ENDED
        self.due = self.due - 1 if self.due else self.rng.integers(3)
        return 1, Outcome.TRUNCATED if self.steps == 7 else Outcome.CONTINUED


def uniform(mask, rng):
    return (rng.random(mask.shape) * mask).argmax(axis=-1)


def play(envs, steps, choose=uniform):
    """The returns of the episodes that began in the first half."""
    rng, returns = np.random.default_rng(0), []
    earned, began = np.zeros(envs.num_envs), np.zeros(envs.num_envs)
    envs.reset()
    for step in range(steps):
        _, reward, terminated, truncated, _ = envs.step(choose(envs.action_masks(), rng))
        earned += reward
        over = terminated | truncated
        returns += earned[over & (began < steps / 2)].tolist()
        earned[over], began[over] = 0, step
    envs.close()
    return np.array(returns)


@pytest.mark.parametrize(
    ("game", "opponent", "seat"),
    [
        ("markov-soccer", "fsp", 1),
        ("tic-tac-toe", "mcts:simulations=10", 2),
        ("leduc-poker", "equilibrium", 2),
        ("connect-four", "fsp", 1),
        (np.eye(3), "uniform", 2),
        (Race, "fsp", 1),
    ],
)
def test_it_passes_check_env_and_leaves_nothing_behind(here, game, opponent, seat):
    with sparring.gym.make(game, opponent, seat) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*replaced at random")
        check_env(env)
    assert len(list(here.glob("runs/*"))) <= 1 and processes_in(here) == [str(os.getpid())]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_lane_gets_its_own_turns_rewards_and_ends(mode):
    envs = sparring.gym.make_vec(Race, "fsp", num_envs=16, autoreset_mode=mode, seed=0)
    rng, earned, over, ends = np.random.default_rng(0), np.zeros(16), np.zeros(16, bool), set()
    obs, info = envs.reset()
    for _ in range(100):
        assert (obs[~over, 1] == 0).all() and info["action_mask"][~over].all()
        actions, before = (rng.random(16) < 0.8).astype(int), obs
        obs, reward, terminated, truncated, info = envs.step(actions)
        assert (terminated == (actions == 0) & ~over).all() and not (truncated & terminated).any()
        earned, over, shown = earned + reward, terminated | truncated, obs.copy()
        if mode is AutoresetMode.SAME_STEP and over.any():
            shown[over] = np.stack(info["final_obs"][over])
        assert (earned[terminated] == before[terminated, 0] + 1).all()
        assert (earned[truncated] == 7).all() and (shown[truncated, 0] == 7).all()
        going = ~over & (reward > 0)
        assert (earned[going] == obs[going, 0]).all()
        ends |= set(terminated[over])
        earned[over] = 0
        if mode is AutoresetMode.DISABLED:
            kept = obs[~over]
            obs, info = envs.reset(options={"reset_mask": over})
            assert (obs[~over] == kept).all()
        if mode is not AutoresetMode.NEXT_STEP:
            over = over & False
    envs.close()
    assert ends == {False, True}


# Uniform play wins 737/1260 of the games of tic-tac-toe for the first player, and loses 363/1260.
@pytest.mark.parametrize(
    ("game", "seat", "value"), [("tic-tac-toe", 2, -374 / 1260), ("kuhn-poker", 1, 1 / 8)]
)
def test_held_lanes_change_neither_the_game_nor_the_regret(game, seat, value):
    envs = sparring.gym.make_vec(game, "uniform", seat, num_envs=512, seed=0)
    returns = play(envs, 300)
    assert returns.mean() == pytest.approx(value, abs=4 * returns.std() / len(returns) ** 0.5)
    run = envs.run
    assert run.status == "finished" and (run.folder / "report.html").exists()
    assert run.mean_value == pytest.approx(value, abs=run.mean_value_high - run.mean_value_low)
    [exact] = sparring.regret(game, "uniform", against="uniform", seat=seat, steps=100).results
    assert run.regret_low == pytest.approx(exact.regret_low, abs=0.03)


@pytest.mark.parametrize(("resets", "caveat"), [(0, "realized-returns"), (0.2, "counted-actions")])
def test_neither_holds_nor_resets_bias_a_discounted_value(cli, resets, caveat):
    game, rng = "pig:target=10", np.random.default_rng(0)
    envs = sparring.gym.make_vec(game, "uniform", num_envs=1024, discount=0.8, seed=0)
    envs.reset()
    for _ in range(100):
        envs.step(uniform(envs.action_masks(), rng))
        envs.reset(options={"reset_mask": rng.random(1024) < resets})
    envs.close()
    run, value = envs.run, cli.json("eval", game, "uniform", "uniform", "--discount", 0.8)["value"]
    assert run.mean_value == pytest.approx(value, abs=0.008) and run[f"caveat/{caveat}"]


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("pig:target=10", "fsp"),
        ("pig:target=10", "q-learning"),
        ("kuhn-poker", "fsp"),
        ("kuhn-poker", "fsp:model=network"),
    ],
)
def test_the_opponent_learns_as_well_as_in_a_plain_run(cli, game, opponent):
    envs = sparring.gym.make_vec(game, opponent, num_envs=512, seed=0, discount=0.9)
    play(envs, 300)
    bot = sparring.from_policy(lambda view: view.legal / view.legal.sum(), markov=False)
    plain = sparring.run(game, bot, opponent, steps="400k", lanes=512, discount=0.9)
    learned, usual, blank = (
        cli.json("eval", game, "uniform", policy, "--discount", 0.9)["value"]
        for policy in (envs.run.policy(2).path, plain.policy(2).path, "uniform")
    )
    assert learned == pytest.approx(usual, abs=0.15 * (blank - usual))


def test_a_python_opponent_learns_from_the_steps_that_were_played():
    class Opponent:
        wants_features = True

        def welcome(self, match):
            self.steps, self.holds = np.zeros(match.lanes), 0

        def act(self, obs):
            self.steps[obs.first] = 0
            self.holds += obs.held.sum()
            assert (obs.features[:, 0] == self.steps).all()
            return obs.legal.argmax(axis=1)

        def learn(self, step):
            self.steps[step.lanes] += 1
            assert (step.reward == -1).all()
            assert (step.after.features[:, 0] == step.before.features[:, 0] + 1)[~step.ended].all()

    envs = sparring.gym.make_vec(Race, opponent := Opponent(), num_envs=8, max_episode_steps=2)
    play(envs, 100)
    assert opponent.holds > 0 and envs.run.mean_reward == 1


def test_an_opponent_that_crashes_or_can_not_be_held_is_named():
    with pytest.raises(sparring.Failed, match="IndexError"):
        sparring.gym.make("rps", python("python/tests/raw_agent.py"))
    envs = sparring.gym.make_vec(Race, python("python/tests/raw_agent.py", "none"), num_envs=64)
    with pytest.raises(sparring.Failed, match=r"seat 2 .*skipped_lanes"):
        play(envs, 20)


def test_an_endless_game_is_truncated_with_its_true_successor():
    with sparring.gym.make("rps:memory=1", "fixed:paper", max_episode_steps=3) as env:
        start, _ = env.reset()
        steps = [env.step(2) for _ in range(3)]
        assert [step[1:4] for step in steps] == [(1, False, False)] * 2 + [(1, False, True)]
        assert (steps[2][0] == steps[1][0]).all() and (steps[2][0] != start).any()
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        assert (env.reset()[0] == start).all()


def test_a_seed_fixes_the_episodes_and_never_overwrites_a_run(here):
    envs = sparring.gym.make_vec("leduc-poker", num_envs=64, out="run")
    (here / "run/monitor.csv").touch()

    def trace(seed):
        envs.reset(seed=seed)
        return [envs.step(envs.action_masks().argmax(axis=1))[0].tolist() for _ in range(40)]

    assert trace(1) == trace(1) != trace(2)
    envs.close()
    assert [sparring.load_run(run).config.seed for run in ("run", "run-2", "run-3")] == [1, 1, 2]
    assert (here / "run/monitor.csv").exists()
    with pytest.raises(sparring.BadInput, match="holds a run"):
        sparring.gym.make("rps", out="run")


def test_an_illegal_action_is_flagged_or_refused():
    with sparring.gym.make("tic-tac-toe", "uniform") as env:
        env.reset()
        with pytest.warns(match=r"action 9 \('wait'\) is illegal"):
            assert env.step(9)[4]["illegal_action"]
    with sparring.gym.make("tic-tac-toe", "uniform", illegal="raise") as env:
        env.reset()
        for action, message in (9, "is illegal"), (10, "0 to 9"), (0.0, "one integer"):
            with pytest.raises(ValueError, match=message):
                env.step(action)
        assert not env.step(0)[4]["illegal_action"]


def test_it_shows_what_pettingzoo_shows():
    def make():
        return pettingzoo.make("aec", "classic/tictactoe-v3")

    own = make()
    own.reset()
    with sparring.gym.make(make, lambda view: view.legal.argmax(), seat=2) as env:
        obs, _ = env.reset()
        for action in 4, 2:
            own.step(own.last()[0]["action_mask"].argmax())
            assert (obs[:18] == own.last()[0]["observation"].ravel()).all()
            own.step(action)
            obs, *_ = env.step(action)


def test_an_interrupted_step_loses_neither_the_run_nor_the_opponent():
    def slow(view):
        time.sleep(0.3)
        return 0

    with sparring.gym.make("rps", slow) as env:
        env.reset()
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            env.step(0)
        env.reset()
        assert env.step(1)[1] == 1
    assert env.run.steps >= 2


def test_a_program_that_never_closes_it_still_leaves_the_regret(cli, here):
    program = """import sparring
env = sparring.gym.make("rps", "fixed:paper", out="run")
for _ in range(100):
    env.reset()
    env.step(0)
"""
    assert cli.wait(cli.spawn(sys.executable, "-c", program)).stderr == ""
    assert sparring.load_run("run").regret_low == pytest.approx(2)


def test_bad_input_is_refused_at_once_and_leaves_no_folder(here):
    for arguments, message in [(("rps", "fps"), "fps"), (("rps", "fsp", 0), "1 or 2")]:
        with pytest.raises(ValueError, match=message):
            sparring.gym.make(*arguments)
    with pytest.raises(sparring.Unsuitable, match="never has a choice"):
        sparring.gym.make([[1, 2]]).reset()
    assert not list(here.glob("runs/*"))
