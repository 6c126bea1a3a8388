"""How a PettingZoo environment is read."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from numpy.typing import ArrayLike

from sparring.pettingzoo.drivers import Driver
from sparring.study.audit import Auditor
from sparring.study.naming import Naming
from sparring.study.payoffs import Payoffs

# PettingZoo states no discount, and 1 would not suit an environment that never ends.
DISCOUNT = 0.99
ZERO_SUM = Payoffs(DISCOUNT)

Reader = Callable[[Any], ArrayLike]


@dataclass(frozen=True)
class Rules:
    driver: type[Driver]
    state: Reader | None = None
    """Reads the whole state from the environment, in place of the observations."""
    naming: Naming = Naming.PLAIN
    """`HISTORY` means hidden information: each seat's view is its own history."""
    payoffs: Payoffs = ZERO_SUM
    droppable: float = inf
    """From this step on, a time limit is no part of the game, and learners bootstrap past it."""
    chance: bool = False
    longest: int = 1
    """The scale of the clock in the features."""
    width: int = 0
    """The size of the larger of the agents' observations."""
    fixed_discount: bool = False
    """At another discount, a time limit or a constant sum would be read differently."""
    auditor: Auditor | None = None
    note: str = ""
