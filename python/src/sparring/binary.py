"""Finds the `sparring` binary, and runs one of its commands."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from datetime import timedelta
from importlib import metadata
from pathlib import Path
from threading import Thread
from typing import Any

from sparring.console import Console
from sparring.errors import BadInput, Failed
from sparring.host import Host

BAD_INPUT = 2


def find_binary() -> str:
    """`SPARRING_BIN`, or else the wheel's own binary, or else the one on the path."""
    if given := os.environ.get("SPARRING_BIN"):
        if not shutil.which(given):
            raise Failed(f"SPARRING_BIN is {given!r}, which is no program")
        return given
    try:
        installed = [
            str(f.locate()) for f in metadata.files("sparring") or () if f.name == "sparring"
        ]
    except metadata.PackageNotFoundError:
        installed = []
    # `pip install --target` puts it beside the package, and not where the record says.
    beside = str(Path(__file__).parents[1] / "bin/sparring")
    if found := next(filter(None, map(shutil.which, [*installed, beside, "sparring"])), None):
        return found
    raise Failed(
        "the `sparring` binary is not installed: install the wheel, which holds it, put it on the "
        "path, or set SPARRING_BIN"
    )


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    """Keyword arguments as options. A list repeats its option, and a tuple is joined by commas."""
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif value is not None and value is not False:
            for each in value if isinstance(value, list) else [value]:
                yield f"{flag}={as_text(each)}"


def as_text(value: Any) -> str:
    match value:
        case tuple():
            return ",".join(map(as_text, value))
        case timedelta():
            return f"{value // timedelta(microseconds=1)}us"
        case os.PathLike():
            return os.fsdecode(value)
        case _:
            return str(value)


class Command:
    """A command that is under way. It stops in order if this process dies."""

    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        options: Mapping[str, Any],
        host: Host,
        quiet: bool,
    ) -> None:
        self._host, self._console = host, Console(quiet, host.directory)
        variables = {"SPARRING_CALLER": str(os.getpid()), **host.variables}
        if self._console.screen.has_bar:
            variables["SPARRING_STATUS"] = "1"
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [find_binary(), name, "--json", *flags(options), "--", *arguments],
            stdout=self._output,
            stderr=subprocess.PIPE,
            env=os.environ | variables,
            # A second Ctrl-C means "stop at once", so it must hear of each only from here.
            start_new_session=True,
        )
        self.exited: Future[int] = Future()
        self.is_over = False
        """Its result or its failure has been taken."""
        self._reader = Thread(target=self._read, name="sparring", daemon=True)
        self._reader.start()
        Thread(target=self._reap, name="sparring", daemon=True).start()

    def result(self) -> dict[str, Any]:
        """Waits for what it prints. An interrupt stops it in order, and a second one at once."""
        try:
            self.exited.result()
            self._output.seek(0)
            output = self._output.read()
        except BaseException:
            self._process.send_signal(signal.SIGINT)
            self.exited.result()
            raise
        finally:
            self.kill()
        if self._host.failures:
            raise self._host.failures[0]
        if status := self._process.returncode:
            cause = self._console.cause()
            if status < 0:
                cause = f"sparring was killed by {signal.Signals(-status).name}"
            raise (BadInput if status == BAD_INPUT else Failed)(cause)
        self._console.release()
        printed: dict[str, Any] = json.loads(output, object_hook=self._with_names)
        return printed

    def _with_names(self, printed: dict[str, Any]) -> dict[str, Any]:
        names = self._host.names
        return {key: names.get(x, x) if isinstance(x, str) else x for key, x in printed.items()}

    def kill(self) -> None:
        """Its children die with it."""
        self.is_over = True
        self._process.kill()
        self.exited.result()
        # Standard error stays open if an agent has left a process behind.
        self._reader.join(1)
        self._output.close()
        self._host.close()

    def _read(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            self._console.follow(lines)

    def _reap(self) -> None:
        self.exited.set_result(self._process.wait())
