"""Lets objects of this process be the server's agents and workers.

The server starts, restarts and kills `exec:` commands as it sees fit. So each object gets one,
`relay.py`, and a thread here plays for as long as that process lives. Nothing is pickled, and the
object that learns is the caller's own.
"""

import ctypes
import json
import shlex
import socket
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread

from sparring import relay
from sparring.errors import INTERRUPTED, Error, Interrupted

Peer = Callable[[Mapping[str, str]], object]
"""Plays until the server is done with it, given the server's `SPARRING_` variables."""

# The seconds in which a thread that waits for the server notices that the server has hung up.
GRACE = 0.25


class _Dismissed(BaseException):
    """Raised in a thread that is busy with an answer that nobody waits for."""


class Host:
    """The objects and the temporary files of one command."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="sparring-")
        self.directory = Path(self._directory.name)
        self.variables = {relay.SOCKET: str(self.directory / "relay")}
        """What the server's environment needs."""
        self.failures: list[BaseException] = []
        """The exceptions of the objects' own code."""
        self.names: dict[str, str] = {}
        """By spec, what to call each object."""
        self._peers: dict[str, Peer] = {}
        self._threads: list[Thread] = []
        self._latest: dict[tuple[str, ...], Thread] = {}
        self._listener: socket.socket | None = None

    def add(self, name: str, peer: Peer) -> str:
        """The spec by which the server starts this peer."""
        role = unused(name, self._peers)
        self._peers[role] = peer
        if self._listener is None:
            self._listener = socket.socket(socket.AF_UNIX)
            self._listener.bind(self.variables[relay.SOCKET])
            self._listener.listen()
            self._start(self._accept, self._listener)
        spec = "exec:" + shlex.join([sys.executable, "-IS", relay.__file__, role])
        self.names[spec] = role
        return spec

    def close(self) -> None:
        """Call it once the server has exited."""
        if self._listener is not None:
            with self._listener, suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            # One that is deep in a library's native code can't be stopped, and is left to end.
            thread.join(4 * GRACE)
        self._directory.cleanup()

    def _start(self, work: Callable[..., None], *arguments: object) -> Thread:
        thread = Thread(target=work, args=arguments, name="sparring", daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                self._start(self._supervise, listener.accept()[0])

    def _supervise(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as lines:
            if not (line := lines.readline()):
                return
            role, variables = json.loads(line)
            place = role, variables.get("SPARRING_SEAT"), variables.get("SPARRING_WORKER")
            if predecessor := self._latest.get(place):
                predecessor.join()
            thread = self._start(self._play, self._peers[role], variables, connection)
            self._latest[place] = thread
            with suppress(OSError):
                lines.read()
            thread.join(GRACE)
            if thread.is_alive():
                ident, error = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Dismissed)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)

    def _play(self, peer: Peer, variables: Mapping[str, str], connection: socket.socket) -> None:
        with suppress(_Dismissed, OSError):
            connection.sendall(bytes([self._exit_status(peer, variables)]))

    def _exit_status(self, peer: Peer, variables: Mapping[str, str]) -> int:
        try:
            peer(variables)
        except Interrupted:
            return INTERRUPTED
        except (Error, _Dismissed):
            # The server knows the cause.
            return 1
        except BaseException as error:
            self.failures.append(error)
            return 1
        return 0


def unused(name: str, taken: Mapping[str, object]) -> str:
    """The name, with a number if it is taken."""
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(free for free in (name, *numbered) if free not in taken)
