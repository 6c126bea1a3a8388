"""Writes a small game as a game file, and verifies that each of its names has one future."""

import sys
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import product
from math import inf, isclose
from random import Random
from typing import Any, NamedTuple

from sparring.errors import Unsuitable
from sparring.simulator import Position, choices, state_name, views_of
from sparring.study.naming import Naming, wider
from sparring.study.watch import Misread

MAX_STATES = 200_000
# With hidden information no two histories share a state, and most states have few actions.
MAX_HISTORIES = 500_000
MAX_TRANSITIONS = 5_000_000
TRANSITIONS_PER_STATE = 5
MAX_TWINS = 2000
PROGRESS_PERIOD = 1000
END = "end"


class Node(Position, ABC):
    """A position that can be played from more than once. Its `state` names the whole state."""

    cut_off = False
    """The game goes on, but its library will not play on from here."""

    @abstractmethod
    def branches(self, one: int, two: int) -> "Iterable[Branch]":
        """All that chance may make of a joint action."""


class Branch(NamedTuple):
    probability: float
    reward: float
    node: Node | None
    """None if the episode ends."""


class Source(NamedTuple):
    """A game to be exported."""

    name: str
    discount: float
    start: Callable[[Naming], Iterable[Branch]]
    naming: Naming
    """The live game's. One that holds more is taken if this one fails."""
    longest: int
    """How far the longest way through the game is followed, in search of a hidden limit."""
    effort: int
    """How many transitions may go to checking the other histories that lead to a name."""
    most: int | None = None
    """The states past which the export is given up, in place of the usual limit."""


class Cell(NamedTuple):
    reward: float
    successors: dict[str, float]

    def agrees(self, other: "Cell") -> bool:
        mine, others = self.successors, other.successors
        return (
            isclose(self.reward, other.reward, rel_tol=1e-6, abs_tol=1e-9)
            and mine.keys() == others.keys()
            and all(isclose(mine[name], others[name]) for name in mine)
        )


class State(NamedTuple):
    legal: tuple[tuple[int, ...], ...]
    views: tuple[str, str] | None
    cells: list[Cell]
    """By joint action, in the order of `product`."""


def game_file(source: Source) -> dict[str, Any]:
    """The contents of the file, for `json.dump`."""
    for naming in wider(source.naming):
        try:
            return Walk(source, naming).file()
        except Misread as error:
            failure = error
    raise Unsuitable(f"{source.name} can only be run live: {failure}")


