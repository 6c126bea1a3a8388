"""An OpenSpiel game, and how it is read."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import pyspiel

from sparring.errors import Unsuitable
from sparring.study.audit import Auditor
from sparring.study.naming import Naming
from sparring.study.payoffs import Payoffs

CHANCE = int(pyspiel.PlayerId.CHANCE)
SIMULTANEOUS = int(pyspiel.PlayerId.SIMULTANEOUS)
TERMINAL = int(pyspiel.PlayerId.TERMINAL)
NO_HORIZON = 1_000_000_000
Kind = pyspiel.GameType


@dataclass(frozen=True, eq=False)
class Rules:
    spec: str
    game: Any
    payoffs: Payoffs
    naming: Naming = Naming.PLAIN
    """With hidden information, `HISTORY` is a seat's own, in place of its information state."""
    horizon: float = inf
    """The most decisions that the game's `horizon` parameter allows."""
    truncates: bool = False
    """The horizon was taken out of `game`, so that the last step has a true successor."""
    idle_horizon: bool = False
    """The horizon is far, and pays nothing, just as endless play would. Names have no clock."""
    longest: int = 1
    """The scale of the clock in the features."""
    fixed_discount: bool = False
    """At another discount, a time limit or a constant sum would be read differently."""
    auditor: Auditor | None = None
    note: str = ""

    @cached_property
    def kind(self) -> Any:
        return self.game.get_type()

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.game.num_distinct_actions())))

    @cached_property
    def hidden(self) -> bool:
        return bool(self.kind.information == Kind.Information.IMPERFECT_INFORMATION)

    @cached_property
    def has_tensor(self) -> bool:
        return bool(self.kind.provides_observation_tensor)

    @cached_property
    def pays_at_end(self) -> bool:
        return bool(self.kind.reward_model == Kind.RewardModel.TERMINAL)

    @cached_property
    def lists_chance(self) -> bool:
        return bool(self.kind.chance_mode != Kind.ChanceMode.SAMPLED_STOCHASTIC)

    def with_horizon(self, horizon: int) -> Any:
        parameters = self.game.get_parameters() | {"horizon": horizon}
        return pyspiel.load_game(self.kind.short_name, parameters)


def load(spec: str) -> Any:
    if "python_" in spec or spec.partition("(")[0] not in pyspiel.registered_names():
        # The games that are written in Python register themselves on import, which is slow.
        importlib.import_module("open_spiel.python.games")
    if (name := spec.partition("(")[0]) not in pyspiel.registered_names():
        raise Unsuitable(f"OpenSpiel has no game `{name}`; pyspiel.registered_names() lists them")
    try:
        with silence():
            return pyspiel.load_game(spec)
    except pyspiel.SpielError as error:
        raise Unsuitable(f"{spec}: {error}") from None


@contextmanager
def silence() -> Iterator[None]:
    """OpenSpiel prints each error before it raises it."""
    sys.stderr.flush()
    usual, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)
        os.close(nowhere)
