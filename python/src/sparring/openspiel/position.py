"""What the seats are shown of an OpenSpiel state."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any, Self
from zlib import crc32

import numpy as np
import pyspiel
from numpy.typing import ArrayLike

from sparring.errors import Unsuitable
from sparring.openspiel.rules import CHANCE, SIMULTANEOUS, Rules
from sparring.recall import BLANK, PREFIX
from sparring.simulator import Legal, Position, choices, digest
from sparring.study.naming import HISTORY, NAMINGS, PLAIN, Naming

TURNS, NO_TURN = {0: [1.0, 0.0], 1: [0.0, 1.0]}, [0.0, 0.0]
TEXT_FEATURES = 256
TENSOR_PROBE_STEPS = 3000


class Decision(Position):
    """A state in which one player or both decide."""

    def __init__(self, rules: Rules, node: Any) -> None:
        self.rules, self.node, self.naming = rules, node, rules.naming
        self.actions = rules.actions, rules.actions
        self.steps = 0
        self.remembers = rules.hidden and rules.naming is Naming.HISTORY
        self._recalls = BLANK, BLANK
        self._observed = ["", ""]

    @classmethod
    def of(cls, rules: Rules, state: Any) -> Self:
        """For a state that was reached elsewhere."""
        history = state.full_history()
        position = cls(rules, state)
        if position.remembers:
            position.node, actions = rules.game.new_initial_state(), iter(history)
            position.look()
            for first in actions:
                if first.player == CHANCE:
                    position.happen(first.action)
                else:
                    at_once = position.node.is_simultaneous_node()
                    position.apply(first.action, next(actions).action if at_once else first.action)
        position.steps = state.move_number() - sum(move.player == CHANCE for move in history)
        return position

    def hides_information(self) -> bool:
        return self.rules.hidden

    def legal(self) -> Legal:
        return self.node.legal_actions(0), self.node.legal_actions(1)

    def plain_name(self) -> str:
        # Tensors leave out more than strings do, and some strings leave out whose turn it is.
        name, mover = str(self.node).strip().replace("\n", "/"), self.node.current_player()
        return name if mover == SIMULTANEOUS else f"{name}|{mover}"

    def state(self) -> str:
        if self.rules.hidden:
            return str(self.node.history_str()).replace(" ", "") or "start"
        if self.naming is PLAIN:
            return self.plain_name()
        if self.naming is HISTORY:
            return self.plain_name() + digest(self.node.history_str().encode())
        legal = self.legal() if self.naming.has_legal else ((), ())
        return self.naming.extend(self.plain_name(), legal, self.steps)

    def features(self) -> ArrayLike:
        features = self.tensor()
        if tensor_hides_state(self.rules):
            features += spelled(self.plain_name())
        if self.naming.tells_time():
            features.append(self.steps / self.rules.longest)
        return features

    def feature_shapes(self) -> Sequence[Sequence[int]]:
        game = self.rules.game
        if self.rules.hidden and self.rules.kind.provides_information_state_tensor:
            return [game.information_state_tensor_shape()]
        return [game.observation_tensor_shape()] if self.rules.has_tensor else []

    def tensor(self) -> list[float]:
        """Player 0's observation, and whose turn it is."""
        mover = self.node.current_player()
        observation: list[float] = self.node.observation_tensor(0) if self.rules.has_tensor else []
        return observation + TURNS.get(mover, NO_TURN)

    def view_name(self, seat: int) -> str:
        player = seat - 1
        if self.naming is HISTORY:
            name = self._recalls[player].name
        elif self.rules.kind.provides_information_state_string:
            name = self.node.information_state_string(player)
        else:
            name = tensor_name(self.node.information_state_tensor(player))
        if self.naming.has_legal or self.naming is HISTORY:
            return Naming.LEGAL.extend(name, (self.node.legal_actions(player), ()), 0)
        # The server keeps these two names for itself.
        return f"({name})" if name in ("", "end") else name

    def view_features(self, seat: int) -> ArrayLike:
        kind, player = self.rules.kind, seat - 1
        if kind.provides_information_state_tensor:
            return np.array(self.node.information_state_tensor(player))
        seen = self.node.observation_tensor(player) if self.rules.has_tensor else []
        return seen + spelled(self.view_name(seat))

    def variants(self, example: str = "") -> Iterable[Position]:
        yield self
        if self.remembers:
            # The game may have no information states to be named by.
            return
        if self.rules.hidden and example.startswith(PREFIX):
            yield Decision.of(replace(self.rules, naming=Naming.HISTORY), self.node)
        for naming in NAMINGS:
            if not (self.rules.hidden and naming.tells_time()):
                variant = copy(self)
                variant.naming = naming
                yield variant

    def apply(self, one: int, two: int) -> None:
        mover = self.node.current_player()
        if mover == SIMULTANEOUS:
            self.node.apply_actions([one, two])
        else:
            self.node.apply_action(two if mover else one)
        self.steps += 1
        if self.remembers:
            first, second = self._recalls
            self._recalls = (
                first if mover == 1 else first.doing(one),
                second if mover == 0 else second.doing(two),
            )
            self.look()

    def happen(self, event: int) -> None:
        self.node.apply_action(event)
        if self.remembers:
            self.look()

    def look(self) -> None:
        """Lets each seat remember what it observes, if that is news to it."""
        if not self.remembers or self.node.is_terminal():
            return
        observed = [self._observation(player) for player in (0, 1)]
        one, two = (
            recall if now == before else recall.seeing(now)
            for recall, now, before in zip(self._recalls, observed, self._observed, strict=True)
        )
        self._recalls, self._observed = (one, two), observed

    def _observation(self, player: int) -> str:
        if self.rules.kind.provides_observation_string:
            return str(self.node.observation_string(player)).strip().replace("\n", "/")
        if self.rules.has_tensor:
            return tensor_name(self.node.observation_tensor(player))
        raise Unsuitable(f"{self.rules.spec} does not say what a player observes")

    def roll(self, rng: Random) -> tuple[int, ...]:
        """Draws the chance events up to the next decision or the end."""
        events: tuple[int, ...] = ()
        while self.node.current_player() == CHANCE:
            event, _ = pyspiel.sample_action(self.node.chance_outcomes(), rng.random())
            self.happen(event)
            events += (event,)
        return events


def tensor_name(tensor: list[float]) -> str:
    return digest(np.array(tensor, "<f4").tobytes())


def spelled(name: str) -> list[float]:
    """Features that are hashed from a name's characters."""
    features = [0.0] * TEXT_FEATURES
    for place, character in enumerate(name):
        features[crc32(character.encode(), place) % TEXT_FEATURES] += 1
    return features


@cache
def tensor_hides_state(rules: Rules) -> bool:
    """Whether random play finds two states with one tensor. Features then spell the name, too."""
    actions, chance, names, over = Random(0), Random(), dict[int, str](), True
    for step in range(TENSOR_PROBE_STEPS):
        if over:
            chance.seed(step)
            game = Decision(rules, rules.game.new_initial_state())
            game.roll(chance)
        game.apply(*map(actions.choice, choices(game)))
        game.roll(chance)
        over = game.node.is_terminal() or game.steps >= rules.horizon
        if not game.node.is_terminal():
            name = game.plain_name()
            if names.setdefault(hash(tuple(game.tensor())), name) != name:
                return True
    return False
