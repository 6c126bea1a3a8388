"""Decides how an OpenSpiel game is read: its horizon, its discount, and what its names need."""

from dataclasses import replace
from functools import lru_cache
from math import inf
from random import Random
from typing import Any, Literal, TypedDict, Unpack

from sparring.errors import Unsuitable
from sparring.openspiel.live import OpenSpiel
from sparring.openspiel.position import Decision
from sparring.openspiel.rules import NO_HORIZON, Rules, load
from sparring.simulator import choices
from sparring.study.audit import Auditor, least_naming
from sparring.study.naming import Naming, steps_that_count
from sparring.study.options import check_options
from sparring.study.payoffs import Payoffs, read_payoffs
from sparring.study.probe import Episode, probe

PROBE_STEPS = 20_000
LOOP_PROBE_STEPS = 120_000
HIDDEN_PROBE_STEPS = 4000
# For a game that pays along the way, until a horizon that this makes negligible.
DISCOUNT = 0.99
FAR_HORIZON = 1000
NEAR_HORIZONS = range(2, 34)


class Options(TypedDict, total=False):
    discount: float | None
    """1 by default, or 0.99 if the game pays along the way until a far horizon."""
    time_limit: Literal["keep", "ignore"] | None
    """Whether the `horizon` is part of the game. By default it is, wherever it matters."""
    names: Literal["history"] | None
    """Name each position by the moves that led to it, whatever the probe finds."""


class Probed(OpenSpiel):
    """Chance takes only a few courses, since otherwise no position might ever come twice."""

    def reset(self, seed: int) -> None:
        super().reset(seed % 2)
        self._rng.seed(seed % 16)


class Loaded:
    """A game as a key. OpenSpiel takes any two with one name and the same parameters as equal."""

    def __init__(self, game: Any) -> None:
        self.game = game

    def __hash__(self) -> int:
        return id(self.game)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loaded) and other.game is self.game


def read(game: Any, **options: Unpack[Options]) -> Rules:
    """Takes a game's name with any parameters, or a `pyspiel.Game`."""
    check_options(options, Options)
    return read_once(game if isinstance(game, str) else Loaded(game), **options)


@lru_cache
def read_once(given: str | Loaded, **options: Unpack[Options]) -> Rules:
    discount, time_limit = options.get("discount"), options.get("time_limit")
    game = load(given) if isinstance(given, str) else given.game
    spec = given if isinstance(given, str) else str(game).removesuffix("()")
    if game.num_players() != 2:
        raise Unsuitable(f"{spec} has {game.num_players()} players, and not two")
    rules = Rules(spec, game, Payoffs(1.0))
    horizon = rules.game.get_parameters().get("horizon", 0)
    fades = not rules.pays_at_end and horizon >= steps_that_count(DISCOUNT)
    usual = DISCOUNT if fades else 1.0
    if horizon > 0:
        rules = read_horizon(rules, horizon, usual if discount is None else discount, time_limit)
    kind = rules.kind
    informs = kind.provides_information_state_string or kind.provides_information_state_tensor
    if options.get("names") == "history" or (rules.hidden and not informs):
        rules = replace(rules, naming=Naming.HISTORY)
    episodes = probe(Probed(rules), HIDDEN_PROBE_STEPS if rules.hidden else PROBE_STEPS)
    rules = replace(
        rules, payoffs=read_payoffs(episodes, discount, usual), longest=max(map(len, episodes))
    )
    if rules.hidden:
        rules = read_views(rules, episodes)
    elif (first := read_names(rules, episodes)).naming is not Naming.HISTORY and may_loop(rules):
        rules = read_names(rules, episodes + probe(Probed(rules), LOOP_PROBE_STEPS))
    else:
        rules = first
    outlasts = rules.longest >= steps_that_count(rules.payoffs.discount)
    unclocked = outlasts and not (rules.hidden or rules.naming.tells_time())
    dropped = time_limit is None and (rules.truncates or unclocked)
    rules = replace(rules, fixed_discount=dropped or rules.payoffs.fixed_discount)
    return replace(rules, note="; ".join(filter(None, [describe(rules), rules.payoffs.note()])))


