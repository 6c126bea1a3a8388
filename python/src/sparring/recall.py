"""A seat's memory of its own observations and actions, for a library that keeps none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.simulator import digest

PREFIX = "seen "
# A longer past is folded into a digest, so that a step's cost does not grow with the episode.
LONGEST_PAST = 400
FADING = 0.5


class Recall(NamedTuple):
    """Equal names mean equal histories. It keeps its past, of which features are made on demand."""

    name: str = PREFIX
    past: "Recall | None" = None
    numbers: NDArray[Any] | None = None
    action: int | None = None

    def seeing(self, text: str, numbers: NDArray[Any] | None = None) -> "Recall":
        past = self.name
        if len(past) > LONGEST_PAST:
            past = f"{PREFIX}{digest(past.encode())} "
        return Recall(f"{past}({text})", None if numbers is None else self, numbers)

    def doing(self, action: int) -> "Recall":
        return Recall(f"{self.name} {action} ", self.past, self.numbers, action)

    def features(self, width: int, actions: int) -> NDArray[np.float32]:
        """The latest observation, then the earlier ones and the actions, each half the next."""
        features = np.zeros(2 * width + actions, np.float32)
        recall, weight, start = self, 1.0, 0
        while recall.past and recall.numbers is not None and weight > 1e-7:
            features[start : start + recall.numbers.size] += weight * recall.numbers
            if recall.action is not None:
                features[2 * width + recall.action] += weight
            recall, weight, start = recall.past, weight * FADING, width
        return features


BLANK = Recall()
