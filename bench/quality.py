#!/usr/bin/env python3
"""Measures how near the default learner comes to an equilibrium on every game of the suite.

    cargo build --release && python3 bench/quality.py [--long]

It prints a Markdown table of exact NashConv, as a percentage of uniform play's: the median over the
seeds, and the worst in brackets. The exit status is 1 if any seed misses a target.
"""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

from common import curve, heading, measure, parser, row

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


def misses(game: str, blind: bool, percents: list[float]) -> list[str]:
    """The targets that one run misses. `percents` are at 10M steps, 100M, and perhaps later."""
    target = 5 if blind and game != "markov-soccer" else 1
    early, *later = percents
    checks = {f"above {target}%": target, "worse than at 10M": early}
    return [miss for miss, limit in checks.items() if max(later) > limit]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", nargs="*", default=SUITE, help="each with its options, quoted")
    options.add_argument("--seeds", type=int, default=5)
    options.add_argument("--long", action="store_true", help="go on to 1,000M steps")
    options.add_argument("--jobs", type=int, default=1, help="runs at a time")
    given = options.parse_args()
    millions = [10, 100, 1000] if given.long else [10, 100]

    def play(line: str) -> list[float]:
        return curve(given.binary, [m * 10**6 for m in millions], *line.split(), "--in-process")[0]

    columns = [f"{mode}{m:,}M" for mode in ("", "blind ") for m in millions]
    heading("game", "uniform's NashConv", *columns)
    missed = []
    for game in given.games:
        evaluation = measure(given.binary, "eval", *game.split(), "uniform", "uniform", "--json")
        if (uniform := evaluation.json["nash_conv"]) < 1e-12:
            sys.exit(f"{game}: uniform play is an equilibrium, so it is no yardstick")
        seeds = range(1, given.seeds + 1)
        lines = [f"{game}{mode} --seed {seed}" for mode in ("", " --blind") for seed in seeds]
        with ThreadPoolExecutor(given.jobs) as pool:
            runs = [[100 * gap / uniform for gap in run] for run in pool.map(play, lines)]
        for line, run in zip(lines, runs, strict=True):
            missed += [f"{line}: {miss}" for miss in misses(game, "--blind" in line, run)]
        modes = runs[: given.seeds], runs[given.seeds :]
        cells = [summary(column) for mode in modes for column in zip(*mode, strict=True)]
        row(f"`{game}`", f"{uniform:.4g}", *cells)
    if missed:
        sys.exit("\n".join(["Missed:", *missed]))


def summary(percents: tuple[float, ...]) -> str:
    worst = f" ({max(percents):.2g})" if len(percents) > 1 else ""
    return f"{statistics.median(percents):.2g}{worst}"


if __name__ == "__main__":
    main()
