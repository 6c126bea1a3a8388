"""The bot behind an environment, which turns the match's ticks into the user's turns.

Lanes play in lock-step, but the user's turns fall on different ticks in different lanes. So a lane
that has come to such a turn is held, until the others have come to theirs.
"""

from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparring.agent import Driver
from sparring.errors import Unsuitable
from sparring.simulator import ABANDON, HOLD
from sparring.study.naming import steps_that_count
from sparring.views import Observation, States, Step, Welcome

LONGEST_EPISODE = 10_000
# However small the discount, an episode may go this many steps without a turn of the user's.
SHORTEST_WAIT = 100
# After so many episodes in a row without a turn, the user is taken to have none in any.
MOST_SKIPPED = 1000
KEY_BITS = 64

Actions = NDArray[np.uint16]


class Views(NamedTuple):
    """A row for each lane."""

    features: NDArray[np.float32]
    legal: NDArray[np.bool_]
    state: NDArray[np.uint64]

    @classmethod
    def of(cls, states: States, match: Welcome) -> Self:
        """In a game without features, the bits of a state's key stand in for them."""
        if match.features:
            return cls(states.features, states.legal, states.state)
        bits = np.unpackbits(states.state.view(np.uint8)).reshape(-1, KEY_BITS)
        return cls(bits.astype(np.float32), states.legal, states.state)

    def overlaid(self, other: Self, lanes: NDArray[np.bool_]) -> Self:
        """A copy that has the other's rows in these lanes."""
        mixed = type(self)(self.features.copy(), self.legal.copy(), self.state.copy())
        rows = np.flatnonzero(lanes)
        mixed.features[rows], mixed.legal[rows] = other.features[rows], other.legal[rows]
        mixed.state[rows] = other.state[rows]
        return mixed


@dataclass
class Turn:
    """What came of the user's actions, by lane."""

    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final: Views
    """What a truncated episode had come to. Elsewhere, the views that were acted in."""
    now: Views
    """The user's next turn. Where an episode is over, that is the first turn of the next."""


Order = tuple[Actions, Future[Turn]]


class TurnDriver(Driver):
    """It plays on a thread of its own, where an interrupt of the user's loop can't reach it."""

    name = "gymnasium"
    wants_features = ignores_keys = True

    def __init__(self, max_episode_steps: int | None) -> None:
        self.orders: SimpleQueue[Order | None] = SimpleQueue()
        """An action, `HOLD` or `ABANDON` for each lane, or else None to end the match."""
        self.match: Future[Welcome] = Future()
        self._limit = max_episode_steps

    def welcome(self, match: Welcome) -> None:
        if self.match.done():
            raise Unsuitable("the match began again, which an environment can't follow")
        self._match, self._script = match, self._play()
        horizon = int(min(steps_that_count(match.discount), LONGEST_EPISODE)) + 1
        self._turn_limit, self._wait_limit = self._limit or horizon, max(horizon, SHORTEST_WAIT)
        # By lane: the rewards that the user has not been given yet, and the episode's turns.
        self._earned, self._turns = np.zeros(match.lanes), np.zeros(match.lanes, int)
        self.match.set_result(match)

    def learn(self, step: Step) -> None:
        self._step = step

    def act(self, obs: Observation) -> Any:
        self._obs = obs
        return next(self._script, None)

    def _play(self) -> Generator[Actions]:
        """Yields each tick's actions. Then `_step` and `_obs` tell what came of them."""
        now = Views.of(self._obs, self._match)
        while order := self.orders.get():
            actions, answer = order
            turn = yield from self._advance(actions, now)
            now = turn.now
            answer.set_result(turn)

    def _advance(self, actions: Actions, before: Views) -> Generator[Actions, None, Turn]:
        lanes = len(actions)
        turn = Turn(np.zeros(lanes), np.zeros(lanes, bool), np.zeros(lanes, bool), before, before)
        # The lanes that are still in the episode in which the user has just acted.
        acted = actions < ABANDON
        self._turns += acted
        episodes = np.zeros(lanes, int)
        for tick in range(1, 3 * LONGEST_EPISODE):
            if (actions != HOLD).any():
                yield actions
                episodes[self._settle(turn, acted, abandoned=actions == ABANDON)] += 1
                if tick > MOST_SKIPPED and episodes.max() > MOST_SKIPPED:
                    break
            actions = forced_or_held(self._obs.legal)
            waits = actions != HOLD
            waited_too_long = tick % self._wait_limit == 0
            late = np.where(waits, waited_too_long, self._turns >= self._turn_limit)
            if late.any():
                actions[late] = ABANDON
                self._truncate(turn, late & acted, self._obs)
            elif not waits.any():
                turn.reward += self._earned * acted
                self._earned *= ~acted
                turn.now = Views.of(self._obs, self._match)
                return turn
        raise Unsuitable(f"seat {self._match.seat} never has a choice in this game")

    def _settle(
        self, turn: Turn, acted: NDArray[np.bool_], abandoned: NDArray[np.bool_]
    ) -> NDArray[np.intp]:
        """Takes in a tick's rewards, and gives the lanes whose episodes are over."""
        step = self._step
        self._earned += step.reward
        turn.terminated |= step.ended & acted
        if (cut := step.truncated & acted).any():
            self._truncate(turn, cut, step.after)
        over = np.flatnonzero(step.ended | step.truncated | abandoned)
        turn.reward[over] += self._earned[over] * acted[over]
        acted[over], self._earned[over], self._turns[over] = False, 0, 0
        return over

    def _truncate(self, turn: Turn, lanes: NDArray[np.bool_], successors: States) -> None:
        turn.truncated |= lanes
        turn.final = turn.final.overlaid(Views.of(successors, self._match), lanes)


def forced_or_held(legal: NDArray[np.bool_]) -> Actions:
    """Each lane's only legal action, or `HOLD` if it has a choice."""
    # numpy reduces many short rows several times as slowly as a few long ones.
    by_action = legal.T.astype(np.uint16, order="C")
    only = np.einsum("a,al->l", np.arange(len(by_action), dtype=np.uint16), by_action)
    return np.where(by_action.sum(axis=0, dtype=np.uint16) == 1, only, np.uint16(HOLD))
