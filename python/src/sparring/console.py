"""Passes on what the binary says on standard error, and keeps its error for an exception."""

import re
import shutil
import sys
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

ERROR = "error: "
# It begins a line that replaces the last such line: a progress bar.
STATUS = "\r"
COLOUR = re.compile("\x1b\\[[0-9;]*m")
KEPT_LINES = 20
# A command that takes fewer seconds shows no bar.
NOTICEABLE = 0.5


class Screen:
    """Shows nothing."""

    has_bar = True
    """Otherwise the binary gives its progress as a line now and then."""

    def say(self, line: str) -> None:
        pass

    def show_bar(self, bar: str) -> None:
        """An empty one takes it away."""


class Log(Screen):
    has_bar = False

    def __init__(self) -> None:
        self._stream = sys.stderr

    def say(self, line: str) -> None:
        self._write(f"{line}\n")

    def _write(self, text: str) -> None:
        # A closed standard error is no reason to lose a run.
        with suppress(OSError, ValueError):
            self._stream.write(text)
            self._stream.flush()


class Terminal(Log):
    has_bar = True
    _bar = ""

    def say(self, line: str) -> None:
        self.show_bar("")
        super().say(line)

    def show_bar(self, bar: str) -> None:
        bar = bar[: shutil.get_terminal_size().columns - 1]
        if bar != self._bar:
            self._write(f"\r{bar:{len(self._bar)}}" + ("" if bar else "\r"))
            self._bar = bar


class Notebook(Log):
    """A bar is one output that is updated, since carriage returns pile up in a saved notebook."""

    has_bar = True
    _output: Any = None

    def __init__(self) -> None:
        # Standard error would be painted red.
        self._stream = sys.stdout

    def show_bar(self, bar: str) -> None:
        contents = {"text/plain": bar} if bar else {}
        if self._output:
            self._output.update(contents, raw=True)
        elif bar:
            display = import_module("IPython.display").display
            self._output = display(contents, raw=True, display_id=True)


def screen_at_hand() -> Screen:
    if sys.stderr is None:
        return Screen()
    if type(sys.stderr).__module__.startswith("ipykernel"):
        return Notebook()
    return Terminal() if sys.stderr.isatty() else Log()


class Console:
    def __init__(self, quiet: bool, directory: Path) -> None:
        """Files in the temporary `directory` are shown by their names alone."""
        self.screen = Screen() if quiet else screen_at_hand()
        self._quiet, self._directory = quiet, f"{directory}/"
        # The lines from the latest error on. It is the binary's own unless more progress follows.
        self._held: list[str] = []
        self._latest = deque[str](maxlen=KEPT_LINES)

    def follow(self, lines: Iterable[bytes]) -> None:
        began = time.monotonic()
        for raw in lines:
            line = COLOUR.sub("", raw.decode(errors="replace").removesuffix("\n"))
            line = line.replace(self._directory, "")
            if line.startswith(STATUS):
                if bar := line.removeprefix(STATUS):
                    self.release()
                if time.monotonic() - began > NOTICEABLE:
                    self.screen.show_bar(bar)
            elif line.startswith(ERROR):
                self.release()
                self._held = [line]
            elif self._held:
                self._held.append(line)
            else:
                self._say(line)
        self.screen.show_bar("")

    def release(self) -> None:
        """Prints what was held back, which was not the cause of a failure."""
        while self._held:
            self._say(self._held.pop(0))

    def cause(self) -> str:
        """Why the binary failed, without its advice on using the command line.

        What was not printed may be the real cause, such as an agent's traceback, so that follows.
        """
        text = "\n".join(self._held).removeprefix(ERROR)
        for advice in "\n\nUsage:", "\n\nFor more information":
            text = text.partition(advice)[0]
        unseen = self._latest if self._quiet or not text else ()
        return "\n".join([text, *unseen]).strip()

    def _say(self, line: str) -> None:
        self._latest.append(line)
        self.screen.say(line)
