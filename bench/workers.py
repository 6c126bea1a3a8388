#!/usr/bin/env python3
"""Measures how much of a game's own speed is left in a live run.

    cargo build --release && pip install './python[pettingzoo,openspiel]'
    python3 bench/workers.py

"Alone" is the library's own loop: it observes, draws a legal action with Python's `random`, and
steps. "Live" is the run's steps per CPU-second of all its processes, start-up and probe included.
The game also makes steps that a run does not count, for exploring starts. "Every step" is the same
ratio with those counted too.

`--scaling` measures instead how a slow simulator's speed grows with the number of workers. That
simulator sleeps in each step, so the figures do not depend on the number of cores.
"""

import os
import random
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import Word, count, heading, measure, parser, row, scratch

import sparring

AS_WORKER = "--as-worker"
SLEEP = 0.001
SLEEPY_STEPS = 10_240
SECONDS_ALONE = 1
GAMES = {
    "environments:BoardChase": "parallel, `Dict` with a mask",
    "environments:Chase": "parallel, `Dict`",
    "environments:Nim": "AEC, `Dict` with a mask",
    "environments:BoxChase": "parallel, `Box`",
    "environments:TupleChase": "parallel, `Tuple`",
    "environments:DiscreteNim": "AEC, `Discrete`",
    "tictactoe_v3": "AEC, `Box` with a mask",
    "connect_four_v3": "AEC, `Box` with a mask",
    "markov_soccer": "OpenSpiel",
}


class Walk(sparring.Simulator):
    """Matching pennies moves a token along a line, until it falls off an end."""

    game, discount = "walk", 0.9
    actions = (("heads", "tails"), ("heads", "tails"))

    def reset(self, seed: int) -> None:
        self.place = random.Random(seed).randint(-1, 1)

    def state(self) -> str:
        return str(self.place)

    def step(self, one: int, two: int) -> tuple[float, sparring.Outcome]:
        time.sleep(SLEEP)
        self.place += 1 if one == two else -1
        if abs(self.place) < 5:
            return 0, sparring.Outcome.CONTINUED
        return self.place / 5, sparring.Outcome.ENDED


def is_pettingzoo(game: str) -> bool:
    return ":" in game or "_v" in game


def simulator(game: str) -> sparring.Simulator:
    if game == Walk.game:
        return Walk()
    if is_pettingzoo(game):
        return sparring.pettingzoo.simulator(sparring.pettingzoo.registered(game))
    return sparring.openspiel.simulator(game)


def work(game: str, tally: Path) -> None:
    """The worker's process, which leaves in a file its CPU time and the steps of its lanes."""
    steps = 0

    def counted() -> sparring.Simulator:
        made = simulator(game)
        step, skim = made.step, made.skim

        def counting_step(one: int, two: int) -> tuple[float, sparring.Outcome]:
            nonlocal steps
            steps += 1
            return step(one, two)

        def counting_skim(one: int, two: int) -> sparring.Outcome:
            nonlocal steps
            # It may call `step`, which must not count again.
            after, outcome = steps + 1, skim(one, two)
            steps = after
            return outcome

        made.step, made.skim = counting_step, counting_skim  # type: ignore[method-assign]
        return made

    sparring.simulate(counted)
    tally.write_text(f"{time.process_time()} {steps}")


def worker(game: str, folder: Path) -> str:
    return "exec:" + shlex.join([sys.executable, __file__, AS_WORKER, game, str(folder / "tally")])


def episodes_of(game: str) -> Callable[[], int]:
    """A function that plays one episode in the library's own loop, and gives its steps."""
    if is_pettingzoo(game):
        env = sparring.pettingzoo.registered(game)
        play = turns if hasattr(env, "agent_iter") else joint_moves
        return lambda: play(env)
    import pyspiel

    loaded = pyspiel.load_game(game)
    return lambda: decisions(loaded.new_initial_state())


def draw(masked: dict[str, Any]) -> int:
    return int(random.choice(masked["action_mask"].nonzero()[0]))


def turns(env: Any) -> int:
    env.reset()
    steps = 0
    while True:
        observation, _, terminated, truncated, info = env.last()
        if terminated or truncated:
            return steps
        env.step(draw(info or observation))
        steps += 1


