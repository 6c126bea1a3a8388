"""PettingZoo environments, turn-based (AEC) or parallel, as simulators.

Seat 1 is the first of `possible_agents`, and an action's name is its number.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv, ParallelEnv, aec_registry, make, parallel_registry
from pettingzoo.env_registry.exceptions import FailedToImport
from pettingzoo.utils import conversions, wrappers

from sparring.simulator import Legal, Outcome, Position, Simulator, Unsuitable, digest, zero_sum

# PettingZoo states no discount, and 1 would not suit an environment that only a time limit ends.
DISCOUNT = 0.99
# They only guard against wrong calls, and take longer than a board game's own step.
CHECKING_WRAPPERS = (
    wrappers.OrderEnforcingWrapper,
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.TerminateIllegalWrapper,
)
LONGEST_SPELLED = 1000
DIGITS = b"0123456789".ljust(256, b"?")
TURNS = np.eye(2, dtype=np.int8)

Reader = Callable[[Any], ArrayLike]


def simulator(env: Any, *, discount: float = DISCOUNT, state: Reader | None = None) -> Simulator:
    """Takes over an environment, as one lane's simulator.

    The state is what the agents that are to act observe, and whose turn it is. Where that leaves
    out something that matters, give a function that reads the whole `state` from the environment.
    """
    if isinstance(env, ParallelEnv):
        return Simultaneous(env, discount, state)
    if moves_at_once(env):
        return Simultaneous(conversions.aec_to_parallel(env), discount, state)
    while type(env) in CHECKING_WRAPPERS:
        env = env.env
    return TurnBased(env, discount, state)


def view(
    env: Any,
    observations: Mapping[Any, Any] | None = None,
    infos: Mapping[Any, Any] | None = None,
    *,
    state: Reader | None = None,
) -> Position:
    """Where an environment stands, for a policy. A parallel one needs what it last returned."""
    if isinstance(env, AECEnv):
        if not moves_at_once(env):
            return TurnBased(env, DISCOUNT, state)
        observations, infos = {agent: env.observe(agent) for agent in env.agents}, env.infos
    if observations is None:
        raise TypeError("the view of a parallel environment needs its latest observations")
    position = Simultaneous(env, DISCOUNT, state)
    position.show(observations, infos or {})
    return position


def registered(name: str, **keywords: Any) -> Any:
    """A new environment from PettingZoo's registry: `tictactoe_v3`, or `classic/tictactoe-v3`."""
    for kind, registry in ("parallel", parallel_registry), ("aec", aec_registry):
        for full_name, spec in registry.items():
            if name in (full_name, f"{spec.name}_v{spec.version}"):
                try:
                    return make(kind, spec, **keywords)
                except (FailedToImport, TypeError) as error:
                    raise Unsuitable(f"{name}: {error}") from error
    raise Unsuitable(f"PettingZoo has no environment `{name}`; pprint_registry() lists them")


def moves_at_once(env: Any) -> bool:
    """Such an AEC environment hides the first agent's move from the second, so it has no turns."""
    return bool(env.metadata.get("is_parallelizable"))


@cache
def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def spell(numbers: NDArray[Any]) -> str:
    """A name for an array: a digit for each entry if that will do."""
    if numbers.size > LONGEST_SPELLED:
        return digest(numbers.tobytes())
    if numbers.itemsize == 1 and b"?" not in (digits := numbers.tobytes().translate(DIGITS)):
        return digits.decode()
    return ",".join(map(str, numbers.tolist()))


