#!/usr/bin/env python3
"""Measures sparring and OpenSpiel in one run, and prints the tables of docs/performance.md.

    cargo build --release && pip install ./python -r bench/requirements.txt
    python3 bench/performance.py

Run it on an idle Linux machine with GNU time.
"""

import json
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from common import ROOT, Word, count, heading, measure, median_cost, parser, row, run, scratch
from solve import solving

SOCCER = "markov-soccer"
PEERS = ROOT / "bench/peers.py"
REPEATS = 5
CPU_BUDGETS, STEP_BUDGET = (1, 10), 100_000
# States, and lengths of run. Two of them show whether memory grows with the steps.
SIZES = ((1_000, "10M", "100M"), (10_000, "30M"), (100_000, "100M"))
LANES = (1, 16, 256, 1_024, 4_096, 16_384, 65_536)


def speed(binary: Path) -> None:
    """Steps per CPU-second on soccer, and where the time goes."""
    uniform = ("--p1", "uniform", "--p2", "uniform")
    matches = {
        "`run`: three processes": (),
        "`--in-process`": ("--in-process",),
        "two `uniform` players, three processes": uniform,
        "two `uniform` players, `--in-process`": (*uniform, "--in-process"),
    }
    # The rows take turns, so that a slow spell of the machine does not fall on one alone.
    peer_rates, costs = [], defaultdict(list)
    for _ in range(REPEATS):
        with scratch() as folder:
            peer = measure(sys.executable, PEERS, "q-learning", folder, "--cpu", 10).json
        peer_rates.append(peer["steps"] / peer["cpu"])
        for label, options in matches.items():
            costs[label].append(run(binary, SOCCER, *options))

    peer_rate = statistics.median(peer_rates)
    heading("soccer", "steps per CPU-second", "ns a step", "times OpenSpiel's", "largest process")
    row("OpenSpiel's tabular Q-learning", count(peer_rate), f"{1e9 / peer_rate:,.0f}", 1, "")
    nanoseconds = []
    for label in matches:
        cost = median_cost(costs[label])
        rate = cost.json["steps"] / cost.cpu
        nanoseconds.append(1e9 / rate)
        times, memory = f"{rate / peer_rate:,.0f}", f"{cost.megabytes:.0f} MB"
        row(label, count(rate), f"{1e9 / rate:.1f}", times, memory)
    whole, inside, _, bare = nanoseconds
    print(
        f"\nBy difference, a step of `run` costs {bare:.1f} ns for the game and the match, "
        f"{inside - bare:.1f} ns for both learners, and {whole - inside:.1f} ns for the transport."
    )


def learning(binary: Path) -> None:
    """NashConv on OpenSpiel's own soccer, after equal CPU time and after equal steps."""
    from sparring.openspiel import export

    budgets = [*(f"{cpu} CPU-s" for cpu in CPU_BUDGETS), f"{count(STEP_BUDGET)} steps"]
    heading("NashConv after", *budgets, "10M steps")
    with scratch() as folder:
        game = folder / "soccer.json"
        game.write_text(json.dumps(export("markov_soccer", discount=0.9)))
        for agent in ("fsp", "minimax-q"):
            row(f"`{agent}`", *our_gaps(binary, game, "--p1", agent, "--p2", agent))
        for label, learner in (("Q-learning", "q-learning"), ("NFSP", "nfsp")):
            options = ("--cpu", *CPU_BUDGETS, "--steps", STEP_BUDGET)
            lines = measure(sys.executable, PEERS, learner, folder, *options).output.splitlines()
            cells = []
            for line in sorted(map(json.loads, lines), key=lambda x: (x["unit"], x["budget"])):
                gap = measure(binary, "eval", game, *line["policies"], "--json").json["nash_conv"]
                cells.append(f"{gap:.3g} ({count(line['steps'])} steps, {line['cpu']:.1f} s)")
            row(f"OpenSpiel's {label}", *cells, "not run")


def our_gaps(binary: Path, *match: Word) -> list[str]:
    """A budget of CPU time is met by the longest of a few runs that stays within it."""
    costs = [run(binary, *match, "--steps", steps) for steps in (STEP_BUDGET, "10M")]
    chosen = []
    for budget in CPU_BUDGETS:
        cost, aim = costs[1], 0.97
        while not 0.8 * budget <= cost.cpu <= budget:
            steps = int(cost.json["steps"] * aim * budget / cost.cpu)
            cost, aim = run(binary, *match, "--steps", steps), aim - 0.02
        chosen.append(cost)
    return [
        f"{cost.json['nash_conv']:.3g} ({count(cost.json['steps'])} steps, {cost.cpu:.1f} s)"
        for cost in chosen + costs
    ]


def states(binary: Path) -> None:
    """Growth with the states of `random`, in three processes."""
    columns = ("steps per second", "per CPU-second", "largest process", "evaluating")
    heading("states", "steps", *columns)
    for size, *lengths in SIZES:
        for steps in lengths:
            cost = run(binary, f"random:states={size}", "--steps", steps)
            rates = (count(cost.json["steps"] / seconds) for seconds in (cost.wall, cost.cpu))
            took = sum(map(float, re.findall(r"evaluated steps=\d+ took=(\S+)", cost.log)))
            share = f"{took:.1f} s of {cost.wall:.0f} s: {took / cost.wall:.0%}"
            row(f"{size:,}", steps, *rates, f"{cost.megabytes:,.0f} MB", share)


def lanes(binary: Path) -> None:
    """Growth with the lanes on soccer, in three processes."""
    heading("lanes", "steps", "steps per second", "per CPU-second", "largest process")
    for number in LANES:
        cost = run(binary, SOCCER, "--lanes", number, "--steps", min(20_000 * number, 50_000_000))
        steps = cost.json["steps"]
        rates = (count(steps / seconds) for seconds in (cost.wall, cost.cpu))
        row(f"{number:,}", count(steps), *rates, f"{cost.megabytes:.0f} MB")


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (speed, learning, solving, states, lanes)
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = arguments.parse_args()
    for name in options.only:
        print(f"\n## {PARTS[name].__doc__}\n", flush=True)
        PARTS[name](options.binary)


if __name__ == "__main__":
    main()
