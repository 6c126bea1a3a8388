#!/usr/bin/env python3
"""Measures how near the default learner comes to an equilibrium on every game of the suite.

    cargo build --release && python3 bench/quality.py [--long]

It prints a Markdown table of exact NashConv, as a percentage of uniform play's: the median over the
seeds, and the worst in brackets. The exit status is 1 if any seed misses a target.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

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


def nash_conv(binary: str, *arguments: str) -> float:
    done = subprocess.run([binary, *arguments, "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"sparring {' '.join(arguments)} failed:\n{done.stderr}")
    return float(json.loads(done.stdout)["nash_conv"])


def curve(binary: str, game: str, blind: bool, millions: list[int], seed: int) -> list[float]:
    """One run's NashConv at the first evaluation at or past each number of steps."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run"
        options = ["--in-process", f"--steps={millions[-1]}M", f"--seed={seed}", f"--out={out}"]
        nash_conv(binary, "run", *game.split(), *options, *(["--blind"] if blind else []))
        lines = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    return [next(line["nash_conv"] for line in lines if line["steps"] >= m * 1e6) for m in millions]


def misses(game: str, blind: bool, percents: list[float]) -> list[str]:
    """The targets that one run misses. `percents` are at 10M steps, 100M, and perhaps later."""
    target = 5 if blind and game != "markov-soccer" else 1
    early, *later = percents
    checks = {f"above {target}%": target, "worse than at 10M": early}
    return [miss for miss, limit in checks.items() if max(later) > limit]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=SUITE, help="each with its options, quoted")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--long", action="store_true", help="go on to 1,000M steps")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument(
        "--binary", default=str(Path(__file__).parents[1] / "target/release/sparring")
    )
    args = parser.parse_args()
    millions = [10, 100, 1000] if args.long else [10, 100]
    seeds = range(1, args.seeds + 1)

    columns = [f"{mode}{m:,}M" for mode in ("", "blind ") for m in millions]
    print(f"| game | uniform's NashConv | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 2) + "|")
    missed = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for game in args.games:
            uniform = nash_conv(args.binary, "eval", *game.split(), "uniform", "uniform")
            if uniform < 1e-12:
                sys.exit(f"{game}: uniform play is an equilibrium, so it is no yardstick")
            cells = []
            for blind in (False, True):
                curves = pool.map(partial(curve, args.binary, game, blind, millions), seeds)
                runs = [[100 * value / uniform for value in run] for run in curves]
                for column in zip(*runs, strict=True):
                    cells.append(f"{statistics.median(column):.3g}% ({max(column):.3g}%)")
                for seed, run in zip(seeds, runs, strict=True):
                    where = f"{game}{' --blind' if blind else ''} --seed {seed}"
                    missed += [f"{where}: {miss}" for miss in misses(game, blind, run)]
            print(f"| `{game}` | {uniform:.4g} | {' | '.join(cells)} |", flush=True)
    if missed:
        sys.exit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    main()
