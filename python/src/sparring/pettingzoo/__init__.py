"""PettingZoo environments, turn-based (AEC) or parallel, as simulators and as game files.

Seat 1 is the first of `possible_agents`, and an action's name is its number.
"""

from typing import Any, Unpack

from sparring.pettingzoo.live import PettingZoo
from sparring.pettingzoo.playback import remember, view
from sparring.pettingzoo.reading import Options, read
from sparring.pettingzoo.registry import registered
from sparring.pettingzoo.tree import exported
from sparring.simulator import Simulator

__all__ = ["Options", "export", "registered", "remember", "simulator", "view"]


def simulator(env: Any, **options: Unpack[Options]) -> Simulator:
    """Takes over an environment, as one lane's simulator. Play shows what kind of game it is."""
    return PettingZoo(env, options)


def export(env: Any, **options: Unpack[Options]) -> dict[str, Any]:
    """A small environment without chance as the contents of a game file, for `json.dump`."""
    return exported(env, read(env, options))
