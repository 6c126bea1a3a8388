#!/usr/bin/env python3
"""Measures speed and growth, for the tables of docs/performance.md.

    cargo build --release && pip install ./python -r bench/requirements.txt
    python3 bench/performance.py

Run it on an idle Linux machine with GNU time. It takes about ten minutes.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from common import count, heading, median_cost, parser, row, run

SOCCER = "markov-soccer"
REPEATS = 5
SIZES = (1_000, 10_000, 100_000, 1_000_000)
LANES = (1, 16, 256, 1_024, 4_096, 16_384, 65_536)


def speed(binary: Path) -> None:
    """Steps per CPU-second on soccer, and where the time goes."""
    uniform = ("--p1", "uniform", "--p2", "uniform")
    matches = {
        "`run`: three processes": (),
        "`--in-process`": ("--in-process",),
        "two `uniform` players, three processes": uniform,
        "two `uniform` players, `--in-process`": (*uniform, "--in-process"),
    }
    # The rows take turns, so that a slow spell of the machine does not fall on one alone.
    costs = defaultdict(list)
    for _ in range(REPEATS):
        for label, options in matches.items():
            costs[label].append(run(binary, SOCCER, *options))

    heading("soccer", "steps per CPU-second", "ns a step", "largest process")
    nanoseconds = []
    for label in matches:
        cost = median_cost(costs[label])
        rate = cost.json["steps"] / cost.cpu
        nanoseconds.append(1e9 / rate)
        row(label, count(rate), f"{1e9 / rate:.1f}", f"{cost.megabytes:.0f} MB")
    whole, inside, _, bare = nanoseconds
    print(
        f"\nBy difference, a step of `run` costs {bare:.1f} ns for the game and the match, "
        f"{inside - bare:.1f} ns for both learners, and {whole - inside:.1f} ns for the transport."
    )


def states(binary: Path) -> None:
    """Growth with the states of `random`, in three processes."""
    columns = ("steps per second", "per CPU-second", "largest process", "evaluating")
    heading("states", *columns)
    for size in SIZES:
        cost = run(binary, f"random:states={size}")
        rates = (count(cost.json["steps"] / seconds) for seconds in (cost.wall, cost.cpu))
        took = sum(map(float, re.findall(r"evaluated steps=\d+ took=(\S+)", cost.log)))
        share = f"{took:.1f} s of {cost.wall:.0f} s: {took / cost.wall:.0%}"
        row(f"{size:,}", *rates, f"{cost.megabytes:,.0f} MB", share)


def lanes(binary: Path) -> None:
    """Growth with the lanes on soccer, in three processes."""
    heading("lanes", "steps", "steps per second", "per CPU-second", "largest process")
    for number in LANES:
        cost = run(binary, SOCCER, "--lanes", number, "--steps", min(20_000 * number, 50_000_000))
        steps = cost.json["steps"]
        rates = (count(steps / seconds) for seconds in (cost.wall, cost.cpu))
        row(f"{number:,}", count(steps), *rates, f"{cost.megabytes:.0f} MB")


PARTS: dict[str, Callable[[Path], None]] = {part.__name__: part for part in (speed, states, lanes)}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = arguments.parse_args()
    for name in options.only:
        print(f"\n## {PARTS[name].__doc__}\n", flush=True)
        PARTS[name](options.binary)


if __name__ == "__main__":
    main()
