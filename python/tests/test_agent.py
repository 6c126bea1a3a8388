import json

import numpy as np
import pytest

import sparring
from sparring.answers import action_column, policy_column
from sparring.v1 import agent_pb2, common_pb2
from sparring.views import Decoder
from support import python

# Three steps along a line. Seat 2 has one action in `b`, and seat 1 is paid seat 2's action id.
LINE = {
    "version": 1,
    "name": "line",
    "discount": 0.5,
    "start": "a",
    "states": {
        "a": {"actions": [["go"], ["x", "y"]], "reward": [[0, 1]], "next": [["b", "b"]]},
        "b": {"actions": [["go"], ["z"]], "reward": [[2]], "next": [["c"]]},
        "c": {"actions": [["go"], ["x", "y"]], "reward": [[0, 1]], "next": [["end", "end"]]},
    },
}


class Diarist:
    """Plays its last legal action, and keeps all that it is shown."""

    def __init__(self, **attributes):
        vars(self).update(attributes)
        self.seen, self.steps = [], []

    def welcome(self, match):
        self.match = match

    def act(self, obs):
        self.seen.append(obs)
        return [np.flatnonzero(legal)[-1] for legal in obs.legal]

    def learn(self, step):
        self.steps.append(step)

    def finish(self, end):
        self.end = end


@pytest.fixture
def host(cli, address):
    """Plays a bot in seat 2, in this process."""
    (cli.directory / "line.json").write_text(json.dumps(LINE))

    def host(bot, *arguments):
        remote = ["--p2=remote", "--listen", address, "--out=run"] * (arguments[0] == "run")
        server = cli.start(*arguments, *remote, SPARRING_TOKEN_2="two")
        sparring.play(bot, address, 2, "two")
        cli.wait(server)
        return bot

    return host


def test_by_default_a_bot_sees_whole_episodes(host):
    bot = host(Diarist(), "run", "line.json", "--lanes=50", "--steps=300")
    assert bot.match == sparring.Welcome(
        "line", 2, ("x", "y", "z"), ("go",), 0.5, bot.match.features, 50, bot.match.seed, False
    )
    assert [obs.names for obs in bot.seen] == [[name] * 50 for name in "abcabc"]
    assert [obs.first.tolist() for obs in bot.seen] == [[n == "a"] * 50 for n in "abcabc"]
    assert bot.seen[1].legal.tolist() == [[False, False, True]] * 50
    assert [step.reward[0] for step in bot.steps] == [-1, -2, -1] * 2
    assert [step.ended[0] for step in bot.steps] == [False, False, True] * 2
    assert all(not step.opponent.any() and not step.truncated.any() for step in bot.steps)
    assert bot.end == sparring.Finish(steps=300, interrupted=False)


def test_a_truncated_step_shows_its_true_successor(host):
    bot = Diarist(markov=True, wants_features=True)
    host(bot, "run", "rps:memory=1", "--lanes=50", "--steps=500", "--p1=fixed:paper", "--blind")
    assert any(step.truncated.any() for step in bot.steps)
    for step in bot.steps:
        assert step.opponent is None
        assert step.after.names == ["paper,scissors"] * 50
        assert step.after.features.tolist() == [[0, 1, 0, 0, 0, 1]] * 50


def test_a_policy_and_figures_are_measured(cli, host):
    bot = Diarist(
        policy=lambda states: [[0, 0, 1]],
        final_policy=lambda states: [[0.5, 0.5, 0]],
        figures=lambda: {"loss": 7},
    )
    host(bot, "run", "rps", "--p1=fixed:paper", "--lanes=1", "--steps=5")
    summary = json.loads((cli.directory / "run/summary.json").read_text())
    # Paper beats half of the throws, and loses all to scissors.
    assert (summary["value"], summary["nash_conv"], summary["p2/loss"]) == (0.5, 1.5, 7)


def test_a_new_process_gets_a_large_state_back_and_the_step_under_way(host):
    state, restored = np.random.default_rng(0).bytes(5 << 20), []
    saves = {"save": lambda: state, "restore": restored.append}
    host(Diarist(**saves), "run", "line.json", "--lanes=1", "--steps=2")
    bot = host(Diarist(**saves), "resume", "run", "--steps=3")
    assert restored == [state]
    assert [(step.before.names, step.action[0]) for step in bot.steps] == [(["b"], 2), (["c"], 1)]


def test_the_example_learns_to_beat_uniform_play(cli):
    bot = python("examples/python/bot.py")
    run = cli.json(
        "run", "markov-soccer", "--p1=uniform", "--p2", bot, "--steps=2M", "--lanes=4096"
    )
    # The best response is worth 0.624.
    assert run["value"] < -0.5


def states(legal):
    game = common_pb2.GameInfo(actions_1=["a"] * legal.shape[1])
    decoder = Decoder(agent_pb2.Welcome(seat=1, game=game), agent_pb2.Hello())
    masks = [sum(1 << int(a) for a in np.flatnonzero(row)) for row in legal]
    message = common_pb2.Observations(
        keys=bytes(8 * len(legal)),
        legal=b"".join(mask.to_bytes((legal.shape[1] + 7) // 8, "little") for mask in masks),
    )
    return sparring.States(message, decoder)


@pytest.mark.parametrize("actions", [1, 7, 8, 9, 16, 4096])
def test_masks_of_any_width_are_decoded(actions):
    legal = np.random.default_rng(actions).random((5, actions)) < 0.5
    assert np.array_equal(states(legal).legal, legal)


def test_any_integers_are_ids_and_nothing_else_is():
    two = states(np.ones((2, 3), bool))
    for ids in [[2, 65535], (2, np.uint64(65535)), np.array([2, 65535], ">i4")]:
        assert action_column(ids, two).tobytes() == b"\x02\x00\xff\xff"
    for ids in [[True, False], [0, None], ["a", "b"], [0, 2**70], [0, np.nan], None, 0, [0]]:
        with pytest.raises(ValueError, match="the state with key 0"):
            action_column(ids, two)


def test_probability_on_an_illegal_action_is_not_dropped():
    with pytest.raises(ValueError, match="illegal action 1"):
        policy_column([[1, 0.5]], states(np.array([[True, False]])))


def test_lanes_grow_only_for_a_bot_that_consents(host):
    bot = host(Diarist(growing_lanes=True), "run", "line.json", "--steps=2048")
    assert [len(obs.legal) for obs in bot.seen] == [16] * 64 + [32] * 32
    assert bot.seen[64].first.tolist() == [False] * 16 + [True] * 16
    assert [len(step.reward) for step in bot.steps] == [len(obs.legal) for obs in bot.seen]


def test_a_short_run_with_fixed_lanes_plays_about_its_steps(host):
    bot = host(Diarist(), "run", "line.json", "--steps=1600")
    assert [len(obs.legal) for obs in bot.seen] == [7] * 229