class Walk:
    """Expands each name from the first history that reaches it, and then from its *twins*.

    Those are the other histories with that name. All of them are checked if the effort allows, and
    otherwise a random sample. Limits and repetitions show in the longest way, which is checked too.
    """

    def __init__(self, source: Source, naming: Naming) -> None:
        self._source, self._naming = source, naming
        self._states: dict[str, State] = {}
        self._found: set[str] = set()
        self._queue: deque[tuple[str, Node]] = deque()
        self._twins: list[tuple[str, Node]] = []
        self._transitions = self._arrivals = 0
        self._most_transitions = (
            source.most * TRANSITIONS_PER_STATE if source.most else MAX_TRANSITIONS
        )
        self._hidden = False
        self._rng = Random(0)
        self._legal_in_view: dict[tuple[int, str], tuple[int, ...]] = {}

    def file(self) -> dict[str, Any]:
        # A deal of cards can have more outcomes than any memory holds, so they are counted first.
        start = self._cell(self._source.start(self._naming))
        branches = list(self._source.start(self._naming))
        first = next(b.node for b in branches if b.node)
        while self._queue:
            name, node = self._queue.popleft()
            self._states[name] = self._expand(node)
            self._show_progress()
        self._check_twins()
        if Naming.HISTORY not in self._naming and not self._hidden:
            self._check_longest_way(branches)
        return {
            "version": 2 if self._hidden else 1,
            "name": self._source.name,
            "discount": self._source.discount,
            "start": distribution(start),
            "actions": list(first.actions),
            "states": {name: entry(self._states.pop(name), first) for name in list(self._states)},
        }

    def _expand(self, node: Node) -> State:
        if node.cut_off:
            raise Unsuitable(f"{self._source.name} has states that lie beyond its time limit")
        legal = tuple(map(tuple, choices(node)))
        views = views_of(node) if node.hides_information() else None
        for side, view in enumerate(views or ()):
            if self._legal_in_view.setdefault((side, view), legal[side]) != legal[side]:
                raise Misread(f"the view {view[:200]!r} comes with different legal actions")
        return State(legal, views, [self._cell(node.branches(*j)) for j in product(*legal)])

    def _cell(self, branches: Iterable[Branch]) -> Cell:
        mean, successors = 0.0, defaultdict[str, float](float)
        for probability, reward, node in branches:
            mean += probability * reward
            successors[self._enroll(node) if node else END] += probability
            self._transitions += 1
            self._check_size()
        return Cell(mean, dict(successors))

    def _enroll(self, node: Node) -> str:
        name = state_name(node)
        if name not in self._found:
            self._hidden = node.hides_information()
            self._found.add(name)
            self._queue.append((name, node))
        elif not node.cut_off:
            self._arrivals += 1
            if len(self._twins) < MAX_TWINS:
                self._twins.append((name, node))
            elif (place := self._rng.randrange(self._arrivals)) < MAX_TWINS:
                self._twins[place] = name, node
        return name

    def _show_progress(self) -> None:
        if len(self._states) % PROGRESS_PERIOD == 0 and sys.stderr.isatty():
            print(f"exporting: {len(self._states):,} states", end="\r", file=sys.stderr)

    def _check_size(self) -> None:
        most = self._source.most or (MAX_HISTORIES if self._hidden else MAX_STATES)
        if len(self._found) > most or self._transitions > self._most_transitions:
            added = f", as its names need {self._naming.additions()}" if self._naming else ""
            raise Unsuitable(
                f"{self._source.name} has more than {most:,} states or "
                f"{self._most_transitions:,} transitions{added}; that is too many for a file, "
                "so run it live"
            )

    def _check_twins(self) -> None:
        enough = self._transitions + self._source.effort
        # The game has been found to fit, and what follows only repeats parts of it.
        self._most_transitions = sys.maxsize
        while self._twins and self._transitions < enough:
            name, node = self._twins.pop(self._rng.randrange(len(self._twins)))
            known, found = self._states[name], self._expand(node)
            if known[:2] != found[:2] or not all(map(Cell.agrees, known.cells, found.cells)):
                raise two_futures(name)

    def _check_longest_way(self, branches: list[Branch]) -> None:
        heights = self._heights()

        def height(name: str) -> float:
            return heights.get(name, inf)

        for _ in range(self._source.longest):
            nodes = {state_name(b.node): b.node for b in branches if b.node and not b.node.cut_off}
            if not nodes:
                return
            name = max(nodes, key=height)
            state, node = self._states[name], nodes[name]
            moves = zip(product(*state.legal), state.cells, strict=True)
            joint, cell = max(moves, key=lambda move: max(map(height, move[1].successors)))
            if tuple(map(tuple, choices(node))) != state.legal:
                raise two_futures(name)
            if not cell.agrees(self._cell(branches := list(node.branches(*joint)))):
                raise two_futures(name)

    def _heights(self) -> dict[str, float]:
        """The most steps that can follow each state. One that can go on for ever is left out."""
        parents, open_ends = defaultdict[str, list[str]](list), dict[str, int]()
        for name, state in self._states.items():
            children = {child for cell in state.cells for child in cell.successors}
            open_ends[name] = len(children)
            for child in children:
                parents[child].append(name)
        heights, settled = {END: 0.0}, deque([END])
        while settled:
            child = settled.popleft()
            for parent in parents[child]:
                open_ends[parent] -= 1
                if not open_ends[parent]:
                    heights[parent] = heights[child] + 1
                    settled.append(parent)
        return heights


def two_futures(name: str) -> Misread:
    return Misread(f"the state {name[:200]!r} has more than one future")


def distribution(cell: Cell) -> str | dict[str, float]:
    return next(iter(cell.successors)) if len(cell.successors) == 1 else cell.successors


def entry(state: State, game: Position) -> dict[str, Any]:
    width = len(state.legal[1])
    rows = [state.cells[at : at + width] for at in range(0, len(state.cells), width)]
    return {
        **({"views": list(state.views)} if state.views else {}),
        "actions": [[game.actions[side][a] for a in own] for side, own in enumerate(state.legal)],
        "reward": [[cell.reward for cell in row] for row in rows],
        "next": [[distribution(cell) for cell in row] for row in rows],
    }
