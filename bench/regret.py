#!/usr/bin/env python3
"""Measures the learner's regret against its targets, beside that of the classical learners.

    cargo build --release && python3 bench/regret.py

The figures are exact for their seed, and the same on any machine. It exits with 1 on a miss.
"""

import sys
from itertools import pairwise
from typing import Any

import common

STEPS = ("500k", "5M", "50M")
# The first switches in every round. A learner can track the second, and have a negative regret.
SWITCHING, TRACKABLE = "switching:every=10k", "switching:every=100k"
# The value of a best response to uniform play in soccer, by OpenSpiel.
BEST_AGAINST_UNIFORM = 1.2480988544 / 2


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--agents", nargs="+", default=["fsp", "q-learning", "minimax-q"])
    options = parser.parse_args()

    def regret(agent: str, game: str, against: str, steps: str) -> dict[str, Any]:
        with common.scratch() as out:
            command = [options.binary, "regret", game, "--agent", agent, "--against", against]
            command += ["--steps", steps, "--seed", options.seed, "--out", out, "--json"]
            row: dict[str, Any] = common.measure(*command, "--in-process").json["results"][0]
        if not row["exact"]:
            sys.exit(f"{agent} against {against} was only estimated: {row['caveats']}")
        return row

    def falling(rows: list[dict[str, Any]]) -> tuple[str, bool]:
        curve = [row["regret_high"] for row in rows]
        return ", ".join(f"{x:.3g}" for x in curve), all(a > b for a, b in pairwise(curve))

    def measure(agent: str) -> list[tuple[str, bool]]:
        """Each figure, and whether it meets its target."""
        uniform = [regret(agent, "markov-soccer", "uniform", steps) for steps in STEPS]
        switching = [regret(agent, "biased-rps", SWITCHING, steps) for steps in STEPS]
        tracked = [regret(agent, "biased-rps", TRACKABLE, steps) for steps in STEPS]
        shortfall = regret(agent, "markov-soccer", "best-response", STEPS[-1])["shortfall"]
        lost, final = uniform[-1]["regret_high"], uniform[-1]["final_value"]
        return [
            (f"{lost:.3g}", lost <= 0.02),
            (f"{final:.4f}", abs(final - BEST_AGAINST_UNIFORM) <= 0.005),
            (f"{shortfall:.3g}", shortfall <= 0.05),
            falling(uniform),
            falling(switching),
            (falling(tracked)[0], True),
        ]

    targets = [
        "soccer, `uniform`: regret | ≤ 0.02",
        f"soccer, `uniform`: final value | {BEST_AGAINST_UNIFORM:.4f} ± 0.005",
        "soccer, `best-response`: shortfall | ≤ 0.05",
        f"soccer, `uniform`: regret at {', '.join(STEPS)} | falls",
        f"`biased-rps`, `{SWITCHING}`: the same | falls",
        f"`biased-rps`, `{TRACKABLE}`: the same | none",
    ]
    columns = [measure(agent) for agent in options.agents]
    common.heading("game, opponent: figure", "target", *(f"`{a}`" for a in options.agents))
    for target, *cells in zip(targets, *columns, strict=True):
        common.row(target, *(figure if met else f"{figure} (misses)" for figure, met in cells))
    # The targets bind the first agent. The others are there for comparison.
    sys.exit(not all(met for _, met in columns[0]))


if __name__ == "__main__":
    main()
