#!/usr/bin/env python3
"""Times the exact solver: on matrices, on Markov games, and as the opponent in `regret`.

    cargo build --release && pip install -r bench/requirements.txt
    python3 bench/solve.py [--only PART ...]

Our times are CPU-seconds of the whole process, with start-up, reading and listing the game.
Each part takes up to four minutes. `openspiel` is run only on request.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import Cost, Word, heading, measure, median_cost, parser, row, scratch
from numpy.typing import NDArray
from peers import highs

GAMES: list[tuple[Word, ...]] = [
    ("markov-soccer",),
    ("markov-soccer", "--discount", 1),
    ("oshi-zumo:coins=50,size=3,min-bid=1",),
    ("pig:target=100",),
    ("random:states=100000",),
]
PITCHES = [(10, 15), (14, 21), (20, 30)]
REGRET = "markov-soccer:rows=10,cols=15", "--against", "best-response"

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


def typical(binary: Path, *arguments: Word) -> Cost:
    """The median of three runs, or one run if that takes long."""
    costs = [measure(binary, *arguments, "--json")]
    while len(costs) < 3 and costs[0].cpu < 5:
        costs.append(measure(binary, *arguments, "--json"))
    return median_cost(costs)


def figures(cost: Cost) -> tuple[str, str, str]:
    return f"{cost.cpu:.2f} s", f"{cost.megabytes:,.0f} MB", f"{cost.json['nash_conv']:.0e}"


def matrices(binary: Path) -> None:
    """`solve` of a matrix in a .npy file, beside HiGHS's solver alone."""
    rng, square = np.random.default_rng(0), (1000, 1000)
    kinds: list[tuple[str, NDArray[np.float64]]] = [
        ("uniform", rng.uniform(-1, 1, square)),
        ("Gaussian", rng.normal(size=square)),
        ("-1, 0 or 1", rng.integers(-1, 2, square).astype(float)),
        ("1 in 2% of the cells, else 0", (rng.random(square) < 0.02).astype(float)),
        ("Gaussian", rng.normal(size=(300, 3000))),
        ("Gaussian", rng.normal(size=(2000, 2000))),
    ]
    heading("payoffs", "size", "time", "peak memory", "NashConv", "HiGHS", "times as fast")
    with scratch() as folder:
        for kind, payoffs in kinds:
            np.save(folder / "matrix.npy", payoffs)
            ours, theirs = typical(binary, "solve", folder / "matrix.npy"), highs.solve(payoffs).cpu
            size = "{:,} by {:,}".format(*payoffs.shape)
            row(kind, size, *figures(ours), f"{theirs:.2f} s", f"{theirs / ours.cpu:.1f}")


def solving(binary: Path) -> None:
    """`solve`, and `eval` of uniform play, in Markov games."""
    heading("game", "`solve`", "peak memory", "NashConv", "`eval`")
    for name, *options in GAMES:
        evaluated = typical(binary, "eval", name, "uniform", "uniform", *options)
        label = " ".join(map(str, [name, *options]))
        solved = typical(binary, "solve", name, *options)
        row(f"`{label}`", *figures(solved), f"{evaluated.cpu:.2f} s")


def growth(binary: Path) -> None:
    """`solve` of soccer on larger and larger pitches."""
    heading("pitch", "states", "time", "peak memory", "NashConv", "µs a state")
    for rows, columns in PITCHES:
        cost = typical(binary, "solve", f"markov-soccer:rows={rows},cols={columns}")
        # A player has the ball, or it lies on one of two spots and neither stands there.
        squares = rows * columns
        states = 2 * squares * (squares - 1) + 2 * (squares - 1) * (squares - 2)
        row(f"{rows} by {columns}", f"{states:,}", *figures(cost), f"{1e6 * cost.cpu / states:.1f}")


def regret(binary: Path) -> None:
    """`regret` against `best-response`, which responds to a new policy in every tick."""
    with scratch() as folder:
        cost = measure(binary, "regret", *REGRET, "--out", folder, "--json")
    heading("command", "CPU time", "wall-clock time", "shortfall")
    shortfall = f"{cost.json['results'][0]['shortfall']:.4f}"
    row(f"`regret {' '.join(REGRET)}`", f"{cost.cpu:.0f} s", f"{cost.wall:.0f} s", shortfall)


def openspiel(binary: Path) -> None:
    """`solve` of soccer beside OpenSpiel's `value_iteration`, which has no discount."""
    ours = typical(binary, "solve", "markov-soccer", "--discount", 1)
    theirs = measure(sys.executable, "-c", OPENSPIEL)
    heading("solver", "time", "value")
    row("`sparring solve`", f"{ours.cpu:.2f} s", f"{ours.json['value']:.0e}")
    row("`value_iteration`", f"{theirs.cpu:.0f} s", f"{float(theirs.output.split()[-1]):.0e}")


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (matrices, solving, growth, regret, openspiel)
}


def main() -> None:
    arguments = parser(__doc__)
    usual = [name for name in PARTS if name != "openspiel"]
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=usual)
    options = arguments.parse_args()
    for name in options.only:
        print(f"\n## {PARTS[name].__doc__}\n", flush=True)
        PARTS[name](options.binary)


if __name__ == "__main__":
    main()
