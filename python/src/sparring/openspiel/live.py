"""An OpenSpiel game as one lane's simulator."""

from random import Random

from sparring.openspiel.position import Decision
from sparring.openspiel.rules import CHANCE, TERMINAL, Rules
from sparring.recall import BLANK
from sparring.simulator import CONTINUED, ENDED, TRUNCATED, Outcome, Simulator
from sparring.study.payoffs import NOTHING
from sparring.study.probe import Transition
from sparring.study.watch import Misread, Watch

AUDIT_PERIOD = 64


class OpenSpiel(Decision, Simulator):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, None)
        self.game, self.discount, self.game_note = rules.spec, rules.payoffs.discount, rules.note
        self.seat_names = "player 0", "player 1"
        self.fixed_discount, self.constant_sum = rules.fixed_discount, rules.payoffs.total or 0.0
        self._rng = Random()
        self._watch = Watch(rules.auditor, AUDIT_PERIOD, "start a new run with `--names history`")

    def reset(self, seed: int) -> None:
        self._watch.begin(seed)
        self._rng.seed(seed)
        self.node = self.rules.game.new_initial_state()
        self.steps, self._earned, self._paid = 0, NOTHING, 0.0
        if self.remembers:
            self._recalls, self._observed = (BLANK, BLANK), ["", ""]
            self.look()
        self.roll(self._rng)

    def step(self, one: int, two: int) -> tuple[float, Outcome]:
        if self._watch.active:
            self._watch.add(step := self.record(one, two))
            rewards, outcome = step.rewards, step.outcome
        else:
            rewards, outcome = self._advance(one, two)
        if outcome or rewards is not NOTHING:
            over = outcome == ENDED
            self._paid = self.rules.payoffs.add(self._paid, rewards, self.steps - 1, over)
            if over and self.steps >= self.rules.horizon:
                self._check_horizon(rewards[0])
        return rewards[0], outcome

    def record(self, one: int, two: int) -> Transition:
        first, second = self.legal()
        name = self._view_names() if self.rules.hidden else self.plain_name()
        rewards, outcome = self._advance(one, two)
        move = one, two, *self._events
        return Transition(name, (tuple(first), tuple(second)), move, rewards, outcome)

    def drawing(self) -> str:
        return str(self.node)

    def _view_names(self) -> str:
        return "\0".join(self.view_name(seat) * bool(n) for seat, n in enumerate(self.legal(), 1))

    def _advance(self, one: int, two: int) -> tuple[tuple[float, float], Outcome]:
        self.apply(one, two)
        mover = self.node.current_player()
        self._events: tuple[int, ...] = ()
        if mover == CHANCE:
            self._events = self.roll(self._rng)
            mover = self.node.current_player()
        if mover == TERMINAL:
            outcome = ENDED
        else:
            late = self.rules.truncates and self.steps >= self.rules.horizon
            outcome = TRUNCATED if late else CONTINUED
            if self.rules.pays_at_end:
                return NOTHING, outcome
        # `rewards()` would miss what was paid between two chance events.
        before, self._earned = self._earned, self.node.returns()
        return (self._earned[0] - before[0], self._earned[1] - before[1]), outcome

    def _check_horizon(self, reward: float) -> None:
        rules = self.rules
        if rules.hidden or self.naming.tells_time():
            return
        if reward or not rules.idle_horizon:
            raise Misread(
                f"an episode of {rules.spec} has lasted until its horizon, which play before the "
                "run did not; start a new run with `--time-limit keep`"
            )
