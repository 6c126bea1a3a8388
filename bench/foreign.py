"""Steps per second of `fsp` against a Python opponent that answers at once, and a Rust one.

The target is a ratio of at least a third, on idle cores. The Rust opponent is `uniform`. Both say
`markov`, so the server restarts episodes alike for each. Seconds are those of play; CPU-seconds are
those of all three processes, start-up included.

    cargo build --release && python3 bench/foreign.py
"""

import shlex
import statistics
import sys

import common
import numpy as np
from numpy.typing import NDArray

import sparring

TARGET = 1 / 3
AS_OPPONENT = "--as-opponent"


class Instant:
    """Decodes every mask, and plays the first legal action."""

    markov = True

    def act(self, obs: sparring.Observation) -> NDArray[np.intp]:
        return np.asarray(obs.legal.argmax(axis=1))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--game", default="markov-soccer")
    parser.add_argument("--steps", default="50M")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    opponents = "uniform", "exec:" + shlex.join([sys.executable, __file__, AS_OPPONENT])
    common.heading("Rust, steps/s", "Python, steps/s", "ratio", "ratio by CPU-second")
    ratios = []
    for _ in range(options.repeats):
        rust, python = costs = [
            common.run(options.binary, options.game, "--p2", opponent, "--steps", options.steps)
            for opponent in opponents
        ]
        speeds = [cost.json["steps"] / cost.json["seconds"] for cost in costs]
        ratios.append(speeds[1] / speeds[0])
        common.row(*map(common.count, speeds), f"{ratios[-1]:.2f}", f"{rust.cpu / python.cpu:.2f}")
    ratio = statistics.median(ratios)
    verdict = "met" if ratio >= TARGET else "missed"
    print(f"\nThe median ratio is {ratio:.2f}; the target of {TARGET:.2f} is {verdict}.")


if __name__ == "__main__":
    if AS_OPPONENT in sys.argv:
        sparring.play(Instant())
    else:
        main()
