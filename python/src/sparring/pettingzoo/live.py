"""A PettingZoo environment as one lane's simulator."""

from typing import Any, Self

from sparring.pettingzoo.agents import AgentSpaces
from sparring.pettingzoo.drivers import env_name
from sparring.pettingzoo.position import Decision
from sparring.pettingzoo.reading import Options, read
from sparring.pettingzoo.rules import Rules
from sparring.simulator import TRUNCATED, Outcome, Simulator
from sparring.study.payoffs import NOTHING
from sparring.study.watch import Watch

# A board game without chance has shown the probe most of its nature, and its speed matters most.
BOARD_AUDIT_PERIOD = 32
AUDIT_PERIOD = 4
WAY_OUT = (
    "start a new run with `--information hidden`, or with `--information perfect` if chance alone "
    "is the cause"
)


class PettingZoo(Decision, Simulator):
    """The environment is probed at its first reset, unless another lane's was."""

    def __init__(self, env: Any, options: Options) -> None:
        self._env, self._options = env, options
        self._ready, self._unplayed = False, True
        self.game = env_name(env)

    def share_setup(self, first: Self) -> None:
        self._prepare(first.rules, first.driver.agents)

    def _prepare(self, rules: Rules, agents: tuple[AgentSpaces, AgentSpaces] | None = None) -> None:
        self._env.reset(seed=0)
        super().__init__(rules, rules.driver(self._env, agents))
        self.discount, self.game_note = rules.payoffs.discount, rules.note
        self.fixed_discount, self.constant_sum = rules.fixed_discount, rules.payoffs.total or 0.0
        self.seat_names = [str(name) for name in self.driver.names]
        board = not (self.driver.at_once or rules.chance)
        self._watch = Watch(rules.auditor, BOARD_AUDIT_PERIOD if board else AUDIT_PERIOD, WAY_OUT)
        self._ready = True

    def reset(self, seed: int) -> None:
        if not self._ready:
            self._prepare(read(self._env, self._options))
        if self._unplayed and seed % 2:
            # If the first mover alternates from reset to reset, the lanes must not be in step.
            self.driver.reset(seed)
        self._unplayed = False
        self._watch.begin(seed)
        self.driver.reset(seed)
        self._paid = 0.0
        self.begin()

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        steps = self.steps
        if self._watch.active:
            self._watch.add(step := self.record(one, two))
            rewards, outcome = step.rewards, step.outcome
        else:
            rewards, outcome = self.driver.step(one, two)
            if not outcome:
                self.moved(one, two)
        if not outcome and rewards is NOTHING:
            return 0.0, outcome
        return rewards[0], self._settle(one, two, steps, rewards, outcome)

    def skim(self, one: int, two: int) -> Outcome:
        if self.remembers or self._watch.active:
            return self.step(one, two)[1]
        steps = self.steps
        rewards, outcome = self.driver.step(one, two)
        if not outcome:
            self.passed()
        if not outcome and rewards is NOTHING:
            return outcome
        return self._settle(one, two, steps, rewards, outcome)

    def _settle(
        self, one: int, two: int, steps: int, rewards: tuple[float, float], outcome: Outcome
    ) -> Outcome:
        """Checks the rewards of the step that followed so many `steps`, and reads a time limit."""
        self._paid = self.rules.payoffs.add(self._paid, rewards, steps, bool(outcome))
        return self.at_time_limit(one, two) if outcome == TRUNCATED else outcome

    def drawing(self) -> str:
        return self.driver.drawing()
