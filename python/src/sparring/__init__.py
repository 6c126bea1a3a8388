"""Solve, learn and play two-player zero-sum games."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from sparring.agent import Bot, play
from sparring.bots import View, from_function, from_policy
from sparring.commands import exploit, match, regret, run, solve
from sparring.errors import (
    Aborted,
    BadInput,
    Error,
    Failed,
    Interrupted,
    Refused,
    Unreachable,
    Unsuitable,
)
from sparring.policy import Policy, load_policy
from sparring.results import Regret, Result, Run, Solution, load_run
from sparring.simulator import Outcome, Position, Simulator
from sparring.views import Finish, Observation, States, Step, Welcome
from sparring.worker import simulate

if TYPE_CHECKING:
    from sparring import gym as gym
    from sparring import openspiel as openspiel
    from sparring import pettingzoo as pettingzoo

__all__ = [
    "Aborted",
    "BadInput",
    "Bot",
    "Error",
    "Failed",
    "Finish",
    "Interrupted",
    "Observation",
    "Outcome",
    "Policy",
    "Position",
    "Refused",
    "Regret",
    "Result",
    "Run",
    "Simulator",
    "Solution",
    "States",
    "Step",
    "Unreachable",
    "Unsuitable",
    "View",
    "Welcome",
    "exploit",
    "from_function",
    "from_policy",
    "load_policy",
    "load_run",
    "match",
    "play",
    "regret",
    "run",
    "simulate",
    "solve",
]


def __getattr__(name: str) -> ModuleType:
    """The modules that need another library are imported when they are first used."""
    if name not in ("gym", "openspiel", "pettingzoo"):
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    try:
        return import_module(f"sparring.{name}")
    except ModuleNotFoundError as error:
        error.add_note(f"Try pip install 'sparring[{name}]'.")
        raise
