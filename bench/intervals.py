"""How often each kind of 95% interval holds the truth, and how often the sequential test errs.

It fails if an interval covers less than 92% of the seeds, or the test errs in more than 6.5%.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from black_box import BlackBox
from common import Word, heading, parser, row, scratch
from numpy.typing import NDArray

import sparring

LEAST_COVERAGE = 0.92
# The nominal 5%, and what a thousand seeds leave open.
MOST_ERRORS = 0.065
TEST_SEEDS = 1000
# Given a seed: each interval's name, its ends and the truth.
Check = tuple[str, float, float, float]
Case = Callable[[int], list[Check]]


class Binary:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder

    def __call__(self, *words: Word, bots: Sequence[tuple[int, BlackBox]] = ()) -> Any:
        """A command's JSON. The `bots` take its remote seats."""
        out = ["--out", tempfile.mkdtemp(dir=self.folder)] if words[0] != "eval" else []
        command = [str(self.path), *map(str, words), *out, "--json"]
        tokens = {f"SPARRING_TOKEN_{seat}": f"token-{seat}" for seat in (1, 2)}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdout=pipe, stderr=pipe, text=True, env=os.environ | tokens
        ) as process:
            assert process.stderr
            if bots:
                address = next(x for x in process.stderr if "--connect" in x).split()[-1]
                with ThreadPoolExecutor() as pool:
                    for seat, bot in bots:
                        pool.submit(sparring.play, bot, address, seat, f"token-{seat}")
            output, errors = process.communicate()
        if process.returncode:
            sys.exit(f"{words} failed:\n{errors}")
        return json.loads(output)

    def foreign(self, agent: str) -> str:
        """One of the program's own agents, whose mean `match` then has to estimate."""
        return f"exec:{self.path} play {agent} --quiet"

    def race(self, elo: float) -> Path:
        """`fixed:a` is ahead of `fixed:b` by `elo` here. It wins at once, and loses slowly."""
        win = 1 / (1 + 10 ** (-elo / 400))

        def state(actions: list[str], reward: Any, successors: Any) -> Any:
            return {"actions": [actions, actions], "reward": reward, "next": successors}

        # With `fixed:a` in seat 2 a coin is tossed first, so that the seatings differ in luck.
        first, second = {"won": win, "losing": 1 - win}, {"lost": win, "winning": 1 - win}
        starts = [["end", first], [{"heads": 0.5, "tails": 0.5}, "end"]]
        states = {"start": state(["a", "b"], [[0, 0], [0, 0]], starts)}
        states |= {side: state(["a"], [[0]], [[second]]) for side in ("heads", "tails")}
        for slow, last, reward in (("winning", "won", 1), ("losing", "lost", -1)):
            states[slow] = state(["a"], [[0]], [[{slow: 0.9, last: 0.1}]])
            states[last] = state(["a"], [[reward]], [["end"]])
        path = self.folder / f"race{elo}.json"
        game = {"version": 1, "name": "race", "discount": 1, "start": "start", "states": states}
        path.write_text(json.dumps(game))
        return path


class Restless(BlackBox):
    """It draws a new pure policy in each round, gives that, and notes its payoff."""

    def __init__(self, payoffs: NDArray[np.float64]) -> None:
        super().__init__(markov=True)
        self.payoffs, self.action = payoffs, 0
        self.earned: list[float] = []

    def act(self, obs: sparring.Observation) -> NDArray[np.intp]:
        self.action = int(self.rng.integers(len(self.payoffs)))
        self.earned.append(self.payoffs[self.action])
        return np.full(len(obs), self.action)

    def policy(self, states: sparring.States) -> NDArray[np.bool_]:
        return np.tile(np.arange(len(self.payoffs)) == self.action, (len(states), 1))


def ends(result: Any, key: str) -> tuple[float, float]:
    return result[f"{key}_low"], result[f"{key}_high"]


