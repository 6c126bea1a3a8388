"""The ways in which a peer stops that are no bug, and how a program then exits."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

INTERRUPTED = 130


class Error(Exception):
    """The match did not end in order."""


class Unreachable(Error):
    """There was no server, for as long as the patience lasted."""


class Refused(Error):
    """The server turned this peer away: its token is wrong, say, or its place is taken."""


class Aborted(Error):
    """The server ended the match by a fault, which may have been another peer's."""


class Failed(Error):
    """A command failed. The message is the binary's own."""


class BadInput(Failed, ValueError):
    """A command refused its game, its agents or its options."""


class Unsuitable(ValueError):
    """The game can't be played as its author wrote it. The message is one line, and says why."""


class BadSetting(ValueError):
    """An address, a seat or a token is missing or malformed."""


class Interrupted(SystemExit):
    """The server was told to stop early, and the run can be resumed.

    Left uncaught, it ends the program with status 130, so that a supervisor starts it again.
    """

    def __init__(self) -> None:
        super().__init__(INTERRUPTED)


EXPECTED = Error, Unsuitable, BadSetting


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())


def leave_to_server(error: BaseException) -> None:
    """Marks an error that the server prints on this program's own terminal."""
    vars(error)["printed_by_server"] = True


def report(error: BaseException) -> None:
    if not vars(error).get("printed_by_server"):
        print(f"error: {one_line(error)}", file=sys.stderr)


@contextmanager
def without_traceback() -> Iterator[None]:
    """An expected error can be caught as usual. If nobody catches it, it is printed as one line."""
    try:
        yield
    except EXPECTED as error:
        expected, usual = error, sys.excepthook

        def hook(
            kind: type[BaseException], raised: BaseException, at: TracebackType | None
        ) -> None:
            if raised is expected:
                report(raised)
            else:
                usual(kind, raised, at)

        sys.excepthook = hook
        raise
