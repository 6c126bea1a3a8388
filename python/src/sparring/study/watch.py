"""Goes on checking, during a run, what the probe found before it."""

from sparring.errors import Unsuitable
from sparring.study.audit import Auditor
from sparring.study.probe import LONGEST_EPISODE, Episode, Transition

# Once an auditor has seen so many steps without a fault, few episodes are audited.
CONVINCING_STEPS, SPARSE_PERIOD = 50_000, 32


class Misread(Unsuitable):
    """Play has shown that the game is not what the probe took it for."""


class Watch:
    """Audits one lane's episodes: one in `period` at most, since that takes time."""

    def __init__(self, auditor: Auditor | None, period: int, way_out: str) -> None:
        self._auditor, self._period, self._way_out = auditor, period, way_out
        self._episode = Episode()
        self.active = False

    def begin(self, seed: int) -> None:
        if self.active:
            self._audit()
        if self._auditor and seed % self._period == 0:
            self.active = self._auditor.steps < CONVINCING_STEPS or seed % SPARSE_PERIOD == 0

    def add(self, step: Transition) -> None:
        self._episode.append(step)
        if step.outcome or len(self._episode) == LONGEST_EPISODE:
            self._audit()

    def _audit(self) -> None:
        episode, self._episode, self.active = self._episode, [], False
        if episode and self._auditor and (fault := self._auditor.fault(episode)):
            raise Misread(f"{fault}, which play before the run did not show; {self._way_out}")
