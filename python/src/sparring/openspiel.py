"""OpenSpiel games, simultaneous or turn-based, as simulators.

Seat 1 is player 0, and an action's name is its number. One step is one decision, with the chance
events that follow it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any
from zlib import crc32

import pyspiel
from numpy.typing import ArrayLike

from sparring.simulator import Legal, Outcome, Position, Simulator, Unsuitable, choices, zero_sum

CHANCE = int(pyspiel.PlayerId.CHANCE)
SIMULTANEOUS = int(pyspiel.PlayerId.SIMULTANEOUS)
TERMINAL = int(pyspiel.PlayerId.TERMINAL)
NO_HORIZON = 1_000_000_000
# For a game that pays along the way and has no end of its own.
DISCOUNT = 0.99
PROBE_STEPS = 3000
TEXT_FEATURES = 256


@dataclass(frozen=True, eq=False)
class Rules:
    """A game, and how to read it as a Markov game."""

    spec: str
    game: Any
    actions: tuple[str, ...]
    has_tensor: bool
    pays_at_end: bool
    time_limit: int | None = None
    """The horizon that was taken out of `game`, so that the last step has a true successor."""
    clocked: bool = False
    """The horizon decides the payoff, so the number of moves is part of the state."""

    @property
    def discount(self) -> float:
        return 1.0 if self.pays_at_end or self.time_limit is None else DISCOUNT


class Node(Position):
    """A decision node."""

    def __init__(self, rules: Rules, node: Any) -> None:
        self.rules = rules
        self.node = node
        self.actions = rules.actions, rules.actions

    def state(self) -> str:
        # Tensors leave out more than strings do, and some strings leave out whose turn it is.
        name, mover = str(self.node).strip().replace("\n", "/"), self.node.current_player()
        if self.rules.clocked:
            name += f"@{self.node.move_number()}"
        return name if mover == SIMULTANEOUS else f"{name}|{mover}"

    def legal(self) -> Legal:
        return self.node.legal_actions(0), self.node.legal_actions(1)

    def features(self) -> ArrayLike:
        features = self.tensor()
        if tensor_hides_state(self.rules):
            text = [0.0] * TEXT_FEATURES
            for place, character in enumerate(self.state()):
                text[crc32(character.encode(), place) % TEXT_FEATURES] += 1
            features += text
        return features

    def tensor(self) -> list[float]:
        """Player 0's observation, and whose turn it is."""
        mover = self.node.current_player()
        observation = self.node.observation_tensor(0) if self.rules.has_tensor else []
        return [*observation, mover == 0, mover == 1]

    def apply(self, one: int, two: int) -> None:
        mover = self.node.current_player()
        if mover == SIMULTANEOUS:
            self.node.apply_actions([one, two])
        else:
            self.node.apply_action(two if mover else one)


class OpenSpiel(Node, Simulator):
    def __init__(self, rules: Rules, discount: float | None = None) -> None:
        super().__init__(rules, None)
        self.game = rules.spec
        self.discount = rules.discount if discount is None else discount
        self._rng = Random()

    def reset(self, seed: int) -> None:
        self._rng.seed(seed)
        self.node = self.rules.game.new_initial_state()
        self.steps, self._earned = 0, [0.0, 0.0]
        self._roll()

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        outcome = self.advance(one, two)
        if self.rules.pays_at_end and outcome != Outcome.ENDED:
            return 0.0, outcome
        # `rewards()` would miss what was paid between two chance events.
        before, self._earned = self._earned, self.node.returns()
        return zero_sum(self._earned[0] - before[0], self._earned[1] - before[1]), outcome

    def advance(self, one: int, two: int) -> Outcome:
        self.apply(one, two)
        self.steps += 1
        if self._roll():
            return Outcome.ENDED
        return Outcome.TRUNCATED if self.steps == self.rules.time_limit else Outcome.CONTINUED

    def _roll(self) -> bool:
        """Draws chance events up to the next decision, and says whether the game is over."""
        while (mover := self.node.current_player()) == CHANCE:
            event, _ = pyspiel.sample_action(self.node.chance_outcomes(), self._rng.random())
            self.node.apply_action(event)
        return bool(mover == TERMINAL)


def simulator(spec: str, *, discount: float | None = None) -> Simulator:
    """One lane's simulator of a game such as `markov_soccer` or `pig(winscore=20)`.

    The discount is 1 by default, or 0.99 if the game pays along the way until a time limit.
    """
    return OpenSpiel(load(spec), discount)


def view(state: Any) -> Position:
    """Where an OpenSpiel state stands, for a policy."""
    return Node(load(str(state.get_game())), state)


@cache
def load(spec: str) -> Rules:
    name = spec.partition("(")[0]
    if name not in pyspiel.registered_names():
        raise Unsuitable(f"OpenSpiel has no game `{name}`; pyspiel.registered_names() lists them")
    try:
        game = pyspiel.load_game(spec)
    except pyspiel.SpielError as error:
        raise Unsuitable(f"{spec}: {error}") from None
    kind = game.get_type()
    if kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION:
        raise Unsuitable(f"{spec} has imperfect information, so it is not a Markov game")
    if game.num_players() != 2:
        raise Unsuitable(f"{spec} has {game.num_players()} players, and not two")
    rules = Rules(
        spec,
        game,
        actions=tuple(map(str, range(game.num_distinct_actions()))),
        has_tensor=kind.provides_observation_tensor,
        pays_at_end=kind.reward_model == pyspiel.GameType.RewardModel.TERMINAL,
    )
    return lift_horizon(rules) if game.get_parameters().get("horizon", 0) > 0 else rules


def lift_horizon(rules: Rules) -> Rules:
    """Makes the horizon a time limit, unless random play shows it to change a name or a payoff."""
    parameters, name = rules.game.get_parameters(), rules.game.get_type().short_name
    endless = replace(rules, game=pyspiel.load_game(name, parameters | {"horizon": NO_HORIZON}))
    own, other, limit = OpenSpiel(rules), OpenSpiel(endless), parameters["horizon"]
    for _ in probe(own, other):
        ended = own.node.is_terminal()
        renamed = not ended and own.state() != other.state()
        if renamed or own.node.returns() != other.node.returns():
            return replace(rules, clocked=True)
        if ended and not other.node.is_terminal():
            # Some games count chance events towards their horizon.
            limit = own.steps
    return replace(endless, time_limit=limit)


@cache
def tensor_hides_state(rules: Rules) -> bool:
    """Whether random play finds two states with one tensor. Features then spell the name, too."""
    game, names = OpenSpiel(rules), dict[int, str]()
    decisions = (game for _ in probe(game) if not game.node.is_terminal())
    states = ((hash(tuple(node.tensor())), node.state()) for node in decisions)
    return any(names.setdefault(tensor, name) != name for tensor, name in states)


def probe(*games: OpenSpiel) -> Iterator[None]:
    """Plays the same random steps in each game, and in every process. It pauses after each."""
    rng, over = Random(0), True
    for step in range(PROBE_STEPS):
        for game in games if over else ():
            game.reset(step)
        one, two = map(rng.choice, choices(games[0]))
        over = {game.advance(one, two) for game in games} != {Outcome.CONTINUED}
        yield
