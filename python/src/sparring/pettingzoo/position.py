"""What the seats are shown of a PettingZoo environment."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.pettingzoo.agents import spell
from sparring.pettingzoo.drivers import Driver, LegalIds, Sights, Turns
from sparring.pettingzoo.rules import Rules
from sparring.recall import BLANK
from sparring.simulator import Legal, Outcome, Position
from sparring.study.naming import HISTORY, NAMINGS, PLAIN, Naming
from sparring.study.probe import Transition
from sparring.study.watch import Misread

TURNS = np.eye(2, dtype=np.int8)


class Decision(Position):
    """One episode, at a point where one agent or both decide.

    Without hidden information the state is what the deciding agents observe, and whose turn it is.
    """

    def __init__(self, rules: Rules, driver: Driver) -> None:
        self.rules, self.driver, self.naming = rules, driver, rules.naming
        self.actions = driver.agents[0].actions, driver.agents[1].actions
        self.remembers = self.naming is Naming.HISTORY

    def begin(self) -> None:
        """Follows a reset of the environment."""
        self.steps, self._recalls = 0, [BLANK, BLANK]
        self._look()

    def moved(self, one: int, two: int) -> None:
        """Follows a step that did not end the episode."""
        self.steps += 1
        if self.remembers:
            moves = zip(self._recalls, self._legal, (one, two), strict=True)
            self._recalls = [recall.doing(a) if legal else recall for recall, legal, a in moves]
        self._look()

    def passed(self) -> None:
        """In place of `moved`, for a position of which only the legal actions are needed."""
        self.steps += 1
        self._legal: LegalIds = self.driver.legal()
        if self._legal == ((), ()):
            # That is an error, whose message names the position.
            self._look()

    def _look(self) -> None:
        self.sights: Sights = self.driver.sights()
        one, two = self.sights
        self._legal = one.legal if one else (), two.legal if two else ()
        self._name: str | None = None
        if self.remembers:
            self._recalls = [
                recall.seeing(sight.recalled(), sight.numbers()) if sight else recall
                for recall, sight in zip(self._recalls, self.sights, strict=True)
            ]

    def _parts(self) -> list[NDArray[Any]]:
        if self.rules.state:
            return [np.ravel(self.rules.state(self.driver.env))]
        return [sight.numbers() for sight in self.sights if sight]

    def hides_information(self) -> bool:
        return self.naming is HISTORY

    def legal(self) -> Legal:
        return self._legal

    def plain_name(self) -> str:
        if self._name is None:
            one, two = self.sights
            if self.rules.state:
                self._name = spell(self._parts()[0])
            elif one and two:
                self._name = f"{one.spelled()}|{two.spelled()}"
            else:
                self._name = mover.spelled() if (mover := one or two) else ""
            if not self.driver.at_once:
                self._name += "|0" if one else "|1"
        return self._name

    def state(self) -> str:
        name = self.plain_name()
        return name if self.naming is PLAIN else self.naming.extend(name, self._legal, self.steps)

    def features(self) -> ArrayLike:
        parts, (one, two) = self._parts(), self.driver.agents
        # Each agent has its own place, unless they take turns and observe as many numbers.
        apart = self.driver.at_once or one.width != two.width
        if apart and len(parts) == 1 and not self.rules.state:
            first = self.sights[0] is not None
            parts.insert(first, np.zeros(two.width if first else one.width))
        if not self.driver.at_once:
            parts.append(TURNS[0 if self.sights[0] else 1])
        if self.naming.has_clock:
            parts.append(np.array([self.steps / self.rules.longest]))
        return np.concatenate(parts)

    def feature_shapes(self) -> Sequence[Sequence[int]]:
        if self.rules.state and not self.hides_information():
            return [np.shape(self.rules.state(self.driver.env))]
        one, two = self.driver.agents
        return one.shapes if one.shapes == two.shapes else []

    def view_name(self, seat: int) -> str:
        return self._recalls[seat - 1].name

    def view_features(self, seat: int) -> ArrayLike:
        return self._recalls[seat - 1].features(self.rules.width, max(map(len, self.actions)))

    def variants(self, example: str = "") -> Iterable[Position]:
        yield self
        for naming in NAMINGS:
            if self.remembers or naming is not Naming.HISTORY:
                variant = copy(self)
                variant.naming = naming
                yield variant

    def native_action(self, seat: int, action: int) -> Any:
        return self.driver.agents[seat - 1].native(action)

    def record(self, one: int, two: int) -> Transition:
        """Steps the environment. The outcome is the library's own."""
        name, legal, seen = self.plain_name(), self._legal, self._seen()
        rewards, outcome = self.driver.step(one, two)
        if not outcome:
            self.moved(one, two)
        return Transition(name, legal, (one, two), rewards, outcome, seen)

    def _seen(self) -> tuple[Any, Any]:
        """What each seat observes, where it might be less than the name."""
        sights, driver = self.sights, self.driver
        if self.rules.state or not (driver.at_once or self.rules.chance):
            return None, None
        if isinstance(driver, Turns) and not driver.at_once:
            # Out of turn, masks are empty in some environments and the mover's in others.
            waiting = 1 if sights[0] else 0
            glance = driver.glance(waiting)
            seen = glance.spelled() if glance else ""
            return (None, seen) if waiting else (seen, None)
        one, two = sights
        return one and (one.spelled(), one.legal), two and (two.spelled(), two.legal)

    def at_time_limit(self, one: int, two: int) -> Outcome:
        """What a truncation by the library means. If it is no end, this shows its successor."""
        if self.naming.tells_time() and self.rules.droppable > 0:
            return Outcome.ENDED
        if self.steps + 1 < self.rules.droppable:
            raise Misread(
                f"an episode has met a time limit after {self.steps + 1} steps, which play before "
                "the run did not; start a new run with `--time-limit keep`"
            )
        before = self._legal
        self.moved(one, two)
        # Some environments offer no action once time is up, and so no state to go on from.
        alike = not self.driver.at_once or all(self.sights) or not all(before)
        return Outcome.TRUNCATED if any(self._legal) and alike else Outcome.ENDED
