#!/usr/bin/env python3
"""The time to a stated quality: sparring beside the strongest peers, all measured in one run.

    cargo build --release && pip install ./python -r bench/requirements.txt
    python3 bench/time_to_quality.py [--only JOB ...] [--first-release BINARY]

Our time is that of the whole command with all its processes. A peer's is that of its training loop
alone. The last column is the peer's CPU time over ours. docs/performance.md has the method.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import race
import referee
from common import heading, parser, row
from peers import mccfr
from race import Trial, Verdict

# Each contender's name and result. Ours comes first.
Results = Iterator[tuple[str, Trial]]


def nash_conv_within(goal: float, nash_conv: float) -> Verdict:
    return Verdict(nash_conv <= goal, nash_conv, f"{nash_conv:.2g}")


def leduc(given: argparse.Namespace) -> Results:
    """Leduc poker to a NashConv of 0.1"""
    seeds = given.seeds or 3

    def judge(policy: object) -> Verdict:
        return nash_conv_within(0.1, referee.nash_conv("leduc_poker", policy))

    def judge_run(folder: Path) -> Verdict:
        return judge(referee.leduc_result(folder))

    def learn(seed: int) -> Trial:
        return race.shortest(race.command(given.binary, "leduc-poker", seed, judge_run), 16_000_000)

    def sample(sampling: str, seed: int) -> Trial:
        training = mccfr.train("leduc_poker", sampling, seed)
        return race.earliest(
            race.watch(training, judge, race.marks(ours.cpu / 2, 5 * ours.cpu, 1.05))
        )

    yield "`sparring run`", (ours := race.median(learn, seeds))
    for sampling in mccfr.SOLVERS:
        yield f"OpenSpiel's MCCFR, {sampling}", race.median(partial(sample, sampling), seeds)


JOBS: dict[str, Callable[[argparse.Namespace], Results]] = {
    job.__name__.replace("_", "-"): job for job in (leduc,)
}


def main() -> None:
    options = parser(__doc__)
    add = options.add_argument
    add("--only", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    add("--seeds", type=int, help="for each median, in place of each job's own number")
    given = options.parse_args()
    heading("job", "program", "reached", "CPU seconds", "wall seconds", "CPU time over ours")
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
