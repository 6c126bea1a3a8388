#!/usr/bin/env python3
"""Measures how a slow simulator's steps per second grow with the number of workers.

    cargo build --release && pip install ./python && python3 bench/workers.py

The simulator sleeps in each step, so the figures do not depend on the number of cores.
"""

import random
import shlex
import sys
import time
from pathlib import Path

from common import heading, measure, parser, row, scratch

import sparring

AS_WORKER = "--as-worker"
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


def play(binary: Path, workers: int) -> tuple[float, bytes]:
    """The steps per second, and the policy that was learned."""
    game = "exec:" + shlex.join([sys.executable, __file__, AS_WORKER])
    with scratch() as out:
        options = "--workers", workers, "--steps", STEPS, "--estimate-steps", 0
        summary = measure(binary, "run", game, *options, "--out", out, "--json").json
        return summary["steps"] / summary["seconds"], (out / "policy-1.json").read_bytes()


def main() -> None:
    binary = parser(__doc__).parse_args().binary
    results = {workers: play(binary, workers) for workers in (1, 2, 4, 8)}
    alone, first_policy = results[1]
    heading("workers", "steps per second", "ratio", "same result")
    for workers, (rate, policy) in results.items():
        row(workers, f"{rate:.0f}", f"{rate / alone:.2f}", policy == first_policy)


if __name__ == "__main__":
    if AS_WORKER in sys.argv:
        sparring.simulate(Walk)
    else:
        main()
