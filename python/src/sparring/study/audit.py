"""Checks on episodes that one name has one future, and that each seat knows the name."""

from collections.abc import Hashable, Iterable
from math import inf, isclose, sqrt
from typing import NamedTuple

from sparring.simulator import Outcome
from sparring.study.naming import Naming, ends_by_the_clock
from sparring.study.probe import Episode

# An auditor forgets what it has seen when it holds this many facts.
MEMORY = 300_000
# The latest past of a move takes as much room as so many facts.
PAST_FACTS = 3
# In standard deviations. A run makes this test after every step, so it is far out.
SIGNIFICANT = 6
# A thorough audit tries so many of an episode's first steps, and of the latest ones, as predictors.
FIRST_STEPS, LATEST_STEPS = 6, 12


class Future(NamedTuple):
    """What one move led to."""

    reward: float
    successor: int | None

    def agrees(self, other: "Future") -> bool:
        if self.successor != other.successor:
            return False
        return isclose(self.reward, other.reward, rel_tol=1e-6, abs_tol=1e-9)


class Auditor:
    """Without `chance`, two futures of one name and move are a fault.

    With it they are expected. The fault is then that the past helps to predict which one comes:
    a future agrees more often with the last one that had the same past than with the last one that
    had another. That is a sign test, made for each of a few parts of the past. A
    `thorough` audit tries many more parts, which is too slow for a run.
    """

    def __init__(
        self, naming: Naming, chance: bool, until: float = inf, thorough: bool = False
    ) -> None:
        self._chance, self._until, self._thorough = chance, until, thorough
        self._legal, self._clock = naming.has_legal, naming.has_clock
        self.steps = 0
        """How many it has checked."""
        self._facts: dict[int, int] = {}
        self._futures: dict[int, Future] = {}
        self._latest: dict[int, tuple[tuple[Hashable, ...], Future]] = {}
        self._signs: dict[Hashable, list[int]] = {}

    def first_fault(self, episodes: Iterable[Episode]) -> str | None:
        return next(filter(None, map(self.fault, episodes)), None)

    def fault(self, episode: Episode) -> str | None:
        """What this episode shows to be wrong, together with the earlier ones."""
        self.steps += len(episode)
        if len(self._facts) + len(self._futures) + PAST_FACTS * len(self._latest) > MEMORY:
            for table in self._facts, self._futures, self._latest:
                table.clear()
        keys = [
            hash((step.name, self._legal and step.legal, self._clock and depth))
            for depth, step in enumerate(episode)
        ]
        return self._wrong_position(episode, keys) or self._wrong_future(episode, keys)

    def _wrong_position(self, episode: Episode, keys: list[int]) -> str | None:
        before, move = 0, (0, 0)
        for key, step in zip(keys, episode, strict=True):
            if self._facts.setdefault(key, legal := hash(step.legal)) != legal:
                return "positions that look alike have different legal actions"
            for side, seen in enumerate(step.seen):
                # If this is enough at every step, then the seat always knows the position.
                known = side, before, move[side], seen
                if seen is not None and self._facts.setdefault(hash(known), key) != key:
                    return f"seat {side + 1} can't tell what seat {2 - side} observes"
            before, move = key, (step.move[0], step.move[1])
        return None

    def _wrong_future(self, episode: Episode, keys: list[int]) -> str | None:
        cases = [hash((key, step.move)) for key, step in zip(keys, episode, strict=True)]
        counted, history = set[int](), 0
        lagged, trail = [0, 0, 0, *cases], trail_of(episode, keys) if self._thorough else []
        for depth, (case, step) in enumerate(zip(cases, episode, strict=True)):
            last = depth + 1 == len(episode)
            ends = step.outcome == Outcome.ENDED or (self._clock and bool(step.outcome))
            if depth + 1 >= self._until or (last and not ends):
                break
            future = Future(step.rewards[0], None if last else keys[depth + 1])
            if not self._chance:
                if not self._futures.setdefault(case, future).agrees(future):
                    return "one move has different results in positions that look alike"
            elif case not in counted:
                # Only samples from different episodes are independent.
                counted.add(case)
                past: tuple[Hashable, ...] = history, keys[0], depth, *lagged[depth : depth + 3]
                if self._thorough:
                    past += first_and_latest(trail, depth)
                if self._past_predicts(case, past, future, keys[depth]):
                    return "earlier positions tell more about a move's result than the present one"
            history = hash((history, case))
        return None

    def _past_predicts(
        self, case: int, past: tuple[Hashable, ...], future: Future, key: int
    ) -> bool:
        other_past, other = self._latest.get(case, (past, future))
        self._latest[case] = past, future
        if past == other_past:
            return False
        as_other, futures = future.agrees(other), self._futures
        for part, value in enumerate(past):
            if value == other_past[part]:
                continue
            # A future is filed under a part of its past only once that part has changed.
            futures[hash((case, part, other_past[part]))] = other
            alike = futures.get(hash((case, part, value)))
            if not alike or future.agrees(alike) == as_other:
                continue
            # Chance in the other positions would drown the one in which the past matters.
            for test in (part, (part, key)) if self._thorough else (part,):
                signs = self._signs.setdefault(test, [0, 0])
                signs[as_other] += 1
                wins, losses = signs
                if wins - losses > SIGNIFICANT * sqrt(wins + losses) and wins > 1.25 * losses:
                    return True
        return False


def trail_of(episode: Episode, keys: list[int]) -> list[Hashable]:
    """Each step's position and move, in turn."""
    return [part for key, step in zip(keys, episode, strict=True) for part in (key, step.move)]


def first_and_latest(trail: list[Hashable], depth: int) -> tuple[Hashable, ...]:
    """Those steps of a trail before `depth`, with zeros in place of any that there were not."""
    first = trail[: 2 * min(depth, FIRST_STEPS)]
    latest = trail[2 * max(depth - LATEST_STEPS, 0) : 2 * depth]
    missing = 2 * (FIRST_STEPS + LATEST_STEPS) - len(first) - len(latest)
    return *first, *[0] * missing, *latest


def has_chance(episodes: list[Episode]) -> bool:
    """Whether the same moves from the start have ever led to different things."""
    results: dict[int, Hashable] = {}
    for episode in episodes:
        history = 0
        for step in episode:
            before, history = history, hash((history, step.move, 1))
            shown = {~before: (step.name, step.legal, step.seen), history: step[3:5]}
            if any(results.setdefault(at, result) != result for at, result in shown.items()):
                return True
    return False


def least_naming(
    episodes: list[Episode], least: Naming, chance: bool, until: float
) -> tuple[Naming, str | None]:
    """The smallest naming without a fault in the first `until` steps, and the fault of `least`."""

    def fault(naming: Naming, until: float = until) -> str | None:
        return Auditor(naming, chance, until).first_fault(episodes)

    longest = max(map(len, episodes))
    timed = longest < until and ends_by_the_clock(episodes, chance)
    for naming in least, least | Naming.LEGAL:
        # A clock makes alike positions rare, and so hides faults. It must explain all there are.
        if timed and not fault(naming, longest) and not fault(naming | Naming.CLOCK):
            return naming | Naming.CLOCK, None
        if not fault(naming):
            return naming, None
    return Naming.HISTORY, fault(least)
