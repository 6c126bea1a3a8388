"""What a game must offer to be simulated for a server, or to be played by a saved policy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sparring.errors import Unsuitable

NAME_LIMIT = 4096
WAIT = (0,)
# With hidden information, the one view of a seat that waits.
WAITING = "waiting"
# In place of an action: the lane stays as it is, or drops its episode and begins another.
HOLD, ABANDON = 0xFFFF, 0xFFFE

Legal = tuple[Sequence[int], Sequence[int]]


class Outcome(IntEnum):
    """What a step did to its episode."""

    CONTINUED = 0
    ENDED = 1
    """Nothing follows: the future is worth 0."""
    TRUNCATED = 2
    """A time limit cut it short. The simulator is in the state that the step really led to."""


# Members of an enum are slow to look up, and these are asked for at every step.
CONTINUED, ENDED, TRUNCATED = Outcome


class Position:
    """Where a game stands.

    If both seats see all of it, define `state`, and `features` for networks. If they don't, define
    `view_name` and `view_features` in their place.
    """

    actions: tuple[Sequence[str], Sequence[str]]
    """Each seat's action names. An action's id is its position."""

    def legal(self) -> Legal:
        """Each seat's legal action ids; by default, all. A waiting seat has none, and plays 0."""
        return range(len(self.actions[0])), range(len(self.actions[1]))

    def state(self) -> str:
        """The state's name. It tells all that the future depends on, such as whose turn it is."""
        raise NotImplementedError(f"{type(self).__name__} must define `state` or `view_name`")

    def features(self) -> ArrayLike:
        """What a network sees: as many numbers in every state. By default there are none.

        Give a board as an array, such as rows by columns by planes, and not flattened.
        """
        return ()

    def feature_shapes(self) -> Sequence[Sequence[int]]:
        """The arrays that flattened features begin with. By default, the features' own shape."""
        return [np.shape(features_of(self, 1))]

    def view_name(self, seat: int) -> str:
        """All that seat 1 or 2 has seen and done in this episode. It fixes its legal actions."""
        return self.state()

    def view_features(self, seat: int) -> ArrayLike:
        """What that seat's network sees: as many numbers in every view of both seats."""
        return ()

    def hides_information(self) -> bool:
        """Whether each seat has a view of its own."""
        return type(self).view_name is not Position.view_name

    def variants(self, example: str = "") -> Iterable["Position"]:
        """This position under each naming that a policy may have been learned with.

        `example` is one of the names that the policy has, if it has any.
        """
        return (self,)

    def native_action(self, seat: int, action: int) -> Any:
        """What the game's own library takes for an action id."""
        return action


class Simulator(Position, ABC):
    """One copy of a game. A worker makes one for each of its lanes."""

    game: str
    """The game's name."""
    discount: float
    """From 0 to 1. It may be 1 only if endless play pays nothing."""
    fixed_discount: bool = False
    """The game is right at this discount alone, so the server's `--discount` can't replace it."""
    constant_sum: float = 0.0
    """What the seats' returns add up to. Seat 1 wins an episode if it gets more than half of it."""
    seat_names: Sequence[str] = ()
    """What the game calls its two seats, for the report."""
    game_note: str = ""
    """One line that the server prints before the run."""

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Begins an episode. All that is random in it should follow from the seed."""

    @abstractmethod
    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        """Plays an action for each seat. The reward is seat 1's, and seat 2 pays it."""

    def skim(self, one: int, two: int) -> Outcome:
        """Plays a step of an exploring start. Until the next `step`, only `legal` is asked for.

        Define it if `step` spends time on what the seats are shown.
        """
        return self.step(one, two)[1]

    def drawing(self) -> str:
        """The whole state as text, for the report's sample episode. No seat is shown it."""
        return ""

    def share_setup(self, first: Self) -> None:
        """Called on every lane's simulator but the first, to take over what was slow to prepare."""


def digest(data: bytes) -> str:
    return "#" + blake2b(data, digest_size=16).hexdigest()


def shortened(name: str) -> str:
    """A name as files have it. A digest stands in for one that is too long."""
    if len(name) > NAME_LIMIT // 4 and len(encoded := name.encode()) > NAME_LIMIT:
        return digest(encoded)
    return name


def state_name(position: Position) -> str:
    return shortened(position.state())


def views_of(position: Position) -> tuple[str, str]:
    """The name of what each seat is shown."""
    if not position.hides_information():
        name = state_name(position)
        return name, name
    one, two = position.legal()
    return (
        shortened(position.view_name(1)) if len(one) else WAITING,
        shortened(position.view_name(2)) if len(two) else WAITING,
    )


def features_of(position: Position, seat: int) -> ArrayLike:
    return position.view_features(seat) if position.hides_information() else position.features()


def choices(position: Position) -> Legal:
    """What each seat may play, which for a seat that waits is exactly one action."""
    one, two = position.legal()
    if len(one):
        return one, two if len(two) else WAIT
    if len(two):
        return WAIT, two
    where = "" if position.hides_information() else f" in state {position.state()[:200]!r}"
    raise Unsuitable(f"the episode goes on, but no seat has a legal action{where}")
