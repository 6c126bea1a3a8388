#!/usr/bin/env python3
"""Measures how near the table learner comes to an equilibrium on every game of the suite.

    cargo build --release && python3 bench/quality.py [--long] [--only default blind ...]

It prints Markdown tables of exact NashConv, as a percentage of uniform play's: the median over the
seeds. The exit status is 1 if a target is missed.
"""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import count, heading, measure, parser, row, scratch

SUITE = (
    "markov-soccer",
    "markov-soccer --discount 0.99",
    "oshi-zumo:coins=10,size=2,min-bid=1",
    "oshi-zumo:coins=20,size=3,min-bid=1",
    "tic-tac-toe",
    "blotto:coins=10,fields=3",
    "biased-rps",
    "big-match",
    "random:states=100,actions=5,successors=3,seed=1",
)
MARKS = (10**3, 10**4, 10**5, 10**6, 10**7, 10**8)
LONG = 10**9
# The options of each table, and its highest percentages by steps.
TABLES: dict[str, tuple[str, dict[int, float]]] = {
    "default": ("", dict.fromkeys(MARKS, 105.0) | {10**6: 5, 10**8: 0.2}),
    "independent": ("--p1 fsp:chance=independent --p2 fsp:chance=independent", {}),
    "no-planning": ("--p1 fsp:planning=off --p2 fsp:planning=off", {}),
    "blind": ("--blind", {10**8: 2}),
}


def extended(binary: Path, marks: tuple[int, ...], line: str) -> list[float]:
    """NashConv as a percentage of uniform play's, as one run is extended from mark to mark."""
    with scratch() as folder:
        begin = ["run", *line.split(), "--in-process", "--out", str(folder)]
        commands = [begin] + [["resume", str(folder)]] * (len(marks) - 1)
        ends = [
            measure(binary, *command, "--steps", mark, "--json").json
            for command, mark in zip(commands, marks, strict=True)
        ]
    if ends[0]["uniform_nash_conv"] == 0:
        sys.exit(f"{line}: uniform play is an equilibrium, so it is no yardstick")
    return [100 * end["nash_conv"] / end["uniform_nash_conv"] for end in ends]


def misses(game: str, medians: dict[int, float], targets: dict[int, float]) -> list[str]:
    limits = dict(targets)
    if 10**6 in targets and "--discount 0.99" in game:
        limits[10**6] = 15
    if LONG in medians:
        limits[LONG] = medians[10**8]
    over = [mark for mark in limits if medians[mark] > limits[mark]]
    return [f"above {limits[mark]:.3g}% at {count(mark)} steps" for mark in over]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", nargs="*", default=SUITE, help="each with its options, quoted")
    options.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options.add_argument("--seeds", type=int, default=5)
    options.add_argument("--long", action="store_true", help="go on to 1,000M steps")
    options.add_argument("--jobs", type=int, default=1, help="runs at a time")
    given = options.parse_args()
    marks = (*MARKS, LONG) if given.long else MARKS

    missed = []
    for table in given.only:
        mode, targets = TABLES[table]
        heading(table, *map(count, marks))
        for game in given.games:
            lines = [f"{game} {mode} --seed {seed + 1}" for seed in range(given.seeds)]
            with ThreadPoolExecutor(given.jobs) as pool:
                runs = list(pool.map(lambda line: extended(given.binary, marks, line), lines))
            medians = [statistics.median(column) for column in zip(*runs, strict=True)]
            row(f"`{game}`", *(f"{x:.0f}" if x >= 10 else f"{x:.2g}" for x in medians))
            by_mark = dict(zip(marks, medians, strict=True))
            missed += [f"{game}, {table}: {miss}" for miss in misses(game, by_mark, targets)]
        print()
    if missed:
        sys.exit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    main()
