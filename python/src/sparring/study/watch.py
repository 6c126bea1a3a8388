"""Goes on checking, during a run, what the probe found before it."""

from sparring.errors import Unsuitable
from sparring.study.audit import Auditor
from sparring.study.probe import LONGEST_EPISODE, Episode, Transition

# An auditor that has checked n times so many steps without a fault is given one episode in n.
EVIDENCE_STEPS = 1024
LONGEST_PERIOD = 64


class Misread(Unsuitable):
    """Play has shown that the game is not what the probe took it for."""


class Watch:
    """Audits one lane's episodes: one in `period` at first, and fewer as the evidence grows."""

    def __init__(self, auditor: Auditor | None, period: int, way_out: str) -> None:
        self._auditor, self._period, self._way_out = auditor, period, way_out
        self._episode = Episode()
        self.active = False

    def begin(self, seed: int) -> None:
        if self.active:
            self._audit()
        if self._auditor:
            period = max(self._period, self._auditor.steps // EVIDENCE_STEPS)
            self.active = seed % min(period, LONGEST_PERIOD) == 0

    def add(self, step: Transition) -> None:
        self._episode.append(step)
        if step.outcome or len(self._episode) == LONGEST_EPISODE:
            self._audit()

    def _audit(self) -> None:
        episode, self._episode, self.active = self._episode, [], False
        if episode and self._auditor and (fault := self._auditor.fault(episode)):
            raise Misread(f"{fault}, which play before the run did not show; {self._way_out}")
