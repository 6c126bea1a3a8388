"""One agent's spaces: from its observations to numbers, and from action ids to its actions."""

import marshal
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache, reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sparring.errors import Unsuitable
from sparring.pettingzoo.flattening import layout_of
from sparring.simulator import digest

MAX_ACTIONS = 65_535
# The room for the sights that one agent keeps, counted in numbers. A sight's upkeep is added.
KEPT_NUMBERS, UPKEEP = 1_000_000, 50
# A game with larger sights is unlikely to repeat them.
LARGEST_KEPT = 4000
# Later versions of the format also record which parts are the same object.
MARSHAL_VERSION = 2
LONGEST_SPELLED = 1000
DIGITS = b"0123456789".ljust(256, b"?")

Info = Mapping[str, Any] | None


class Sight:
    """What one agent observes. An environment may reuse its arrays, so read it before a step."""

    __slots__ = "_agent", "_numbers", "_observation", "_recalled", "_spelled", "legal"

    def __init__(self, agent: "AgentSpaces", observation: Any, legal: tuple[int, ...]) -> None:
        self._agent, self._observation, self.legal = agent, observation, legal
        self._numbers: NDArray[Any] | None = None
        self._spelled = self._recalled = ""

    def numbers(self) -> NDArray[Any]:
        if self._numbers is None:
            self._numbers = self._agent.numbers(self._observation)
        return self._numbers

    def equals(self, other: "Sight") -> bool:
        return self.legal == other.legal and self.numbers().tobytes() == other.numbers().tobytes()

    def spelled(self) -> str:
        if not self._spelled:
            self._spelled = spell(self.numbers())
        return self._spelled

    def recalled(self) -> str:
        """What a seat's history holds of it: the numbers, and any mask that bars an action."""
        if not self._recalled:
            small = self.numbers().clip(0, 9).astype(np.int8)
            self._recalled = spell(small) if (small == self.numbers()).all() else self.spelled()
            if len(self.legal) != len(self._agent.actions):
                self._recalled += f" may {spell(np.array(self.legal))}"
        return self._recalled

    def numbers_without_mask(self) -> NDArray[Any]:
        observation = self._observation
        if isinstance(observation, dict) and isinstance(observation.get("action_mask"), np.ndarray):
            observation = observation | {"action_mask": np.zeros_like(observation["action_mask"])}
        return self._agent.numbers(observation)


def spell(numbers: NDArray[Any]) -> str:
    """A name for an array: a digit for each entry if that will do."""
    if numbers.size > LONGEST_SPELLED:
        return digest(numbers.tobytes())
    if numbers.itemsize == 1 and b"?" not in (digits := numbers.tobytes().translate(DIGITS)):
        return digits.decode()
    return ",".join(map(str, numbers.tolist()))


@cache
def action_names(ranges: tuple[range, ...]) -> tuple[str, ...]:
    return tuple(",".join(map(str, action)) for action in product(*ranges))


@cache
def all_ids(count: int) -> tuple[int, ...]:
    return tuple(range(count))


