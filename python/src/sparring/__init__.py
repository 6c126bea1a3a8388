"""Play two-player zero-sum Markov games at a `sparring` server."""

from sparring.agent import Bot, play
from sparring.connection import Aborted, Error, Refused, Unreachable
from sparring.views import Finish, Observation, States, Step, Welcome

__all__ = [
    "Aborted",
    "Bot",
    "Error",
    "Finish",
    "Observation",
    "Refused",
    "States",
    "Step",
    "Unreachable",
    "Welcome",
    "play",
]
