"""One stream to a server, dialled again whenever it is lost. Agents and simulators share it."""

import logging
import os
import queue
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from sparring.errors import (
    Aborted,
    BadSetting,
    Error,
    Refused,
    Unreachable,
    Unsuitable,
    leave_to_server,
    one_line,
)
from sparring.v1.common_pb2 import Piece

USUAL_ADDRESS = "127.0.0.1:7727"
PATIENCE = 60.0
FIRST_BACKOFF = 0.05
LONGEST_BACKOFF = 2.0
# How long one attempt to connect may take, and how long a server may be silent before a ping.
PROBE = 5
# How long the server may take over a ping. It answers between ticks, which may be slow.
PING_DEADLINE = 20
PIECE_SIZE = 1 << 20
FAILURE_LIMIT = 2000

Result = TypeVar("Result")
log = logging.getLogger("sparring")


class _Taken(Refused):
    pass


_ERRORS: dict[grpc.StatusCode, type[Error]] = {
    grpc.StatusCode.UNAUTHENTICATED: Refused,
    grpc.StatusCode.INVALID_ARGUMENT: Refused,
    grpc.StatusCode.UNIMPLEMENTED: Refused,
    grpc.StatusCode.ALREADY_EXISTS: _Taken,
    grpc.StatusCode.ABORTED: Aborted,
}


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise BadSetting(f"can't read {path}: {error.strerror}") from None


def started_by_server() -> bool:
    """Such a process shares the server's terminal, where each error should appear once."""
    if os.environ.get("SPARRING_WORKER", "0") != "0":
        return True
    # A bot has the same variables whoever starts it. Where there is no /proc, errors come twice.
    with suppress(OSError):
        return Path(f"/proc/{os.getppid()}/comm").read_text().strip() == "sparring"
    return False


@dataclass(frozen=True)
class Dial:
    """Where a peer finds the server, and how it is let in."""

    address: str
    token: str = field(repr=False)
    trust: bytes | None
    """The PEM certificate that the server's must chain to. Without it there is no TLS."""
    patience: float
    """Seconds to keep dialling a server that is not there. Zero also turns off pings."""

    @classmethod
    def from_env(
        cls,
        address: str | None = None,
        token: str | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        patience: float = PATIENCE,
    ) -> Self:
        """Takes from the environment whatever is not given."""
        address = address or os.environ.get("SPARRING_ADDRESS") or USUAL_ADDRESS
        if not re.fullmatch(r"[^/\s]+:\d+", address):
            raise BadSetting(f"`{address}` is not HOST:PORT")
        if token is None:
            token = os.environ.get("SPARRING_TOKEN")
        if token is None and (file := os.environ.get("SPARRING_TOKEN_FILE")):
            token = _read(file).decode("utf-8-sig")
        if not token or token.isspace():
            raise BadSetting("no token: pass one, or set SPARRING_TOKEN or SPARRING_TOKEN_FILE")
        tls_ca = os.environ.get("SPARRING_TLS_CA") if tls_ca is None else tls_ca
        return cls(address, token.strip(), _read(tls_ca) if tls_ca else None, patience)

    def channel(self) -> grpc.Channel:
        options = {
            # gRPC would send even loopback traffic, token and all, to a proxy in `http_proxy`.
            "grpc.enable_http_proxy": 0,
            # Otherwise a new channel inherits the backoff of the last one.
            "grpc.use_local_subchannel_pool": 1,
            # In spite of its name, this is the time limit of one attempt.
            "grpc.min_reconnect_backoff_ms": 1000 * PROBE,
            # With retries, what was sent is kept for a replay.
            "grpc.enable_retries": 0,
            "grpc.http2.max_frame_size": 1 << 20,
        }
        if self.patience:
            options |= {
                "grpc.keepalive_time_ms": 1000 * PROBE,
                "grpc.keepalive_timeout_ms": 1000 * PING_DEADLINE,
                "grpc.http2.ping_timeout_ms": 1000 * PING_DEADLINE,
                "grpc.http2.max_pings_without_data": 0,
            }
        target = f"dns:///{self.address}"
        if self.trust is None:
            return grpc.insecure_channel(target, list(options.items()))
        credentials = grpc.ssl_channel_credentials(self.trust)
        return grpc.secure_channel(target, credentials, list(options.items()))


