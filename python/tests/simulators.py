"""Small simulators. As a program, it is a worker for the one that its argument names."""

import os
import random
import shlex
import signal
import sys

import sparring
from sparring import Outcome


def command(name):
    return [sys.executable, __file__, name]


def game(name):
    return "exec:" + shlex.join(command(name))


class Walk(sparring.Simulator):
    """Matching pennies and a gust of wind move a token, until it falls off an end of the line."""

    game, discount = "walk", 0.9
    actions = (("heads", "tails"), ("heads", "tails"))

    def reset(self, seed):
        self.rng, self.place = random.Random(seed), 0

    def state(self):
        return str(self.place)

    def features(self):
        return [self.place]

    def step(self, one, two):
        self.place += (1 + one if one == two else -1) + self.rng.choice([-1, 0, 1])
        if abs(self.place) < 5:
            return 0, Outcome.CONTINUED
        return (1 if self.place > 0 else -1), Outcome.ENDED


class Unseeded(Walk):
    def reset(self, seed):
        super().reset(None)


class Detour(Walk):
    game = "detour"


class Boundless(Walk):
    def state(self):
        return str(self.rng.getrandbits(64))


class Amnesic(Walk):
    """Its name hides the place, on which its legal actions depend."""

    def state(self):
        return "somewhere"

    def legal(self):
        return [self.place % 2], [0, 1]


class Stuttering(Walk):
    actions = (("heads", "heads"), ("heads", "tails"))


class Guess(sparring.Simulator):
    """Seat 1 draws a secret and raises or not, unseen. Then seat 2 guesses the secret."""

    game, discount = "guess", 1
    actions = (("low", "high"), ("0", "1"))
    seat_names, game_note = ("holder", "guesser"), "a game of secrets"

    def reset(self, seed):
        self.secret, self.stake = seed % 2, 0

    def legal(self):
        return ((), (0, 1)) if self.stake else ((0, 1), ())

    def view_name(self, seat):
        return f"secret {self.secret}" if seat == 1 else "guess"

    def view_features(self, seat):
        return [1 + self.secret if seat == 1 else 7]

    def drawing(self):
        return f"the secret is {self.secret}"

    def step(self, one, two):
        if not self.stake:
            self.stake = 1 + one
            return 0, Outcome.CONTINUED
        return (-self.stake if two == self.secret else self.stake), Outcome.ENDED


class Unfit(Walk):
    def reset(self, seed):
        raise sparring.Unsuitable("the walk has no path")


class Failing(Walk):
    """It does what $FAULT says after $FAULT_AFTER steps; only in $FAULT_WORKER, if that is set."""

    steps = 0

    def step(self, one, two):
        Failing.steps += 1
        mine = os.environ.get("FAULT_WORKER") in (None, os.environ.get("SPARRING_WORKER"))
        if mine and Failing.steps == int(os.environ.get("FAULT_AFTER", 0)):
            match os.environ["FAULT"]:
                case "crash":
                    os.kill(os.getpid(), signal.SIGKILL)
                case "freeze":
                    os.kill(os.getpid(), signal.SIGSTOP)
                case "garbage":
                    # The rewards of an exploring start's steps are never sent, so it persists.
                    Failing.steps -= 1
                    return float("nan"), Outcome.ENDED
                case "raise":
                    raise KeyError("a bug")
                case "refuse":
                    raise sparring.Unsuitable("the walk has no path")
                case "interrupt":
                    os.kill(os.getppid(), signal.SIGINT)
        return super().step(one, two)


if __name__ == "__main__":
    sparring.simulate(globals()[sys.argv[1]], patience=20)
