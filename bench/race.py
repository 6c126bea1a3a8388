"""How long a command of ours, or a peer's training loop, takes to reach a stated quality."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from common import count, measure, scratch

Policy = TypeVar("Policy")
# After these, the steps that a command needs are known to within 9%.
BISECTIONS = 3


class Verdict(NamedTuple):
    """What a referee says of a result."""

    good: bool
    figure: float
    text: str


class Trial(NamedTuple):
    """A result, and the seconds that it took."""

    cpu: float
    wall: float
    verdict: Verdict


Command = Callable[[int], Trial]


def command(binary: Path, game: str, seed: int, judge: Callable[[Path], Verdict]) -> Command:
    """A whole `sparring run` of so many steps, with every other setting at its default."""

    def trial(steps: int) -> Trial:
        with scratch() as folder:
            cost = measure(binary, "run", game, "--steps", steps, "--seed", seed, "--out", folder)
            verdict = judge(folder)
        return Trial(
            cost.cpu, cost.wall, verdict._replace(text=f"{verdict.text} in {count(steps)} steps")
        )

    return trial


def shortest(run: Command, guess: int, cap: float = math.inf) -> Trial:
    """The shortest good run that a search finds, or else the first of over `cap` CPU-seconds."""
    steps = guess
    while not (best := run(steps)).verdict.good:
        if best.cpu > cap:
            return best
        steps *= 2
    if steps == guess:
        while (shorter := run(steps // 2)).verdict.good:
            best, steps = shorter, steps // 2
    too_few = steps // 2
    for _ in range(BISECTIONS):
        middle = math.isqrt(too_few * steps)
        if (trial := run(middle)).verdict.good:
            best, steps = trial, middle
        else:
            too_few = middle
    return best


def watch(
    training: Iterator[Policy], judge: Callable[[Policy], Verdict], marks: Iterable[float]
) -> Iterator[Trial]:
    """Judges a peer at each mark of CPU time. Its set-up and the judging are not timed."""
    policy, cpu, wall = next(training), 0.0, 0.0
    for mark in marks:
        if cpu >= mark:
            continue
        cpu_zero, wall_zero = time.process_time() - cpu, time.perf_counter() - wall
        while cpu < mark:
            policy = next(training)
            cpu, wall = time.process_time() - cpu_zero, time.perf_counter() - wall_zero
        yield Trial(cpu, wall, judge(policy))


def marks(first: float, last: float, growth: float) -> list[float]:
    """Times that grow by a factor, and end with `last`."""
    number = math.floor(math.log(last / first, growth))
    return [last / growth**n for n in range(number, -1, -1)]


def earliest(trials: Iterable[Trial]) -> Trial:
    """The first good one, or else the last."""
    for trial in trials:
        if trial.verdict.good:
            break
    return trial


def median(trial: Callable[[int], Trial], seeds: int) -> Trial:
    """The median over seeds, where a miss is slowest. It stops once most seeds have missed."""
    good: list[Trial] = []
    missed: list[Trial] = []
    for seed in range(1, seeds + 1):
        result = trial(seed)
        (good if result.verdict.good else missed).append(result)
        if len(missed) >= seeds - seeds // 2:
            return min(missed, key=lambda miss: miss.cpu)
    return sorted(good, key=lambda hit: hit.cpu)[seeds // 2]
