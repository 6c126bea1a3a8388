#!/usr/bin/env python3
"""Measures the network learner with its default settings on board games, soccer and Leduc.

    cargo build --release && pip install ./python -r bench/requirements.txt
    python3 bench/neural.py [PART ...] [--positions FILE]

A figure is the median over the seeds, and is followed by each seed's own.
"""

import argparse
import shlex
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import referee
from common import Cost, Word, cores, count, curve, heading, measure, parser, row, scratch
from referee import duel, mcts

Figures = dict[str, float]
MLP = "--p1", "fsp:model=mlp", "--p2", "fsp:model=mlp"
BOARDS = "hex(board_size=7)", "breakthrough(rows=6,columns=6)", "othello"


@contextmanager
def learned(binary: Path, game: str, seed: int, *options: Word) -> Iterator[tuple[Path, Cost]]:
    with scratch() as folder:
        words = "--seed", seed, "--estimate-steps", 0, "--out", folder, "--json"
        yield folder, measure(binary, "run", game, *words, *options)


def live(*words: str) -> str:
    return "exec:" + shlex.join([sys.executable, "-m", "sparring", *words])


def connect_four(given: argparse.Namespace, seed: int) -> Figures:
    with learned(given.binary, "connect-four", seed) as (folder, cost):
        ours = referee.connect_four_result(folder)
    game = "connect_four"
    figures = {
        "CPU seconds": cost.cpu,
        "score against MCTS-1,000": duel(game, ours, mcts(game, 1000, seed), given.games).score,
    }
    if given.positions:
        figures["right moves"] = referee.right_moves(ours, given.positions)
    return figures


def pettingzoo(given: argparse.Namespace, seed: int) -> Figures:
    with learned(given.binary, live("pettingzoo", "connect_four_v3"), seed) as (folder, cost):
        ours = referee.connect_four_result(folder)
    return {"CPU seconds": cost.cpu} | {
        f"wins against uniform play in seat {seat + 1}": duel(
            "connect_four", ours, referee.uniform, 2000, [seat], opening=0
        ).wins
        for seat in (0, 1)
    }


def boards(given: argparse.Namespace, seed: int) -> Figures:
    figures: Figures = {}
    for game in given.board or BOARDS:
        with learned(given.binary, live("openspiel", game), seed) as (folder, cost):
            result = duel(game, referee.live_result(folder), mcts(game, 100, seed), given.games)
        figures |= {
            f"{game}: score against MCTS-100": result.score,
            f"{game}: CPU seconds": cost.cpu,
        }
    return figures


def exact(given: argparse.Namespace, seed: int, game: str, marks: list[int]) -> Figures:
    figures, cost = curve(given.binary, marks, game, *MLP, "--seed", seed)
    named = {f"NashConv at {count(mark)}": x for mark, x in zip(marks, figures, strict=True)}
    return named | {"CPU seconds": cost.cpu}


def soccer(given: argparse.Namespace, seed: int) -> Figures:
    return exact(given, seed, "markov-soccer", [20_000_000, 100_000_000][: 1 + given.long])


def leduc(given: argparse.Namespace, seed: int) -> Figures:
    return exact(given, seed, "leduc-poker", [20_000_000])


def threads(given: argparse.Namespace, seed: int) -> Figures:
    walls, options = [], ("--p2=uniform", "--steps=3M")
    for number in 1, 2:
        with cores(number), learned(given.binary, "connect-four", seed, *options) as (_, cost):
            walls.append(cost.wall)
    return {"steps per second on two cores, over one": walls[0] / walls[1]}


def main() -> None:
    functions: list[Callable[[argparse.Namespace, int], Figures]]
    functions = [connect_four, pettingzoo, boards, soccer, leduc, threads]
    parts = {part.__name__: part for part in functions}
    options = parser(__doc__)
    add = options.add_argument
    add("parts", nargs="*", help=f"of {', '.join(parts)}; by default, all")
    add("--seeds", type=int, nargs="+", default=[1, 2, 3])
    add("--games", type=int, default=400, help="against each opponent")
    add("--positions", type=Path, help="solved positions of Connect Four")
    add("--board", action="append", help="an OpenSpiel game, in place of the usual three")
    add("--long", action="store_true", help="play soccer on to 100M steps")
    given = options.parse_args()
    if unknown := set(given.parts) - set(parts):
        options.error(f"there is no part {unknown.pop()}")
    heading("part", "figure", "median", "by seed")
    for name in given.parts or parts:
        runs = [parts[name](given, seed) for seed in given.seeds]
        for figure in runs[0]:
            each = [run[figure] for run in runs]
            row(name, figure, f"{statistics.median(each):.3g}", ", ".join(f"{x:.3g}" for x in each))


if __name__ == "__main__":
    main()
