#!/usr/bin/env python3
"""Trains two of OpenSpiel's learners against each other on `markov_soccer`, for performance.py.

At each budget it writes their policies as files for the game that the `sparring` package exports,
and prints a line of JSON. Only the CPU time of the training loop counts: not imports, not set-up
and not the writing. The discount is 0.9, and the rest is as in OpenSpiel's own examples.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import tabular_qlearner

from sparring import openspiel

GAME, DISCOUNT = "markov_soccer", 0.9
# The clock is read once in so many steps, so that reading it costs nothing.
STRIDE = 100


def q_learners(environment: Any) -> list[Any]:
    actions = environment.action_spec()["num_actions"]
    return [tabular_qlearner.QLearner(p, actions, discount_factor=DISCOUNT) for p in (0, 1)]


def nfsp_learners(environment: Any) -> list[Any]:
    import torch
    from open_spiel.python.pytorch import nfsp

    torch.set_num_threads(1)
    size = environment.observation_spec()["info_state"][0]
    actions = environment.action_spec()["num_actions"]
    settings = {"replay_buffer_capacity": 200_000, "discount_factor": DISCOUNT}
    return [nfsp.NFSP(p, size, actions, [128], 2_000_000, 0.1, seed=p, **settings) for p in (0, 1)]


LEARNERS = {"q-learning": q_learners, "nfsp": nfsp_learners}


def train(environment: Any, agents: list[Any]) -> Iterator[None]:
    """Yields after each step."""
    while True:
        now = environment.reset()
        while not now.last():
            now = environment.step([agent.step(now).action for agent in agents])
            yield
        for agent in agents:
            agent.step(now)


def settle(state: Any) -> list[Any]:
    """The decisions and ends that chance leads to."""
    if not state.is_chance_node():
        return [state]
    return [leaf for event, _ in state.chance_outcomes() for leaf in settle(state.child(event))]


def decisions(game: Any) -> dict[str, Any]:
    """Every state of the game, by the name that it has in the exported file."""
    found: dict[str, Any] = {}
    frontier = [game.new_initial_state()]
    while frontier:
        for state in settle(frontier.pop(0)):
            if state.is_terminal() or (name := openspiel.view(state).state()) in found:
                continue
            found[name] = state
            for one in state.legal_actions(0):
                for two in state.legal_actions(1):
                    frontier.append(state.clone())
                    frontier[-1].apply_actions([one, two])
    return found


def result(agent: Any, state: Any) -> dict[str, float]:
    """The greedy policy of a Q-learner, and the average policy of NFSP."""
    observations = {
        "info_state": [state.observation_tensor(p) for p in (0, 1)],
        "legal_actions": [state.legal_actions(p) for p in (0, 1)],
        "current_player": state.current_player(),
    }
    now = rl_environment.TimeStep(observations, None, None, rl_environment.StepType.FIRST)
    if hasattr(agent, "temp_mode_as"):
        with agent.temp_mode_as(type(agent.mode).AVERAGE_POLICY):
            probabilities = agent.step(now, is_evaluation=True).probs
    else:
        probabilities = agent.step(now, is_evaluation=True).probs
    return {str(action): float(p) for action, p in enumerate(probabilities)}


@contextmanager
def draws_undone() -> Iterator[None]:
    """An agent draws an action when asked for its policy, which must not change its training."""
    state = np.random.get_state()  # noqa: NPY002
    yield
    np.random.set_state(state)  # noqa: NPY002


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learner", choices=LEARNERS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cpu", type=float, nargs="*", default=[], help="budgets in CPU-seconds")
    parser.add_argument("--steps", type=int, nargs="*", default=[], help="budgets in steps")
    options = parser.parse_args()
    budgets = [("cpu", cpu) for cpu in options.cpu] + [("steps", n) for n in options.steps]

    np.random.seed(0)  # noqa: NPY002 (OpenSpiel's agents draw from the global generator)
    environment = rl_environment.Environment(GAME)
    environment.seed(0)
    agents, states = LEARNERS[options.learner](environment), decisions(environment.game)
    steps, spent = train(environment, agents), {"cpu": 0.0, "steps": 0.0}
    while budgets:
        began = time.process_time()
        for _ in range(STRIDE):
            next(steps)
        spent = {
            "cpu": spent["cpu"] + time.process_time() - began,
            "steps": spent["steps"] + STRIDE,
        }
        for unit, budget in [(unit, budget) for unit, budget in budgets if spent[unit] >= budget]:
            budgets.remove((unit, budget))
            paths = [options.out / f"{options.learner}-{unit}-{budget}-{n}.json" for n in (1, 2)]
            for seat, (agent, path) in enumerate(zip(agents, paths, strict=True), 1):
                with draws_undone():
                    policy = {name: result(agent, state) for name, state in states.items()}
                path.write_text(json.dumps({"version": 1, "seat": seat, "policy": policy}))
            line = {"unit": unit, "budget": budget, **spent, "policies": list(map(str, paths))}
            print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
