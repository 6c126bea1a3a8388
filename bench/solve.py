#!/usr/bin/env python3
"""Times `sparring solve`, beside other solvers on soccer, and alone on two large games.

Times are CPU-seconds of the whole process, start-up and enumeration included. A rival that
reaches --limit is stopped, and its ratio is then a lower bound. OpenSpiel's value iteration has
no discount, so it is compared at a discount of 1. It needs `pip install open-spiel cvxpy ecos`.
"""

import argparse
import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LARGE = ["oshi-zumo:coins=50,size=3,min-bid=1", "pig:target=100"]

# It lists states depth first, so neither Python's stack nor the game's horizon may cut that short.
OPENSPIEL = """
import sys
import pyspiel
from open_spiel.python.algorithms.value_iteration import value_iteration

sys.setrecursionlimit(100_000)
game = pyspiel.load_game("markov_soccer(horizon=100000)")
values = value_iteration(game, depth_limit=-1, threshold=1e-3, cyclic_game=True)
root = game.new_initial_state()
print(sum(p * values[str(root.child(a))] for a, p in root.chance_outcomes()))
"""


@dataclass
class Run:
    output: str
    seconds: float
    megabytes: float
    stopped: bool


def measure(command: list[str], limit: int) -> Run:
    def limit_cpu() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))

    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, preexec_fn=limit_cpu)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        stopped = process.returncode == -signal.SIGXCPU
        if process.returncode != 0 and not stopped:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Run(output.read().strip(), seconds, usage.ru_maxrss * 1024 / 1e6, stopped)


def solve(binary: str, game: list[str], label: str, repeats: int) -> float:
    runs = [measure([binary, "solve", *game, "--json"], limit=600) for _ in range(repeats)]
    seconds = statistics.median(run.seconds for run in runs)
    answer = json.loads(runs[0].output)
    print(
        f"{label}: {seconds:.3f} s, {max(run.megabytes for run in runs):.0f} MB, "
        f"value {answer['value']:.9f}, NashConv {answer['nash_conv']:.0e}",
        flush=True,
    )
    return seconds


def compare(name: str, command: list[str], ours: float, limit: int) -> None:
    run = measure(command, limit)
    times = f"{run.seconds / ours:,.0f} times as long"
    if run.stopped:
        print(f"  {name}: stopped after {run.seconds:.0f} s; more than {times}", flush=True)
    else:
        print(f"  {name}: {run.seconds:.1f} s, value {float(run.output):.9f}; {times}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("referee", nargs="?", help="a script that takes `value GAME.json`")
    parser.add_argument(
        "--binary", default=str(Path(__file__).parents[1] / "target/release/sparring")
    )
    parser.add_argument("--limit", type=int, default=600, help="CPU-seconds for each rival")
    args = parser.parse_args()

    for game in LARGE:
        solve(args.binary, [game], game, repeats=1)
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        subprocess.run([args.binary, "export", "markov-soccer"], stdout=file, check=True)
        ours = solve(args.binary, [file.name], "markov-soccer, from a file", repeats=5)
        if args.referee:
            command = [sys.executable, args.referee, "value", file.name]
            compare(Path(args.referee).name, command, ours, args.limit)
        ours = solve(args.binary, [file.name, "--discount", "1"], "the same, at 1", repeats=5)
        compare("OpenSpiel", [sys.executable, "-c", OPENSPIEL], ours, args.limit)


if __name__ == "__main__":
    main()
