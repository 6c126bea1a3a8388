#!/usr/bin/env python3
"""Measures the learner's regret against its targets, beside that of the classical learners.

    cargo build --release && python3 bench/regret.py

The figures are exact for their seed, and the same on any machine. It exits with 1 on a miss.
"""

import sys
from collections.abc import Sequence
from typing import Any

import common

STEPS = ("500k", "5M", "50M")
# The most that each figure may be: what the first release measured.
REGRETS = {
    ("markov-soccer", "uniform"): (0.18, 0.0241, 0.00285),
    ("biased-rps", "switching:every=10k"): (4.18, 1.44, 0.156),
    ("biased-rps", "switching:every=100k"): (-1.01, -0.922, -0.185),
}
SHORTFALL = 0.00839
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

    def within(figures: list[float], limits: Sequence[float]) -> tuple[str, bool]:
        met = all(figure <= limit for figure, limit in zip(figures, limits, strict=True))
        return ", ".join(f"{figure:.3g}" for figure in figures), met

    def measure(agent: str) -> list[tuple[str, bool]]:
        """Each figure, and whether it meets its target."""
        runs = [[regret(agent, *pair, steps) for steps in STEPS] for pair in REGRETS]
        shortfall = regret(agent, "markov-soccer", "best-response", STEPS[-1])["shortfall"]
        final = runs[0][-1]["final_value"]
        return [
            *(
                within([row["regret_high"] for row in rows], limits)
                for rows, limits in zip(runs, REGRETS.values(), strict=True)
            ),
            (f"{final:.4f}", abs(final - BEST_AGAINST_UNIFORM) <= 0.005),
            within([shortfall], [SHORTFALL]),
        ]

    targets = [
        *(
            f"`{game}`, `{against}`: regret at {', '.join(STEPS)} | {', '.join(map(str, limits))}"
            for (game, against), limits in REGRETS.items()
        ),
        f"`markov-soccer`, `uniform`: final value | {BEST_AGAINST_UNIFORM:.4f} ± 0.005",
        f"`markov-soccer`, `best-response`: shortfall | {SHORTFALL}",
    ]
    columns = [measure(agent) for agent in options.agents]
    common.heading("game, opponent: figure", "target", *(f"`{a}`" for a in options.agents))
    for target, *cells in zip(targets, *columns, strict=True):
        common.row(target, *(figure if met else f"{figure} (misses)" for figure, met in cells))
    # The targets bind the first agent. The others are there for comparison.
    sys.exit(not all(met for _, met in columns[0]))


if __name__ == "__main__":
    main()
