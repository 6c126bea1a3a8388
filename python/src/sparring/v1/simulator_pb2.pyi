from sparring.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WorkerMessage(_message.Message):
    __slots__ = ("hello", "batch", "names", "saved", "restored", "failure")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    hello: WorkerHello
    batch: Batch
    names: _common_pb2.StateNames
    saved: _common_pb2.Piece
    restored: Restored
    failure: str
    def __init__(self, hello: _Optional[_Union[WorkerHello, _Mapping]] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., names: _Optional[_Union[_common_pb2.StateNames, _Mapping]] = ..., saved: _Optional[_Union[_common_pb2.Piece, _Mapping]] = ..., restored: _Optional[_Union[Restored, _Mapping]] = ..., failure: _Optional[str] = ...) -> None: ...

class WorkOrder(_message.Message):
    __slots__ = ("start", "step", "name_query", "save", "restore", "dismiss")
    START_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    NAME_QUERY_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    DISMISS_FIELD_NUMBER: _ClassVar[int]
    start: Start
    step: Step
    name_query: NameQuery
    save: Save
    restore: _common_pb2.Piece
    dismiss: Dismiss
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., name_query: _Optional[_Union[NameQuery, _Mapping]] = ..., save: _Optional[_Union[Save, _Mapping]] = ..., restore: _Optional[_Union[_common_pb2.Piece, _Mapping]] = ..., dismiss: _Optional[_Union[Dismiss, _Mapping]] = ...) -> None: ...

class WorkerHello(_message.Message):
    __slots__ = ("token", "game", "number", "note", "refusal", "seats", "fixed_discount", "constant_sum")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    FIXED_DISCOUNT_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_SUM_FIELD_NUMBER: _ClassVar[int]
    token: str
    game: _common_pb2.GameInfo
    number: int
    note: str
    refusal: str
    seats: _containers.RepeatedScalarFieldContainer[str]
    fixed_discount: bool
    constant_sum: float
    def __init__(self, token: _Optional[str] = ..., game: _Optional[_Union[_common_pb2.GameInfo, _Mapping]] = ..., number: _Optional[int] = ..., note: _Optional[str] = ..., refusal: _Optional[str] = ..., seats: _Optional[_Iterable[str]] = ..., fixed_discount: _Optional[bool] = ..., constant_sum: _Optional[float] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("seeds", "first_lane", "features", "restart", "scatter", "draw", "packed", "opening", "horizon")
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    FIRST_LANE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    RESTART_FIELD_NUMBER: _ClassVar[int]
    SCATTER_FIELD_NUMBER: _ClassVar[int]
    DRAW_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    seeds: bytes
    first_lane: int
    features: bool
    restart: float
    scatter: float
    draw: bool
    packed: bool
    opening: int
    horizon: int
    def __init__(self, seeds: _Optional[bytes] = ..., first_lane: _Optional[int] = ..., features: _Optional[bool] = ..., restart: _Optional[float] = ..., scatter: _Optional[float] = ..., draw: _Optional[bool] = ..., packed: _Optional[bool] = ..., opening: _Optional[int] = ..., horizon: _Optional[int] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("actions_1", "actions_2")
    ACTIONS_1_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_2_FIELD_NUMBER: _ClassVar[int]
    actions_1: bytes
    actions_2: bytes
    def __init__(self, actions_1: _Optional[bytes] = ..., actions_2: _Optional[bytes] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("rewards", "outcomes", "now", "cut")
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    rewards: bytes
    outcomes: bytes
    now: States
    cut: States
    def __init__(self, rewards: _Optional[bytes] = ..., outcomes: _Optional[bytes] = ..., now: _Optional[_Union[States, _Mapping]] = ..., cut: _Optional[_Union[States, _Mapping]] = ...) -> None: ...

class States(_message.Message):
    __slots__ = ("keys", "legal_1", "legal_2", "features", "keys_2", "features_2", "drawings", "feature_bits", "feature_bits_2")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    LEGAL_1_FIELD_NUMBER: _ClassVar[int]
    LEGAL_2_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    KEYS_2_FIELD_NUMBER: _ClassVar[int]
    FEATURES_2_FIELD_NUMBER: _ClassVar[int]
    DRAWINGS_FIELD_NUMBER: _ClassVar[int]
    FEATURE_BITS_FIELD_NUMBER: _ClassVar[int]
    FEATURE_BITS_2_FIELD_NUMBER: _ClassVar[int]
    keys: bytes
    legal_1: bytes
    legal_2: bytes
    features: bytes
    keys_2: bytes
    features_2: bytes
    drawings: _containers.RepeatedScalarFieldContainer[str]
    feature_bits: bytes
    feature_bits_2: bytes
    def __init__(self, keys: _Optional[bytes] = ..., legal_1: _Optional[bytes] = ..., legal_2: _Optional[bytes] = ..., features: _Optional[bytes] = ..., keys_2: _Optional[bytes] = ..., features_2: _Optional[bytes] = ..., drawings: _Optional[_Iterable[str]] = ..., feature_bits: _Optional[bytes] = ..., feature_bits_2: _Optional[bytes] = ...) -> None: ...

class NameQuery(_message.Message):
    __slots__ = ("keys", "seat")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    keys: bytes
    seat: int
    def __init__(self, keys: _Optional[bytes] = ..., seat: _Optional[int] = ...) -> None: ...

class Save(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Restored(_message.Message):
    __slots__ = ("failed",)
    FAILED_FIELD_NUMBER: _ClassVar[int]
    failed: bool
    def __init__(self, failed: _Optional[bool] = ...) -> None: ...

class Dismiss(_message.Message):
    __slots__ = ("interrupted",)
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    interrupted: bool
    def __init__(self, interrupted: _Optional[bool] = ...) -> None: ...
