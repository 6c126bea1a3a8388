from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTINUED: _ClassVar[Outcome]
    ENDED: _ClassVar[Outcome]
    TRUNCATED: _ClassVar[Outcome]
    HELD: _ClassVar[Outcome]
    ABANDONED: _ClassVar[Outcome]
CONTINUED: Outcome
ENDED: Outcome
TRUNCATED: Outcome
HELD: Outcome
ABANDONED: Outcome

class GameInfo(_message.Message):
    __slots__ = ("name", "discount", "actions_1", "actions_2", "features", "hidden_information", "shapes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DISCOUNT_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_1_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_2_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_INFORMATION_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    name: str
    discount: float
    actions_1: _containers.RepeatedScalarFieldContainer[str]
    actions_2: _containers.RepeatedScalarFieldContainer[str]
    features: int
    hidden_information: bool
    shapes: _containers.RepeatedCompositeFieldContainer[Shape]
    def __init__(self, name: _Optional[str] = ..., discount: _Optional[float] = ..., actions_1: _Optional[_Iterable[str]] = ..., actions_2: _Optional[_Iterable[str]] = ..., features: _Optional[int] = ..., hidden_information: _Optional[bool] = ..., shapes: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ...) -> None: ...

class Shape(_message.Message):
    __slots__ = ("lengths",)
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    lengths: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, lengths: _Optional[_Iterable[int]] = ...) -> None: ...

class Observations(_message.Message):
    __slots__ = ("keys", "legal", "features", "feature_bits", "shared_legal")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    LEGAL_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    FEATURE_BITS_FIELD_NUMBER: _ClassVar[int]
    SHARED_LEGAL_FIELD_NUMBER: _ClassVar[int]
    keys: bytes
    legal: bytes
    features: bytes
    feature_bits: bytes
    shared_legal: int
    def __init__(self, keys: _Optional[bytes] = ..., legal: _Optional[bytes] = ..., features: _Optional[bytes] = ..., feature_bits: _Optional[bytes] = ..., shared_legal: _Optional[int] = ...) -> None: ...

class StateNames(_message.Message):
    __slots__ = ("keys", "names")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    keys: bytes
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, keys: _Optional[bytes] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class Piece(_message.Message):
    __slots__ = ("data", "more")
    DATA_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    more: bool
    def __init__(self, data: _Optional[bytes] = ..., more: _Optional[bool] = ...) -> None: ...
