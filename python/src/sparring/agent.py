"""A bot's end of the protocol."""

import os
import struct
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.answers import action_column, policy_column
from sparring.connection import PATIENCE, Dial, Stream, connect, pieces
from sparring.errors import BadSetting, Interrupted, without_traceback
from sparring.v1 import agent_pb2, common_pb2
from sparring.views import Decoder, Finish, Observation, States, Step

PLAY = agent_pb2.DESCRIPTOR.services_by_name["Arena"].methods_by_name["Play"]
# A saved state: this header, the step under way in two parts, and what the bot gave.
SAVED_VERSION = 1
SAVED_HEADER = struct.Struct("<III")


class Bot(Protocol):
    """Any object with an `act` method. It may also have these, which `play` looks for:

    - `welcome(match: Welcome)`: before the first tick, and whenever the match begins again.
    - `learn(step: Step)`: what came of each tick's actions.
    - `policy(states: States)`: the probabilities that it plays by, by row and action id.
    - `final_policy(states: States)`: what it would hand in now, if that is not `policy`.
    - `figures() -> dict[str, float]`: logged in the run's metrics, beside the policy.
    - `save() -> bytes` with `restore(saved: bytes)`: its part in a checkpoint.
    - `finish(end: Finish)`: after a match that ended in order.
    - The attributes `name`, `markov`, `wants_features`, `wants_names`, `ignores_keys` and
      `growing_lanes`.
    """

    def act(self, obs: Observation, /) -> ArrayLike:
        """One action id for each lane."""


class Driver:
    """A bot that sets the pace of its match, as a Gymnasium environment must.

    Its `act` may give `HOLD` or `ABANDON` for a lane, and returns None to end the match.
    """


@without_traceback()
def play(
    bot: Bot,
    address: str | None = None,
    seat: int | None = None,
    token: str | None = None,
    *,
    tls_ca: str | os.PathLike[str] | None = None,
    patience: float = PATIENCE,
) -> Finish:
    """Plays one match. What is not given comes from the environment, as the server sets it.

    A server that is not there, at first or later, is dialled for `patience` seconds. An exception
    in the bot ends the match, and is raised here. Any other failure raises a `sparring.Error`.
    If the server is interrupted, the bot's `finish` is called, and then `Interrupted` is raised.
    """
    if isinstance(bot, type) or not _method(bot, "act"):
        raise TypeError(f"a bot is an instance with an `act` method, not {bot!r}")
    number = str(os.environ.get("SPARRING_SEAT", "") if seat is None else seat).strip()
    if number not in ("1", "2"):
        raise BadSetting(f"the seat is 1 or 2, not {number!r}: pass it, or set SPARRING_SEAT")
    dial = Dial.from_env(address, token, tls_ca, patience)
    ignores_keys = getattr(bot, "ignores_keys", False)
    hello = agent_pb2.Hello(
        seat=int(number),
        token=dial.token,
        name=getattr(bot, "name", type(bot).__name__),
        markov=getattr(bot, "markov", False),
        gives_policy=bool(_method(bot, "policy")),
        saves=bool(_method(bot, "save") and _method(bot, "restore")),
        wants_features=getattr(bot, "wants_features", False),
        wants_names=getattr(bot, "wants_names", not ignores_keys),
        ignores_keys=ignores_keys,
        packed=True,
        growing_lanes=getattr(bot, "growing_lanes", False),
        drives=isinstance(bot, Driver),
        skipped_lanes=True,
    )
    end = connect(dial, PLAY, hello, lambda stream: _serve(bot, hello, stream))
    if finish := _method(bot, "finish"):
        finish(end)
    if end.interrupted:
        raise Interrupted
    return end


def _method(bot: Bot, name: str) -> Callable[..., Any] | None:
    method = getattr(bot, name, None)
    return method if callable(method) else None


def _serve(bot: Bot, hello: agent_pb2.Hello, stream: Stream) -> Finish:
    while True:
        message: agent_pb2.ServerMessage = next(stream)
        match message.WhichOneof("kind"):
            case "welcome":
                session = _BotSession(bot, Decoder(message.welcome, hello))
            case "observe":
                stream.send(act=session.act(message.observe))
            case "policy_query":
                stream.send(policy=session.policy(message.policy_query))
            case "fetch":
                for piece in pieces(session.save()):
                    stream.send(piece=piece)
            case "state_names":
                session.decoder.unread_names.append(message.state_names)
            case "restore":
                session.restore(message.restore)
            case "finish":
                return Finish(message.finish.steps, message.finish.interrupted)


class _BotSession:
    """A bot's answers, from one welcome to the next."""

    def __init__(self, bot: Any, decoder: Decoder) -> None:
        self.bot = bot
        self.decoder = decoder
        self.learn = _method(bot, "learn")
        self.restoring = bytearray()
        # The step under way.
        self.states = States(common_pb2.Observations(), decoder)
        self.actions: NDArray[np.uint16] = np.empty(0, "<u2")
        if welcome := _method(bot, "welcome"):
            welcome(decoder.welcome)

    def act(self, tick: agent_pb2.Observe) -> agent_pb2.Act:
        drives = isinstance(self.bot, Driver)
        if self.learn and tick.HasField("feedback"):
            step = Step(self.states, self.actions, tick)
            if len((step := step if drives else step._played()).action):
                self.learn(step)
        if tick.last:
            return agent_pb2.Act()
        self.states = obs = Observation(tick, self.decoder)
        if (actions := self.bot.act(obs)) is None and drives:
            return agent_pb2.Act()
        self.actions = action_column(actions, obs)
        return agent_pb2.Act(actions=self.actions.tobytes())

    def policy(self, query: agent_pb2.PolicyQuery) -> agent_pb2.PolicyAnswer:
        answer, ask = agent_pb2.PolicyAnswer(), self.bot.policy
        if query.kind == agent_pb2.PolicyQuery.RESULT:
            ask = _method(self.bot, "final_policy") or ask
            if figures := _method(self.bot, "figures"):
                answer.figures.update(figures())
        states = States(query.states, self.decoder)
        if len(states) and (policy := ask(states)) is not None:
            answer.probabilities = policy_column(policy, states).tobytes()
        return answer

    def save(self) -> bytes:
        # A checkpoint falls between an action and its feedback, and `learn` needs both.
        states, actions = self.states._message.SerializeToString(), self.actions.tobytes()
        own = self.bot.save()
        if not isinstance(own, bytes | bytearray):
            raise TypeError(f"save must return bytes, not {type(own).__name__}")
        return SAVED_HEADER.pack(SAVED_VERSION, len(states), len(actions)) + states + actions + own

    def restore(self, piece: common_pb2.Piece) -> None:
        self.restoring += piece.data
        if piece.more:
            return
        saved, self.restoring = bytes(self.restoring), bytearray()
        version, states_size, actions_size = SAVED_HEADER.unpack_from(saved)
        if version != SAVED_VERSION:
            raise ValueError(f"the saved state has version {version}, not {SAVED_VERSION}")
        middle = SAVED_HEADER.size + states_size
        end = middle + actions_size
        states = common_pb2.Observations.FromString(saved[SAVED_HEADER.size : middle])
        self.states = States(states, self.decoder)
        self.actions = np.frombuffer(saved[middle:end], "<u2")
        self.bot.restore(saved[end:])
