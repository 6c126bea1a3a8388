"""The states that some lanes are in, as the columns of a message."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from sparring.errors import Unsuitable
from sparring.lane import Lane, key_of
from sparring.simulator import WAITING
from sparring.v1 import common_pb2, simulator_pb2

DRAWING_LIMIT = 4096


class Rows:
    def __init__(
        self, lanes: Sequence[Lane], game: common_pb2.GameInfo, order: simulator_pb2.Start
    ) -> None:
        # By seat. Without hidden information, seat 1's names and features serve both.
        self._names: list[list[str]] = [[], []]
        features: list[Iterable[ArrayLike]] = [(), ()]
        if game.hidden_information:
            self._names = [[lane.views[side] for lane in lanes] for side in (0, 1)]
            features = [view_features(lanes, seat, game.features) for seat in (1, 2)]
        else:
            self._names[0] = [lane.name for lane in lanes]
            features[0] = (lane.simulator.features() for lane in lanes)
        self._keys = [list(map(key_of, names)) for names in self._names]
        one, two = (
            feature_columns(rows if order.features else (), game.features, order.packed)
            for rows in features
        )
        drawings = list(map(drawing, lanes)) if order.draw else []
        self.message = simulator_pb2.States(
            keys=b"".join(self._keys[0]),
            keys_2=b"".join(self._keys[1]),
            legal_1=masks(lanes, 0, len(game.actions_1)),
            legal_2=masks(lanes, 1, len(game.actions_2)),
            features=one[0],
            feature_bits=one[1],
            features_2=two[0],
            feature_bits_2=two[1],
            drawings=drawings if any(drawings) else (),
        )

    def names(self) -> Iterator[tuple[bytes, str]]:
        """Each key of the message with its name. A key follows from its name, in either seat."""
        return zip(chain(*self._keys), chain(*self._names), strict=True)


def masks(lanes: Sequence[Lane], side: int, actions: int) -> bytes:
    return b"".join([mask(tuple(lane.legal[side]), actions) for lane in lanes])


@lru_cache(maxsize=4096)
def mask(legal: tuple[int, ...], actions: int) -> bytes:
    if not 0 <= min(legal) <= max(legal) < actions:
        raise Unsuitable(f"the legal actions {legal} are not all ids from 0 to {actions - 1}")
    return sum(1 << int(a) for a in set(legal)).to_bytes((actions + 7) // 8, "little")


def view_features(lanes: Sequence[Lane], seat: int, width: int) -> Iterator[ArrayLike]:
    blank = np.zeros(width, "<f4")
    for lane in lanes:
        yield blank if lane.views[seat - 1] is WAITING else lane.simulator.view_features(seat)


def feature_columns(rows: Iterable[ArrayLike], width: int, may_pack: bool) -> tuple[bytes, bytes]:
    """The features as floats, or as bits if they are all 0 or 1."""
    layout = struct.Struct(f"<{width}f")
    floats = b"".join([as_floats(row, layout) for row in rows])
    if may_pack and floats:
        numbers = np.frombuffer(floats, "<f4")
        if np.array_equal(numbers, ones := numbers == 1):
            return b"", np.packbits(ones, bitorder="little").tobytes()
    return floats, b""


def as_floats(features: ArrayLike, layout: struct.Struct) -> bytes:
    # numpy takes twice as long over a list, as OpenSpiel's tensors are.
    try:
        packed = layout.pack(*features) if isinstance(features, list) else None
    except (struct.error, OverflowError):
        packed = None
    packed = packed or np.asarray(features, "<f4").tobytes()
    if len(packed) != layout.size:
        raise Unsuitable("some states have more features than others")
    return packed


def drawing(lane: Lane) -> str:
    return lane.simulator.drawing().encode(errors="replace")[:DRAWING_LIMIT].decode(errors="ignore")
