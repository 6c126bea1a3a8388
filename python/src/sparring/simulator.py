"""What a game must offer to be simulated for a server, or to be played by a saved policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from hashlib import blake2b
from math import isclose

from numpy.typing import ArrayLike

NAME_LIMIT = 4096
WAIT = (0,)

Legal = tuple[Sequence[int], Sequence[int]]


class Outcome(IntEnum):
    """What a step did to its episode."""

    CONTINUED = 0
    ENDED = 1
    """Nothing follows: the future is worth 0."""
    TRUNCATED = 2
    """A time limit cut it short. The simulator is in the state that the step really led to."""


class Unsuitable(ValueError):
    """The game is not a two-player zero-sum Markov game, or can't be used as one."""


class Position(ABC):
    """The state that a game is in. Both seats see all of it."""

    actions: tuple[Sequence[str], Sequence[str]]
    """Each seat's action names. An action's id is its position."""

    @abstractmethod
    def state(self) -> str:
        """The state's name. It tells all that the future depends on, such as whose turn it is."""

    def legal(self) -> Legal:
        """Each seat's legal action ids; by default, all. A waiting seat has none, and plays 0."""
        return range(len(self.actions[0])), range(len(self.actions[1]))

    def features(self) -> ArrayLike:
        """What a network sees: as many numbers in every state. By default there are none."""
        return ()


class Simulator(Position):
    """One copy of a game. A worker makes one for each of its lanes."""

    game: str
    """The game's name."""
    discount: float
    """From 0 to 1. It may be 1 only if endless play pays nothing."""

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Begins an episode. All that is random in it should follow from the seed."""

    @abstractmethod
    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        """Plays an action for each seat. The reward is seat 1's, and seat 2 pays it."""


def digest(data: bytes) -> str:
    return "#" + blake2b(data, digest_size=16).hexdigest()


def name_of(position: Position) -> str:
    """The state's name in files. A digest stands in for one that is too long."""
    name = position.state()
    if len(name) > NAME_LIMIT // 4 and len(encoded := name.encode()) > NAME_LIMIT:
        return digest(encoded)
    return name


def choices(position: Position) -> Legal:
    """What each seat may play, which for a seat that waits is exactly one action."""
    one, two = position.legal()
    if not len(one) and not len(two):
        raise Unsuitable(f"no seat has a legal action in state {position.state()!r}")
    return one if len(one) else WAIT, two if len(two) else WAIT


def zero_sum(one: float, two: float) -> float:
    """Seat 1's reward, if seat 2's is its opposite to single precision."""
    if one != -two and not isclose(one, -two, rel_tol=1e-6, abs_tol=1e-12):
        raise Unsuitable(f"the rewards {one:g} and {two:g} are not zero-sum")
    return one
