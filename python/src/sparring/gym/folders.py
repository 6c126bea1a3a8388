"""The folders of an environment's runs."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from sparring.errors import BadInput

# All that a run writes before it ends. The user may keep logs of their own beside it.
RUN_FILES = (
    "config.toml",
    "metrics.jsonl",
    "snapshot.json",
    "report.html",
    "events.out.tfevents.sparring.*",
    "checkpoint/lock",
    "checkpoint/state",
    "inputs/game/*",
    "inputs/p[12]/*",
)


class Folders:
    """`out`, then `out-2` and so on. Without it, new ones under `runs`."""

    def __init__(self, game: str, out: str | os.PathLike[str] | None) -> None:
        name = "-".join(re.findall(r"[a-zA-Z0-9]+", game))[-60:]
        self._is_given = out is not None
        self._stem = Path(f"runs/{name}-gym" if out is None else out).absolute()
        if self._is_given and holds_run(self._stem):
            raise BadInput(f"{out} holds a run already; choose another `out`")

    def next(self) -> Path:
        if self._is_given and not holds_run(self._stem):
            return self._stem
        for number in count(2 if self._is_given else 1):
            with suppress(FileExistsError):
                (folder := Path(f"{self._stem}-{number}")).mkdir(parents=True)
                break
        return folder


def holds_run(folder: Path) -> bool:
    return (folder / "config.toml").exists()


def remove_run(folder: Path) -> None:
    for file in [file for pattern in RUN_FILES for file in folder.glob(pattern)]:
        file.unlink()
        for directory in file.relative_to(folder).parents[:-1]:
            remove_if_empty(folder / directory)
    remove_if_empty(folder)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if not folder.samefile("."):
            folder.rmdir()
