"""Steps per second of a vector environment on a built-in game, and of that game in PettingZoo.

The target is a ratio of at least 50. On both sides a step is one move of the user's, with the
opponent's answer and the next observation and mask. Both seats play uniformly, but the user's time
to choose is not counted. Steps that only reset an environment are not counted either.

    cargo build --release && pip install './python[gym,pettingzoo]' && python3 bench/vector_env.py
"""

import os
import statistics
import time

import common
import numpy as np
import pettingzoo

import sparring

TARGET = 50
GAMES = {"tic-tac-toe": "classic/tictactoe-v3", "connect-four": "classic/connect_four-v3"}


def in_pettingzoo(name: str, seconds: float) -> float:
    env, rng, steps, spent = pettingzoo.make("aec", name), np.random.default_rng(0), 0, 0.0
    while spent < seconds:
        began = time.perf_counter()
        env.reset()
        while not (last := env.last())[2]:
            spent += time.perf_counter() - began
            action = rng.choice(np.flatnonzero(last[0]["action_mask"]))
            steps += env.agent_selection == env.possible_agents[0]
            began = time.perf_counter()
            env.step(action)
        spent += time.perf_counter() - began
    return steps / spent


def in_sparring(game: str, opponent: str, num_envs: int, seconds: float) -> float:
    rng, steps, spent = np.random.default_rng(0), 0, 0.0
    with common.scratch() as folder:
        envs = sparring.gym.make_vec(game, opponent, num_envs=num_envs, out=folder)
        (_, info), over = envs.reset(), np.zeros(num_envs, bool)
        while spent < seconds:
            actions = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
            steps += int(np.count_nonzero(~over))
            began = time.perf_counter()
            _, _, terminated, truncated, info = envs.step(actions)
            spent += time.perf_counter() - began
            over = terminated | truncated
        envs.close()
    return steps / spent


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--opponent", default="uniform")
    parser.add_argument("--num-envs", type=int, nargs="+", default=[1, 64, 256, 1024, 4096])
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ["SPARRING_BIN"] = str(options.binary)
    common.heading("game", "`num_envs`", "steps/s", "PettingZoo, steps/s", "ratio")
    for game, name in GAMES.items():
        for num_envs in options.num_envs:
            pairs = [
                (
                    in_sparring(game, options.opponent, num_envs, options.seconds),
                    in_pettingzoo(name, options.seconds),
                )
                for _ in range(options.repeats)
            ]
            speeds = [common.count(statistics.median(side)) for side in zip(*pairs, strict=True)]
            ratio = statistics.median(own / other for own, other in pairs)
            common.row(f"`{game}`", num_envs, *speeds, f"{ratio:.3g}")
    print(f"\nThe target is a ratio of {TARGET}.")


if __name__ == "__main__":
    main()
