"""OpenSpiel games, simultaneous or turn-based, as simulators and as game files.

Seat 1 is player 0, and an action's name is its number. One step is one decision, with the chance
events that follow it.
"""

from typing import Any, Unpack

from sparring.export import game_file
from sparring.openspiel.live import OpenSpiel
from sparring.openspiel.position import Decision
from sparring.openspiel.reading import Options, read
from sparring.openspiel.tree import source
from sparring.simulator import Position, Simulator

__all__ = ["Options", "export", "simulator", "view"]


def simulator(spec: str, **options: Unpack[Options]) -> Simulator:
    """One lane's simulator of a game such as `kuhn_poker` or `pig(winscore=20)`."""
    return OpenSpiel(read(spec, **options))


def view(state: Any) -> Position:
    """Where an OpenSpiel state stands, for a policy."""
    return Decision.of(read(str(state.get_game())), state)


def export(spec: str, **options: Unpack[Options]) -> dict[str, Any]:
    """A small game as the contents of a game file, for `json.dump`."""
    return game_file(source(read(spec, **options)))
