"""One lane of a worker: its episodes, their exploring starts, and how it is saved."""

import struct
from dataclasses import dataclass
from hashlib import blake2b
from random import Random
from typing import NoReturn

from sparring.errors import Unsuitable
from sparring.simulator import (
    CONTINUED,
    ENDED,
    TRUNCATED,
    Outcome,
    Simulator,
    choices,
    state_name,
    views_of,
)

# An exploring start follows fewer than this many steps of random play.
LONGEST_REACH = 32
# After so many openings that ended their episode, the next ones are a step shorter.
OPENING_TRIES = 100
# A lane is saved as the actions of its episode, so a longer episode can't be.
LONGEST_SAVED = 10_000
# The format's version, the episode's seed and reach, and the key of the state that it has come to.
RECORD = struct.Struct("<BQB8s")
VERSION = 1
JOINT_ACTION = struct.Struct("<HH")


class SimulatorFailed(RuntimeError):
    """A simulator raised an exception. The message says at which step."""


@dataclass(frozen=True)
class Exploring:
    restart: float
    """The probability that an episode is truncated after a step."""
    scatter: float
    """The probability that an episode begins after a prefix of random play."""
    opening: int = 0
    """The steps of random play that any other episode begins with."""
    horizon: int = 0
    """Unless it is 0, an episode is truncated after so many steps."""


def key_of(name: str) -> bytes:
    return blake2b(name.encode(), digest_size=8).digest()


class Lane:
    """Its whole future follows from its seed and the actions that it is given.

    A prefix of random play is shorter than the lane's `reach`, which grows while prefixes leave
    their episodes running and shrinks when one does not. So it comes to span the game's own length,
    and few of a slow simulator's steps are wasted.
    """

    def __init__(self, simulator: Simulator, number: int, exploring: Exploring, seed: int) -> None:
        self.simulator = simulator
        self._hidden = simulator.hides_information()
        self._number = number
        self._exploring = exploring
        self._rng = Random()
        self._next_seed, self._reach = seed, 1
        self.begin()

    def begin(self) -> None:
        """Begins the next episode."""
        self._origin = self._next_seed, self._reach
        self._played = bytearray()
        self._rng.seed(self._next_seed)
        self._next_seed = self._rng.getrandbits(64)
        if self._rng.random() < self._exploring.scatter:
            while not self._reset(prefix=self._rng.randrange(self._reach)):
                self._reach = max(self._reach - 3, 1)
            # Growing half of the time, it settles where one prefix in seven ends its episode.
            self._reach = min(self._reach + self._next_seed % 2, LONGEST_REACH)
        else:
            lengths = range(self._exploring.opening, -1, -1)
            any(self._reset(prefix) for prefix in lengths for _ in range(OPENING_TRIES))
        horizon = self._exploring.horizon
        self._last_depth = self._depth + horizon if horizon else None
        self._look()

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        """Unless the episode has ended, the lane then shows the step's true successor."""
        self._depth += 1
        try:
            reward, outcome = self.simulator.step(one, two)
        except Exception as error:
            self._fail(error, one, two)
        if self._depth <= LONGEST_SAVED:
            self._played += JOINT_ACTION.pack(one, two)
        if outcome != ENDED:
            self._look()
            if self._rng.random() < self._exploring.restart or self._depth == self._last_depth:
                outcome = TRUNCATED
        return reward, outcome

    def save(self) -> bytes | None:
        if self._depth > LONGEST_SAVED:
            return None
        return RECORD.pack(VERSION, *self._origin, key_of(self.name)) + self._played

    def restore(self, record: bytes) -> bool:
        """Plays the saved episode again, and says whether it led to the same state."""
        if len(record) < RECORD.size or record[0] != VERSION:
            return False
        _, self._next_seed, self._reach, key = RECORD.unpack_from(record)
        self.begin()
        for one, two in JOINT_ACTION.iter_unpack(record[RECORD.size :]):
            legal = one in self.legal[0] and two in self.legal[1]
            if not legal or self.step(one, two)[1] != CONTINUED:
                return False
        return bool(key_of(self.name) == key)

    def _reset(self, prefix: int) -> bool:
        """Says whether the episode outlasted that many steps of random play."""
        self._depth, self.name = 0, ""
        simulator, random = self.simulator, self._rng.random
        simulator.reset(self._rng.getrandbits(32))
        while self._depth < prefix:
            ones, twos = choices(simulator)
            one, two = ones[int(random() * len(ones))], twos[int(random() * len(twos))]
            self._depth += 1
            shown = self._depth == prefix
            try:
                outcome = simulator.step(one, two)[1] if shown else simulator.skim(one, two)
            except Exception as error:
                self._fail(error, one, two)
            if outcome != CONTINUED:
                return False
        return True

    def _look(self) -> None:
        if self._hidden:
            self.views = views_of(self.simulator)
            self.name = " | ".join(self.views)
        else:
            self.name = state_name(self.simulator)
        self.legal = choices(self.simulator)

    def _fail(self, error: Exception, one: int, two: int) -> NoReturn:
        if isinstance(error, Unsuitable):
            raise error
        ones, twos = self.simulator.actions
        state = f", in state {self.name[:200]!r}" if self.name else ""
        raise SimulatorFailed(
            f"step {self._depth} of an episode in lane {self._number}{state}, with the actions "
            f"{ones[one]!r} and {twos[two]!r}: {type(error).__name__}: {error}"
        ) from error
