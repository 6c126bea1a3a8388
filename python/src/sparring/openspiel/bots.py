"""OpenSpiel's `Bot` and `Policy` as bots."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, Self, Unpack

import numpy as np
import pyspiel
from numpy.typing import NDArray

from sparring.agent import Bot
from sparring.bots import choosing, draw
from sparring.openspiel.reading import Options, read
from sparring.openspiel.search import Episode, Seen, Tree
from sparring.views import Observation, States, Step, Welcome

# A policy's answers are kept for this many views.
KNOWN_VIEWS = 1_000_000


def from_bot(game: Any, bot: Any, **options: Unpack[Options]) -> Bot:
    """Plays a `pyspiel.Bot`, or those that a function makes of a player's id, one for each lane.

    Give the function if a bot is tied to one player, or if it remembers its episode.
    """
    if type(bot) is pyspiel.Bot:
        # OpenSpiel's random bot, say, crashes the process if it is asked on the other's turn.
        raise TypeError(
            "this bot may be tied to one player, so give a function that makes it, such as "
            "`lambda player: pyspiel.make_uniform_random_bot(player, 0)`"
        )
    return _Bots(game, bot, options)


def from_policy(game: Any, policy: Any, **options: Unpack[Options]) -> Bot:
    """Plays an OpenSpiel policy, whose exploitability is then exact."""
    return _Policy(game, policy, options)


class _Follower:
    """Follows each lane's episode, so that its state can be found."""

    def __init__(self, game: Any, wrapped: Any, options: Options) -> None:
        self._rules, self._wrapped = read(game, **options), wrapped
        self.name = getattr(wrapped, "__name__", type(wrapped).__name__)

    def __deepcopy__(self, _: object) -> Self:
        """OpenSpiel's objects can't be copied, and all else is made anew by `welcome`."""
        return copy(self)

    def welcome(self, match: Welcome) -> None:
        self._player, self._tree = match.seat - 1, Tree(self._rules, match.seat)
        self._episodes: dict[int, Episode] = {}
        self._joint: dict[int, Any] = {}

    def learn(self, step: Step) -> None:
        own = step.action.tolist()
        other = [None] * len(own) if step.opponent is None else step.opponent.tolist()
        joint = zip(other, own, strict=True) if self._player else zip(own, other, strict=True)
        self._joint = dict(zip(step.lanes.tolist(), joint, strict=True))

    def _follow(self, obs: Observation) -> None:
        lanes = zip(obs.names, obs.first.tolist(), obs.held.tolist(), strict=True)
        for lane, (view, first, held) in enumerate(lanes):
            if first:
                self._episodes[lane] = Episode(self._tree, view)
            elif not held:
                self._episodes[lane].steps.append(Seen(self._joint[lane], view))


class _Bots(_Follower):
    def welcome(self, match: Welcome) -> None:
        super().welcome(match)
        self._seated: dict[int, _Seated] = {}

    def act(self, obs: Observation) -> NDArray[np.intp]:
        self._follow(obs)
        actions: NDArray[np.intp] = obs.legal.argmax(axis=1)
        for lane in choosing(obs):
            actions[lane] = action = self._bot_in(lane).step(self._episodes[lane].state())
            if not (0 <= action < obs.legal.shape[1] and obs.legal[lane, action]):
                raise ValueError(
                    f"`{self.name}` chose the illegal action {action} for player {self._player} in "
                    f"{obs.describe(lane)}; if it plays for one player only, give a function that "
                    "makes it of a player's id"
                )
        return actions

    def _bot_in(self, lane: int) -> "_Seated":
        shared = hasattr(self._wrapped, "step") and not isinstance(self._wrapped, type)
        if (place := 0 if shared else lane) not in self._seated:
            bot = self._wrapped if shared else self._wrapped(self._player)
            self._seated[place] = _Seated(bot, self._player)
        return self._seated[place]


class _Seated:
    """A bot, and the history that it has been told."""

    def __init__(self, bot: Any, player: int) -> None:
        self._bot, self._player = bot, player
        self._told: Any = None
        self._chosen: int | None = None

    def step(self, state: Any) -> int:
        history = state.history()
        if not self._continues(history):
            self._restart(state.get_game().new_initial_state())
        self._tell(iter(history[len(self._told.history()) :]))
        self._chosen = int(self._bot.step(state))
        return self._chosen

    def _continues(self, history: list[int]) -> bool:
        """Whether this history goes on from the bot's last move."""
        if self._told is None:
            return False
        told = self._told.history()
        own = len(told) + self._player * self._told.is_simultaneous_node()
        return history[: len(told)] == told and history[own : own + 1] == [self._chosen]

    def _restart(self, start: Any) -> None:
        self._told, self._chosen = start, None
        self._bot.restart()
        # OpenSpiel's loop in Python calls this one, which most bots in C++ refuse.
        if type(self._bot).restart_at is not pyspiel.Bot.restart_at:
            self._bot.restart_at(start.clone())

    def _tell(self, actions: Iterator[int]) -> None:
        bot, state = self._bot, self._told
        for action in actions:
            if state.is_simultaneous_node():
                bot.inform_actions(state, joint := [action, next(actions)])
                state.apply_actions(joint)
            else:
                mover = state.current_player()
                if self._chosen is None and mover == self._player and bot.provides_force_action():
                    bot.force_action(state, action)
                elif self._chosen is None:
                    bot.inform_action(state, mover, action)
                state.apply_action(action)
            self._chosen = None


class _Policy(_Follower):
    def welcome(self, match: Welcome) -> None:
        super().welcome(match)
        self._rng = np.random.default_rng(match.seed)
        self._known: dict[str, dict[int, float]] = {}

    def act(self, obs: Observation) -> NDArray[np.intp]:
        self._follow(obs)
        return draw(self._rows(obs, lambda lane: self._episodes[lane].state()), self._rng)

    def policy(self, states: States) -> NDArray[np.float64]:
        return self._rows(states, lambda row: self._tree.state_with(states.names[row]))

    def _rows(self, states: States, state_in: Callable[[int], Any]) -> NDArray[np.float64]:
        rows, names = states.legal.astype(np.float64), states.names
        for row in choosing(states):
            if (odds := self._known.get(names[row])) is None:
                odds = self._ask(state_in(row))
                if len(self._known) < KNOWN_VIEWS:
                    self._known[names[row]] = odds
            rows[row] = 0
            rows[row, list(odds)] = list(odds.values())
        return rows

    def _ask(self, state: Any) -> dict[int, float]:
        policy = self._wrapped
        if not state.is_simultaneous_node():
            return dict(policy.action_probabilities(state))
        if isinstance(policy, pyspiel.Policy):
            return dict(policy.get_state_policy(state, self._player))
        return dict(policy.action_probabilities(state, self._player))
