"""How long a command of ours, or a peer's training loop, takes to reach a stated quality."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from common import Word, count, measure, scratch

Policy = TypeVar("Policy")
# After these, the steps that a command needs are known to within 9%.
BISECTIONS = 3
# A search gives up at so many times the steps that it began with.
MOST_GUESSES = 16


class Verdict(NamedTuple):
    """What a referee says of a result."""

    good: bool
    text: str


class Trial(NamedTuple):
    """A result, and the seconds that it took."""

    cpu: float
    wall: float
    verdict: Verdict


def shortest(
    binary: Path, arguments: Sequence[Word], judge: Callable[[Path], Verdict], guess: int
) -> Trial:
    """The shortest `sparring run` with a good result that a search over `--steps` finds.

    Each try is a whole command of its own. The `guess` at the steps only shortens the search.
    """

    def run(steps: int) -> Trial:
        with scratch() as folder:
            cost = measure(binary, "run", *arguments, "--steps", steps, "--out", folder)
            good, text = judge(folder)
        return Trial(cost.cpu, cost.wall, Verdict(good, f"{text}, in {count(steps)} steps"))

    steps = guess
    while not (best := run(steps)).verdict.good:
        if steps >= MOST_GUESSES * guess:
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
    training: Iterator[Policy], marks: Iterable[float]
) -> Iterator[tuple[float, float, Policy]]:
    """Pauses a peer at each mark of CPU time, and gives its CPU time, wall time and result.

    Its set-up and the pauses are not timed.
    """
    policy, cpu, wall = next(training), 0.0, 0.0
    for mark in marks:
        if cpu >= mark:
            continue
        cpu_zero, wall_zero = time.process_time() - cpu, time.perf_counter() - wall
        while cpu < mark:
            policy = next(training)
            cpu, wall = time.process_time() - cpu_zero, time.perf_counter() - wall_zero
        yield cpu, wall, policy


def marks(first: float, last: float, growth: float) -> list[float]:
    """Times that grow by a factor, and end with `last`."""
    number = math.floor(math.log(last / first, growth))
    return [last / growth**n for n in range(number, -1, -1)]


def earliest(
    training: Iterator[Policy], judge: Callable[[Policy], Verdict], marks: Iterable[float]
) -> Trial:
    """A peer's first good result, or else its last."""
    for cpu, wall, policy in watch(training, marks):
        if (trial := Trial(cpu, wall, judge(policy))).verdict.good:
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
