"""A PettingZoo environment without chance as a tree, for export."""

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import replace
from random import Random
from typing import Any

from sparring.errors import Unsuitable
from sparring.export import Branch, Node, Source, game_file
from sparring.pettingzoo.drivers import Driver, env_name
from sparring.pettingzoo.position import Decision
from sparring.pettingzoo.rules import Rules
from sparring.simulator import Outcome
from sparring.study.audit import Auditor
from sparring.study.naming import Naming, steps_that_count
from sparring.study.probe import Transition
from sparring.study.watch import Misread

EFFORT = 10_000
LONGEST_WAY = 10_000
CHANCE_STEPS = 30_000
MAX_STEPS = 2_000_000

Path = tuple[tuple[int, int], ...]


def exported(env: Any, rules: Rules) -> dict[str, Any]:
    name, discount = env_name(env), rules.payoffs.discount
    if rules.chance:
        raise has_chance(env)
    replay = Replay(rules.driver(env))

    def start(naming: Naming) -> Iterator[Branch]:
        # If a naming has just failed, chance may be why.
        replay.rule_out_chance()
        replay.go_to(())
        root = TreeNode(replace(rules, naming=naming), replay.driver)
        root.replay = replay
        if rules.auditor and replay.driver.at_once and naming is not Naming.HISTORY:
            root.auditor = Auditor(naming, chance=False)
        root.begin()
        yield Branch(1.0, 0.0, root)

    longest = int(min(LONGEST_WAY, steps_that_count(discount)))
    contents = game_file(Source(name, discount, start, rules.naming, longest, EFFORT))
    replay.rule_out_chance()
    return contents


def has_chance(env: Any) -> Unsuitable:
    return Unsuitable(
        f"{env_name(env)} has chance, whose odds PettingZoo does not list; run it live"
    )


class Replay:
    """Brings the environment to a position by playing up to it, since not all can be copied."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.path: Path | None = None
        self.visited: list[Path] = []
        self._steps = 0

    def go_to(self, path: Path) -> None:
        if path == self.path:
            return
        self._steps += len(path) + 1
        name = env_name(self.driver.env)
        if self._steps > MAX_STEPS:
            raise Unsuitable(f"{name} is too large to export in {MAX_STEPS:,} steps; run it live")
        # A new seed each time lets chance show, if there is any.
        self.driver.reset(self._steps)
        if any(self.driver.step(*joint)[1] for joint in path):
            raise has_chance(self.driver.env)
        self.path = path

    def rule_out_chance(self) -> None:
        """Repeats the steps that were exported, since the probe may not have come to them all."""
        rng, results = Random(0), dict[Path, Hashable]()
        enough = self._steps + CHANCE_STEPS
        while self.visited and self._steps < enough:
            path, self.path = rng.choice(self.visited), None
            self.go_to(path[:-1])
            result, self.path = self.driver.step(*path[-1]), None
            sights = () if result[1] else filter(None, self.driver.sights())
            shown = result, *((sight.legal, sight.numbers().tobytes()) for sight in sights)
            if results.setdefault(path, hash(shown)) != hash(shown):
                raise has_chance(self.driver.env)


class TreeNode(Decision, Node):
    replay: Replay
    auditor: Auditor | None = None
    path: Path = ()
    trail: tuple[Transition, ...] = ()
    paid = 0.0

    def state(self) -> str:
        if self.hides_information():
            return " ".join(f"{one},{two}" for one, two in self.path) or "start"
        return super().state()

    def branches(self, one: int, two: int) -> Iterator[Branch]:
        self.replay.go_to(self.path)
        after = copy(self)
        after.sights = self.replay.driver.sights()
        step = after.record(one, two)
        after.path = self.replay.path = (*self.path, (one, two))
        self.replay.visited.append(after.path)
        if self.auditor:
            # Only an audit shows whether each seat knows what the other observes.
            after.trail = (*self.trail, step)
            if fault := self.auditor.fault(list(after.trail)):
                raise Misread(fault)
        outcome = step.outcome
        after.paid = self.rules.payoffs.add(self.paid, step.rewards, self.steps, bool(outcome))
        if outcome == Outcome.TRUNCATED:
            outcome, after.cut_off = after.at_time_limit(one, two), True
        yield Branch(1.0, step.rewards[0], None if outcome == Outcome.ENDED else after)
