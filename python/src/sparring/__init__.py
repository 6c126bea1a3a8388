"""Play or simulate two-player zero-sum games at a `sparring` server."""

from sparring.agent import Bot, play
from sparring.errors import Aborted, Error, Interrupted, Refused, Unreachable, Unsuitable
from sparring.policy import Policy, load_policy
from sparring.simulator import Outcome, Position, Simulator
from sparring.views import Finish, Observation, States, Step, Welcome
from sparring.worker import simulate

__all__ = [
    "Aborted",
    "Bot",
    "Error",
    "Finish",
    "Interrupted",
    "Observation",
    "Outcome",
    "Policy",
    "Position",
    "Refused",
    "Simulator",
    "States",
    "Step",
    "Unreachable",
    "Unsuitable",
    "Welcome",
    "load_policy",
    "play",
    "simulate",
]