def joint_moves(env: Any) -> int:
    observations, _ = env.reset()
    steps, actions = 0, range(env.action_space(env.agents[0]).n)
    masked = isinstance(first := observations[env.agents[0]], dict) and "action_mask" in first
    while env.agents:
        joint = {
            agent: draw(observations[agent]) if masked else random.choice(actions)
            for agent in env.agents
        }
        observations = env.step(joint)[0]
        steps += 1
    return steps


def decisions(state: Any) -> int:
    steps = 0
    while not state.is_terminal():
        if state.is_chance_node():
            events, odds = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(random.choices(events, odds)[0])
            continue
        state.observation_tensor(0)
        if state.is_simultaneous_node():
            state.apply_actions([random.choice(state.legal_actions(player)) for player in (0, 1)])
        else:
            state.apply_action(random.choice(state.legal_actions()))
        steps += 1
    return steps


def alone(game: str) -> float:
    play, steps, began = episodes_of(game), 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS_ALONE:
        steps += sum(play() for _ in range(20))
    return steps / spent


def live(binary: Path, game: str, *options: Word) -> tuple[list[float], float]:
    """The CPU-seconds of the worker, the server and the players, and all the game's steps."""
    with scratch() as folder:
        words = binary, "run", worker(game, folder), *options, "--out", folder / "run"
        with subprocess.Popen(
            list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            # Until a process is reaped, Linux keeps its own time apart from its children's.
            os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
            ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        if server.returncode:
            sys.exit(f"{shlex.join(map(str, words))} failed")
        own, children = (
            sum(map(int, t)) / os.sysconf("SC_CLK_TCK") for t in (ticks[:2], ticks[2:])
        )
        working, steps = map(float, (folder / "tally").read_text().split())
        return [working, own, children - working], steps


def overhead(binary: Path, games: list[str], steps: int, options: list[str]) -> None:
    ratios = "live ÷ alone", "every step"
    heading("game", "kind", "alone", "live", *ratios, "worker", "server", "players")
    for game in games:
        before = alone(game)
        seconds, every = live(binary, game, "--steps", steps, *options)
        own, speed = (before + alone(game)) / 2, steps / sum(seconds)
        shares = (f"{part / sum(seconds):.0%}" for part in seconds)
        name = f"`{game.rpartition(':')[2]}`"
        kept = f"{speed / own:.0%}", f"{every / sum(seconds) / own:.0%}"
        row(name, GAMES.get(game, ""), count(own), count(speed), *kept, *shares)


def scaling(binary: Path) -> None:
    def play(workers: int) -> tuple[float, bytes]:
        """The steps per second, and the policy that was learned."""
        with scratch() as folder:
            game, out = worker(Walk.game, folder), folder / "run"
            options = "--workers", workers, "--steps", SLEEPY_STEPS, "--estimate-steps", 0
            summary = measure(binary, "run", game, *options, "--out", out, "--json").json
            return summary["steps"] / summary["seconds"], (out / "policy-1.json").read_bytes()

    results = {workers: play(workers) for workers in (1, 2, 4, 8)}
    first_rate, first_policy = results[1]
    heading("workers", "steps per second", "ratio", "same result")
    for workers, (rate, policy) in results.items():
        row(workers, f"{rate:.0f}", f"{rate / first_rate:.2f}", policy == first_policy)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("games", nargs="*", default=list(GAMES))
    arguments.add_argument("--steps", type=int, default=300_000)
    arguments.add_argument("--players", default="fsp", help="the agent in both seats")
    arguments.add_argument(
        "--estimate",
        action="store_true",
        help="keep the scores and the estimate of NashConv, whose steps the run does not count",
    )
    arguments.add_argument("--scaling", action="store_true")
    given = arguments.parse_args()
    if given.scaling:
        return scaling(given.binary)
    options = ["--p1", given.players, "--p2", given.players]
    options += [] if given.estimate else ["--estimate-steps=0"]
    overhead(given.binary, given.games, given.steps, options)


if __name__ == "__main__":
    if AS_WORKER in sys.argv:
        work(sys.argv[2], Path(sys.argv[3]))
    else:
        main()