def may_loop(rules: Rules) -> bool:
    """Whether the game allows far more moves than it takes, as one does whose positions recur."""
    return rules.horizon == inf and bool(rules.game.max_game_length() > 2 * rules.longest)


def read_horizon(rules: Rules, horizon: int, discount: float, time_limit: str | None) -> Rules:
    """Random play reaches only a near horizon, so a few of those show what the real one does."""
    endless = replace(rules, game=rules.with_horizon(NO_HORIZON))
    rng, pays, renames, spared = Random(0), False, False, 0
    for near in NEAR_HORIZONS:
        game = rules.with_horizon(near)
        for seed in range(4):
            own = Decision(rules, game.new_initial_state())
            other = Decision(endless, endless.game.new_initial_state())
            chances, before = (Random(seed), Random(seed)), [0.0, 0.0]
            own.roll(chances[0])
            other.roll(chances[1])
            while not own.node.is_terminal() and not other.node.is_terminal():
                renames |= own.plain_name() != other.plain_name()
                joint, before = [rng.choice(legal) for legal in choices(own)], own.node.returns()
                for position, chance in zip((own, other), chances, strict=True):
                    position.apply(*joint)
                    position.roll(chance)
            pays |= own.node.returns() not in (before, other.node.returns())
            if not other.node.is_terminal():
                # Some games count chance events towards their horizon.
                spared = max(spared, near - own.steps)
    limit = horizon - spared
    negligible = limit >= steps_that_count(discount) and not renames and not rules.hidden
    if time_limit == "ignore" or (time_limit is None and negligible):
        return replace(endless, horizon=limit, truncates=True)
    if time_limit == "keep" or renames:
        return replace(rules, horizon=limit, naming=Naming.CLOCK)
    return replace(rules, horizon=limit, idle_horizon=horizon >= FAR_HORIZON and not pays)


def read_names(rules: Rules, episodes: list[Episode]) -> Rules:
    if rules.naming is Naming.HISTORY:
        return rules
    least, chance = rules.naming, not rules.lists_chance
    if rules.longest >= rules.horizon and not (rules.truncates or rules.idle_horizon):
        least = Naming.CLOCK
    until = min(steps_that_count(rules.payoffs.discount), inf if least else rules.horizon)
    naming, _ = least_naming(episodes, least, chance, until)
    if naming is Naming.HISTORY:
        return replace(rules, naming=naming)
    auditor = Auditor(naming, chance, until)
    auditor.first_fault(episodes)
    return replace(rules, naming=naming, auditor=auditor)


def read_views(rules: Rules, episodes: list[Episode]) -> Rules:
    """An information state is used as it is, unless it does not fix the legal actions."""
    if rules.naming is Naming.HISTORY:
        return rules
    known: dict[tuple[int, str], tuple[int, ...]] = {}
    ambiguous = any(
        known.setdefault((side, name), step.legal[side]) != step.legal[side]
        for episode in episodes
        for step in episode
        for side, name in enumerate(step.name.split("\0"))
    )
    return replace(rules, naming=Naming.LEGAL if ambiguous else Naming.PLAIN)


def describe(rules: Rules) -> str:
    if rules.hidden:
        remembers = rules.naming is Naming.HISTORY
        own = "past observations and actions" if remembers else "information state"
        return f"hidden information: each seat sees its own {own}"
    found = "perfect information"
    if rules.naming:
        found += f"; names hold {rules.naming.additions()}, which str(state) leaves out"
    if rules.truncates:
        found += f"; the horizon of {rules.horizon} steps is left out of the game"
    elif rules.idle_horizon and not rules.naming:
        found += f"; the horizon of {rules.horizon} steps pays nothing, and names have no clock"
    return found
