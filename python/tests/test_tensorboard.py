"""A run's events, as TensorBoard itself reads them."""

import json
import time

import numpy as np
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.util.tensor_util import make_ndarray

from conftest import TIMEOUT


def curve(board, tag):
    """Reads on, as a TensorBoard that stays open does."""
    board.Reload()
    return [(e.step, make_ndarray(e.tensor_proto).item()) for e in board.Tensors("run", tag)]


def expected(folder, name):
    lines = (folder / "metrics.jsonl").read_text().split("\n")[:-1]
    return [(line["steps"], np.float32(line[name])) for line in map(json.loads, lines)]


def watch(folder):
    return EventMultiplexer().AddRunsFromDirectory(str(folder.parent))


def test_curves_are_live_and_survive_going_back_to_a_checkpoint(cli):
    folder = cli.directory / "runs/run"
    cli.run("run", "biased-rps", "--steps", "100k", "--in-process", "--out", folder)
    board = watch(folder)
    assert curve(board, "nash_conv") == expected(folder, "nash_conv") != []

    # This stretch saves no checkpoint, so all that it measures is taken back.
    doomed = cli.start("resume", folder, "--steps", "1e15")
    deadline = time.monotonic() + TIMEOUT
    while max(curve(board, "nash_conv"), default=(0, 0))[0] < 1e6:
        assert time.monotonic() < deadline and doomed.poll() is None
        time.sleep(0.01)
    doomed.kill()
    doomed.wait()

    summary = cli.json("resume", folder, "--steps", "400k")
    for reader in [board, watch(folder)]:
        for name in ["nash_conv", "value", "gain_1", "entropy_2"]:
            assert curve(reader, name) == expected(folder, name)
        steps = [step for step, _ in curve(reader, "value")]
        assert steps == sorted(set(steps)) and steps[-1] == summary["steps"]


def test_zeros_are_points_too(cli):
    folder = cli.directory / "runs/run"
    cli.run("run", "rps", "--p1", "fixed:rock", "--steps", "20k", "--out", folder)
    assert {entropy for _, entropy in curve(watch(folder), "entropy_1")} == {0}
