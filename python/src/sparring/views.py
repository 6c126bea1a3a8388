"""What a bot is shown. A column is decoded when it is first read, so an unused one is free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparring.v1 import agent_pb2, common_pb2


@dataclass(frozen=True)
class Welcome:
    """What is fixed for a whole match."""

    game: str
    seat: int
    actions: tuple[str, ...]
    """The names of this seat's actions. An action's id is its position."""
    opponent_actions: tuple[str, ...]
    discount: float
    features: int
    """The length of the game's feature vectors; 0 if it has none."""
    lanes: int
    """For a bot with `growing_lanes = True`, the most."""
    seed: int
    """Seed your generator with it to make the run repeatable."""
    blind: bool
    """The opponent's actions will not be shown."""
    hidden_information: bool = False
    """The seat sees only its own view: keys, names and features are those of views, not states."""
    shapes: tuple[tuple[int, ...], ...] = ()
    """The arrays that a feature vector begins with, such as `((6, 7, 2),)` for a board."""


@dataclass(frozen=True)
class Finish:
    """A match that ended in order."""

    steps: int
    interrupted: bool
    """The server was told to stop early. The run can be resumed."""


class Decoder:
    """What it takes to read a match's observations: its welcome, and the names of its states."""

    def __init__(self, message: agent_pb2.Welcome, hello: agent_pb2.Hello) -> None:
        game = message.game
        actions = tuple(game.actions_1), tuple(game.actions_2)
        self.welcome = Welcome(
            game=game.name,
            seat=message.seat,
            actions=actions[message.seat - 1],
            opponent_actions=actions[2 - message.seat],
            discount=game.discount,
            features=game.features,
            lanes=message.lanes,
            seed=message.seed,
            blind=message.blind,
            hidden_information=game.hidden_information,
            shapes=tuple(tuple(shape.lengths) for shape in game.shapes),
        )
        self.hello = hello
        self.has_features = hello.wants_features and game.features > 0
        self.unread_names: list[common_pb2.StateNames] = []
        self._names: dict[int, str] = {}

    def names(self) -> dict[int, str]:
        while self.unread_names:
            told = self.unread_names.pop()
            keys = np.frombuffer(told.keys, "<u8").tolist()
            self._names.update(zip(keys, told.names, strict=True))
        return self._names


def features_in(message: common_pb2.Observations, width: int) -> NDArray[np.float32]:
    if not message.feature_bits:
        return np.frombuffer(message.features, "<f4").reshape(-1, width)
    bits, count = np.frombuffer(message.feature_bits, np.uint8), len(message.keys) // 8 * width
    return np.unpackbits(bits, count=count, bitorder="little").astype("<f4").reshape(-1, width)


class States:
    """What one seat sees of some states, a row for each."""

    def __init__(self, message: common_pb2.Observations, decoder: Decoder) -> None:
        self._message = message
        self._decoder = decoder

    def __len__(self) -> int:
        return len(self.state)

    @cached_property
    def state(self) -> NDArray[np.uint64]:
        """Keys, by row. Equal keys are the same state. They need not be small or dense."""
        return np.frombuffer(self._message.keys, "<u8")

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        """By row and action id. In a turn-based game the waiting seat has exactly one."""
        actions = len(self._decoder.welcome.actions)
        # Unpacking all rows as one is many times as fast as unpacking along an axis.
        bits = np.unpackbits(np.frombuffer(self._message.legal, np.uint8), bitorder="little")
        return bits.view(np.bool_).reshape(-1, actions + -actions % 8)[:, :actions]

    @cached_property
    def features(self) -> NDArray[np.float32]:
        """By row and feature, for a bot with `wants_features = True`."""
        if not self._decoder.hello.wants_features:
            raise AttributeError("features come only to a bot with `wants_features = True`")
        return features_in(self._message, self._decoder.welcome.features)

    @cached_property
    def names(self) -> list[str]:
        """By row, as game and policy files have them."""
        if not self._decoder.hello.wants_names:
            raise AttributeError("names come only to a bot with `wants_names = True`")
        names = self._decoder.names()
        return [names[key] for key in self.state.tolist()]

    def describe(self, row: int) -> str:
        """A row's state, for a message."""
        key = int(self.state[row])
        name = self._decoder.names().get(key)
        return f"the state with key {key}" if name is None else f'state "{name}"'

    def _rows(self, rows: NDArray[np.intp]) -> common_pb2.Observations:
        legal = np.frombuffer(self._message.legal, np.uint8).reshape(len(self), -1)
        message = common_pb2.Observations(
            keys=self.state[rows].tobytes(), legal=legal[rows].tobytes()
        )
        if self._decoder.has_features:
            message.features = self.features[rows].tobytes()
        return message


