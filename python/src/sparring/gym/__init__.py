"""One seat of any game, against any agent, as a Gymnasium environment.

Both functions take the options of `sparring run`, such as `seed`, `out` and `discount`.
"""

from typing import Any, Literal

from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from sparring.gym.envs import Env, VectorEnv
from sparring.gym.seat import Seat
from sparring.specs import Agent, Game

__all__ = ["Env", "VectorEnv", "make", "make_vec"]


def make(
    game: Game,
    opponent: Agent = "fsp",
    seat: int = 1,
    *,
    max_episode_steps: int | None = None,
    illegal: Literal["random", "raise"] = "random",
    **options: Any,
) -> Env:
    """One copy of the game. Once it is closed, its `run` has the regret of whoever played it."""
    env = Env(Seat(game, opponent, seat, 1, max_episode_steps, illegal, options))
    given = {"opponent": opponent, "seat": seat, "max_episode_steps": max_episode_steps}
    kwargs = {"game": game, **given, "illegal": illegal, **options, "out": None}
    env.spec = EnvSpec("sparring/Game-v0", "sparring.gym:make", kwargs=kwargs)
    return env


def make_vec(
    game: Game,
    opponent: Agent = "fsp",
    seat: int = 1,
    *,
    num_envs: int = 1,
    max_episode_steps: int | None = None,
    illegal: Literal["random", "raise"] = "random",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> VectorEnv:
    """Many copies of the game. One opponent plays them all, and learns from them all."""
    mode = AutoresetMode(autoreset_mode)
    return VectorEnv(
        Seat(game, opponent, seat, num_envs, max_episode_steps, illegal, options), mode
    )
