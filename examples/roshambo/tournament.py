"""Seats each RoShamBo bot of OpenSpiel against a fresh learner, and scores the learner."""

import argparse
import ctypes
import os
import re
import secrets
import subprocess
import sys
import tempfile

import numpy as np
import pyspiel
from numpy.typing import NDArray

import sparring

THROWS = 1000
THROW_NAMES = ("rock", "paper", "scissors")
REPEATED_RPS = f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})"
RESAMPLES = 2000


class Entrant:
    """A competition bot as a foreign agent. It remembers the whole match, so it is not `markov`."""

    wants_names = False

    def __init__(self, name: str) -> None:
        self.name = name

    def welcome(self, match: sparring.Welcome) -> None:
        assert (match.actions, match.lanes, match.seat) == (THROW_NAMES, 1, 2)
        # The bots draw from the C library's generator.
        ctypes.CDLL(None).srandom(match.seed % 2**31)
        self.bot = pyspiel.make_roshambo_bot(1, self.name, THROWS)
        self.state = pyspiel.load_game(REPEATED_RPS).new_initial_state()

    def act(self, obs: sparring.Observation) -> list[int]:
        return [self.bot.step(self.state)]

    def learn(self, step: sparring.Step) -> None:
        assert step.opponent is not None
        self.state.apply_actions([step.opponent[0], step.action[0]])


def play_match(options: argparse.Namespace, name: str, seed: int) -> float:
    """The learner's return, by OpenSpiel's count."""
    entrant, token = Entrant(name), secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as folder:
        command = [options.binary, "run", f"rps:memory={options.memory}", f"--out={folder}/run"]
        command += [f"--p1={options.agent}", "--p2=remote", "--in-process", "--lanes=1"]
        command += [f"--steps={THROWS}", f"--seed={seed}", f"--discount={options.discount}"]
        env = os.environ | {"SPARRING_TOKEN_2": token}
        with subprocess.Popen(
            command, env=env, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as server:
            assert server.stderr
            said = ""
            try:
                for line in server.stderr:
                    said += line
                    if waiting := re.match(r"Waiting for seat 2 on (\S+)\.", line):
                        sparring.play(entrant, waiting[1], 2, token, patience=0)
            except BaseException:
                server.kill()
                raise
    if server.returncode or not entrant.state.is_terminal():
        sys.exit(f"the match against {name} failed:\n{said}")
    return float(entrant.state.returns()[0])


def score(returns: NDArray[np.float64]) -> float:
    """From returns by bot and match: their mean, less what the worst opponent takes."""
    means = returns.mean(axis=1)
    return float(means.mean() + means.min())


def standard_error(returns: NDArray[np.float64]) -> float:
    """By resampling each bot's matches, since which opponent is the worst is itself uncertain."""
    matches = returns.shape[1]
    draws = np.random.default_rng(0).integers(matches, size=(RESAMPLES, *returns.shape))
    scores = [score(np.take_along_axis(returns, draw, axis=1)) for draw in draws]
    return float(np.std(scores) * np.sqrt(matches / (matches - 1)))


def main() -> None:
    everyone = sorted(pyspiel.roshambo_bot_names())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="sparring")
    parser.add_argument("--agent", default="fsp:wait=1,caution=1")
    parser.add_argument("--memory", type=int, default=1, help="throws that a state remembers")
    parser.add_argument("--discount", type=float, default=0.5)
    parser.add_argument("--matches", type=int, default=10, help="against each bot")
    parser.add_argument("--seed", type=int, default=0, help="of the first match; they count up")
    parser.add_argument("--bots", nargs="+", choices=everyone, default=everyone, metavar="BOT")
    options = parser.parse_args()
    if options.matches < 2:
        parser.error("a standard error takes at least 2 matches")

    returns = np.zeros((len(options.bots), options.matches))
    for row, name in enumerate(options.bots):
        first = options.seed + row * options.matches
        returns[row] = [play_match(options, name, first + n) for n in range(options.matches)]
        print(f"{name:20}{returns[row].mean():8.1f}", flush=True)
    means = returns.mean(axis=1)
    print(f"\nMean return      {means.mean():.1f}")
    print(f"Worst opponent   {options.bots[means.argmin()]}, which takes {-means.min():.1f}")
    print(f"Score            {score(returns):.1f}, standard error {standard_error(returns):.1f}")


if __name__ == "__main__":
    main()