class Stream:
    """One call of a bidirectional method. Iterating yields the server's messages.

    Only the protocol's last message means success, so the iteration never just stops: it raises.
    """

    def __init__(self, channel: grpc.Channel, method: MethodDescriptor) -> None:
        self._channel = channel
        self._message: Callable[..., Message] = GetMessageClass(method.input_type)
        self._outbound: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        call: Any = channel.stream_stream(
            f"/{method.containing_service.full_name}/{method.name}",
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        # gRPC runs the call on two threads. One takes the requests, and the other reports the end.
        self._threads: queue.SimpleQueue[threading.Thread] = queue.SimpleQueue()
        self._call = call(self._requests())
        self._call.add_done_callback(lambda _: self._threads.put(threading.current_thread()))
        self._opened = time.monotonic()
        self.admitted = False

    def _requests(self) -> Iterator[bytes]:
        self._threads.put(threading.current_thread())
        yield from iter(self._outbound.get, None)

    def send(self, **kind: Any) -> None:
        """Sends the message that has this field, as in `send(act=Act(...))`."""
        self._outbound.put(self._message(**kind).SerializeToString())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            message = next(self._call)
        except StopIteration:
            raise Unreachable("the stream ended") from None
        except grpc.RpcError as error:
            # A refusal comes at once, so a long wait with a server there was spent in its lobby.
            waited = time.monotonic() - self._opened > PROBE
            self.admitted |= waited and bool(self._call.initial_metadata())
            # A killed server shows as UNKNOWN as well as UNAVAILABLE.
            raise _ERRORS.get(error.code(), Unreachable)(error.details()) from None
        self.admitted = True
        return message

    def fail(self, error: Exception) -> None:
        """Tells the server why this peer can't go on. The reason has arrived when it hangs up."""
        self.send(failure=reason(error))
        timer = threading.Timer(PROBE, self._call.cancel)
        timer.start()
        with suppress(Error):
            for _ in self:
                pass
        timer.cancel()

    def close(self) -> None:
        """Closes the channel, and waits for gRPC's threads.

        Python stops such daemon threads wherever they are when it exits. One that held the call's
        lock would keep it, and the call's finalizer would then wait for it for ever.
        """
        self._outbound.put(None)
        self._channel.close()
        for _ in range(2):
            if (thread := self._threads.get()) is not threading.current_thread():
                thread.join(PROBE)


def reason(error: Exception) -> str:
    """What the server is told. Only a bug is named by its type."""
    if isinstance(error, Unsuitable):
        text = one_line(error)
    else:
        text = "".join(traceback.format_exception_only(error)).strip()
    return text[:FAILURE_LIMIT].encode(errors="replace").decode()


def connect(
    dial: Dial, method: MethodDescriptor, hello: Message, serve: Callable[[Stream], Result]
) -> Result:
    """Says `hello` on a stream and hands that to `serve`, anew whenever the server is lost.

    An exception in `serve` is sent as the message `failure`, and raised again.
    """
    lost_at, backoff = time.monotonic(), FIRST_BACKOFF
    while True:
        with closing(Stream(dial.channel(), method)) as stream:
            try:
                stream.send(hello=hello)
                return serve(stream)
            except (Unreachable, _Taken) as error:
                # A place that is taken comes free once the server gives up on whoever froze in it.
                why, taken = str(error), isinstance(error, _Taken)
            except Error as error:
                if isinstance(error, Aborted) and started_by_server():
                    leave_to_server(error)
                raise
            except Exception as error:
                stream.fail(error)
                if started_by_server():
                    leave_to_server(error)
                raise
        if stream.admitted and not taken:
            lost_at, backoff = time.monotonic(), FIRST_BACKOFF
        if time.monotonic() - lost_at >= dial.patience:
            if taken:
                raise Refused(why)
            raise Unreachable(f"no server at {dial.address}, for {dial.patience:g}s: {why}")
        if backoff == FIRST_BACKOFF:
            trouble = why if taken else f"no server at {dial.address} ({why})"
            log.warning("%s; dialling for up to %gs", trouble, dial.patience)
        time.sleep(backoff)
        backoff = min(2 * backoff, LONGEST_BACKOFF)


def pieces(blob: bytes) -> Iterator[Piece]:
    """A blob as pieces that each fit in a message: at least one."""
    for start in range(0, max(len(blob), 1), PIECE_SIZE):
        end = start + PIECE_SIZE
        yield Piece(data=blob[start:end], more=end < len(blob))
