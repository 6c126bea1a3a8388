"""Tabular Q-learning, for any game.

sparring run markov-soccer --p1 uniform --p2 'exec:python3 examples/python/bot.py' --steps 5M
"""

import io

import numpy as np
from numpy.typing import NDArray

import sparring

EXPLORATION = 0.1
RATE = 0.1


class QLearner:
    # It remembers nothing of the episode, so the server may cut episodes short to spread play.
    markov = True

    def welcome(self, match: sparring.Welcome) -> None:
        self.match = match
        self.ticks = 0
        self.rows: dict[int, int] = {}
        self.q = np.zeros((0, len(match.actions)))

    def act(self, obs: sparring.Observation) -> NDArray[np.intp]:
        # A generator for each tick leaves only a counter to save.
        self.ticks += 1
        rng = np.random.default_rng([self.match.seed, self.ticks])
        # Each action wins this race with exactly its probability.
        race = self.policy(obs) / rng.exponential(size=obs.legal.shape)
        return np.asarray(race.argmax(axis=1))

    def learn(self, step: sparring.Step) -> None:
        future = np.where(step.ended, 0, self.values(step.after).max(axis=1))
        cells = self.locate(step.before), step.action
        errors, visits = np.zeros_like(self.q), np.zeros_like(self.q)
        np.add.at(errors, cells, step.reward + self.match.discount * future - self.q[cells])
        np.add.at(visits, cells, 1)
        self.q += RATE * errors / np.maximum(visits, 1)

    def policy(self, states: sparring.States) -> NDArray[np.float64]:
        uniform = shares(states.legal)
        return (1 - EXPLORATION) * self.final_policy(states) + EXPLORATION * uniform

    def final_policy(self, states: sparring.States) -> NDArray[np.float64]:
        values = self.values(states)
        return shares(values == values.max(axis=1, keepdims=True))

    def save(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, ticks=self.ticks, keys=np.array(list(self.rows), np.uint64), q=self.q)
        return file.getvalue()

    def restore(self, saved: bytes) -> None:
        arrays = np.load(io.BytesIO(saved))
        self.ticks, self.q = int(arrays["ticks"]), arrays["q"]
        self.rows = {key: row for row, key in enumerate(arrays["keys"].tolist())}

    def values(self, states: sparring.States) -> NDArray[np.float64]:
        rows = self.locate(states)
        return np.where(states.legal, self.q[rows], -np.inf)

    def locate(self, states: sparring.States) -> NDArray[np.intp]:
        """The states' rows in the table, which grows to hold them: keys may be any 64 bits."""
        keys, inverse = np.unique(states.state, return_inverse=True)
        rows = np.array([self.rows.setdefault(key, len(self.rows)) for key in keys.tolist()])
        self.q = np.pad(self.q, [(0, len(self.rows) - len(self.q)), (0, 0)])
        return rows[inverse]


def shares(chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True), np.float64)


if __name__ == "__main__":
    sparring.play(QLearner())