@lru_cache(maxsize=1024)
def allowed(mask: bytes, kind: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(np.frombuffer(mask, kind).nonzero()[0].tolist())


def snapshot(observation: Any) -> Any:
    """A copy that the environment can't change. Only numbers, in plain containers, have one."""
    if isinstance(observation, np.ndarray) and observation.dtype != object:
        return observation.copy()
    if isinstance(observation, int | float | str | np.generic | None):
        return observation
    if isinstance(observation, dict):
        return {key: snapshot(part) for key, part in observation.items()}
    if isinstance(observation, tuple | list):
        return type(observation)(map(snapshot, observation))
    raise ValueError


class AgentSpaces:
    """All lanes share it. It keeps its first sights, so a small game's are each read only once."""

    def __init__(self, env: Any, name: Any) -> None:
        self.name = name
        self._actions, self._space = env.action_space(name), env.observation_space(name)
        if not isinstance(self._actions, spaces.Discrete | spaces.MultiDiscrete):
            raise Unsuitable(
                f"the actions of {name} are {self._actions}, and must be Discrete or MultiDiscrete"
            )
        self._single = isinstance(self._actions, spaces.Discrete)
        self._sizes = np.ravel(getattr(self._actions, "n" if self._single else "nvec")).tolist()
        self._starts = np.ravel(self._actions.start).tolist()
        if (count := prod(self._sizes)) > MAX_ACTIONS:
            raise Unsuitable(f"{name} has {count:,} actions, and the limit is {MAX_ACTIONS:,}")
        bounds = zip(self._starts, self._sizes, strict=True)
        self.actions = action_names(tuple(range(start, start + n) for start, n in bounds))
        self._declared = set(self._space.keys()) if isinstance(self._space, spaces.Dict) else set()
        self._nested = self._declared == {"observation", "action_mask"}
        if self._nested:
            self._space = self._space["observation"]
        self._all = all_ids(count)
        self._flatten, self.width, self.shapes = layout_of(self._space)
        self._kept: dict[bytes, Sight] = {}
        size = self.width + count
        self._room = KEPT_NUMBERS // (size + UPKEEP) if size <= LARGEST_KEPT else 0

    def native(self, action: int) -> Any:
        """An action id, as the environment takes it."""
        if self._single:
            return action + self._starts[0]
        parts = np.add(np.unravel_index(action, self._sizes), self._starts)
        return parts.astype(self._actions.dtype).reshape(self._actions.shape)

    def id_of(self, native: Any) -> int:
        return int(np.ravel_multi_index(tuple(np.ravel(native) - self._starts), self._sizes))

    def sight(self, observation: Any, info: Info) -> Sight:
        mask = info.get("action_mask") if info else None
        try:
            # It is the fastest way from nested arrays to their bytes, and is never read back.
            key = marshal.dumps((observation, mask), MARSHAL_VERSION) if self._room else b""
        except ValueError:
            key = b""
        return self._kept.get(key) or self._new_sight(key, observation, info)

    def _new_sight(self, key: bytes, observation: Any, info: Info) -> Sight:
        legal = self.legal(observation, info)
        if key and len(self._kept) < self._room:
            with suppress(ValueError):
                return self._kept.setdefault(key, Sight(self, snapshot(observation), legal))
        return Sight(self, observation, legal)

    def legal(self, observation: Any, info: Info) -> tuple[int, ...]:
        """A mask in the observation outranks the info's."""
        mask = observation.get("action_mask") if isinstance(observation, dict) else None
        if mask is None and info:
            mask = info.get("action_mask")
        if mask is None:
            return self._all
        mask = np.asarray(mask if self._single else self._joint_mask(mask))
        return allowed(mask.tobytes(), mask.dtype)

    def numbers(self, observation: Any) -> NDArray[Any]:
        # Many environments wrap an observation with its mask, and declare only what is inside.
        wrapped = isinstance(observation, dict) and "observation" in observation
        if wrapped and (self._nested or "observation" not in self._declared):
            observation = observation["observation"]
        try:
            return self._flatten(observation)
        except (LookupError, TypeError, ValueError):
            raise Unsuitable(
                f"{self.name} observes {observation!r:.200}, which is not in its "
                f"observation_space {self._space!r:.200}"
            ) from None

    def _joint_mask(self, mask: Any) -> Any:
        """A `MultiDiscrete` mask has a part for each entry of the action, or covers all at once."""
        flat = np.concatenate([np.ravel(part) for part in mask])
        parts = isinstance(mask, tuple | list) and np.ndim(mask[0]) > 0
        if len(flat) == sum(self._sizes) and (parts or len(flat) != len(self.actions)):
            return reduce(np.multiply.outer, np.split(flat, np.cumsum(self._sizes)[:-1]))
        if len(flat) != len(self.actions):
            raise Unsuitable(f"the mask of {self.name} does not fit its actions {self._actions}")
        return flat