class Agent:
    """How to read what one agent observes."""

    def __init__(self, env: Any, name: Any) -> None:
        self.name = name
        actions, self._space = env.action_space(name), env.observation_space(name)
        if not isinstance(actions, spaces.Discrete) or actions.start != 0:
            raise Unsuitable(f"the actions of {name} are {actions}, and must be Discrete from 0")
        self.actions = numbered(int(actions.n))
        parts = self._space.keys() if isinstance(self._space, spaces.Dict) else ()
        self._masked = "action_mask" in parts
        self._nested = set(parts) == {"observation", "action_mask"}
        if self._nested:
            self._space = self._space["observation"]

    def legal(self, observation: Any, info: Mapping[str, Any]) -> Sequence[int]:
        mask = observation["action_mask"] if self._masked else info.get("action_mask")
        return range(len(self.actions)) if mask is None else np.asarray(mask).nonzero()[0].tolist()

    def numbers(self, observation: Any) -> NDArray[Any]:
        seen = observation["observation"] if self._nested else observation
        return np.asarray(spaces.flatten(self._space, seen))


class Environment(Simulator):
    def __init__(self, env: Any, discount: float, state: Reader | None) -> None:
        self.game = env.metadata.get("name", type(env.unwrapped).__name__)
        if len(env.possible_agents) != 2:
            raise Unsuitable(f"{self.game} has {len(env.possible_agents)} agents, and not two")
        self.discount = discount
        self._env = env
        self._reader = state
        self._agents = [Agent(env, name) for name in env.possible_agents]
        self.actions = self._agents[0].actions, self._agents[1].actions

    def _result(self, rewards: Any, terminations: Any, truncations: Any) -> tuple[float, Outcome]:
        one, two = self._agents
        reward = zero_sum(float(rewards.get(one.name, 0)), float(rewards.get(two.name, 0)))
        if any(terminations.values()):
            return reward, Outcome.ENDED
        return reward, Outcome.TRUNCATED if any(truncations.values()) else Outcome.CONTINUED


class TurnBased(Environment):
    """One step is one agent's decision. Observing is slow, so it happens once, and on demand."""

    _observation: Any = None
    _seen: NDArray[Any] | None = None

    def reset(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._observation = self._seen = None

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        env = self._env
        env.step(two if self._turn() else one)
        self._observation = self._seen = None
        return self._result(env.rewards, env.terminations, env.truncations)

    def legal(self) -> Legal:
        turn = self._turn()
        mover = self._agents[turn]
        legal = mover.legal(self._observe(), self._env.infos[mover.name])
        return ((), legal) if turn else (legal, ())

    def state(self) -> str:
        return f"{spell(self._numbers())}|{self._turn()}"

    def features(self) -> ArrayLike:
        return np.concatenate((self._numbers(), TURNS[self._turn()]))

    def _turn(self) -> int:
        return int(self._env.agent_selection != self._agents[0].name)

    def _observe(self) -> Any:
        if self._observation is None:
            self._observation = self._env.observe(self._env.agent_selection)
        return self._observation

    def _numbers(self) -> NDArray[Any]:
        if self._seen is None:
            if self._reader:
                self._seen = np.ravel(self._reader(self._env))
            else:
                self._seen = self._agents[self._turn()].numbers(self._observe())
        return self._seen


class Simultaneous(Environment):
    def show(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any]) -> None:
        self._observations, self._infos = observations, infos

    def reset(self, seed: int) -> None:
        self.show(*self._env.reset(seed=seed))

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        joint = {self._agents[0].name: one, self._agents[1].name: two}
        observations, rewards, terminations, truncations, infos = self._env.step(joint)
        self.show(observations, infos)
        return self._result(rewards, terminations, truncations)

    def legal(self) -> Legal:
        one, two = (
            agent.legal(self._observations[agent.name], self._infos.get(agent.name, {}))
            for agent in self._agents
        )
        return one, two

    def state(self) -> str:
        return "|".join(map(spell, self._parts()))

    def features(self) -> ArrayLike:
        return np.concatenate(self._parts())

    def _parts(self) -> list[NDArray[Any]]:
        if self._reader:
            return [np.ravel(self._reader(self._env))]
        return [agent.numbers(self._observations[agent.name]) for agent in self._agents]
