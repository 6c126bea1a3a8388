"""Steps an environment by joint actions, whichever of PettingZoo's interfaces it has."""

import io
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout, suppress
from math import isclose
from typing import Any

from pettingzoo.utils import wrappers

from sparring.errors import Unsuitable
from sparring.pettingzoo.agents import AgentSpaces, Sight
from sparring.simulator import CONTINUED, ENDED, TRUNCATED, Outcome
from sparring.study.payoffs import NOTHING
from sparring.study.watch import Misread

# They only guard against wrong calls, and take longer than a board game's own step.
CHECKING_WRAPPERS = (
    wrappers.OrderEnforcingWrapper,
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.TerminateIllegalWrapper,
)

# By seat. It is None for an agent that is not asked to act.
Sights = tuple[Sight | None, Sight | None]
LegalIds = tuple[tuple[int, ...], tuple[int, ...]]
Result = tuple[tuple[float, float], Outcome]


class NotSealed(Misread):
    def __init__(self) -> None:
        super().__init__(
            "the agents do not always move in pairs, unseen by each other; "
            "start a new run with `--moves turns`"
        )


def metadata(env: Any) -> Mapping[str, Any]:
    return getattr(env, "metadata", None) or {}


def env_name(env: Any) -> str:
    return str(metadata(env).get("name", type(env.unwrapped).__name__))


class Driver(ABC):
    at_once: bool
    """Both agents decide in each step."""

    def __init__(self, env: Any, agents: tuple[AgentSpaces, AgentSpaces] | None = None) -> None:
        """The environment must have been reset, since some have no spaces until then.

        `agents` are those of another copy of it.
        """
        while type(env) in CHECKING_WRAPPERS:
            env = env.env
        self.env = env
        if len(env.possible_agents) != 2:
            raise Unsuitable(f"{env_name(env)} has {len(env.possible_agents)} agents, and not two")
        self.names = tuple(env.possible_agents)
        self.agents = agents or (AgentSpaces(env, self.names[0]), AgentSpaces(env, self.names[1]))

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def step(self, one: int, two: int) -> Result: ...

    @abstractmethod
    def sights(self) -> Sights: ...

    @abstractmethod
    def legal(self) -> LegalIds:
        """The legal actions of the sights, without reading the rest of them."""

    def drawing(self) -> str:
        """What `render` returns or prints, unless it would paint pixels."""
        raw = self.env.unwrapped
        mode = getattr(raw, "render_mode", None)
        if mode == "rgb_array":
            return ""
        printed, returned = io.StringIO(), None
        # A picture is not worth a finished run, and most environments have none.
        with (
            suppress(Exception),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(printed),
        ):
            texts = {"ansi", "text"}.intersection(metadata(raw).get("render_modes", ()))
            try:
                raw.render_mode = mode or min(texts, default=None)
                returned = self.env.render()
            finally:
                raw.render_mode = mode
        return returned if isinstance(returned, str) else printed.getvalue()


