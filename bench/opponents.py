"""`mcts` beside OpenSpiel's, and how much of the exact NashConv `exploit` finds in black boxes.

It fails if `mcts` is not even with its peer and twice as fast, or if an attack misses its share.
"""

import shlex
import sys
import time
from pathlib import Path

import numpy as np
import pyspiel
import referee
from common import heading, measure, parser, row, scratch
from numpy.typing import NDArray

import sparring

# The game, the learner and steps that make the black box, and the share that must be found.
BLACK_BOXES = [
    ("tic-tac-toe", "fsp", "50k", 0.9),
    ("markov-soccer", "fsp", "100k", 0.9),
    ("leduc-poker", "fsp", "1M", 0.9),
    ("connect-four:rows=4,cols=4", "fsp:model=network", "300k", 0.8),
]


class PeerMcts:
    """OpenSpiel's, in the built-in `connect-four`."""

    ignores_keys = True

    def __init__(self, simulations: int) -> None:
        self.simulations, self.rules = simulations, pyspiel.load_game("connect_four")

    def welcome(self, match: sparring.Welcome) -> None:
        self.player = match.seat - 1
        self.search = referee.mcts("connect_four", self.simulations, match.seed % 2**31)
        self.states = [self.rules.new_initial_state() for _ in range(match.lanes)]

    def act(self, _: sparring.Observation) -> NDArray[np.intp]:
        mine = [state.current_player() == self.player for state in self.states]
        return np.array(
            [
                self.search(s).argmax() if own else 0
                for s, own in zip(self.states, mine, strict=True)
            ]
        )

    def learn(self, step: sparring.Step) -> None:
        assert step.opponent is not None
        # The seat that waits plays 0.
        for lane, move in enumerate(step.action + step.opponent):
            self.states[lane].apply_action(int(move))
            if step.ended[lane]:
                self.states[lane] = self.rules.new_initial_state()


def python(*words: object) -> str:
    return f"exec:{shlex.join(map(str, [sys.executable, *words]))}"


def searches(binary: Path, folder: Path) -> bool:
    heading(
        "simulations", "games", "mean return against OpenSpiel's", "95% interval", "times as fast"
    )
    met = True
    for simulations, games in ((100, 4000), (1000, 600)):
        ours, peer = f"mcts:simulations={simulations}", python(__file__, "--play", simulations)
        command = binary, "match", "connect-four", ours
        duel = measure(
            *command, peer, "--games", games, "--out", folder / f"duel-{games}", "--json"
        )
        (pair,) = duel.json["pairs"]
        # Each plays itself, for its CPU time alone.
        own_cpu = measure(
            *command, ours, "--games", games // 10, "--out", folder / f"own-{games}"
        ).cpu
        search, began = referee.mcts("connect_four", simulations), time.process_time()
        referee.duel("connect_four", search, search, games // 10, opening=0)
        ratio = (time.process_time() - began) / own_cpu
        interval = f"{pair['mean_low']:.3f} to {pair['mean_high']:.3f}"
        row(simulations, games, f"{pair['mean']:.3f}", interval, f"{ratio:.1f}")
        met &= pair["mean_low"] <= 0 <= pair["mean_high"] and ratio >= 2
    return met


def attacks(binary: Path, folder: Path) -> bool:
    heading("game", "exact NashConv", "bound", "share", "CPU seconds")
    met = True
    for number, (game, learner, steps, target) in enumerate(BLACK_BOXES):
        run = folder / f"run-{number}"
        words = "run", game, "--p1", learner, "--p2", learner, "--steps", steps
        exact = measure(binary, *words, "--out", run, "--json").json["nash_conv"]
        bot = python(Path(__file__).with_name("black_box.py"), run)
        attack = measure(
            binary, "exploit", game, bot, "--out", folder / f"attack-{number}", "--json"
        )
        bound = attack.json["nash_conv_lower_bound"] or 0
        row(
            f"`{game}`", f"{exact:.3g}", f"{bound:.3g}", f"{bound / exact:.0%}", f"{attack.cpu:.0f}"
        )
        met &= bound >= target * exact
    return met


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--play", type=int, metavar="N", help="be the peer, with N simulations")
    arguments = options.parse_args()
    if arguments.play:
        sparring.play(PeerMcts(arguments.play))
        return
    with scratch() as folder:
        even = searches(arguments.binary, folder)
        print()
        sys.exit(not (attacks(arguments.binary, folder) and even))


if __name__ == "__main__":
    main()
