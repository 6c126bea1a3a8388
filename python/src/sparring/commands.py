"""The commands as functions. Keyword arguments are the command's options, with `_` for `-`.

Each also takes `quiet=True`, which hides its notes and its progress.
"""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from sparring.binary import Command
from sparring.errors import BadInput
from sparring.host import Host, unused
from sparring.results import Regret, Result, Run, Solution
from sparring.specs import Agent, Game, Specs, display_name


def solve(game: Game, *, quiet: bool = False, **options: Any) -> Solution:
    """Finds a game's exact `value`, with an equilibrium's `strategies` and `policy(seat)`."""
    with closing(Host()) as host, ExitStack() as cleanup:
        if options.get("out") is None:
            options["out"] = tempfile.mkdtemp(prefix="equilibrium-")
            cleanup.callback(shutil.rmtree, options["out"], ignore_errors=True)
        arguments = [Specs(host).table(game, options)]
        printed = Command("solve", arguments, options, host, quiet).result()
        solution = Solution(printed | {"folder": options["out"]})
        weakref.finalize(solution, cleanup.pop_all().close)
        return solution


def run(
    game: Game = None,
    p1: Agent | None = None,
    p2: Agent | None = None,
    *,
    quiet: bool = False,
    **options: Any,
) -> Run:
    """Learns a game by self-play. A seat that is given no agent has `fsp`."""
    with closing(Host()) as host:
        specs = Specs(host)
        options |= {key: specs.agent(p) for key, p in [("p1", p1), ("p2", p2)] if p is not None}
        arguments = [] if game is None else [specs.game(game, options)]
        return Run(Command("run", arguments, options, host, quiet).result())


def regret(
    game: Game,
    agent: Agent = "fsp",
    *,
    against: Agent | Sequence[Agent],
    quiet: bool = False,
    **options: Any,
) -> Regret:
    """Measures the agent's regret against each opponent.

    It begins anew against each, so with several an object is copied, and stays as it was.
    """
    opponents: list[Any] = list(against) if isinstance(against, list | tuple) else [against]
    with closing(Host()) as host:
        specs = Specs(host)
        options["agent"] = specs.agent(agent, fresh=len(opponents) > 1)
        options["against"] = list(map(specs.agent, opponents))
        arguments = [specs.game(game, options)]
        return Regret(Command("regret", arguments, options, host, quiet).result())


def match(
    game: Game,
    agents: Mapping[str, Agent] | Iterable[Agent],
    *,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Plays every pair of agents in both seats, and gives the `pairs` and the `agents`' ratings."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise TypeError("give the agents of a match in a list, or in a dict by their names")
    with closing(Host()) as host:
        specs = Specs(host)
        entrants = [prefix + specs.agent(agent) for prefix, agent in _named(agents)]
        arguments = [specs.game(game, options), *entrants]
        return Result(Command("match", arguments, options, host, quiet).result())


def exploit(game: Game, agent: Agent, *, quiet: bool = False, **options: Any) -> Result:
    """Finds what a best response gains: `nash_conv` if it is exact, or else a lower bound."""
    with closing(Host()) as host:
        specs = Specs(host)
        spec = specs.agent(agent)
        arguments = [specs.game(game, options, thorough=True), spec]
        return Result(Command("exploit", arguments, options, host, quiet).result())


def _named(agents: Mapping[str, Agent] | Iterable[Agent]) -> Iterable[tuple[str, Agent]]:
    """Each agent with its `NAME=`. A spec in a list is left for the binary to name."""
    if isinstance(agents, Mapping):
        for name, agent in agents.items():
            if not str(name) or {":", "="} & set(str(name)):
                raise BadInput(f"an agent's name is some text without `:` or `=`, not {name!r}")
            yield f"{name}=", agent
        return
    taken: dict[str, Agent] = {}
    for agent in agents:
        name = unused(display_name(agent).replace(":", " ").replace("=", " "), taken)
        taken[name] = agent
        yield "" if isinstance(agent, str) else f"{name}=", agent
