"""A worker's lanes, without a server."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

from simulators import Boundless, Walk
from sparring import Outcome, Unsuitable, openspiel
from sparring.lane import LONGEST_SAVED, Exploring, Lane
from sparring.simulator import state_name
from sparring.v1.simulator_pb2 import Start, Step
from sparring.worker import Worker

STANDARD, WHOLE = Exploring(restart=0.1, scatter=0.9), Exploring(restart=0, scatter=0)
# Records of version 1, from tic-tac-toe. In each, the prefix had to be tried again.
RECORDS = [
    "015d9eb6289e85aab311d6acbe247d090db100000000",
    "012a81fd5a49aa17d90bb9c82f1da1e2541d00000000",
]


class Endless(Walk):
    def step(self, one, two):
        return 0, Outcome.CONTINUED


def started(make, lanes, **order):
    worker = Worker(make)
    worker.start(Start(seeds=np.arange(lanes, dtype="<u8").tobytes(), **order))
    return worker, Step(actions_1=bytes(2 * lanes), actions_2=bytes(2 * lanes))


def first_moves(exploring):
    """How many marks are on the board when an episode of tic-tac-toe begins."""
    lane, marks = Lane(openspiel.simulator("tic_tac_toe"), 0, exploring, seed=1), Counter()
    for _ in range(1000):
        marks[9 - lane.name.count(".")] += 1
        lane.begin()
    return marks


def test_exploring_starts_reach_every_depth_and_whole_episodes_none():
    marks = first_moves(STANDARD)
    assert sorted(marks) == list(range(9)) and min(marks.values()) > 10
    assert first_moves(WHOLE) == {0: 1000}


def test_few_prefixes_end_their_episode():
    class Short(Walk):
        resets = 0

        def reset(self, seed):
            self.place, self.resets = 0, self.resets + 1

        def step(self, one, two):
            self.place += 1
            return 0, Outcome.ENDED if self.place == 10 else Outcome.CONTINUED

    lane = Lane(Short(), 0, Exploring(restart=0, scatter=1), seed=1)
    for _ in range(2000):
        lane.begin()
    assert 2100 < lane.simulator.resets < 2400


def test_a_prefix_is_skimmed_up_to_its_last_step():
    calls = []

    class Skimmed(Endless):
        def step(self, one, two):
            calls.append("step")
            return super().step(one, two)

        def skim(self, one, two):
            calls.append("skim")
            return Outcome.CONTINUED

    Lane(Skimmed(), 0, Exploring(restart=0, scatter=0, opening=3), seed=1)
    assert calls == ["skim", "skim", "step"]


def test_a_record_of_the_first_version_is_restored():
    lane = Lane(openspiel.simulator("tic_tac_toe"), 0, Exploring(restart=0.05, scatter=0.6), seed=1)
    assert all(lane.restore(bytes.fromhex(record)) for record in RECORDS)


def test_a_restart_is_a_truncation_with_the_true_successor():
    worker, step = started(Walk, 2000, restart=0.25, features=True)
    batch = worker.step(step)
    assert 400 < batch.outcomes.count(Outcome.TRUNCATED) < 600
    now, cut = (np.frombuffer(states.features, "<f4") for states in (batch.now, batch.cut))
    restarted = np.frombuffer(batch.outcomes, np.uint8) == Outcome.TRUNCATED
    assert set(now[restarted]) == {0} and len(cut) == restarted.sum() and set(cut) == {0, 1, 2}


def test_an_episode_too_long_to_replay_makes_the_blob_empty():
    worker, step = started(Endless, 1)
    worker.step(step)
    assert worker.restore(worker.save())
    for _ in range(LONGEST_SAVED):
        worker.step(step)
    assert worker.save() == b""


def test_memory_does_not_grow_with_the_states():
    worker, step = started(Boundless, 20, restart=0.1, scatter=0.9, features=True)
    tracemalloc.start()
    try:
        sizes = []
        for _ in range(2):
            for _ in range(250):
                worker.step(step)
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    # The 5,000 states in between would take 40 kB by their keys alone.
    assert sizes[1] - sizes[0] < 10_000


def test_lanes_may_not_share_a_simulator():
    shared = Walk()
    with pytest.raises(Unsuitable, match="of its own"):
        started(lambda: shared, 2)


def test_a_digest_stands_in_for_a_long_name():
    class Verbose(Walk):
        def state(self):
            return "é" * 3000 + str(self.place)

    simulator, names = Verbose(), set()
    for simulator.place in 1, 2:
        names.add(state_name(simulator))
    assert [len(name) for name in names] == [33, 33]
