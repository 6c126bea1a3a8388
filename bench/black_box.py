"""A bot that plays saved policies, and gives no policy of its own.

sparring exploit leduc-poker 'exec:python3 bench/black_box.py runs/leduc-poker-1'

Without a folder it plays uniformly.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sparring


class BlackBox:
    def __init__(self, folder: Path | None = None, markov: bool = False) -> None:
        self.folder, self.markov = folder, markov
        self.rows: dict[int, dict[str, NDArray[np.float64]]] = {}

    def welcome(self, match: sparring.Welcome) -> None:
        self.rng, self.seat = np.random.default_rng(match.seed), match.seat
        if self.folder and match.seat not in self.rows:
            policy = json.loads((self.folder / f"policy-{match.seat}.json").read_text())["policy"]
            self.rows[match.seat] = {
                view: np.array([row.get(action, 0.0) for action in match.actions])
                for view, row in policy.items()
            }

    def act(self, obs: sparring.Observation) -> NDArray[np.intp]:
        weights = np.asarray(obs.legal, np.float64)
        if self.folder:
            weights = np.array(list(map(self.rows[self.seat].get, obs.names, weights)))
        # Each action wins this race with exactly its probability.
        return np.asarray((weights / self.rng.exponential(size=weights.shape)).argmax(axis=1))


if __name__ == "__main__":
    sparring.play(BlackBox(Path(sys.argv[1]) if sys.argv[1:] else None))
