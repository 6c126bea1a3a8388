"""An OpenSpiel game as a tree, for export."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cache
from math import prod
from random import Random
from typing import Any, Self

from sparring.errors import Unsuitable
from sparring.export import MAX_HISTORIES, Branch, Node, Source
from sparring.openspiel.position import Decision
from sparring.openspiel.rules import NO_HORIZON, Rules
from sparring.simulator import WAIT
from sparring.study.naming import Naming, steps_that_count
from sparring.study.watch import Misread

EFFORT = 100_000
MARGIN = 1000
# Each check plays its history again, and the longest way through a game is far deeper.
DEEPEST_HORIZON_CHECK = 100


def source(rules: Rules) -> Source:
    if not rules.lists_chance:
        raise Unsuitable(
            f"{rules.spec} does not list its chance events, so it can only be run live"
        )

    def start(naming: Naming) -> Iterator[Branch]:
        own = replace(rules, naming=naming, idle_horizon=idle(rules, naming))
        game = rules.with_horizon(NO_HORIZON) if own.idle_horizon else rules.game
        root = TreeNode(own, game.new_initial_state())
        root.look()
        return (Branch(p, 0.0, None if n.node.is_terminal() else n) for n, p in root.settle(1.0))

    discount = rules.payoffs.discount
    longest = min(rules.game.max_game_length() + 1, steps_that_count(discount), 100_000)
    if rules.truncates or rules.idle_horizon:
        longest = min(longest, rules.horizon + 1)
    return Source(rules.spec, discount, start, rules.naming, int(longest), EFFORT)


def check_size(rules: Rules, most: int | None) -> None:
    """Refuses a game whose states are histories, and far too many, before they fill the memory.

    The product of the choices along a random episode is on average the number of episodes (Knuth's
    estimator), so it is seldom a thousand times as large.
    """
    most, rng = most or MAX_HISTORIES, Random(0)

    def estimate() -> int:
        state, product = rules.game.new_initial_state(), 1
        while not state.is_terminal() and product <= MARGIN * most:
            if state.is_simultaneous_node():
                legal = [state.legal_actions(player) or WAIT for player in (0, 1)]
                state.apply_actions(list(map(rng.choice, legal)))
            else:
                legal = [state.legal_actions()]
                state.apply_action(rng.choice(legal[0]))
            product *= prod(map(len, legal))
        return product

    by_history = rules.hidden or rules.naming is Naming.HISTORY
    if by_history and all(estimate() > MARGIN * most for _ in range(3)):
        raise Unsuitable(
            f"{rules.spec} has more than {most:,} states, too many for a file, so run it live"
        )


def idle(rules: Rules, naming: Naming) -> bool:
    return rules.idle_horizon and not (rules.hidden or naming.tells_time())


with_horizon = cache(Rules.with_horizon)


class TreeNode(Decision, Node):
    earned: Any = 0.0, 0.0
    paid = 0.0
    _horizon_checked = False

    def branches(self, one: int, two: int) -> Iterator[Branch]:
        if self.rules.idle_horizon and not self._horizon_checked:
            self._check_horizon()
        after = self._clone()
        after.apply(one, two)
        for leaf, probability in after.settle(1.0):
            over = leaf.node.is_terminal()
            if over or not self.rules.pays_at_end:
                leaf.earned = leaf.node.returns()
            rewards = leaf.earned[0] - self.earned[0], leaf.earned[1] - self.earned[1]
            leaf.paid = self.rules.payoffs.add(self.paid, rewards, self.steps, over)
            yield Branch(probability, rewards[0], None if over else leaf)

    def settle(self, probability: float) -> Iterator[tuple[Self, float]]:
        """The decisions and ends that chance leads to."""
        if not self.node.is_chance_node():
            yield self, probability
            return
        for event, chance in self.node.chance_outcomes():
            if chance:
                child = self._clone()
                child.happen(event)
                yield from child.settle(probability * chance)

    def _clone(self) -> Self:
        clone = copy(self)
        clone.node, clone._horizon_checked = self.node.clone(), False
        return clone

    def _check_horizon(self) -> None:
        """Plays this history in a game whose horizon falls here, where it must pay nothing."""
        self._horizon_checked = True
        spared = self.rules.game.get_parameters()["horizon"] - self.rules.horizon
        if not 0 < self.steps < DEEPEST_HORIZON_CHECK:
            return
        state = with_horizon(self.rules, int(self.steps + spared)).new_initial_state()
        actions = iter(self.node.history())
        while not state.is_terminal() and (action := next(actions, None)) is not None:
            if state.is_simultaneous_node():
                state.apply_actions([action, next(actions)])
            else:
                state.apply_action(action)
        if state.returns() != self.node.returns():
            raise Misread(f"the horizon of {self.rules.spec} pays")
