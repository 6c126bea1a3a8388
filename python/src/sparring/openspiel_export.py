"""Writes a small OpenSpiel game as a game file, with the names that its live simulator uses."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import pyspiel

from sparring.openspiel import Node, load
from sparring.simulator import Unsuitable, choices, name_of, zero_sum

MAX_STATES = 200_000
MAX_TRANSITIONS = 5_000_000

Leaves = list[tuple[Any, float]]


def export(spec: str, *, discount: float | None = None) -> dict[str, Any]:
    """The contents of the file, for `json.dump`."""
    walk = Walk(spec)
    start = walk.successors(list(settle(walk.rules.game.new_initial_state())))
    states = {}
    while walk.queue:
        name, position = walk.queue.popleft()
        states[name] = walk.describe(name, position)
    return {
        "version": 1,
        "name": spec,
        "discount": walk.rules.discount if discount is None else discount,
        "start": start,
        "actions": [walk.rules.actions] * 2,
        "states": states,
    }


def settle(node: Any, probability: float = 1.0) -> Iterator[tuple[Any, float]]:
    """The decisions and ends that chance leads to."""
    if not node.is_chance_node():
        yield node, probability
        return
    for event, chance in node.chance_outcomes():
        yield from settle(node.child(event), probability * chance)


class Walk:
    """A breadth-first walk over the states."""

    def __init__(self, spec: str) -> None:
        self.rules = load(spec)
        if self.rules.game.get_type().chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
            raise Unsuitable(f"{spec} does not list its chance events, so it can only be run live")
        self.queue: deque[tuple[str, Node]] = deque()
        self._found: set[str] = set()
        self._transitions = 0

    def describe(self, name: str, position: Node) -> dict[str, Any]:
        legal, before = choices(position), position.node.returns()

        def cell(one: int, two: int) -> tuple[float, str | dict[str, float]]:
            after = Node(self.rules, position.node.clone())
            after.apply(one, two)
            leaves, reward = list(settle(after.node)), 0.0
            for leaf, probability in leaves:
                returns = leaf.returns()
                try:
                    reward += probability * zero_sum(returns[0] - before[0], returns[1] - before[1])
                except Unsuitable as error:
                    raise Unsuitable(f"state {name!r}, actions {one} and {two}: {error}") from None
            return reward, self.successors(leaves)

        cells = [[cell(one, two) for two in legal[1]] for one in legal[0]]
        return {
            "actions": [[self.rules.actions[action] for action in own] for own in legal],
            "reward": [[reward for reward, _ in row] for row in cells],
            "next": [[successors for _, successors in row] for row in cells],
        }

    def successors(self, leaves: Leaves) -> str | dict[str, float]:
        chances: defaultdict[str, float] = defaultdict(float)
        for leaf, probability in leaves:
            chances["end" if leaf.is_terminal() else self._enroll(leaf)] += probability
        self._transitions += len(leaves)
        if len(self._found) > MAX_STATES or self._transitions > MAX_TRANSITIONS:
            raise Unsuitable(
                f"{self.rules.spec} has more than {MAX_STATES:,} states or {MAX_TRANSITIONS:,} "
                "transitions, which is too many for a file; run it live"
            )
        return next(iter(chances)) if len(chances) == 1 else dict(chances)

    def _enroll(self, node: Any) -> str:
        position = Node(self.rules, node)
        name = name_of(position)
        if name not in self._found:
            self._found.add(name)
            self.queue.append((name, position))
        return name
