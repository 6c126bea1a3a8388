#!/usr/bin/env python3
"""Times exact figures in games with hidden information, beside OpenSpiel's C++.

Our times are CPU-seconds of the whole command, with start-up, enumeration and reading the policies.
OpenSpiel's are those of its solver alone. It takes about a minute, needs bench/requirements.txt,
and fails if a target is missed.
"""

import json
import random
import sys
import time
from pathlib import Path

import pyspiel
from common import Cost, Word, heading, measure, median_cost, parser, row, scratch

SIDES = 6
BIDS = [f"{count}x{face}" for count in (1, 2) for face in range(1, SIDES + 1)]
ACTIONS = [*BIDS, "liar"]

# CFR+ is checked this often, and the checks are not timed.
ITERATIONS_PER_CHECK = 50
CFR_NASH_CONV = 1e-4


def ours(*command: Word) -> Cost:
    return median_cost([measure(*command, "--json") for _ in range(9)])


def random_policy(folder: Path) -> tuple[list[Path], pyspiel.TabularPolicy]:
    """One policy for Liar's dice: as our two files, and as OpenSpiel takes it."""
    rng = random.Random(1)
    theirs: dict[str, list[tuple[int, float]]] = {}
    views: list[dict[str, dict[str, float]]] = [{}, {}]
    for made in range(2 ** len(BIDS)):
        bids = [name for bid, name in enumerate(BIDS) if made >> bid & 1]
        legal = range(made.bit_length(), len(BIDS) + bool(bids))
        for die in range(1, SIDES + 1):
            weights = [rng.random() ** 4 for _ in legal]
            mix = [(a, weight / sum(weights)) for a, weight in zip(legal, weights, strict=True)]
            view = " ".join([str(die), *bids])
            views[len(bids) % 2][view] = {ACTIONS[action]: p for action, p in mix}
            theirs[view.replace("x", "-")] = mix
    files = [folder / "policy-1.json", folder / "policy-2.json"]
    for seat, (file, policy) in enumerate(zip(files, views, strict=True), 1):
        head = {"version": 1, "seat": seat, "otherwise": "uniform"}
        file.write_text(json.dumps({**head, "policy": policy}))
    return files, pyspiel.TabularPolicy(theirs)


def compare(label: str, cost: Cost, rival: str, seconds: float, target: int) -> bool:
    ratio = seconds / cost.cpu
    time_taken, memory = f"{cost.cpu:.3f} s", f"{cost.megabytes:.0f} MB"
    row(label, time_taken, memory, f"{rival}: {seconds:.1f} s", f"{ratio:,.0f}", target)
    return ratio >= target


def evaluating(binary: Path) -> bool:
    with scratch() as folder:
        files, policy = random_policy(folder)
        cost = ours(binary, "eval", "liars-dice", *files)
    game, began = pyspiel.load_game("liars_dice"), time.process_time()
    nash_conv = pyspiel.nash_conv(game, policy)
    seconds = time.process_time() - began
    if abs(cost.json["nash_conv"] - nash_conv) > 1e-9:
        sys.exit(f"our NashConv is {cost.json['nash_conv']}, and OpenSpiel's is {nash_conv}")
    return compare("`eval liars-dice` of two policy files", cost, "`nash_conv`", seconds, 50)


def solving(binary: Path) -> bool:
    game, seconds = pyspiel.load_game("leduc_poker"), 0.0
    solver = pyspiel.CFRPlusSolver(game)
    while pyspiel.nash_conv(game, solver.average_policy()) > CFR_NASH_CONV:
        began = time.process_time()
        for _ in range(ITERATIONS_PER_CHECK):
            solver.evaluate_and_update_policy()
        seconds += time.process_time() - began
    cost = ours(binary, "solve", "leduc-poker")
    label = f"`solve leduc-poker`, to {cost.json['nash_conv']:.0e}"
    return compare(label, cost, f"CFR+ to {CFR_NASH_CONV:.0e}", seconds, 100)


def main(binary: Path) -> None:
    heading("command", "time", "peak memory", "OpenSpiel's C++", "times as fast", "target")
    met = [evaluating(binary), solving(binary)]
    cost = measure(binary, "solve", "liars-dice", "--json")
    label = f"`solve liars-dice`, to {cost.json['nash_conv']:.0e}"
    row(label, f"{cost.cpu:.3f} s", f"{cost.megabytes:.0f} MB", "", "", "")
    if not all(met):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main(parser(__doc__).parse_args().binary)
