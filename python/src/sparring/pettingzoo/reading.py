"""Finds out by play what kind of game a PettingZoo environment is, since it does not say."""

from dataclasses import replace
from math import inf
from typing import Any, Literal, TypedDict

import numpy as np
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
from sparring.study.probe import Episode, Step, probe

PROBE_STEPS = 4000
# Where there is chance, evidence comes more slowly.
CHANCE_PROBE_STEPS = 16_000
DEALS = 200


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


class Subject(Decision):
    def reset(self, seed: int) -> None:
        self.driver.reset(seed)
        self.begin()

    def record(self, one: int, two: int) -> Step:
        choices(self)
        return super().record(one, two)


def read(env: Any, options: Options) -> Rules:
    check_options(options, Options)
    subject, episodes = first_play(env, options)
    chance = has_chance(episodes)
    stated = options.get("information") or (options.get("state") and "perfect")
    if chance:
        if stated != "hidden" and not Auditor(Naming.LEGAL, chance).first_fault(episodes):
            episodes = probe(subject, CHANCE_PROBE_STEPS)
    elif not subject.driver.at_once:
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
    elif not stated and not fault and chance and deals_in_private(subject):
        naming, fault = Naming.HISTORY, "each seat starts with an observation of its own"

    auditor = None
    if not stated and naming is not Naming.HISTORY:
        auditor = Auditor(naming, chance, until)
        auditor.first_fault(episodes)
    longest = max(map(len, episodes))
    fades = time_limit is None and longest >= until and not naming.tells_time()
    rules = replace(
        subject.rules,
        naming=naming,
        payoffs=payoffs,
        droppable=droppable,
        chance=chance,
        longest=longest,
        fixed_discount=fades or payoffs.fixed_discount,
        width=observation_width(subject),
        auditor=auditor,
    )
    return replace(rules, note=describe(rules, bool(stated), fault, min(limits, default=None)))


def first_play(env: Any, options: Options) -> tuple[Subject, list[Episode]]:
    """An AEC environment is taken to have sealed moves, until play shows that it has not."""
    if not isinstance(env, AECEnv | ParallelEnv):
        raise Unsuitable(f"{env!r:.100} is neither an AECEnv nor a ParallelEnv")

    def play(driver: type[Driver]) -> tuple[Subject, list[Episode]]:
        env.reset(seed=0)
        subject = Subject(Rules(driver, options.get("state"), chance=True), driver(env))
        return subject, probe(subject, PROBE_STEPS)

    if isinstance(env, ParallelEnv):
        return play(Parallel)
    try:
        return play(Turns if options.get("moves") == "turns" else Sealed)
    except NotSealed:
        return play(Turns)


def both_sights(subject: Subject) -> list[Any]:
    driver = subject.driver
    if isinstance(driver, Turns):
        return [sight.numbers() for side in (0, 1) if (sight := driver.glance(side))]
    return [sight.numbers() for sight in subject.sights if sight]


def deals_in_private(subject: Subject) -> bool:
    """Whether the starts are too many for an audit to compare, and the agents see them differently.

    One start that is seen from two sides has the same numbers in another order.
    """
    starts, differ = set[bytes](), False
    for seed in range(DEALS):
        subject.reset(seed)
        sights = both_sights(subject)
        starts.add(b"".join(numbers.tobytes() for numbers in sights))
        differ |= len({tuple(np.sort(np.abs(numbers * 1.0))) for numbers in sights}) > 1
    return differ and len(starts) > 0.9 * DEALS


def observation_width(subject: Subject) -> int:
    subject.reset(0)
    declared = (agent.width() for agent in subject.driver.agents)
    return max(*declared, *(sight.numbers().size for sight in subject.sights if sight))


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
