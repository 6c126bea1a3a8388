"""The user's seat in a run, and the life of that run."""

import secrets
import warnings
import weakref
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread, current_thread, main_thread
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.binary import Command
from sparring.bots import draw
from sparring.errors import BadInput, Error, Failed
from sparring.gym.driver import Actions, Turn, TurnDriver
from sparring.gym.folders import Folders, remove_if_empty, remove_run
from sparring.host import Host
from sparring.results import Run
from sparring.simulator import ABANDON, HOLD
from sparring.specs import Agent, Game, Specs, display_name

# The user's loop decides when the run ends, and may pause for as long as it likes.
ENDLESS = {"steps": "1e15", "deadline": "10years"}
# A run that a new seed replaces before this many steps was only a check, and leaves no folder.
LEAST_KEPT = 1000

T = TypeVar("T")


class Session:
    """One run, of which one seat is played from here."""

    def __init__(self, seat: "Seat", seed: int, folder: Path) -> None:
        self.seed, self.folder, self.steps = seed, folder, 0
        self._driver = TurnDriver(seat.max_episode_steps)
        with ExitStack() as cleanup:
            cleanup.callback(remove_if_empty, folder)
            cleanup.callback((host := Host()).close)
            specs, options = Specs(host), dict(seat.options)
            (config := host.directory / "regret.toml").write_text(f"regret = {seat.number}")
            options |= {
                f"p{seat.number}": specs.agent(self._driver),
                f"p{3 - seat.number}": specs.agent(seat.opponent),
                "config": config,
                "lanes": seat.lanes,
                "in_process": True,
                "seed": seed,
                "out": folder,
            }
            game = specs.game(seat.game, options)
            self._command = Command("run", [game], options | ENDLESS, host, quiet=True)
            cleanup.callback(self.discard)
            self.match = self._await(self._driver.match)
            cleanup.pop_all()

    @property
    def is_over(self) -> bool:
        return self._command.is_over

    def play(self, actions: Actions) -> Turn:
        self._driver.orders.put((actions, answer := Future[Turn]()))
        return self._await(answer)

    def _await(self, answer: Future[T]) -> T:
        either: list[Future[Any]] = [answer, self._command.exited]
        wait(either, return_when=FIRST_COMPLETED)
        if answer.done():
            return answer.result()
        self._driver.orders.put(None)
        try:
            self._command.result()
        finally:
            if not self.steps:
                self.discard()
        raise Failed("the run has ended")

    def finish(self) -> Run | None:
        """None if nothing was played, or if its failure has been raised already."""
        if self.is_over:
            return None
        if not self.steps:
            self.discard()
            return None
        self._driver.orders.put(None)
        return Run(self._command.result())

    def discard(self) -> None:
        self._driver.orders.put(None)
        self._command.kill()
        # Before the welcome, a run in that folder could be someone else's.
        if self._driver.match.done():
            remove_run(self.folder)


class Seat:
    """A seed fixes a whole run, the opponent's learning included. So a seed begins a new one."""

    def __init__(
        self,
        game: Game,
        opponent: Agent,
        number: int,
        lanes: int,
        max_episode_steps: int | None,
        illegal: str,
        options: dict[str, Any],
    ) -> None:
        if number not in (1, 2):
            raise BadInput(f"a seat is 1 or 2, not {number!r}")
        if max_episode_steps is not None and max_episode_steps < 1:
            raise BadInput(f"`max_episode_steps` is at least 1, not {max_episode_steps}")
        if illegal not in ("random", "raise"):
            raise BadInput(f"`illegal` is 'random' or 'raise', and not {illegal!r}")
        if own := options.keys() & {*ENDLESS, "lanes", "p1", "p2", "config", "resume"}:
            raise BadInput(f"an environment has no option `{min(own)}`")
        self.game, self.opponent, self.number, self.lanes = game, opponent, number, lanes
        self.max_episode_steps, self._illegal, self.options = max_episode_steps, illegal, options
        self._folders = Folders(display_name(game), options.get("out"))
        self._warned = False
        self._run: Run | None = None
        self._open(options.get("seed"))

    def _open(self, seed: int | None) -> None:
        seed = secrets.randbits(32) if seed is None else seed
        self.session = Session(self, seed, self._folders.next())
        self._finalizer = weakref.finalize(self, finish_unattended, self.session)
        self._unplayed = True

    def reset(self, seed: int | None, abandon: NDArray[np.bool_]) -> Turn:
        """Brings every lane to a turn, after dropping the episodes of those to `abandon`."""
        if self.session.is_over:
            self._finalizer.detach()
            self._open(seed)
        elif seed is not None and not (self._unplayed and seed == self.session.seed):
            if self.session.steps < LEAST_KEPT:
                self._finalizer.detach()
                self.session.discard()
            else:
                self.close()
            self._open(seed)
        actions = np.full(self.lanes, HOLD, np.uint16)
        if not self._unplayed:
            actions[abandon] = ABANDON
        self._unplayed = False
        return self.session.play(actions)

    def check(
        self,
        given: ArrayLike,
        legal: NDArray[np.bool_],
        held: NDArray[np.bool_],
        rng: np.random.Generator,
    ) -> tuple[Actions, NDArray[np.bool_]]:
        """The actions to play in the lanes that are not `held`, and which were illegal."""
        if self.session.is_over:
            raise Failed("the environment is closed; `reset` begins a new run")
        given, actions = np.asarray(given), legal.shape[1]
        if given.shape != held.shape or given.dtype.kind not in "iu":
            raise ValueError(
                f"each of {len(held)} environments takes one integer, not {given!r:.100}"
            )
        given = np.where(held, 0, given.astype(np.int64))
        if given.min() < 0 or given.max() >= actions:
            wrong = given[(given < 0) | (given >= actions)][0]
            raise ValueError(f"the actions are 0 to {actions - 1}, and not {wrong}")
        illegal = ~(legal.ravel()[np.arange(0, legal.size, actions) + given] | held)
        if illegal.any():
            self._object(int(given[illegal][0]), int(illegal.argmax()), legal)
            given[illegal] = draw(legal[illegal], rng)
        return np.where(held, HOLD, given.astype(np.uint16)), illegal

    def step(self, actions: Actions) -> Turn:
        self.session.steps += int(np.count_nonzero(actions != HOLD))
        return self.session.play(actions)

    def _object(self, action: int, lane: int, legal: NDArray[np.bool_]) -> None:
        message = (
            f"action {action} ({self.session.match.actions[action]!r}) is illegal in environment "
            f"{lane}, where `action_masks()` allows {np.flatnonzero(legal[lane]).tolist()}"
        )
        if self._illegal == "raise":
            raise ValueError(message)
        if not self._warned:
            self._warned = True
            warnings.warn(f"{message}; such actions are replaced at random", stacklevel=5)

    def close(self) -> None:
        if self._finalizer.detach():
            self._run = self.session.finish()

    @property
    def run(self) -> Run:
        if self._run is None:
            raise Failed("an environment has a run once it has been played and closed")
        return self._run


def finish_unattended(session: Session) -> None:
    """For an environment that was never closed."""
    if current_thread() is not main_thread():
        # The garbage collector may have struck on a thread that the run needs.
        Thread(target=session.finish).start()
        return
    with suppress(Error):
        session.finish()