class Observation(States):
    """The state of every lane, at one tick."""

    def __init__(self, message: agent_pb2.Observe, decoder: Decoder) -> None:
        super().__init__(message.now, decoder)
        self._feedback = message.feedback

    @cached_property
    def first(self) -> NDArray[np.bool_]:
        """By lane: whether an episode begins here. Forget what you remember of such a lane."""
        outcomes = np.frombuffer(self._feedback.outcomes, np.uint8)
        first = np.ones(len(self), np.bool_)
        first[: len(outcomes)] = (outcomes != common_pb2.CONTINUED) & (outcomes != common_pb2.HELD)
        return first

    @cached_property
    def held(self) -> NDArray[np.bool_]:
        """By lane: the last action was not played, and the state is as it was.

        It happens only against a Gymnasium vector environment.
        """
        outcomes = np.frombuffer(self._feedback.outcomes, np.uint8)
        held = np.zeros(len(self), np.bool_)
        held[: len(outcomes)] = outcomes == common_pb2.HELD
        return held


class Step:
    """What came of one tick's actions, by lane."""

    def __init__(
        self, before: States, action: NDArray[np.uint16], message: agent_pb2.Observe
    ) -> None:
        self.before = before
        self.action = action
        self._now = message.now
        self._feedback = message.feedback

    @cached_property
    def lanes(self) -> NDArray[np.intp]:
        """The lane of each row. All have one, except against a Gymnasium environment."""
        return np.arange(len(self.action))

    @cached_property
    def reward(self) -> NDArray[np.float64]:
        """The bot's own."""
        return np.frombuffer(self._feedback.rewards, "<f8")

    @cached_property
    def opponent(self) -> NDArray[np.uint16] | None:
        """The opponent's action ids; None in blind play."""
        column = self._feedback.opponent
        return np.frombuffer(column, "<u2") if column else None

    @cached_property
    def ended(self) -> NDArray[np.bool_]:
        """The episode is over and the future is worth 0, whatever `after` holds."""
        return self._had(common_pb2.ENDED)

    @cached_property
    def truncated(self) -> NDArray[np.bool_]:
        """The episode was cut short. Bootstrap from `after` as if it went on."""
        return self._had(common_pb2.TRUNCATED)

    @cached_property
    def after(self) -> States:
        """The state that the step really led to, even in a lane that was then restarted."""
        cut, lanes = self._feedback.cut, len(self.action)
        lanes_now = len(self._now.keys) // 8

        def patch(now: bytes, true: bytes) -> bytes:
            now = now[: len(now) // lanes_now * lanes]
            if not true:
                return now
            rows = np.frombuffer(now, np.uint8).reshape(lanes, -1).copy()
            rows[self.truncated] = np.frombuffer(true, np.uint8).reshape(-1, rows.shape[1])
            return rows.tobytes()

        message = common_pb2.Observations(
            keys=patch(self._now.keys, cut.keys),
            legal=patch(self._now.legal, cut.legal),
        )
        decoder = self.before._decoder
        if decoder.has_features:
            now, true = (features_in(rows, decoder.welcome.features) for rows in (self._now, cut))
            message.features = patch(now.tobytes(), true.tobytes())
        return States(message, decoder)

    def _played(self) -> "Step":
        """The same, without the lanes in which the other seat let no step be played."""
        outcomes = np.frombuffer(self._feedback.outcomes, np.uint8)
        if (played := outcomes < common_pb2.HELD).all():
            return self
        decoder, feedback, lanes = self.before._decoder, self._feedback, np.flatnonzero(played)
        message = agent_pb2.Observe(
            now=States(self._now, decoder)._rows(lanes),
            feedback=agent_pb2.Feedback(
                rewards=self.reward[lanes].tobytes(),
                outcomes=outcomes[lanes].tobytes(),
                opponent=b"" if self.opponent is None else self.opponent[lanes].tobytes(),
                cut=feedback.cut,
            ),
        )
        step = Step(States(self.before._rows(lanes), decoder), self.action[lanes], message)
        step.lanes = lanes
        return step

    def _had(self, outcome: int) -> NDArray[np.bool_]:
        lanes: NDArray[np.bool_] = np.frombuffer(self._feedback.outcomes, np.uint8) == outcome
        return lanes
