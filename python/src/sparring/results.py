"""What the commands return: their JSON, with the files that they wrote."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from sparring.errors import BadInput
from sparring.policy import Policy, load_policy

SUMMARY_VERSION = 1


class Record(dict[str, Any]):
    """A JSON object whose keys are attributes too. As it is a dict, pandas takes a list of them."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            keys = ", ".join(self)
            raise AttributeError(f"there is no `{name}` here; the keys are {keys}") from None

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


class Result(Record):
    """The result of a command that wrote a `folder`. A notebook displays its report."""

    def __init__(self, printed: Mapping[str, Any]) -> None:
        super().__init__({key: _records(value) for key, value in printed.items()})
        if self.get("folder"):
            self["folder"] = Path(self["folder"]).absolute()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()})"

    def _repr_html_(self) -> str | None:
        if not self.get("folder") or not (page := self.folder / "report.html").is_file():
            return None
        text = escape(page.read_text("utf-8"))
        # The frame keeps the page's style from the notebook, and runs no script.
        return (
            f'<div><iframe sandbox title="sparring report" srcdoc="{text}" '
            'style="width: 100%; height: 42rem; border: 0; resize: vertical"></iframe></div>'
        )


class Run(Result):
    """A run's summary, and its folder."""

    @cached_property
    def metrics(self) -> list[Record]:
        """One row for each evaluation."""
        return _evaluations(self.folder)

    @cached_property
    def config(self) -> Record:
        """Its settings, such as `seed`."""
        return Record(tomllib.loads((self.folder / "config.toml").read_text("utf-8")))

    def policy(self, seat: int) -> Policy:
        """The result of seat 1 or 2."""
        return _policy_in(self.folder, seat)


class Solution(Result):
    """An exact value, and an equilibrium."""

    def policy(self, seat: int) -> Policy:
        """The equilibrium's policy for seat 1 or 2."""
        policy = _policy_in(self.folder, seat)
        # Without `out`, the files last only as long as this solution.
        vars(policy)["solution"] = self
        return policy


class Regret(Result):
    """Its `results` hold a `Run` for each opponent."""

    def __init__(self, printed: Mapping[str, Any]) -> None:
        super().__init__(printed)
        self["results"] = [Run(row) for row in self["results"]]

    def _repr_html_(self) -> str | None:
        return "".join(run._repr_html_() or "" for run in self.results) or None


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Opens a run folder. Until the run has ended, its figures are its latest evaluation's."""
    folder = Path(folder)
    if not (folder / "config.toml").is_file():
        raise BadInput(f"{folder} is not a run folder: it has no config.toml")
    if (file := folder / "summary.json").is_file():
        summary = json.loads(file.read_text("utf-8"))
    else:
        summary = {**[Record(), *_evaluations(folder)][-1], "status": None}
    if (version := summary.get("version", SUMMARY_VERSION)) > SUMMARY_VERSION:
        raise BadInput(
            f"the figures in {folder} have version {version}, which a later release wrote"
        )
    return Run(summary | {"folder": folder})


def _records(value: Any) -> Any:
    match value:
        case dict():
            return Record({key: _records(inner) for key, inner in value.items()})
        case list():
            return list(map(_records, value))
        case _:
            return value


def _evaluations(folder: Path) -> list[Record]:
    file = folder / "metrics.jsonl"
    # What follows the last line break is still being written.
    lines = file.read_bytes().split(b"\n")[:-1] if file.is_file() else []
    return [Record(json.loads(line)) for line in lines]


def _policy_in(folder: Path, seat: int) -> Policy:
    if seat not in (1, 2):
        raise BadInput(f"a seat is 1 or 2, not {seat!r}")
    for suffix in ".json", ".safetensors":
        if (file := folder / f"policy-{seat}{suffix}").is_file():
            return load_policy(file)
    raise BadInput(f"{folder} has no policy for seat {seat}: its agent gave none")
