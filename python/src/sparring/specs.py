"""From the games and agents that Python has, to the text that the command line takes."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from csv import QUOTE_NONNUMERIC
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sparring.agent import Bot, play
from sparring.bots import from_function
from sparring.errors import BadInput, Unsuitable
from sparring.host import Host
from sparring.policy import Policy
from sparring.results import Result
from sparring.simulator import Simulator
from sparring.worker import simulate

Game: TypeAlias = Any
"""A spec, a path, payoffs as an array or a pandas table, a game file's contents, an OpenSpiel
game, or a function that makes a PettingZoo environment or a `Simulator`."""
Agent: TypeAlias = str | os.PathLike[str] | Policy | Result | Bot | Callable[..., Any]
"""A spec, a saved policy, a bot or its class, or a function of one observation."""

ADAPTER_OPTIONS = "time_limit", "names", "information", "moves", "state"
# To find that an OpenSpiel game has more states than this takes a second or two.
SMALL_GAME = 20_000


class Specs:
    """The specs of one command. Name its agents first, since they bear on how a game is played."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._bots: list[object] = []

    def agent(self, agent: Agent, fresh: bool = False) -> str:
        """With `fresh`, each start of the agent gets a copy of the object as it is now."""
        match agent:
            case str():
                return agent
            case Policy(path=path) | Result(folder=path):
                return f"policy:{path}"
            case os.PathLike():
                return f"policy:{os.fsdecode(agent)}"
        bot = as_bot(agent)
        if any(bot is other for other in self._bots):
            # Two seats would call it at once.
            bot = copy_of(bot)
        self._bots.append(bot)

        def peer(variables: Mapping[str, str]) -> None:
            own = bot() if isinstance(bot, type) else copy_of(bot) if fresh else bot
            play(own, seat=int(variables["SPARRING_SEAT"]), **dial_of(variables))

        return self._host.add(display_name(agent), peer)

    def game(self, game: Game, options: dict[str, Any], thorough: bool = False) -> str:
        """A game to be played. The adapters' options are taken out of `options`.

        A small OpenSpiel game is exported, so that its figures are exact. If `thorough`, so is any
        with hidden information that fits a file. But a file lacks the library's tensors, so it does
        not serve a bot that wants features.
        """
        if options.get("exact"):
            return self.table(game, options)
        exact = options.pop("exact", None)
        if is_openspiel(game):
            openspiel, reading = import_module("sparring.openspiel"), reading_in(options)
            if exact is None and not any(getattr(b, "wants_features", False) for b in self._bots):
                hidden = game.get_type().information.name == "IMPERFECT_INFORMATION"
                most = None if thorough and hidden else SMALL_GAME
                with suppress(Unsuitable):
                    return self._file(openspiel.export(game, most, **reading))
            return self._workers(display_name(game), lambda: openspiel.simulator(game, **reading))
        if callable(game):
            reading = reading_in(options)
            return self._workers(display_name(game), lambda: as_simulator(game(), reading))
        return self._file(game)

    def table(self, game: Game, options: dict[str, Any]) -> str:
        """A game whose every state is known, so that its figures are exact."""
        options.pop("exact", None)
        if is_openspiel(game):
            game = import_module("sparring.openspiel").export(game, **reading_in(options))
        elif callable(game):
            if isinstance(made := game(), Simulator):
                raise BadInput("a `Simulator` has no exact figures, as it does not list its states")
            game = import_module("sparring.pettingzoo").export(made, **reading_in(options))
        return self._file(game)

    def _workers(self, name: str, make: Callable[[], Simulator]) -> str:
        def peer(variables: Mapping[str, str]) -> None:
            simulate(make, number=int(variables["SPARRING_WORKER"]), **dial_of(variables))

        return self._host.add(name, peer)

    def _file(self, game: Game) -> str:
        directory = self._host.directory
        match game:
            case str():
                return game
            case os.PathLike():
                # A bare name could be that of a built-in game.
                return str(Path(game).absolute())
            case Mapping():
                stem = "-".join(re.findall(r"\w+", str(game.get("name", ""))))[:60] or "game"
                (path := directory / f"{stem}.json").write_text(json.dumps(game), "utf-8")
                return str(path)
            case _ if (pandas := sys.modules.get("pandas")) and isinstance(game, pandas.DataFrame):
                return sheet(game, directory / "table.csv")
            case list() | tuple() | np.ndarray():
                np.save(path := directory / "payoffs.npy", payoffs(game))
                return str(path)
        if hasattr(game, "possible_agents") or isinstance(game, Simulator):
            raise TypeError(
                "each lane needs a copy of the game, so give the function that makes it"
            )
        raise TypeError(
            "a game is a name, a path, an array, a pandas table, an OpenSpiel game, or a function "
            f"that makes a PettingZoo environment, and not {game!r:.100}"
        )


