"""OpenSpiel games, simultaneous or turn-based, as simulators and as game files.

Seat 1 is player 0, and an action's name is its number. One step is one decision, with the chance
events that follow it.
"""

from typing import Any, Unpack

from sparring.export import game_file
from sparring.openspiel.bots import from_bot, from_policy
from sparring.openspiel.live import OpenSpiel
from sparring.openspiel.position import Decision
from sparring.openspiel.reading import Options, read
from sparring.openspiel.tree import check_size, source
from sparring.simulator import Position, Simulator

__all__ = ["Options", "export", "from_bot", "from_policy", "simulator", "view"]


def simulator(spec: Any, **options: Unpack[Options]) -> Simulator:
    """One lane's simulator of a `pyspiel.Game`, or of one by name: `pig(winscore=20)`."""
    return OpenSpiel(read(spec, **options))


def view(state: Any) -> Position:
    """Where an OpenSpiel state stands, for a policy."""
    return Decision.of(read(str(state.get_game())), state)


def export(spec: Any, most: int | None = None, **options: Unpack[Options]) -> dict[str, Any]:
    """A game of up to `most` states as the contents of a game file, for `json.dump`."""
    tree = source(rules := read(spec, **options))
    check_size(rules, most)
    return game_file(tree._replace(most=most))
