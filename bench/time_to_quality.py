#!/usr/bin/env python3
"""The time to a stated quality: sparring beside the strongest peers, all measured in one run.

    cargo build --release && pip install ./python -r bench/requirements.txt
    python3 bench/time_to_quality.py [--only JOB ...] [--first-release BINARY]

Our time is that of the whole command with all its processes. A peer's is that of its training loop
alone. The last column is the peer's CPU time over ours. docs/performance.md has the method.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import markov
import numpy as np
import race
import referee
from common import cores, heading, measure, parser, row, scratch
from numpy.typing import NDArray
from peers import highs, mccfr
from race import Trial, Verdict

# Each program's name and result. Ours comes first.
Results = Iterator[tuple[str, Trial]]
# A peer that learns is stopped at so many times our CPU time. On soccer that would be too soon.
CAP, SOCCER_CAP = 5, 30


def nash_conv_within(goal: float, nash_conv: float) -> Verdict:
    return Verdict(nash_conv <= goal, f"{nash_conv:.2g}")


def soccer(given: argparse.Namespace) -> Results:
    """Soccer to a NashConv of 0.001"""
    from peers import minimax_q  # Like the peers on Connect Four, it is slow to import.

    game = markov.load(given.binary, "markov-soccer")

    def judge(policies: markov.Policies) -> Verdict:
        return nash_conv_within(1e-3, markov.nash_conv(game, policies))

    def run(binary: Path, guess: int, options: list[str], seed: int) -> Trial:
        arguments = "markov-soccer", *options, f"--seed={seed}"
        return race.shortest(binary, arguments, lambda out: judge(markov.result(game, out)), guess)

    def learn(settings: minimax_q.Settings, seed: int) -> Trial:
        marks = race.marks(0.005, SOCCER_CAP * ours.cpu, 1.1)
        return race.earliest(minimax_q.train(game, settings, seed), judge, marks)

    short, long = given.seeds or 5, given.seeds or 1
    ours = race.median(partial(run, given.binary, 1_000_000, []), short)
    yield "`sparring run`, stratified chance", ours
    yield (
        "minimax-Q in numba, stratified chance",
        race.median(partial(learn, minimax_q.STRATIFIED), short),
    )
    yield (
        "minimax-Q in numba, independent chance",
        race.median(partial(learn, minimax_q.INDEPENDENT), short),
    )
    independent = partial(run, given.binary, 32_000_000, ["--p1=fsp:chance=independent"])
    yield "`sparring run`, independent chance", race.median(independent, long)
    if given.first_release:
        first = partial(run, given.first_release, 64_000_000, [])
        yield (
            "the first release, independent chance",
            race.median(first, given.seeds or 3),
        )


def leduc(given: argparse.Namespace) -> Results:
    """Leduc poker to a NashConv of 0.1"""

    def judge(policy: Any) -> Verdict:
        return nash_conv_within(0.1, referee.nash_conv("leduc_poker", policy))

    def run(seed: int) -> Trial:
        arguments = "leduc-poker", f"--seed={seed}"
        return race.shortest(
            given.binary, arguments, lambda out: judge(referee.leduc_result(out)), 16_000_000
        )

    def learn(sampling: str, seed: int) -> Trial:
        marks = race.marks(ours.cpu / 2, CAP * ours.cpu, 1.05)
        training = mccfr.train("leduc_poker", sampling, seed)
        return race.earliest(training, lambda solver: judge(solver.average_policy()), marks)

    seeds = given.seeds or 3
    ours = race.median(run, seeds)
    yield "`sparring run`", ours
    for sampling in mccfr.SOLVERS:
        yield f"OpenSpiel's MCCFR, {sampling}", race.median(partial(learn, sampling), seeds)


def connect_four(given: argparse.Namespace) -> Results:
    """Connect Four to a score of 50% against MCTS-100"""

    def judge(player: referee.Player) -> Verdict:
        # The first games are enough to turn down a player that is far off.
        for games in 100, 400:
            search = referee.mcts("connect_four", 100)
            _, score, margin = referee.duel(
                "connect_four", referee.likeliest(player), search, games
            )
            if score < 0.35:
                break
        return Verdict(score >= 0.5, f"{score:.0%} ± {100 * margin:.0f}")

    def run(seed: int) -> Trial:
        arguments = "connect-four", f"--seed={seed}"
        return race.shortest(
            given.binary, arguments, lambda out: judge(referee.connect_four_result(out)), 400_000
        )

    def learn(train: Callable[[int], Iterator[referee.Player]], seed: int) -> Trial:
        return race.earliest(train(seed), judge, race.marks(ours.cpu / 2, CAP * ours.cpu, 1.2))

    seeds = given.seeds or 1
    ours = race.median(run, seeds)
    yield "`sparring run`", ours
    # JAX would spend more CPU time on the same work if it found a second core.
    with cores(1):
        from peers import alphazero, ppo

        yield "masked PPO in PyTorch", race.median(partial(learn, ppo.train), seeds)
        yield "AlphaZero on Pgx and mctx", race.median(partial(learn, alphazero.train), seeds)


def matrix(given: argparse.Namespace) -> Results:
    """A random 1,000 x 1,000 matrix to a NashConv of 1e-9"""
    values: dict[int, float] = {}

    def payoffs(seed: int) -> NDArray[np.float64]:
        return np.random.default_rng(seed).uniform(-1, 1, (1000, 1000))

    def judge(seed: int, one: NDArray[np.float64], two: NDArray[np.float64]) -> Verdict:
        assert min(*one, *two) > -1e-12 and abs(one.sum() - 1) + abs(two.sum() - 1) < 1e-9
        game = payoffs(seed)
        least, most = np.einsum("a,ab", one, game).min(), np.einsum("ab,b", game, two).max()
        if abs(values.setdefault(seed, most) - most) > 1e-9:
            sys.exit(f"the values of matrix {seed} differ: {values[seed]} and {most}")
        return nash_conv_within(1e-9, most - least)

    def run(seed: int) -> Trial:
        with scratch() as folder:
            np.save(folder / "matrix.npy", payoffs(seed))
            cost = measure(given.binary, "solve", folder / "matrix.npy", "--json")
        one, two = (np.array(list(mix.values())) for mix in cost.json["strategies"])
        return Trial(cost.cpu, cost.wall, judge(seed, one, two))

    def solve(seed: int) -> Trial:
        one, two, cpu, wall = highs.solve(payoffs(seed))
        return Trial(cpu, wall, judge(seed, one, two))

    yield "`sparring solve`", race.median(run, given.seeds or 3)
    yield "SciPy's HiGHS, interior point", race.median(solve, given.seeds or 3)


JOBS: dict[str, Callable[[argparse.Namespace], Results]] = {
    job.__name__.replace("_", "-"): job for job in (soccer, leduc, connect_four, matrix)
}


def main() -> None:
    options = parser(__doc__)
    add = options.add_argument
    add("--only", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    add("--first-release", type=Path, metavar="BINARY", help="one more peer on soccer")
    add("--seeds", type=int, help="for each median, in place of each job's own number")
    given = options.parse_args()
    heading("job", "program", "reached", "CPU seconds", "wall seconds", "CPU time ÷ ours")
    for job in map(JOBS.__getitem__, given.only):
        title, ours = job.__doc__, 0.0
        for name, (cpu, wall, verdict) in job(given):
            ours = ours or cpu
            more = "" if verdict.good else "more than "
            figures = f"{cpu:.3g}", f"{wall:.3g}", f"{cpu / ours:.3g}"
            row(title, name, verdict.text, *(more + figure for figure in figures))
            title = ""


if __name__ == "__main__":
    main()
