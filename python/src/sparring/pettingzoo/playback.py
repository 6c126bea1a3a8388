"""Positions for a saved policy, in a PettingZoo loop of your own."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from sparring.errors import Unsuitable
from sparring.pettingzoo.drivers import Driver, Parallel, Sealed, Turns, metadata
from sparring.pettingzoo.position import Decision
from sparring.pettingzoo.reading import Options, read
from sparring.pettingzoo.rules import Reader, Rules
from sparring.recall import PREFIX
from sparring.simulator import Position
from sparring.study.naming import Naming

NEEDS_MEMORY = re.compile(rf"^{PREFIX}|@\d+$")


def remember(env: Any, **options: Unpack[Options]) -> Any:
    """Wraps an environment so that `view` knows the clock and each seat's past.

    It is probed as for a run, so give it the run's options, and reset it afterwards.
    """
    rules = read(env, options)
    position = Decision(rules, rules.driver(env))
    position.remembers = True
    kind = RememberingAEC if isinstance(env, AECEnv) else RememberingParallel
    return kind(env, position)


def view(
    env: Any,
    observations: Mapping[Any, Any] | None = None,
    infos: Mapping[Any, Any] | None = None,
    *,
    state: Reader | None = None,
) -> Position:
    """Where an environment stands, for a policy.

    A parallel one needs what it last returned, unless it comes from `remember`.
    """
    if position := getattr(env, "sparring_position", None):
        assert isinstance(position, Decision)
        return position
    if isinstance(env, AECEnv):
        return Memoryless(Turns(env), state)
    if observations is None:
        raise TypeError("the view of a parallel environment needs its latest observations")
    driver = Parallel(env)
    driver.begin(observations, infos)
    return Memoryless(driver, state)


class Memoryless(Decision):
    """An environment as it stands, with no knowledge of its past."""

    def __init__(self, driver: Driver, state: Reader | None) -> None:
        super().__init__(Rules(type(driver), state), driver)
        self.begin()

    def variants(self, example: str = "") -> Iterable[Position]:
        if NEEDS_MEMORY.search(example):
            raise Unsuitable(
                "this policy goes by the clock or by its seat's past; wrap the environment with "
                "`env = sparring.pettingzoo.remember(env)`"
            )
        drivers = (
            [self.driver]
            if self.driver.at_once
            else [self.driver, Sealed(self.driver.env, self.driver.agents)]
        )
        # The flag is not to be trusted, so it only decides which reading is tried first.
        flagged = metadata(self.driver.env).get("is_parallelizable")
        for driver in reversed(drivers) if flagged else drivers:
            for naming in Naming.PLAIN, Naming.LEGAL:
                variant = Decision(replace(self.rules, naming=naming), driver)
                variant.begin()
                yield variant


class RememberingAEC(BaseWrapper):  # type: ignore[misc]
    def __init__(self, env: Any, position: Decision) -> None:
        super().__init__(env)
        self.sparring_position = position
        self._moves: dict[int, int] = {}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._moves.clear()
        self.sparring_position.begin()

    def step(self, action: Any) -> None:
        position, env = self.sparring_position, self.env
        side = position.driver.names.index(env.agent_selection)
        env.step(action)
        if action is not None:
            self._moves[side] = position.driver.agents[side].id_of(action)
        due = len(self._moves) == (2 if position.driver.at_once else 1)
        if due and env.agents and not any(env.last(observe=False)[2:4]):
            position.moved(self._moves.pop(0, 0), self._moves.pop(1, 0))


class RememberingParallel(BaseParallelWrapper):  # type: ignore[misc]
    def __init__(self, env: Any, position: Decision) -> None:
        super().__init__(env)
        self.sparring_position = position
        assert isinstance(position.driver, Parallel)
        self._driver = position.driver

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        shown = self.env.reset(seed=seed, options=options)
        self._driver.begin(*shown)
        self.sparring_position.begin()
        return shown

    def step(self, actions: dict[Any, Any]) -> Any:
        result = self.env.step(actions)
        if not self._driver.follow(actions, result)[1]:
            agents = self._driver.agents
            one, two = (a.id_of(actions[a.name]) if a.name in actions else 0 for a in agents)
            self.sparring_position.moved(one, two)
        return result
