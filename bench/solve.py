#!/usr/bin/env python3
"""Times `sparring solve`, beside other solvers on soccer, and alone on two large games.

Times are CPU-seconds of the whole process, start-up and enumeration included. OpenSpiel's value
iteration has no discount, so it is compared at a discount of 1. It needs bench/requirements.txt.
"""

import sys
from pathlib import Path

from common import Word, heading, measure, median_cost, parser, row, scratch

LARGE = ["oshi-zumo:coins=50,size=3,min-bid=1", "pig:target=100"]

# It lists states depth first, so neither Python's stack nor the game's horizon may cut that short.
OPENSPIEL = """
import sys
import pyspiel
from open_spiel.python.algorithms.value_iteration import value_iteration

sys.setrecursionlimit(100_000)
game = pyspiel.load_game("markov_soccer(horizon=100000)")
values = value_iteration(game, depth_limit=-1, threshold=1e-3, cyclic_game=True)
root = game.new_initial_state()
print(sum(p * values[str(root.child(a))] for a, p in root.chance_outcomes()))
"""


def solve(binary: Path, label: str, *game: Word, rival: tuple[Word, ...] = ()) -> None:
    """`rival` is a name, and the arguments of a Python that prints the game's value."""
    ours = median_cost([measure(binary, "solve", *game, "--json") for _ in range(3)])
    beside = ""
    if rival:
        theirs = measure(sys.executable, *rival[1:])
        apart = abs(float(theirs.output.split()[-1]) - ours.json["value"])
        times = f"{theirs.cpu / ours.cpu:,.0f} times as long"
        beside = f"{rival[0]}: {theirs.cpu:.1f} s, {times}; the values differ by {apart:.0e}"
    memory, gap = f"{ours.megabytes:.0f} MB", f"{ours.json['nash_conv']:.0e}"
    row(label, f"{ours.cpu:.3f} s", memory, gap, beside)


def solving(binary: Path, referee: Path | None = None) -> None:
    """`solve`, beside other solvers."""
    heading("game", "time", "peak memory", "NashConv", "other solver")
    with scratch() as folder:
        file = folder / "soccer.json"
        file.write_text(measure(binary, "export", "markov-soccer").output)
        other = (f"`{referee.name}`", referee, "value", file) if referee else ()
        solve(binary, "`markov-soccer`, from a file", file, rival=other)
        openspiel = "OpenSpiel's `value_iteration`", "-c", OPENSPIEL
        solve(binary, "the same, at a discount of 1", file, "--discount", 1, rival=openspiel)
    for game in LARGE:
        solve(binary, f"`{game}`", game)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("referee", nargs="?", type=Path, help="a script for `value GAME.json`")
    solving(**vars(options.parse_args()))
