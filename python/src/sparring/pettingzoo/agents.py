"""One agent's spaces: from its observations to numbers, and from action ids to its actions."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sparring.errors import Unsuitable
from sparring.simulator import digest

MAX_ACTIONS = 65_535
# A larger `Discrete` observation is given in binary, since two of them would be too many features.
LARGEST_ONE_HOT = 32_768
LONGEST_SPELLED = 1000
DIGITS = b"0123456789".ljust(256, b"?")


class Sight:
    """What one agent observes. An environment may reuse its arrays, so read it before a step."""

    __slots__ = "_agent", "_numbers", "_observation", "legal"

    def __init__(self, agent: "Agent", observation: Any, legal: tuple[int, ...]) -> None:
        self._agent, self._observation, self.legal = agent, observation, legal
        self._numbers: NDArray[Any] | None = None

    def numbers(self) -> NDArray[Any]:
        if self._numbers is None:
            self._numbers = self._agent.numbers(self._observation)
        return self._numbers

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


def in_binary(space: Any, observation: Any) -> NDArray[np.int8]:
    places = np.arange(int(space.n).bit_length())
    return ((int(observation) - int(space.start)) >> places & 1).astype(np.int8)


def below_start(space: Any, observation: Any) -> bool:
    """`flatten` would silently take a -1 in a `Discrete` for its largest value."""
    if isinstance(space, spaces.Box):
        return False
    if isinstance(space, spaces.Dict):
        return any(below_start(part, observation[key]) for key, part in space.items())
    if isinstance(space, spaces.Tuple):
        return any(map(below_start, space, observation))
    return isinstance(space, spaces.Discrete) and bool(observation < space.start)


def shapes_in(space: Any) -> list[tuple[int, ...]]:
    """The arrays that `flatten` joins."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [shape for part in parts for shape in shapes_in(part)]
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return [space.shape]
    if isinstance(space, spaces.MultiDiscrete) and np.ptp(space.nvec) == 0:
        return [(*space.shape, int(space.nvec.max()))]
    return [(spaces.flatdim(space),)]


class Agent:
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
        self._flatten: Callable[..., Any] = spaces.flatten.dispatch(type(self._space))
        if isinstance(self._space, spaces.Discrete) and self._space.n > LARGEST_ONE_HOT:
            self._flatten = in_binary
        binary = self._flatten is in_binary
        self.width: int = in_binary(self._space, 0).size if binary else spaces.flatdim(self._space)
        self.shapes = [] if binary else shapes_in(self._space)

    def native(self, action: int) -> Any:
        """An action id, as the environment takes it."""
        if self._single:
            return action + self._starts[0]
        parts = np.add(np.unravel_index(action, self._sizes), self._starts)
        return parts.astype(self._actions.dtype).reshape(self._actions.shape)

    def id_of(self, native: Any) -> int:
        return int(np.ravel_multi_index(tuple(np.ravel(native) - self._starts), self._sizes))

    def sight(self, observation: Any, info: Mapping[str, Any] | None) -> Sight:
        mask = observation.get("action_mask") if isinstance(observation, dict) else None
        if mask is None and info:
            mask = info.get("action_mask")
        if mask is None:
            return Sight(self, observation, all_ids(len(self.actions)))
        mask = np.asarray(mask if self._single else self._joint_mask(mask))
        return Sight(self, observation, allowed(mask.tobytes(), mask.dtype))

    def numbers(self, observation: Any) -> NDArray[Any]:
        # Many environments wrap an observation with its mask, and declare only what is inside.
        wrapped = isinstance(observation, dict) and "observation" in observation
        if wrapped and (self._nested or "observation" not in self._declared):
            observation = observation["observation"]
        try:
            if not below_start(self._space, observation):
                numbers: NDArray[Any] = self._flatten(self._space, observation)
                return numbers
        except (LookupError, TypeError, ValueError):
            pass
        raise Unsuitable(
            f"{self.name} observes {observation!r:.200}, which is not in its "
            f"observation_space {self._space!r:.200}"
        )

    def _joint_mask(self, mask: Any) -> Any:
        """A `MultiDiscrete` mask has a part for each entry of the action, or covers all at once."""
        flat = np.concatenate([np.ravel(part) for part in mask])
        parts = isinstance(mask, tuple | list) and np.ndim(mask[0]) > 0
        if len(flat) == sum(self._sizes) and (parts or len(flat) != len(self.actions)):
            return reduce(np.multiply.outer, np.split(flat, np.cumsum(self._sizes)[:-1]))
        if len(flat) != len(self.actions):
            raise Unsuitable(f"the mask of {self.name} does not fit its actions {self._actions}")
        return flat
