#!/usr/bin/env python3
"""Measures the network learner: its speed against PyTorch, and what it learns.

    cargo build --release --workspace --bins --examples && pip install ./python
    python3 bench/neural.py [speed] [soccer] [pitch] [connect_four]

`speed` needs PyTorch. Its times are CPU times on one thread, and each is the best of three.
"""

import importlib
import shlex
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from common import ROOT, count, curve, heading, measure, parser, row, scratch

REPEATS = 3
STEPS = 500
NETWORKS = "--p1", "fsp:model=mlp", "--p2", "fsp:model=mlp"


class Job(NamedTuple):
    """Adam on a squared error, with two hidden layers."""

    features: int
    nonzero: int
    width: int
    outputs: int
    batch: int


JOBS = {
    "soccer's critic": Job(42, 13, 128, 37, 170),
    "Connect Four's critic": Job(86, 15, 128, 65, 512),
    "dense features": Job(86, 86, 128, 65, 512),
}


def pytorch_seconds(job: Job) -> float:
    """The loop alone, after a warm-up, while our own time includes starting the process."""
    torch: Any = importlib.import_module("torch")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    nn, (features, nonzero, width, outputs, batch) = torch.nn, job
    hidden = nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
    network = nn.Sequential(*hidden, nn.Linear(width, outputs))
    inputs = torch.rand(batch, features) * (torch.rand(batch, features).argsort() < nonzero)
    targets = torch.rand(batch, outputs)
    adam = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    for steps in 20, STEPS:
        began = time.process_time()
        for _ in range(steps):
            adam.zero_grad()
            nn.functional.mse_loss(network(inputs), targets, reduction="sum").backward()
            adam.step()
    return time.process_time() - began


def speed(binary: Path) -> None:
    heading("network", "batch", "µs a step", "PyTorch", "times as fast")
    for name, job in JOBS.items():
        pairs = [
            (measure(binary.parent / "examples/fit", *job, STEPS).cpu, pytorch_seconds(job))
            for _ in range(REPEATS)
        ]
        ours, theirs = (min(times) / STEPS * 1e6 for times in zip(*pairs, strict=True))
        row(name, job.batch, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}")


def learn(binary: Path, label: str, marks: list[int], *arguments: str) -> None:
    figures, cost = curve(binary, marks, *arguments)
    row(label, *(f"{figure:.3g}" for figure in figures), f"{cost.cpu:.0f}")


def soccer(binary: Path) -> None:
    heading("soccer", "NashConv at 5M", "at 20M", "CPU seconds")
    learn(binary, "networks", [5_000_000, 20_000_000], "markov-soccer", *NETWORKS)


def pitch(binary: Path) -> None:
    heading("soccer, 10 by 15", "NashConv at 5M", "CPU seconds")
    game = "markov-soccer:rows=10,cols=15", "--discount", "0.97"
    learn(binary, "table", [5_000_000], *game)
    learn(binary, "networks", [5_000_000], *game, *NETWORKS)


def connect_four(binary: Path) -> None:
    heading("Connect Four, steps", "seat 1", "seat 2", "CPU seconds", "peak MB")
    example = ROOT / "examples/python/pettingzoo_connect_four.py"
    game = "exec:" + shlex.join([sys.executable, str(example)])
    for steps in 400_000, 1_000_000:
        with scratch() as folder:
            options = (
                "--steps",
                steps,
                "--estimate-steps",
                0,
                "--in-process",
                "--out",
                folder / "run",
            )
            cost = measure(binary, "run", game, *NETWORKS, *options)
            files = sorted(folder.glob("run/policy-*.safetensors"))
            results = [measure(sys.executable, example, file).output for file in files]
        row(count(steps), *results, f"{cost.cpu:.0f}", f"{cost.megabytes:.0f}")


def main() -> None:
    parts = {part.__name__: part for part in (speed, soccer, pitch, connect_four)}
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help="by default, all")
    given = options.parse_args()
    if unknown := set(given.parts) - set(parts):
        options.error(f"there is no part {unknown.pop()}")
    for name in given.parts or parts:
        parts[name](given.binary)
        print()


if __name__ == "__main__":
    main()