class Parallel(Driver):
    at_once = True

    def begin(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> None:
        """Takes in what a reset returned."""
        self._observations, self._infos = observations, infos or {}
        # The agents that are not done.
        self._movers: tuple[Any, ...] = self.names

    def reset(self, seed: int) -> None:
        self.begin(*self.env.reset(seed=seed))

    def step(self, one: int, two: int) -> Result:
        (first, second), agents = self.names, self.agents
        joint = {first: agents[0].native(one), second: agents[1].native(two)}
        if len(self._movers) == 1:
            joint = {name: joint[name] for name in self._movers}
        return self.follow(self._movers, self.env.step(joint))

    def follow(self, movers: Collection[Any], returned: Any) -> Result:
        """Takes in what a step returned."""
        self._observations, rewards, terminations, truncations, infos = returned
        self._infos = infos or {}
        one, two = rewards.get(self.names[0], 0), rewards.get(self.names[1], 0)
        paid = (float(one), float(two)) if one or two else NOTHING
        ended, late = any(terminations.values()), any(truncations.values())
        done: Collection[Any] = ()
        if ended or late:
            done = [name for name in movers if terminations.get(name) or truncations.get(name)]
        if len(done) < len(movers) and getattr(self.env, "agents", True):
            if done:
                self._movers = tuple(name for name in self._movers if name not in done)
            return paid, CONTINUED
        return paid, TRUNCATED if late and not ended else ENDED

    def sights(self) -> Sights:
        (one, two), (first, second), shown = self.names, self.agents, self._observations
        infos, movers = self._infos, self._movers
        return (
            first.sight(shown[one], infos.get(one)) if one in shown and one in movers else None,
            second.sight(shown[two], infos.get(two)) if two in shown and two in movers else None,
        )

    def legal(self) -> LegalIds:
        (one, two), (first, second), shown = self.names, self.agents, self._observations
        infos, movers = self._infos, self._movers
        return (
            first.legal(shown[one], infos.get(one)) if one in shown and one in movers else (),
            second.legal(shown[two], infos.get(two)) if two in shown and two in movers else (),
        )


class Turns(Driver):
    """An AEC environment, in which one step is one agent's decision."""

    at_once = False
    _over = False

    def reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        # By seat: what it has earned since its last move, and what `last()` would now show it.
        self._owed, self._shown = [0.0, 0.0], [0.0, 0.0]
        self._listed = self._accumulated = self._over = False

    def mover(self) -> int:
        name = self.env.agent_selection
        if self._over:
            # `_deads_step_first` sets the true mover aside, for the agents that are done.
            aside = getattr(self.env.unwrapped, "_skip_agent_selection", None)
            name = name if aside is None else aside
        return 0 if name == self.names[0] else 1

    def step(self, one: int, two: int) -> Result:
        env = self.env
        side = env.agent_selection != self.names[0]
        env.step(self.agents[side].native(two if side else one))
        rewards = NOTHING
        if self._accumulated or any(env._cumulative_rewards.values()) or any(env.rewards.values()):
            rewards = self._rewards(side)
        ended = any(env.terminations.values())
        if not ended and not any(env.truncations.values()) and env.agents:
            return rewards, CONTINUED
        if all(map(self._is_done, env.agents)):
            self._over = True
            return rewards, ENDED if ended or not env.agents else TRUNCATED
        if self._is_done(env.agent_selection):
            # The other agent plays on alone.
            env.step(None)
        return rewards, CONTINUED

    def sights(self) -> Sights:
        env = self.env
        side = self.mover() if self._over else env.agent_selection != self.names[0]
        name = self.names[side]
        sight = self.agents[side].sight(env.observe(name), env.infos.get(name))
        return (None, sight) if side else (sight, None)

    def legal(self) -> LegalIds:
        env, side = self.env, self.mover()
        name = self.names[side]
        legal = self.agents[side].legal(env.observe(name), env.infos.get(name))
        return ((), legal) if side else (legal, ())

    def sight(self, side: int) -> Sight:
        name = self.names[side]
        return self.agents[side].sight(self.env.observe(name), self.env.infos.get(name))

    def glance(self, side: int) -> Sight | None:
        """What an agent observes out of turn, which not every environment can say."""
        try:
            sight = self.sight(side)
            sight.numbers()
        except Exception:
            return None
        return sight

    def _is_done(self, name: Any) -> bool:
        return bool(self.env.terminations.get(name) or self.env.truncations.get(name))

    def _rewards(self, mover: int) -> tuple[float, float]:
        """What `last()` will add for each agent. `rewards` may be stale, or never be set."""
        rewards, totals = self.env.rewards, self.env._cumulative_rewards
        one, two = self.names
        listed = [float(rewards.get(one, 0)), float(rewards.get(two, 0))]
        before, shown = self._shown, [float(totals.get(one, 0)), float(totals.get(two, 0))]
        self._shown, self._owed[mover] = shown, 0.0
        usual = not self._accumulated and shown == listed
        self._listed |= any(listed)
        self._accumulated |= any(shown)
        for side in (0, 1) if self._accumulated and not usual else ():
            # Not every environment starts an agent's total afresh when it moves.
            bases = (self._owed[side], before[side]) if self._listed else ()
            agrees = any(isclose(shown[side], base + listed[side], rel_tol=1e-6) for base in bases)
            if not agrees and self.names[side] in totals:
                listed[side] = shown[side] - self._owed[side]
        self._owed = [self._owed[0] + listed[0], self._owed[1] + listed[1]]
        return listed[0], listed[1]


class Sealed(Turns):
    """An AEC environment whose agents move in pairs, the second without seeing the first's move."""

    at_once = True
    _sights: Sights | None = None

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._sights = None

    def step(self, one: int, two: int) -> Result:
        second = 1 - self.mover()
        before, self._sights = (self._sights or self.sights())[second], None
        early, outcome = super().step(one, two)
        if outcome or self.mover() != second or before is None:
            raise NotSealed
        after = self.sight(second)
        if after is not before and not after.equals(before):
            raise NotSealed
        late, outcome = super().step(one, two)
        return (early[0] + late[0], early[1] + late[1]), outcome

    def sights(self) -> Sights:
        first = self.mover()
        own, other = self.sight(first), self.glance(1 - first)
        self._sights = (other, own) if first else (own, other)
        return self._sights

    def legal(self) -> LegalIds:
        # The next step needs the whole sights, to check that the moves are sealed.
        one, two = self.sights()
        return one.legal if one else (), two.legal if two else ()