def elo_ratings(pairs: list[Any], names: list[str]) -> list[float]:
    """The Bradley-Terry fit to exact means of games that pay ±1, by Zermelo's iteration."""
    scores = np.zeros((len(names), len(names)))
    for pair in pairs:
        a, b = names.index(pair["a"]), names.index(pair["b"])
        scores[a, b], scores[b, a] = (1 + pair["mean"]) / 2, (1 - pair["mean"]) / 2
    strength = np.ones(len(names))
    for _ in range(2000):
        strength = scores.sum(1) / ((scores + scores.T) / np.add.outer(strength, strength)).sum(1)
    return list(400 * (np.log10(strength) - np.log10(strength).mean()))


def matches(run: Binary) -> Iterator[Case]:
    def mean(game: str, other: str, games: int) -> Case:
        truth = run("match", game, "uniform", other, "--games", 2)["pairs"][0]["mean"]

        def case(seed: int) -> list[Check]:
            found = run(
                "match", game, run.foreign("uniform"), other, "--games", games, "--seed", seed
            )
            return [
                (f"`match`: mean, {game}, {games} games", *ends(found["pairs"][0], "mean"), truth)
            ]

        return case

    yield mean("tic-tac-toe", "equilibrium", 20)
    yield mean("leduc-poker", "fixed:call", 100)
    yield mean("markov-soccer", "equilibrium", 1000)
    agents = ["uniform", "fixed:b2", "fixed:b1", "equilibrium"]

    def ratings(seed: int) -> list[Check]:
        found = run("match", "tic-tac-toe", *agents, "--games", 100, "--seed", seed)
        truths = zip(found["agents"], elo_ratings(found["pairs"], agents), strict=True)
        return [("`match`: Elo, 4 agents, 100 games", *ends(x, "elo"), elo) for x, elo in truths]

    yield ratings


def sequential(run: Binary) -> Iterator[Case]:
    race = run.race(0)

    def after_a_test(seed: int) -> list[Check]:
        found = run("match", race, "fixed:a", "fixed:b", "--sprt", "0,50", "--seed", seed)
        return [("`match`: Elo after `--sprt`", *ends(found["agents"][0], "elo"), 0)]

    yield after_a_test


def attacks(run: Binary) -> Iterator[Case]:
    def kuhn(seed: int) -> list[Check]:
        bots = [(seat, BlackBox()) for seat in (1, 2)]
        found = run(
            "exploit",
            "kuhn-poker",
            "remote",
            "--steps",
            "8k",
            "--lanes",
            64,
            "--seed",
            seed,
            bots=bots,
        )
        most = run("eval", "kuhn-poker", found["folder"], "uniform")["value"]
        least = run("eval", "kuhn-poker", "uniform", found["folder"])["value"]
        return [
            (
                "`exploit`: what the attackers gain",
                *ends(found, "nash_conv_lower_bound"),
                most - least,
            )
        ]

    yield kuhn


def runs(run: Binary) -> Iterator[Case]:
    # It is too large for a table, and is the same for both seats.
    game = "oshi-zumo:coins=400,size=1"

    def estimates(seed: int) -> list[Check]:
        found = run(
            "run",
            game,
            "--p1",
            "uniform",
            "--p2",
            "uniform",
            "--steps",
            "2k",
            "--in-process",
            "--seed",
            seed,
        )
        return [
            (f"`run`: `{key}`", *ends(found, key), 0)
            for key in ("value_estimate", "against_uniform_1")
        ]

    def progress(seed: int) -> list[Check]:
        agents = "--p1", "q-learning", "--p2", "q-learning", "--in-process"
        found = run("run", game, *agents, "--steps", "6k", "--estimate-steps", 1, "--seed", seed)
        now = Path(found["folder"])
        (earlier,) = (now / "history").iterdir()
        long = run("match", game, f"policy:{now}", f"policy:{earlier}", "--games", "5k")
        return [
            ("`run`: `against_earlier`", *ends(found, "against_earlier"), long["pairs"][0]["mean"])
        ]

    value = run("eval", "tic-tac-toe", "uniform", "uniform")["value"]

    def returns(seed: int) -> list[Check]:
        words = "run", "tic-tac-toe", "--p1", "remote", "--p2", "uniform", "--in-process"
        found = run(*words, "--steps", "5k", "--seed", seed, bots=[(1, BlackBox())])
        return [("`run`: `mean_return`", *ends(found, "mean_return"), value)]

    yield from (estimates, progress, returns)


