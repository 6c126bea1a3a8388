#!/usr/bin/env python3
"""Measures the default learner on the games with hidden information, beside OpenSpiel's samplers.

    cargo build --release && python3 bench/hidden.py [--seeds N]

It prints Markdown tables of exact NashConv: the median over the seeds, and the worst in brackets.
OpenSpiel's C++ MCCFR solvers get the CPU time that our three processes took together, and only
their iterations count against it. The exit status is 1 if a target is missed.
"""

import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import race
import referee
from common import count, heading, parser, row, run
from peers import mccfr

STEPS = 100_000_000
# Shorter runs are measured too: the steps over each of these.
DIVISORS = (100, 10, 1)
# What a live game gets.
LIVE_LANES, LIVE_STEPS = 256, (100_000, 2_000_000)


@dataclass(frozen=True)
class Game:
    name: str
    openspiel: str
    uniform: float
    """The NashConv of uniform play, which no short run may exceed."""
    target: float
    """The most NashConv at the end of any seed's run."""
    target_ratio: float | None = None
    """The most NashConv as a share of the better sampler's."""


GAMES = (
    Game("kuhn-poker", "kuhn_poker", 0.9166666667, 0.001),
    Game("leduc-poker", "leduc_poker", 4.7472222222, 0.05, target_ratio=0.5),
    Game("liars-dice", "liars_dice", 1.5614886464, 0.04),
)


def sample(game: Game, sampler: str, cpu: float, seed: int) -> float:
    """The NashConv that one of OpenSpiel's solvers reaches in so many CPU-seconds."""
    *_, solver = next(race.watch(mccfr.train(game.openspiel, sampler, seed), [cpu]))
    return referee.nash_conv(game.openspiel, solver.average_policy())


def long_runs(binary: Path, game: Game, seeds: range, steps: int) -> list[str]:
    """Prints the game's row, and returns the targets that it misses."""
    lengths = [steps // divisor for divisor in DIVISORS]
    runs = [[run(binary, game.name, "--steps", n, "--seed", s) for s in seeds] for n in lengths]
    early, middle, final = ([cost.json["nash_conv"] for cost in costs] for costs in runs)
    cpu = statistics.median(cost.cpu for cost in runs[-1])
    # Where no target rests on the samplers, one seed of each is enough.
    peer_seeds = seeds if game.target_ratio else seeds[:1]
    peers = [[sample(game, name, cpu, seed) for seed in peer_seeds] for name in mccfr.SOLVERS]
    ratio = statistics.median(final) / min(map(statistics.median, peers))
    ours = map(summary, (early, middle, final))
    row(f"`{game.name}`", *ours, game.target, f"{cpu:.1f}", *map(summary, peers), f"{ratio:.2f}")
    missed = {
        f"above {game.target}": max(final) > game.target,
        "worse than uniform play early on": max(early) > game.uniform,
        f"above {game.target_ratio} of the better sampler": ratio > (game.target_ratio or ratio),
    }
    return [f"{game.name}: {miss}" for miss, happened in missed.items() if happened]


def short_runs(binary: Path, game: Game, seeds: range) -> list[str]:
    """Prints the game's row, and returns the targets that it misses."""

    def play(steps: int, seed: int) -> float:
        options = ("--lanes", LIVE_LANES, "--steps", steps, "--seed", seed)
        return float(run(binary, game.name, *options, "--in-process").json["nash_conv"])

    columns = [[play(steps, seed) for seed in seeds] for steps in LIVE_STEPS]
    row(f"`{game.name}`", f"{game.uniform:.3g}", *map(summary, columns))
    worse = max(map(max, columns)) > game.uniform
    return [f"{game.name}: a short run is worse than uniform play"] if worse else []


def summary(gaps: Sequence[float]) -> str:
    worst = f" ({max(gaps):.2g})" if len(gaps) > 1 else ""
    return f"{statistics.median(gaps):.2g}{worst}"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--steps", type=int, default=STEPS, help="the targets are for the default")
    given = options.parse_args()
    seeds, missed = range(1, given.seeds + 1), []

    marks = [count(given.steps / divisor) for divisor in DIVISORS]
    heading("game", *marks, "target", "CPU-seconds", *mccfr.SOLVERS, "ours over the better")
    for game in GAMES:
        missed += long_runs(given.binary, game, seeds, given.steps)
    print()
    heading("game", "uniform", *(f"{count(steps)}, {LIVE_LANES} lanes" for steps in LIVE_STEPS))
    for game in GAMES:
        missed += short_runs(given.binary, game, seeds)
    if missed:
        sys.exit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    main()
