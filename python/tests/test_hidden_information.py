"""Each seat is sent its own view alone, and exact figures are OpenSpiel's."""

import json
import queue
import shlex
import sys

import grpc
import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import nash_conv
from open_spiel.python.games import kuhn_poker as python_kuhn

import sparring
from simulators import game
from sparring.openspiel import export, view
from sparring.v1 import agent_pb2

LIVE_KUHN = "exec:" + shlex.join([sys.executable, "-m", "sparring", "openspiel", "kuhn_poker"])


def host(cli, address, spec, *options):
    options = "--p2=remote", "--listen", address, "--lanes=64", "--steps=6400", *options
    server = cli.start("run", spec, *options, "--estimate-steps=0", SPARRING_TOKEN_2="two")
    next(line for line in server.stderr if "Waiting" in line)
    return server


def record(address):
    """All that seat 2 is sent, when it asks for all that it can, and would allow any start."""
    outbound, received = queue.SimpleQueue(), []
    hello = agent_pb2.Hello(seat=2, token="two", markov=True, wants_features=True, wants_names=True)
    outbound.put(agent_pb2.AgentMessage(hello=hello))
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.stream_stream(
            "/sparring.v1.Arena/Play",
            agent_pb2.AgentMessage.SerializeToString,
            agent_pb2.ServerMessage.FromString,
        )
        for message in call(iter(outbound.get, None), wait_for_ready=True):
            received.append(message)
            if message.HasField("observe"):
                lowest = [(mask & -mask).bit_length() - 1 for mask in message.observe.now.legal]
                act = agent_pb2.Act(actions=np.array(lowest, "<u2").tobytes())
                outbound.put(agent_pb2.AgentMessage(act=act))
            elif message.HasField("finish"):
                outbound.put(None)
    return received


@pytest.mark.parametrize(
    ("spec", "decisions"), [("kuhn-poker", 6), (LIVE_KUHN, 6), (game("Guess"), 1)]
)
def test_nothing_of_the_other_seat_crosses_the_wire(cli, address, spec, decisions):
    server = host(cli, address, spec, "--p1=uniform")
    messages = record(address)
    cli.wait(server)
    welcome = messages[0].welcome
    assert welcome.game.hidden_information and welcome.blind
    rows, firsts = set(), set()
    for tick in (message.observe for message in messages if message.HasField("observe")):
        feedback, now = tick.feedback, tick.now
        assert not feedback.opponent and sparring.Outcome.TRUNCATED not in feedback.outcomes
        features = map(bytes, np.frombuffer(now.features, np.uint8).reshape(64, -1))
        shown = list(zip(np.frombuffer(now.keys, "<u8"), now.legal, features, strict=True))
        rows.update(shown)
        firsts.update(
            row for row, o in zip(shown, feedback.outcomes or b"1" * 64, strict=True) if o
        )
    # A key, a mask or a feature that told of the other card would split one of these views.
    assert sum(mask.bit_count() > 1 for _, mask, _ in rows) == decisions
    # Seat 2 waits at the start, where it has seen at most its own card.
    assert len(firsts) <= 3 and all(mask.bit_count() == 1 for _, mask, _ in firsts)
    names = [name for message in messages for name in message.state_names.names]
    assert len(rows) <= len(names) <= decisions + 6


def test_a_bot_is_told_that_the_game_hides_information(cli, address):
    class Bot:
        def welcome(self, match):
            self.match = match

        def act(self, obs):
            return np.argmax(obs.legal, axis=1)

    server = host(cli, address, "kuhn-poker")
    sparring.play(bot := Bot(), address, 2, "two")
    cli.wait(server)
    assert bot.match.hidden_information


def test_a_simulator_with_views_is_learned_by_a_table_and_a_network(cli):
    options = "--p2=fsp:model=mlp", "--steps=10k", "--out=run"
    assert "a game of secrets" in cli.run("run", game("Guess"), *options).stderr
    policy = json.loads((cli.directory / "run/policy-1.json").read_text())["policy"]
    assert set(policy) - {"waiting"} == {"secret 0", "secret 1"}


@pytest.mark.parametrize(
    "spec", ["kuhn_poker", "leduc_poker", "goofspiel(num_cards=3,imp_info=true)"]
)
def test_the_nash_conv_of_a_learned_policy_is_openspiels(cli, spec):
    (cli.directory / "game.json").write_text(json.dumps(export(spec)))
    ours = cli.json("run", "game.json", "--steps=200k", "--lanes=256", "--out=run")["nash_conv"]
    policies = [sparring.load_policy(cli.directory / f"run/policy-{seat}.json") for seat in (1, 2)]

    class Learned:
        def action_probabilities(self, state, player_id=None):
            player = state.current_player() if player_id is None else player_id
            return policies[player].probabilities(view(state))

    assert ours == pytest.approx(nash_conv(pyspiel.load_game(spec), Learned()), abs=1e-9)


def test_a_game_with_only_an_information_state_tensor_has_the_same_views():
    kind = python_kuhn._GAME_TYPE
    fields = "long_name", "dynamics", "chance_mode", "information", "utility", "reward_model"
    mute = pyspiel.GameType(
        short_name="mute_kuhn",
        **{field: getattr(kind, field) for field in fields},
        max_num_players=2,
        min_num_players=2,
        provides_information_state_string=False,
        provides_information_state_tensor=True,
        provides_observation_string=False,
        provides_observation_tensor=False,
    )

    class MuteKuhn(python_kuhn.KuhnPokerGame):
        def __init__(self, params=None):
            pyspiel.Game.__init__(self, mute, python_kuhn._GAME_INFO, params or {})

    pyspiel.register_game(mute, MuteKuhn)
    views = [state["views"] for state in export("mute_kuhn")["states"].values()]
    assert [len(set(own) - {"waiting"}) for own in zip(*views, strict=True)] == [6, 6]


def test_a_game_with_imperfect_recall_is_exported_and_then_named(cli):
    file = export("dark_hex(num_rows=2,num_cols=3)")
    (cli.directory / "game.json").write_text(json.dumps(file))
    assert "perfect recall" in cli.start("eval", "game.json", "uniform", "uniform").stderr.read()