def dial_of(variables: Mapping[str, str]) -> dict[str, Any]:
    """How to reach a server that is this process's child, and so never comes back."""
    names = "address", "token", "tls_ca"
    return {name: variables.get(f"SPARRING_{name.upper()}", "") for name in names} | {"patience": 0}


def display_name(thing: object) -> str:
    """For reports."""
    match thing:
        case str():
            return thing
        case Policy(path=path):
            return f"{path.parent.name}/{path.stem}"
        case Result(folder=path):
            return str(path.name)
        case game if is_openspiel(game):
            return str(game).partition("(")[0]
    names: Iterable[object] = (getattr(thing, key, None) for key in ("name", "__name__"))
    return next((name for name in names if isinstance(name, str)), type(thing).__name__)


def as_bot(agent: Any) -> Any:
    if hasattr(agent, "act"):
        return agent
    if callable(agent) and not isinstance(agent, type):
        return from_function(agent)
    raise TypeError(
        "an agent is a spec such as 'fsp', a saved policy, an object with an `act` method, or a "
        f"function, and not {agent!r:.100}; for OpenSpiel's, see `sparring.openspiel.from_bot`"
    )


def copy_of(bot: Any) -> Any:
    try:
        return deepcopy(bot)
    except Exception as error:
        raise BadInput(
            f"`{display_name(bot)}` is needed more than once, and can't be copied: give its class"
        ) from error


def is_openspiel(game: Game) -> bool:
    pyspiel = sys.modules.get("pyspiel")
    return pyspiel is not None and isinstance(game, pyspiel.Game)


def reading_in(options: dict[str, Any]) -> dict[str, Any]:
    """Takes out what tells an adapter how to read its game. The server needs the discount too."""
    reading = {name: options.pop(name) for name in ADAPTER_OPTIONS if name in options}
    if options.get("discount") is not None:
        reading["discount"] = options["discount"]
    return reading


def as_simulator(made: Any, reading: dict[str, Any]) -> Simulator:
    if not isinstance(made, Simulator):
        if not hasattr(made, "possible_agents"):
            raise TypeError(
                f"the game's function gave {made!r:.100}, and not a PettingZoo environment or a "
                "`Simulator`"
            )
        made = import_module("sparring.pettingzoo").simulator(made, **reading)
    elif unheeded := reading.keys() - {"discount"}:
        raise BadInput(f"a `Simulator` has no option `{min(unheeded)}`")
    simulator: Simulator = made
    return simulator


def payoffs(game: Any) -> np.ndarray[Any, Any]:
    array = np.asarray(game)
    # Such as fractions. The binary reads numpy's own types of number, and refuses the others.
    return array.astype(float) if array.dtype == object else array


def sheet(table: Any, path: Path) -> str:
    """A long table, or else payoffs whose rows are labelled by the index or the first column."""
    if table.index.nlevels > 1 or table.columns.nlevels > 1:
        raise BadInput("a table with a MultiIndex has no one reading: call `reset_index` first")
    # Without quotes, a label that begins with `#` would make its row a comment.
    if "state" in [str(column).strip().lower() for column in table.columns]:
        table.to_csv(path, index=False, quoting=QUOTE_NONNUMERIC)
        return str(path)
    has_text = table.iloc[:, :1].select_dtypes(["number", "bool"]).empty
    # `read_csv` leaves the labels in the first column, unless it is told otherwise.
    labels_in_column = has_text and table.index.tolist() == list(range(len(table)))
    table = table.astype(dict.fromkeys(table.select_dtypes("bool").columns, int))
    table.to_csv(path, index=not labels_in_column, quoting=QUOTE_NONNUMERIC)
    return f"{path}:labels=both"
