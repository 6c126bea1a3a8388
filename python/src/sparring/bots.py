"""Bots made of a function that takes one observation at a time."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.agent import Bot
from sparring.answers import TOLERANCE
from sparring.study.options import check_options
from sparring.views import Observation, States, Welcome


class Attributes(TypedDict, total=False):
    """Those of any bot."""

    name: str
    markov: bool
    wants_features: bool
    wants_names: bool
    ignores_keys: bool


class View:
    """What one seat sees of one state."""

    __slots__ = "_row", "_states", "match"

    def __init__(self, states: States, row: int, match: Welcome) -> None:
        self._states, self._row = states, row
        self.match = match
        """The game, the seat and the actions' names."""

    @property
    def state(self) -> int:
        """A key. Equal keys are the same state."""
        return int(self._states.state[self._row])

    @property
    def name(self) -> str:
        """As game and policy files have it."""
        return self._states.names[self._row]

    @property
    def legal(self) -> NDArray[np.bool_]:
        """By action id."""
        return np.array(self._states.legal[self._row])

    @property
    def features(self) -> NDArray[np.float32]:
        """With `wants_features=True`."""
        return np.array(self._states.features[self._row])


def from_function(choose: Callable[[View], Any], **attributes: Unpack[Attributes]) -> Bot:
    """A bot of a function that returns an action's id or name. It is asked only for a choice."""
    return _Choices(choose, attributes)


def from_policy(
    policy: Callable[[View], ArrayLike | Mapping[Any, float]], **attributes: Unpack[Attributes]
) -> Bot:
    """A bot of a function that returns probabilities, whose exploitability is then exact.

    They are an array by action id, or a dict by id or name.
    """
    return _Probabilities(policy, {"markov": True, **attributes})


class _Wrapper:
    def __init__(self, function: Callable[[View], Any], attributes: Attributes) -> None:
        check_options(attributes, Attributes)
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        vars(self).update(attributes)

    def welcome(self, match: Welcome) -> None:
        self._match, self._rng = match, np.random.default_rng(match.seed)
        self._ids = {name: action for action, name in enumerate(match.actions)}

    def _id(self, action: Any, states: States, row: int) -> int:
        if isinstance(action, str):
            number = self._ids.get(action, -1)
        else:
            # Libraries give an action as a numpy or PyTorch scalar.
            whole = hasattr(action, "__index__") and not isinstance(action, bool)
            number = int(action) if whole else -1
        if not 0 <= number < len(self._ids):
            raise ValueError(
                f"`{self.name}` gave {action!r:.100} in {states.describe(row)}, which is neither "
                f"the id of an action (0 to {len(self._ids) - 1}) nor the name of one"
            )
        return number


class _Choices(_Wrapper):
    def act(self, obs: Observation) -> NDArray[np.intp]:
        actions: NDArray[np.intp] = obs.legal.argmax(axis=1)
        rows, choose, match = choosing(obs), self._function, self._match
        actions[rows] = [self._id(choose(View(obs, row, match)), obs, row) for row in rows]
        return actions


class _Probabilities(_Wrapper):
    def act(self, obs: Observation) -> NDArray[np.intp]:
        return draw(self.policy(obs), self._rng)

    def policy(self, states: States) -> NDArray[np.float64]:
        """The function is asked once for each state, however many rows have it."""
        policy, rows = states.legal.astype(np.float64), np.array(choosing(states), np.intp)
        _, firsts, places = np.unique(states.state[rows], return_index=True, return_inverse=True)
        policy[rows] = self._ask(states, rows[firsts].tolist())[places]
        return policy

    def _ask(self, states: States, rows: list[int]) -> NDArray[np.float64]:
        legal = states.legal[rows]
        odds, answers = np.zeros(legal.shape), []
        for own, row in zip(odds, rows, strict=True):
            answers.append(given := self._function(View(states, row, self._match)))
            if isinstance(given, Mapping):
                for action, probability in given.items():
                    own[self._id(action, states, row)] = probability
            elif np.shape(given) == own.shape:
                own[:] = given
        sums, stray = odds.sum(axis=1, where=legal), odds.sum(axis=1, where=~legal)
        fits = (odds >= 0).all(axis=1) & (abs(sums - 1) + stray <= TOLERANCE)
        for at in np.flatnonzero(~fits)[:1]:
            raise ValueError(
                f"`{self.name}` gave {answers[at]!r:.200} in {states.describe(rows[at])}, which is "
                f"not a distribution over the legal ids {np.flatnonzero(legal[at]).tolist()} of "
                f"{legal.shape[1]}"
            )
        return np.asarray(odds * legal / sums[:, None])


def choosing(states: States) -> list[int]:
    """The rows that offer a choice."""
    rows: list[int] = np.flatnonzero(states.legal.sum(axis=1) > 1).tolist()
    return rows


def draw(weights: NDArray[Any], rng: np.random.Generator) -> NDArray[np.intp]:
    """An action for each row, in proportion to its weight."""
    sums = weights.cumsum(axis=1)
    return np.asarray((sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(axis=1))
