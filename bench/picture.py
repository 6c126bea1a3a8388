#!/usr/bin/env python3
"""Draws docs/nash-conv.svg: three learners in self-play on soccer, against wall-clock time.

    cargo build --release && python3 bench/picture.py

Every learner has its default settings and the same steps. The runs are played one at a time, so
use an idle machine.
"""

from pathlib import Path

from common import ROOT, measure, parser, scratch

AGENTS = ("fsp", "q-learning", "minimax-q")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--steps", default="20M")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--by", choices=["seconds", "steps"], default="seconds")
    options.add_argument("--out", type=Path, default=ROOT / "docs/nash-conv.svg")
    given = options.parse_args()

    with scratch() as runs:
        folders = []
        for seed in range(given.seeds):
            for agent in AGENTS:
                folders.append(runs / f"{agent}-{seed}")
                command = [given.binary, "run", "markov-soccer", "--p1", agent, "--p2", agent]
                command += ["--steps", given.steps, "--seed", seed, "--out", folders[-1]]
                result = measure(*command, "--json").json
                figures = f"NashConv {result['nash_conv']:.2g} in {result['seconds']:.1f} s"
                print(f"{agent:<11} seed {seed}  {figures}", flush=True)
        measure(given.binary, "report", *folders, "--by", given.by, "--out", given.out)


if __name__ == "__main__":
    main()
