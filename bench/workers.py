#!/usr/bin/env python3
"""Measures how a slow simulator's steps per second grow with the number of workers.

    cargo build --release && pip install ./python && python3 bench/workers.py

The simulator sleeps in each step, so the figures do not depend on the number of cores.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sparring

SLEEP = 0.001
STEPS = 10_240


class Walk(sparring.Simulator):
    """Matching pennies moves a token along a line, until it falls off an end."""

    game, discount = "walk", 0.9
    actions = (("heads", "tails"), ("heads", "tails"))

    def reset(self, seed: int) -> None:
        self.place = random.Random(seed).randint(-1, 1)

    def state(self) -> str:
        return str(self.place)

    def step(self, one: int, two: int) -> tuple[float, sparring.Outcome]:
        time.sleep(SLEEP)
        self.place += 1 if one == two else -1
        if abs(self.place) < 5:
            return 0, sparring.Outcome.CONTINUED
        return self.place / 5, sparring.Outcome.ENDED


def measure(binary: Path, workers: int, out: Path) -> tuple[float, bytes]:
    """The steps per second, and the policy that was learned."""
    game = "exec:" + shlex.join([sys.executable, __file__, "--simulate"])
    options = ["--workers", str(workers), "--steps", str(STEPS), "--estimate-steps", "0"]
    command = [str(binary), "run", game, *options, "--out", str(out), "--json"]
    summary = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return summary["steps"] / summary["seconds"], (out / "policy-1.json").read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    default = Path(__file__).resolve().parents[1] / "target/release/sparring"
    parser.add_argument("--binary", type=Path, default=default)
    parser.add_argument("--simulate", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.simulate:
        return sparring.simulate(Walk)
    with tempfile.TemporaryDirectory() as runs:
        results = {n: measure(given.binary, n, Path(runs, str(n))) for n in (1, 2, 4, 8)}
    alone, first_policy = results[1]
    print("workers  steps/s  ratio  same result")
    for workers, (rate, policy) in results.items():
        print(f"{workers:7}  {rate:7.0f}  {rate / alone:5.2f}  {policy == first_policy}")


if __name__ == "__main__":
    main()
