#!/usr/bin/env python3
"""Draws docs/nash-conv.svg: NashConv on soccer against CPU time, for sparring and its peers.

    cargo build --release && pip install -r bench/requirements.txt
    python3 bench/picture.py [--first-release BINARY]

Time and NashConv are measured as in time_to_quality.py, so each point of ours is a whole command.
A point is the median of three seeds. Use an idle machine.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Final

import markov
import matplotlib as mpl
import numpy as np
import race
from common import ROOT, measure, parser, scratch
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from peers import minimax_q

# Given a seed, the CPU seconds and NashConv of each point.
Curve = Callable[[int], Iterator[tuple[float, float]]]
SEEDS = 1, 2, 3
STEPS = "30k", "100k", "300k", "1M", "3M", "10M", "30M", "70M"
SECONDS = race.marks(0.004, 4, 1.5)
# These show on a white page and on a dark one.
GREY, BLUE, ORANGE, PURPLE = "#7d8590", "#2f81f7", "#db6d28", "#a371f7"
STRATIFIED: Final = "solid"
INDEPENDENT: Final = "dashed"


def runs(game: markov.Game, binary: Path, agent: str, seed: int) -> Iterator[tuple[float, float]]:
    for steps in STEPS:
        with scratch() as folder:
            options = "--p1", agent, "--steps", steps, "--seed", seed, "--out", folder
            cost = measure(binary, "run", "markov-soccer", *options)
            yield cost.cpu, markov.nash_conv(game, markov.result(game, folder))


def peer(
    game: markov.Game, settings: minimax_q.Settings, seed: int
) -> Iterator[tuple[float, float]]:
    for cpu, _, policies in race.watch(minimax_q.train(game, settings, seed), SECONDS):
        yield cpu, markov.nash_conv(game, policies)


def draw(curves: list[tuple[str, str, str, Curve]], out: Path) -> None:
    """Each curve has its program's name and colour, and the line for its kind of chance."""
    figure = Figure(figsize=(8.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="CPU seconds", frame_on=False)
    axes.set_title("NashConv on markov-soccer", loc="left", fontweight="bold")
    for _, colour, line, curve in curves:
        points = [np.median(point, axis=0) for point in zip(*map(curve, SEEDS), strict=False)]
        axes.plot(*np.transpose(points), color=colour, linestyle=line)
    axes.minorticks_off()
    axes.grid(color=GREY, alpha=0.22)
    axes.tick_params(length=0, labelcolor=GREY)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(lambda x, _: np.format_float_positional(x, 6, trim="-"))
    keys = {name: Line2D([], [], color=colour) for name, colour, *_ in curves}
    keys["stratified chance"] = Line2D([], [], color=GREY, linestyle=STRATIFIED)
    keys["independent chance"] = Line2D([], [], color=GREY, linestyle=INDEPENDENT)
    figure.legend(keys.values(), keys, loc="outside right upper", frameon=False)
    figure.savefig(out, transparent=True, metadata={"Date": None})


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--first-release", type=Path, metavar="BINARY", help="one more curve")
    options.add_argument("--out", type=Path, default=ROOT / "docs/nash-conv.svg")
    given = options.parse_args()
    game = markov.load(given.binary, "markov-soccer")
    ours, theirs = ("sparring run", BLUE), ("minimax-Q in numba", ORANGE)
    curves: list[tuple[str, str, str, Curve]] = [
        (*ours, STRATIFIED, partial(runs, game, given.binary, "fsp")),
        (*ours, INDEPENDENT, partial(runs, game, given.binary, "fsp:chance=independent")),
        (*theirs, STRATIFIED, partial(peer, game, minimax_q.STRATIFIED)),
        (*theirs, INDEPENDENT, partial(peer, game, minimax_q.INDEPENDENT)),
    ]
    if given.first_release:
        first = partial(runs, game, given.first_release, "fsp")
        curves.append(("the first release", PURPLE, INDEPENDENT, first))
    mpl.rcParams.update({"font.size": 11, "lines.linewidth": 2, "svg.fonttype": "none"})
    mpl.rcParams.update({"text.color": GREY, "axes.labelcolor": GREY})
    draw(curves, given.out)


if __name__ == "__main__":
    main()
