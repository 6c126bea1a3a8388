"""A worker: it simulates some of a run's lanes, as `simulator.proto` says."""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from sparring.connection import PATIENCE, Dial, Stream, connect, pieces, reason, started_by_server
from sparring.errors import (
    Aborted,
    BadSetting,
    Interrupted,
    Refused,
    Unreachable,
    Unsuitable,
    leave_to_server,
    without_traceback,
)
from sparring.lane import Exploring, Lane
from sparring.rows import Rows
from sparring.simulator import ABANDON, CONTINUED, HOLD, TRUNCATED, Simulator, features_of
from sparring.v1 import common_pb2, simulator_pb2

WORK = simulator_pb2.DESCRIPTOR.services_by_name["Simulation"].methods_by_name["Work"]
LENGTH = struct.Struct("<I")
# Even the longest names then fit.
NAMES_PER_MESSAGE = 1000
SKIPS = {HOLD: (0.0, common_pb2.HELD), ABANDON: (0.0, common_pb2.ABANDONED)}
GOING_ON = frozenset({CONTINUED, common_pb2.HELD})


@without_traceback()
def simulate(
    make: Callable[[], Simulator],
    *,
    address: str | None = None,
    token: str | None = None,
    tls_ca: str | os.PathLike[str] | None = None,
    patience: float = PATIENCE,
    number: int | None = None,
) -> None:
    """Simulates a game for a server until its run is over. `make` is called once for each lane.

    What is not given comes from SPARRING_ADDRESS, SPARRING_TOKEN and SPARRING_TLS_CA. A server that
    is not there is dialled for `patience` seconds. One that is interrupted raises `Interrupted`.
    The `number` is that of a worker that the server started, which SPARRING_WORKER gives.
    """
    number = int(os.environ.get("SPARRING_WORKER", "0")) if number is None else number
    try:
        worker = Worker(make)
    except Unsuitable as error:
        # The refusal matters more than a server that can't be told of it.
        with suppress(BadSetting, Unreachable):
            refuse(Dial.from_env(address, token, tls_ca, patience=0), number, error)
        raise
    dial = Dial.from_env(address, token, tls_ca, patience)
    hello = simulator_pb2.WorkerHello(
        token=dial.token,
        game=worker.game,
        number=number,
        note=worker.note,
        seats=worker.seats,
        fixed_discount=worker.fixed_discount,
        constant_sum=worker.constant_sum,
    )
    connect(dial, WORK, hello, worker.serve)


def refuse(dial: Dial, number: int, error: Unsuitable) -> None:
    """Tells the server why there is no game, which ends its run."""
    hello = simulator_pb2.WorkerHello(token=dial.token, number=number, refusal=reason(error))
    with suppress(Aborted, Refused):
        connect(dial, WORK, hello, next)
    if started_by_server():
        leave_to_server(error)


def shapes_of(simulator: Simulator) -> list[common_pb2.Shape]:
    """Plain lists at the end need no shape."""
    shapes = [list(shape) for shape in simulator.feature_shapes() if 0 not in shape]
    while shapes and len(shapes[-1]) < 2:
        shapes.pop()
    return [common_pb2.Shape(lengths=shape) for shape in shapes]


class Worker:
    def __init__(self, make: Callable[[], Simulator]) -> None:
        self._make = make
        first = make()
        first.reset(0)
        self.game = common_pb2.GameInfo(
            name=first.game,
            discount=first.discount,
            actions_1=first.actions[0],
            actions_2=first.actions[1],
            features=np.size(features_of(first, 1)),
            hidden_information=first.hides_information(),
            shapes=shapes_of(first),
        )
        self.note, self.seats = first.game_note, first.seat_names
        self.fixed_discount, self.constant_sum = first.fixed_discount, first.constant_sum
        # They are kept from one start to the next, since they may be slow to make.
        self._simulators = [first]
        self._lanes: list[Lane] = []
        self._order = simulator_pb2.Start()
        self._shown: list[Rows] = []

    def serve(self, stream: Stream) -> None:
        blob = bytearray()
        for order in stream:
            match order.WhichOneof("kind"):
                case "start":
                    stream.send(batch=self.start(order.start))
                case "step":
                    stream.send(batch=self.step(order.step))
                case "name_query":
                    for names in self.names(order.name_query.keys):
                        stream.send(names=names)
                case "save":
                    for piece in pieces(self.save()):
                        stream.send(saved=piece)
                case "restore":
                    blob += order.restore.data
                    if not order.restore.more:
                        failed = not self.restore(bytes(blob))
                        stream.send(restored=simulator_pb2.Restored(failed=failed))
                        blob.clear()
                case "dismiss":
                    if order.dismiss.interrupted:
                        raise Interrupted
                    return

    def start(self, order: simulator_pb2.Start) -> simulator_pb2.Batch:
        seeds = np.frombuffer(order.seeds, "<u8").tolist()
        for _ in seeds[len(self._simulators) :]:
            self._simulators.append(self._make())
            self._simulators[-1].share_setup(self._simulators[0])
        if len(set(map(id, self._simulators))) < len(self._simulators):
            raise Unsuitable("each lane needs a simulator of its own, and got the same one")
        exploring = Exploring(order.restart, order.scatter, order.opening, order.horizon)
        self._lanes = [
            Lane(self._simulators[place], order.first_lane + place, exploring, seed)
            for place, seed in enumerate(seeds)
        ]
        self._order = order
        self._shown = [now := Rows(self._lanes, self.game, order)]
        return simulator_pb2.Batch(now=now.message)

    def step(self, order: simulator_pb2.Step) -> simulator_pb2.Batch:
        ones, twos = (np.frombuffer(a, "<u2").tolist() for a in (order.actions_1, order.actions_2))
        results = [
            lane.step(one, two) if one != HOLD else SKIPS[two]
            for lane, one, two in zip(self._lanes, ones, twos, strict=True)
        ]
        rewards, outcomes = [reward for reward, _ in results], [outcome for _, outcome in results]
        over = [pair for pair in zip(self._lanes, outcomes, strict=True) if pair[1] not in GOING_ON]
        cut = Rows([lane for lane, outcome in over if outcome == TRUNCATED], self.game, self._order)
        for lane, _ in over:
            lane.begin()
        now = Rows(self._lanes, self.game, self._order)
        self._shown = [now, cut]
        return simulator_pb2.Batch(
            rewards=np.array(rewards, "<f8").tobytes(),
            outcomes=bytes(outcomes),
            now=now.message,
            cut=cut.message,
        )

    def names(self, keys: bytes) -> Iterator[common_pb2.StateNames]:
        known: dict[bytes, str] = {}
        for rows in self._shown:
            known.update(rows.names())
        for first in range(0, len(keys), 8 * NAMES_PER_MESSAGE):
            part = keys[first : first + 8 * NAMES_PER_MESSAGE]
            names = [known[part[at : at + 8]] for at in range(0, len(part), 8)]
            yield common_pb2.StateNames(keys=part, names=names)

    def save(self) -> bytes:
        """Empty if any lane can't be saved."""
        blob = bytearray()
        for lane in self._lanes:
            if (record := lane.save()) is None:
                return b""
            blob += LENGTH.pack(len(record)) + record
        return bytes(blob)

    def restore(self, blob: bytes) -> bool:
        end = 0
        for lane in self._lanes:
            start = end + LENGTH.size
            end = start + LENGTH.unpack_from(blob, end)[0]
            if not lane.restore(blob[start:end]):
                return False
        return True
