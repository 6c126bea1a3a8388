from sparring.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AgentMessage(_message.Message):
    __slots__ = ("hello", "act", "policy", "piece", "failure")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    ACT_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    PIECE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    act: Act
    policy: PolicyAnswer
    piece: _common_pb2.Piece
    failure: str
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., act: _Optional[_Union[Act, _Mapping]] = ..., policy: _Optional[_Union[PolicyAnswer, _Mapping]] = ..., piece: _Optional[_Union[_common_pb2.Piece, _Mapping]] = ..., failure: _Optional[str] = ...) -> None: ...

class ServerMessage(_message.Message):
    __slots__ = ("welcome", "observe", "policy_query", "fetch", "state_names", "restore", "finish")
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_FIELD_NUMBER: _ClassVar[int]
    POLICY_QUERY_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    STATE_NAMES_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    welcome: Welcome
    observe: Observe
    policy_query: PolicyQuery
    fetch: Fetch
    state_names: _common_pb2.StateNames
    restore: _common_pb2.Piece
    finish: Finish
    def __init__(self, welcome: _Optional[_Union[Welcome, _Mapping]] = ..., observe: _Optional[_Union[Observe, _Mapping]] = ..., policy_query: _Optional[_Union[PolicyQuery, _Mapping]] = ..., fetch: _Optional[_Union[Fetch, _Mapping]] = ..., state_names: _Optional[_Union[_common_pb2.StateNames, _Mapping]] = ..., restore: _Optional[_Union[_common_pb2.Piece, _Mapping]] = ..., finish: _Optional[_Union[Finish, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("seat", "token", "name", "markov", "gives_policy", "saves", "wants_features", "wants_names", "ignores_keys", "has_network", "narrow", "theorem", "growing_lanes", "stratified_chance", "packed", "offers_network", "drives", "skipped_lanes", "compact")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MARKOV_FIELD_NUMBER: _ClassVar[int]
    GIVES_POLICY_FIELD_NUMBER: _ClassVar[int]
    SAVES_FIELD_NUMBER: _ClassVar[int]
    WANTS_FEATURES_FIELD_NUMBER: _ClassVar[int]
    WANTS_NAMES_FIELD_NUMBER: _ClassVar[int]
    IGNORES_KEYS_FIELD_NUMBER: _ClassVar[int]
    HAS_NETWORK_FIELD_NUMBER: _ClassVar[int]
    NARROW_FIELD_NUMBER: _ClassVar[int]
    THEOREM_FIELD_NUMBER: _ClassVar[int]
    GROWING_LANES_FIELD_NUMBER: _ClassVar[int]
    STRATIFIED_CHANCE_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    OFFERS_NETWORK_FIELD_NUMBER: _ClassVar[int]
    DRIVES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_LANES_FIELD_NUMBER: _ClassVar[int]
    COMPACT_FIELD_NUMBER: _ClassVar[int]
    seat: int
    token: str
    name: str
    markov: bool
    gives_policy: bool
    saves: bool
    wants_features: bool
    wants_names: bool
    ignores_keys: bool
    has_network: bool
    narrow: bool
    theorem: TheoremAssumptions
    growing_lanes: bool
    stratified_chance: bool
    packed: bool
    offers_network: bool
    drives: bool
    skipped_lanes: bool
    compact: bool
    def __init__(self, seat: _Optional[int] = ..., token: _Optional[str] = ..., name: _Optional[str] = ..., markov: _Optional[bool] = ..., gives_policy: _Optional[bool] = ..., saves: _Optional[bool] = ..., wants_features: _Optional[bool] = ..., wants_names: _Optional[bool] = ..., ignores_keys: _Optional[bool] = ..., has_network: _Optional[bool] = ..., narrow: _Optional[bool] = ..., theorem: _Optional[_Union[TheoremAssumptions, _Mapping]] = ..., growing_lanes: _Optional[bool] = ..., stratified_chance: _Optional[bool] = ..., packed: _Optional[bool] = ..., offers_network: _Optional[bool] = ..., drives: _Optional[bool] = ..., skipped_lanes: _Optional[bool] = ..., compact: _Optional[bool] = ...) -> None: ...

class TheoremAssumptions(_message.Message):
    __slots__ = ("given", "derived")
    LAMBDA_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    given: float
    derived: Influence
    def __init__(self, given: _Optional[float] = ..., derived: _Optional[_Union[Influence, _Mapping]] = ..., **kwargs) -> None: ...

class Influence(_message.Message):
    __slots__ = ("iota", "zeta", "imbalanced")
    IOTA_FIELD_NUMBER: _ClassVar[int]
    ZETA_FIELD_NUMBER: _ClassVar[int]
    IMBALANCED_FIELD_NUMBER: _ClassVar[int]
    iota: float
    zeta: float
    imbalanced: bool
    def __init__(self, iota: _Optional[float] = ..., zeta: _Optional[float] = ..., imbalanced: _Optional[bool] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("game", "seat", "lanes", "seed", "blind", "terms", "stratified", "network", "compact")
    class TermsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    LANES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BLIND_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    STRATIFIED_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    COMPACT_FIELD_NUMBER: _ClassVar[int]
    game: _common_pb2.GameInfo
    seat: int
    lanes: int
    seed: int
    blind: bool
    terms: _containers.ScalarMap[str, float]
    stratified: bool
    network: bool
    compact: bool
    def __init__(self, game: _Optional[_Union[_common_pb2.GameInfo, _Mapping]] = ..., seat: _Optional[int] = ..., lanes: _Optional[int] = ..., seed: _Optional[int] = ..., blind: _Optional[bool] = ..., terms: _Optional[_Mapping[str, float]] = ..., stratified: _Optional[bool] = ..., network: _Optional[bool] = ..., compact: _Optional[bool] = ...) -> None: ...

class Observe(_message.Message):
    __slots__ = ("feedback", "now", "last")
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    feedback: Feedback
    now: _common_pb2.Observations
    last: bool
    def __init__(self, feedback: _Optional[_Union[Feedback, _Mapping]] = ..., now: _Optional[_Union[_common_pb2.Observations, _Mapping]] = ..., last: _Optional[bool] = ...) -> None: ...

class Feedback(_message.Message):
    __slots__ = ("rewards", "outcomes", "opponent", "cut", "rewarded")
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    REWARDED_FIELD_NUMBER: _ClassVar[int]
    rewards: bytes
    outcomes: bytes
    opponent: bytes
    cut: _common_pb2.Observations
    rewarded: bytes
    def __init__(self, rewards: _Optional[bytes] = ..., outcomes: _Optional[bytes] = ..., opponent: _Optional[bytes] = ..., cut: _Optional[_Union[_common_pb2.Observations, _Mapping]] = ..., rewarded: _Optional[bytes] = ...) -> None: ...

class Act(_message.Message):
    __slots__ = ("actions",)
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    actions: bytes
    def __init__(self, actions: _Optional[bytes] = ...) -> None: ...

class PolicyQuery(_message.Message):
    __slots__ = ("kind", "states")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        PLAYED: _ClassVar[PolicyQuery.Kind]
        RESULT: _ClassVar[PolicyQuery.Kind]
    PLAYED: PolicyQuery.Kind
    RESULT: PolicyQuery.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    kind: PolicyQuery.Kind
    states: _common_pb2.Observations
    def __init__(self, kind: _Optional[_Union[PolicyQuery.Kind, str]] = ..., states: _Optional[_Union[_common_pb2.Observations, _Mapping]] = ...) -> None: ...

class PolicyAnswer(_message.Message):
    __slots__ = ("probabilities", "figures")
    class FiguresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    probabilities: bytes
    figures: _containers.ScalarMap[str, float]
    def __init__(self, probabilities: _Optional[bytes] = ..., figures: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Fetch(_message.Message):
    __slots__ = ("what",)
    class What(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STATE: _ClassVar[Fetch.What]
        NETWORK: _ClassVar[Fetch.What]
    STATE: Fetch.What
    NETWORK: Fetch.What
    WHAT_FIELD_NUMBER: _ClassVar[int]
    what: Fetch.What
    def __init__(self, what: _Optional[_Union[Fetch.What, str]] = ...) -> None: ...

class Finish(_message.Message):
    __slots__ = ("steps", "interrupted")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    steps: int
    interrupted: bool
    def __init__(self, steps: _Optional[int] = ..., interrupted: _Optional[bool] = ...) -> None: ...
