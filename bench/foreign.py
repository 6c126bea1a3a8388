"""Steps per second of `fsp` against a Python opponent that answers at once, and a Rust one.

The target is a ratio of at least a third. The Rust opponent is `uniform`. Both say `markov`, so
the server restarts episodes alike for each. Start-up is not counted.

    cargo build --release && python bench/foreign.py
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sparring

TARGET = 1 / 3


class Instant:
    """Decodes every mask, and plays the first legal action."""

    markov = True

    def act(self, obs: sparring.Observation) -> NDArray[np.intp]:
        return np.asarray(obs.legal.argmax(axis=1))


def speed(binary: Path, game: str, steps: str, opponent: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "run", game, "--p2", opponent, "--steps", steps, "--json"]
        summary = json.loads(subprocess.check_output([*command, "--out", f"{folder}/run"]))
    return float(summary["steps"] / summary["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default="target/release/sparring")
    parser.add_argument("--game", default="markov-soccer")
    parser.add_argument("--steps", default="50M")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--as-opponent", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_opponent:
        sparring.play(Instant())
        return
    opponents = "uniform", "exec:" + shlex.join([sys.executable, __file__, "--as-opponent"])
    ratios = []
    for _ in range(options.repeats):
        rust, python = (speed(options.binary, options.game, options.steps, o) for o in opponents)
        ratios.append(python / rust)
        print(f"Rust {rust / 1e6:.1f}M, Python {python / 1e6:.1f}M steps/s: {ratios[-1]:.2f}")
    ratio = statistics.median(ratios)
    print(f"Median ratio {ratio:.2f}; the target of {TARGET:.2f} is", end=" ")
    print("met" if ratio >= TARGET else "missed")


if __name__ == "__main__":
    main()