def regrets(run: Binary) -> Iterator[Case]:
    def against_black_box(game: str, steps: str, markov: bool, *more: Word) -> Case:
        truth = run("eval", game, "uniform", "uniform")
        label = f"{game}, {steps} steps, {'Markov' if markov else 'whole episodes'}"

        def case(seed: int) -> list[Check]:
            words = "regret", game, "--agent", "uniform", "--against", "remote", "--in-process"
            (found,) = run(
                *words, *more, "--steps", steps, "--seed", seed, bots=[(2, BlackBox(markov=markov))]
            )["results"]
            high = math.inf if found["regret_high"] is None else found["regret_high"]
            bounds = found["regret_low"] - found["regret_margin"], high + found["regret_margin"]
            return [
                (f"`regret`: `mean_value`, {label}", *ends(found, "mean_value"), truth["value"]),
                (f"`regret`: the bounds, {label}", *bounds, truth["gain_1"]),
            ]

        return case

    for steps in ("1k", "100k"):
        for markov in (False, True):
            yield against_black_box("big-match", steps, markov)
    yield against_black_box("big-match", "20k", False, "--lanes", 64)
    yield against_black_box("tic-tac-toe", "20k", False)
    yield against_black_box("markov-soccer", "20k", True)
    yield against_black_box("kuhn-poker", "5k", False)

    # It has so many cells that only some rounds are evaluated. Only the rows matter, and the truth
    # is their mean payoff over all rounds, which the bot counts.
    payoffs, matrix = np.random.default_rng(0).normal(size=400), run.folder / "matrix.npy"
    np.save(matrix, np.tile(payoffs[:, None], 400))

    def sampled(seed: int) -> list[Check]:
        words = "regret", matrix, "--agent", "remote", "--against", "uniform", "--in-process"
        bot = Restless(payoffs)
        (found,) = run(*words, "--lanes", 1, "--steps", 100, "--seed", seed, bots=[(1, bot)])[
            "results"
        ]
        assert "sampled-rounds" in found["caveats"]
        return [
            (
                "`regret`: `mean_value`, sampled rounds",
                *ends(found, "mean_value"),
                float(np.mean(bot.earned)),
            )
        ]

    yield sampled


def errors_of_the_test(run: Binary, low: int, high: int) -> bool:
    met = True
    for truth, wrong in ((low, "high"), (high, "low")):
        words = "match", run.race(truth), "fixed:a", "fixed:b", "--sprt", f"{low},{high}"
        found = [run(*words, "--seed", seed) for seed in range(TEST_SEEDS)]
        errors = np.mean([x["sprt"]["accepted"] == wrong for x in found])
        row(
            f"{low},{high}",
            truth,
            f"{errors:.1%}",
            round(np.mean([x["pairs"][0]["games"] for x in found])),
        )
        met &= bool(errors <= MOST_ERRORS)
    return met


def main() -> None:
    parts = {
        "matches": matches,
        "sequential": sequential,
        "attacks": attacks,
        "runs": runs,
        "regrets": regrets,
    }
    options = parser(__doc__)
    options.add_argument(
        "parts", nargs="*", default=[*parts, "sprt"], help=f"of {', '.join(parts)} and sprt"
    )
    options.add_argument("--seeds", type=int, default=200)
    arguments, met = options.parse_args(), True
    with scratch() as folder:
        run = Binary(arguments.binary, folder)
        heading("interval", "coverage", "median width")
        for case in (
            case for name in parts if name in arguments.parts for case in parts[name](run)
        ):
            checks = [check for seed in range(arguments.seeds) for check in case(seed)]
            for name in dict.fromkeys(check[0] for check in checks):
                low, high, truth = np.array([check[1:] for check in checks if check[0] == name]).T
                coverage = np.mean((low <= truth) & (truth <= high))
                row(name, f"{coverage:.1%}", f"{np.median(high - low):.3g}")
                met &= bool(coverage >= LEAST_COVERAGE)
        if "sprt" in arguments.parts:
            print()
            heading("`--sprt`", "true difference", "errors", "mean games")
            met &= errors_of_the_test(run, 0, 50) & errors_of_the_test(run, -10, 10)
    sys.exit(not met)


if __name__ == "__main__":
    main()
