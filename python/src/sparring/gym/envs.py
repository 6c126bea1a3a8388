"""A seat in Gymnasium's terms."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from sparring.gym.driver import KEY_BITS, Turn, Views
from sparring.gym.seat import Seat
from sparring.results import Run
from sparring.views import Welcome

Features = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]


class _Lanes:
    """What both kinds of environment share. A lane whose episode is over shows that episode's
    end, while the first turn of its next one waits for a reset."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        # A new copy at each step, whose features go to the user.
        self._shown: Views | None = None
        self._over = np.zeros(seat.lanes, bool)

    @property
    def match(self) -> Welcome:
        """The game, with its discount and the names of its actions."""
        return self._seat.session.match

    @property
    def folder(self) -> Path:
        """That of the current run."""
        return self._seat.session.folder

    @property
    def run(self) -> Run:
        """The latest run that was closed, with its regret."""
        return self._seat.run

    def _spaces(self) -> tuple[Space[Any], Space[Any]]:
        # A game does not state the range of its features.
        largest, width = float(np.finfo(np.float32).max), self.match.features or KEY_BITS
        return Box(-largest, largest, (width,), np.float32), Discrete(len(self.match.actions))

    def _views(self) -> Views:
        if self._shown is None:
            raise ResetNeeded("call `reset` first: at the start, and after a step that failed")
        return self._shown

    def _reset(self, seed: int | None, lanes: Flags) -> Views:
        shown, self._shown = self._shown, None
        if shown is None or seed is not None:
            shown, lanes, self._over = None, np.ones_like(lanes), np.zeros_like(lanes)
        now = self._seat.reset(seed, abandon=lanes & ~self._over).now
        self._over &= ~lanes
        self._shown = now.overlaid(shown or now, self._over)
        return self._shown

    def _step(self, actions: ArrayLike, rng: np.random.Generator) -> tuple[Turn, Flags]:
        """Plays the lanes that are not over, and resets those that are. Also gives the illegal."""
        checked, illegal = self._seat.check(actions, self._views().legal, self._over, rng)
        # If this is interrupted, only a reset can tell where the lanes are.
        self._shown = None
        turn = self._seat.step(checked)
        self._over = turn.terminated | turn.truncated
        self._shown = turn.now.overlaid(turn.final, self._over)
        return turn, illegal


class Env(_Lanes, gymnasium.Env[Features, np.int64]):
    """One seat of one copy of a game."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.observation_space, self.action_space = self._spaces()

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Features, Info]:
        """With a seed, it begins a new run, and a built-in opponent begins anew too."""
        super().reset(seed=seed)
        return self._observe(self._reset(seed, np.ones(1, bool)))

    def step(self, action: np.int64 | int) -> tuple[Features, float, bool, bool, Info]:
        if self._over[0]:
            raise ResetNeeded("the episode is over; call `reset`")
        turn, illegal = self._step(np.ravel(action), self.np_random)
        features, info = self._observe(self._views())
        info["illegal_action"] = bool(illegal[0])
        ends = bool(turn.terminated[0]), bool(turn.truncated[0])
        return features, float(turn.reward[0]), *ends, info

    def action_masks(self) -> Flags:
        """Which actions are legal."""
        return np.array(self._views().legal[0])

    def close(self) -> None:
        """Ends the run, and writes its regret and its report."""
        self._seat.close()

    def _observe(self, views: Views) -> tuple[Features, Info]:
        info = {"action_mask": views.legal[0].astype(np.int8), "state": int(views.state[0])}
        return views.features[0], info


class VectorEnv(_Lanes, gymnasium.vector.VectorEnv[Features, ArrayLike, NDArray[Any]]):
    """One seat of many copies of a game."""

    def __init__(self, seat: Seat, autoreset_mode: AutoresetMode) -> None:
        super().__init__(seat)
        self.num_envs, self.metadata = seat.lanes, {"autoreset_mode": autoreset_mode}
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Features, Info]:
        """One seed serves all. It begins a new run, and a built-in opponent begins anew too."""
        super().reset(seed=seed)
        lanes = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        if lanes.shape != (self.num_envs,) or (seed is not None and not lanes.all()):
            raise ValueError("`reset_mask` has a flag for each environment, and a seed resets all")
        self.closed = False
        return self._observe(self._reset(seed, lanes))

    def step(self, actions: ArrayLike) -> tuple[Features, NDArray[np.float64], Flags, Flags, Info]:
        mode = self.metadata["autoreset_mode"]
        if mode is AutoresetMode.DISABLED and self._over.any():
            raise ResetNeeded(f"the episode of environment {self._over.argmax()} is over")
        turn, illegal = self._step(actions, self.np_random)
        extra: Info = {"illegal_action": illegal, "_illegal_action": np.ones_like(illegal)}
        if mode is AutoresetMode.SAME_STEP and self._over.any():
            extra |= self._final(turn.final)
            self._over = np.zeros_like(self._over)
            self._shown = turn.now.overlaid(turn.final, self._over)
        features, info = self._observe(self._views())
        return features, turn.reward, turn.terminated, turn.truncated, info | extra

    def action_masks(self) -> Flags:
        """Which actions are legal, by environment."""
        return self._views().legal.copy()

    def close_extras(self, **kwargs: Any) -> None:
        """Ends the run, and writes its regret and its report."""
        self._seat.close()

    def _observe(self, views: Views) -> tuple[Features, Info]:
        return views.features, self._info(views, np.ones(self.num_envs, bool))

    def _info(self, views: Views, present: Flags) -> Info:
        return {
            "action_mask": views.legal.astype(np.int8),
            "_action_mask": present.copy(),
            "state": views.state.copy(),
            "_state": present.copy(),
        }

    def _final(self, views: Views) -> Info:
        over, features = self._over, np.full(self.num_envs, None, object)
        features[over] = np.fromiter(views.features[over], object)
        return {
            "final_obs": features,
            "_final_obs": over.copy(),
            "final_info": self._info(views, over),
            "_final_info": over.copy(),
        }
