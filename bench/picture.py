#!/usr/bin/env python3
"""Draws docs/nash-conv.svg: three learners in self-play on soccer, against wall-clock time.

    cargo build --release && python3 bench/picture.py

Every learner has its default settings and the same steps. The runs are played one at a time, so
use an idle machine.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
AGENTS = ("fsp", "q-learning", "minimax-q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/sparring")
    parser.add_argument("--steps", default="100M")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--by", choices=["seconds", "steps"], default="seconds")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/nash-conv.svg")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folders = []
        for seed in range(options.seeds):
            for agent in AGENTS:
                folders.append(Path(scratch, f"{agent}-{seed}"))
                command = [options.binary, "run", "markov-soccer", "--p1", agent, "--p2", agent]
                command += ["--steps", options.steps, "--seed", str(seed), "--out", folders[-1]]
                result = json.loads(subprocess.check_output([*command, "--json"]))
                figures = f"NashConv {result['nash_conv']:.2g} in {result['seconds']:.1f} s"
                print(f"{agent:<11} seed {seed}  {figures}", flush=True)
        report = [options.binary, "report", *folders, "--by", options.by, "--out", options.out]
        subprocess.run(report, check=True)


if __name__ == "__main__":
    main()
