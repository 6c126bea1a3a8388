"""Finds out by play what kind of game a PettingZoo environment is, since it does not say."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from sparring.errors import Unsuitable
from sparring.pettingzoo.drivers import Driver, NotSealed, Parallel, Sealed, Turns
from sparring.pettingzoo.position import Decision
from sparring.pettingzoo.rules import DISCOUNT, Reader, Rules
from sparring.simulator import Outcome, choices
from sparring.study.audit import Auditor, has_chance, least_naming
from sparring.study.naming import Naming, steps_that_count
from sparring.study.options import check_options
from sparring.study.payoffs import read_payoffs
from sparring.study.probe import Episode, Transition, probe

PROBE_STEPS = 4000
# Where there is chance, evidence comes more slowly.
CHANCE_PROBE_STEPS = 16_000
COMPARED_STEPS = 1000
# If a larger share of the steps is in positions that come only once, an audit proves little.
UNREPEATED = 0.05


class Options(TypedDict, total=False):
    """Whatever is left out is found by play."""

    discount: float | None
    """0.99 by default, or 1 where constant-sum payoffs need that."""
    information: Literal["perfect", "hidden"] | None
    """Whether what the deciding agents observe is the whole state, and known to both."""
    moves: Literal["turns"] | None
    """Take an AEC environment's turns as they come, even if its moves seem to be sealed."""
    time_limit: Literal["keep", "ignore"] | None
    """Whether truncation is part of the game. By default it is, wherever it matters."""
    state: Reader | None
    """Reads from the environment an array of the whole state, which both seats are to see."""


class Probed(Decision):
    def reset(self, seed: int) -> None:
        self.driver.reset(seed)
        self.begin()

    def record(self, one: int, two: int) -> Transition:
        choices(self)
        return super().record(one, two)


@contextmanager
def seeded_globals() -> Iterator[None]:
    """Many environments draw from these, and all workers must come to the same conclusion."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


@seeded_globals()
def read(env: Any, options: Options) -> Rules:
    check_options(options, Options)
    probed, episodes = first_play(env, options)
    chance = has_chance(episodes)
    stated = options.get("information") or (options.get("state") and "perfect")
    if chance:
        if stated != "hidden" and not Auditor(Naming.LEGAL, chance).first_fault(episodes):
            episodes = probe(probed, CHANCE_PROBE_STEPS)
    elif not probed.driver.at_once:
        # If the mover's observation fixes the future, the other seat can know nothing that matters.
        episodes = [[step._replace(seen=(None, None)) for step in steps] for steps in episodes]
    payoffs = read_payoffs(episodes, options.get("discount"), DISCOUNT)
    until = steps_that_count(payoffs.discount)
    time_limit = options.get("time_limit")
    droppable = {"keep": inf, "ignore": 0, None: until}[time_limit]
    limits = [len(steps) for steps in episodes if steps[-1].outcome == Outcome.TRUNCATED]
    timed = time_limit == "keep" or min(limits, default=inf) < droppable
    least = Naming.CLOCK if timed else Naming.PLAIN

    naming, fault = least_naming(episodes, least, chance, until)
    if stated == "hidden":
        naming, fault = Naming.HISTORY, None
    elif stated and naming is Naming.HISTORY:
        masks = {(step.name, step.legal) for steps in episodes for step in steps}
        naming = least | Naming.LEGAL if len(masks) > len(dict(masks)) else least
    elif not stated and not fault and chance:
        if seldom_repeats(episodes) and not observe_alike(probed):
            fault = "the seats observe different things, in positions that seldom come twice"
        fault = fault or Auditor(naming, chance, until, thorough=True).first_fault(episodes)
        naming = Naming.HISTORY if fault else naming

    auditor = None
    if not stated and naming is not Naming.HISTORY:
        auditor = Auditor(naming, chance, until)
        auditor.first_fault(episodes)
    longest = max(map(len, episodes))
    fades = time_limit is None and longest >= until and not naming.tells_time()
    rules = replace(
        probed.rules,
        naming=naming,
        payoffs=payoffs,
        droppable=droppable,
        chance=chance,
        longest=longest,
        fixed_discount=fades or payoffs.fixed_discount,
        width=observation_width(probed),
        auditor=auditor,
    )
    return replace(rules, note=describe(rules, bool(stated), fault, min(limits, default=None)))


def first_play(env: Any, options: Options) -> tuple[Probed, list[Episode]]:
    """An AEC environment is taken to have sealed moves, until play shows that it has not."""
    if not isinstance(env, AECEnv | ParallelEnv):
        raise Unsuitable(f"{env!r:.100} is neither an AECEnv nor a ParallelEnv")

    def play(driver: type[Driver]) -> tuple[Probed, list[Episode]]:
        env.reset(seed=0)
        probed = Probed(Rules(driver, options.get("state"), chance=True), driver(env))
        return probed, probe(probed, PROBE_STEPS)

    if isinstance(env, ParallelEnv):
        return play(Parallel)
    try:
        return play(Turns if options.get("moves") == "turns" else Sealed)
    except NotSealed:
        return play(Turns)


def seldom_repeats(episodes: list[Episode]) -> bool:
    visits = Counter(step.name for steps in episodes for step in steps)
    return sum(count == 1 for count in visits.values()) > UNREPEATED * visits.total()


class Comparer(Probed):
    """Keeps, for each number that each agent observes, a checksum of how it varies."""

    def __init__(self, probed: Probed) -> None:
        super().__init__(probed.rules, probed.driver)
        self._rng, self._firsts = np.random.default_rng(0), list[NDArray[Any]]()
        self.checksums: list[Any] = [0.0, 0.0]

    def record(self, one: int, two: int) -> Transition:
        driver = self.driver
        sights = map(driver.glance, (0, 1)) if isinstance(driver, Turns) else self.sights
        both = [sight.numbers_without_mask().astype(float) for sight in sights if sight]
        if len(both) == 2:
            self._firsts, weight = self._firsts or both, self._rng.random()
            for side in 0, 1:
                self.checksums[side] += weight * np.abs(both[side] - self._firsts[side])
        return super().record(one, two)


def observe_alike(probed: Probed) -> bool:
    """Whether the agents observe the same numbers, up to their order, signs and offsets.

    One position that is seen from two sides is like that.
    """
    probe(comparer := Comparer(probed), COMPARED_STEPS)
    one, two = (np.sort(np.extract(sums, sums)) for sums in comparer.checksums)
    return one.shape == two.shape and np.allclose(one, two)


def observation_width(probed: Probed) -> int:
    probed.reset(0)
    declared = (agent.width for agent in probed.driver.agents)
    return max(*declared, *(sight.numbers().size for sight in probed.sights if sight))


def describe(rules: Rules, stated: bool, fault: str | None, limit: int | None) -> str:
    source = "as stated" if stated else f"since {fault}" if fault else "as far as play shows"
    found = ["turns" if rules.driver is Turns else "simultaneous moves"]
    if rules.naming is Naming.HISTORY:
        found[0] += f" with hidden information, {source}"
        found.append("each seat remembers its own observations and actions")
    else:
        found[0] += f" with perfect information, {source}"
        if rules.naming:
            found.append(f"the state includes {rules.naming.additions()}")
    if limit is not None:
        kept = rules.naming.tells_time() and rules.droppable > 0
        found.append(
            f"the time limit of {limit} steps {'ends' if kept else 'is left out of'} the game"
        )
    return "; ".join(filter(None, [*found, rules.payoffs.note()]))
