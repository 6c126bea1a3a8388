"""Saved policies, to be played in an environment of your own."""

import json
import os
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, KeysView
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np

from sparring.answers import TOLERANCE
from sparring.network import Network
from sparring.simulator import WAITING, Position, choices, features_of, views_of

VERSION = 1


class Policy(ABC):
    """One seat's way of playing. `pettingzoo.view` and `openspiel.view` make its positions."""

    seat: int
    path: Path
    """The file that it was read from."""

    def __getitem__(self, name: str) -> dict[str, float]:
        """The probabilities in the state or view of that name, by action name."""
        raise TypeError("a network goes by features, and not by names: use `probabilities`")

    @abstractmethod
    def probabilities(self, position: Position) -> dict[int, float]:
        """The probability of each action id that the seat may play."""

    def act(self, position: Position, rng: random.Random | None = None) -> Any:
        """Draws an action, as the game takes it. Always taking the likeliest could be exploited."""
        odds = self.probabilities(position)
        action = (rng or random).choices(list(odds), list(odds.values()))[0]
        return position.native_action(self.seat, action)


class TablePolicy(Policy):
    """A JSON policy file, which goes by the names of states and actions."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        match json.loads(path.read_text(encoding="utf-8-sig")):
            case {"version": version} if version != VERSION:
                raise ValueError(f"it has version {version}, and only {VERSION} can be read")
            case {"version": _, "seat": 1 | 2 as seat, "policy": dict(states), **rest}:
                self.seat = seat
                self._states: dict[str, dict[str, float]] = {
                    name: {row: 1.0} if isinstance(row, str) else row
                    for name, row in states.items()
                }
                self._otherwise_uniform = rest.get("otherwise") == "uniform"
                self._example = next((name for name in states if name != WAITING), "")
            case _:
                raise ValueError(
                    "it is not a policy file, which has a version, a seat and a policy"
                )

    def __contains__(self, state: Position | str) -> bool:
        """Whether the file lists the state. A run lists those that its play has reached."""
        return (state if isinstance(state, str) else self._name(state)) in self._states

    def __getitem__(self, name: str) -> dict[str, float]:
        if name not in self._states:
            raise KeyError(f"the policy lists no {name!r}; its names are like {self._example!r}")
        return dict(self._states[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def keys(self) -> KeysView[str]:
        """The names that the file lists. With this, `dict(policy)` is the whole table."""
        return self._states.keys()

    def _name(self, position: Position) -> str:
        names = (views_of(variant)[self.seat - 1] for variant in position.variants(self._example))
        listed = next((name for name in names if name in self._states), None)
        return views_of(position)[self.seat - 1] if listed is None else listed

    def probabilities(self, position: Position) -> dict[int, float]:
        name, legal = self._name(position), choices(position)[self.seat - 1]
        row = self._states.get(name)
        if row is None:
            if not self._otherwise_uniform:
                raise LookupError(f"the policy leaves out the state {name!r}")
            return {int(action): 1 / len(legal) for action in legal}
        actions = position.actions[self.seat - 1]
        odds = {int(action): row.get(actions[action], 0.0) for action in legal}
        if min(odds.values()) < 0 or not isclose(sum(odds.values()), 1, abs_tol=TOLERANCE):
            raise ValueError(f"state {name!r}: {row} is not a distribution over the legal actions")
        return odds


class NetworkPolicy(Policy):
    """A safetensors policy file, which goes by features. Its `network` takes whole batches."""

    def __init__(self, path: Path) -> None:
        self.path, self.network = path.absolute(), Network(path)
        self.seat = self.network.seat

    def probabilities(self, position: Position) -> dict[int, float]:
        if list(position.actions[self.seat - 1]) != self.network.actions:
            raise ValueError("the network was made for a game with other actions")
        legal = choices(position)[self.seat - 1]
        mask = np.isin(np.arange(len(self.network.actions)), legal)
        offered = (np.ravel(features_of(variant, self.seat)) for variant in position.variants())
        features = next((x for x in offered if len(x) == self.network.features), None)
        if features is None:
            raise ValueError(
                f"the network takes {self.network.features} features, which this position does "
                "not have; does its seat need `sparring.pettingzoo.remember`?"
            )
        odds = self.network(features, mask)
        return {int(action): float(odds[action]) for action in legal}


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Reads a policy that a run has saved."""
    try:
        network = Path(path).suffix.lower() == ".safetensors"
        return NetworkPolicy(Path(path)) if network else TablePolicy(Path(path))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
