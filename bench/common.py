"""What the benchmarks share: the binary, what a process costs, and Markdown tables.

Peak memory comes from GNU time, which is the package `time` on Debian.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Word = str | int | Path


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options of every benchmark. By default it measures the release build."""
    formatter = argparse.RawDescriptionHelpFormatter
    result = argparse.ArgumentParser(description=description, formatter_class=formatter)
    release = ROOT / "target/release/sparring"
    result.add_argument("--binary", type=lambda path: Path(path).resolve(), default=release)
    return result


@dataclass(frozen=True)
class Cost:
    """What a command printed, and what it took with all its children."""

    output: str
    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest process."""
    log: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def measure(*command: Word, keep_output: bool = True) -> Cost:
    """Runs a command that must succeed."""
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("r") as peak,
    ):
        # Linux would count this process's memory in a child's peak, so GNU time stands between.
        timed = ["time", "--format=%M", f"--output={peak.name}", *words]
        began = time.perf_counter()
        stdout = output if keep_output else subprocess.DEVNULL
        environment = {**os.environ, "RUST_LOG": "sparring_run=info"}
        process = subprocess.Popen(timed, stdout=stdout, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()}")
        cpu, megabytes = usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6
        return Cost(output.read().strip(), cpu, wall, megabytes, errors.read())


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def cores(number: int) -> Iterator[None]:
    """Threads and processes that start within this get only so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:number])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(binary: Path, *arguments: Word) -> Cost:
    """`sparring run`, into a folder that is thrown away."""
    with scratch() as folder:
        return measure(binary, "run", *arguments, "--out", folder, "--json")


def curve(binary: Path, marks: Sequence[int], *arguments: Word) -> tuple[list[float], Cost]:
    """One run's NashConv at the first evaluation at or past each number of steps."""
    with scratch() as folder:
        cost = measure(binary, "run", *arguments, "--steps", marks[-1], "--out", folder)
        lines = list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))
    return [next(x["nash_conv"] for x in lines if x["steps"] >= mark) for mark in marks], cost


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def median_cost(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]


def count(number: float) -> str:
    """To three digits, such as 1.44k or 100M."""
    for size, unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size:
            return f"{number / size:.3g}{unit}"
    return f"{number:.3g}"
