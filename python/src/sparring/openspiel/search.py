"""Finds the OpenSpiel states behind the views that a seat is shown.

The server sends a seat only its view. So a search by the game's own rules recovers a state that
the seat can't tell from the real one, and a bot never learns what is hidden from it.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, product
from time import monotonic
from typing import Any, NamedTuple

from sparring.errors import Unsuitable
from sparring.export import MAX_HISTORIES, Branch
from sparring.openspiel.rules import Rules
from sparring.openspiel.tree import TreeNode, source
from sparring.simulator import choices, state_name, views_of

# The seconds after which the search for one state is given up, well within the server's deadline.
PATIENCE = 10
# How many states are tried as the first of an episode. They all stay in memory.
MOST_STARTS = 20_000


class Seen(NamedTuple):
    """One step of an episode, as the seat knows it."""

    joint: tuple[int | None, int | None]
    """The actions that led here, where they are known."""
    view: str


class Tree:
    """A game's states, as one seat tells them apart."""

    def __init__(self, rules: Rules, seat: int) -> None:
        self.rules, self._side = rules, seat - 1
        self._source = source(rules)
        self._walk = islice(self.everything(), MAX_HISTORIES)
        self._by_view: dict[str, TreeNode] = {}

    def everything(self) -> Iterator[TreeNode]:
        """Every state once, the earliest first."""
        found, queue = set[str](), deque([nodes(self._source.start(self.rules.naming))])
        while queue:
            for node in queue.popleft():
                if (name := state_name(node)) not in found:
                    found.add(name)
                    queue.append(self.successors(node, (None, None)))
                    yield node

    def successors(
        self, node: TreeNode, joint: tuple[int | None, int | None]
    ) -> Iterator[TreeNode]:
        fitting = (
            [action for action in legal if known in (None, action)]
            for known, legal in zip(joint, choices(node), strict=True)
        )
        for one, two in product(*fitting):
            yield from nodes(node.branches(one, two))

    def names(self, node: TreeNode, example: str) -> Iterator[str]:
        """A game file may name a state by more than the live game does."""
        return (views_of(variant)[self._side] for variant in node.variants(example))

    def state_with(self, view: str) -> Any:
        """The earliest state that has this view."""
        while view not in self._by_view:
            if (node := next(self._walk, None)) is None:
                raise self.lost(view)
            for name in self.names(node, view):
                self._by_view.setdefault(name, node)
        return self._by_view[view].node.clone()

    def lost(self, view: str) -> Unsuitable:
        return Unsuitable(
            f"no state of {self.rules.spec} was found for the view {view[:200]!r}. Either another "
            "game is being played (give the same OpenSpiel game to the command and to the bot), or "
            "this one hides too much for the search"
        )


class Episode:
    """One lane's episode so far. It is searched only when a state is asked for."""

    def __init__(self, tree: Tree, view: str) -> None:
        self._tree = tree
        self.steps = [Seen((None, None), view)]
        # A state for each step, and the other candidates for it. An episode may begin after an
        # opening of random moves, so any state is a candidate for the first.
        self._path: list[TreeNode] = []
        self._candidates: list[Iterator[TreeNode]] = [islice(tree.everything(), MOST_STARTS)]

    def state(self) -> Any:
        """A state whose history fits all that the seat has seen. It backtracks where it must."""
        tree, path, candidates = self._tree, self._path, self._candidates
        until = monotonic() + PATIENCE
        while monotonic() < until:
            if len(path) == len(self.steps):
                return path[-1].node.clone()
            joint, view = self.steps[len(path)]
            if len(candidates) == len(path):
                candidates.append(tree.successors(path[-1], joint))
            if (node := next(candidates[-1], None)) is None:
                if not path:
                    break
                del candidates[-1], path[-1]
            elif view in tree.names(node, view):
                path.append(node)
        raise tree.lost(self.steps[-1].view)


def nodes(branches: Iterable[Branch]) -> Iterator[TreeNode]:
    return (branch.node for branch in branches if isinstance(branch.node, TreeNode))
