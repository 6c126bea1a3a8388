"""Masked PPO in PyTorch, which learns Connect Four by self-play on one thread.

One network plays both seats. The game is vectorized in numpy, and the method is that of
CleanRL's PPO. Self-play learns far faster with a large entropy bonus and short traces.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from referee import Player, connect_four_features

LANES, HORIZON, EPOCHS, MINIBATCHES = 512, 16, 1, 16
CHANNELS, WIDTH = 64, 64
RATE, CLIP, GAE, ENTROPY = 3e-3, 0.2, 0.3, 0.4
# The player is a running average of the weights, which takes this share of each iteration's.
AVERAGING = 0.1
# Each column has seven bits, from the bottom up.
CELLS = np.array([7 * col + 5 - row for row in range(6) for col in range(7)])
# The features in each 4 x 4 window of the board.
WINDOWS = sliding_window_view(np.arange(84).reshape(6, 7, 2), (4, 4, 2)).reshape(12, 32)


class Games:
    def __init__(self) -> None:
        self.mover, self.other = np.zeros((2, LANES), np.int64)

    def observe(self) -> tuple[Any, Any]:
        stones = np.stack([self.mover, self.other], axis=1)[:, None, :] >> CELLS[:, None] & 1
        features = stones.reshape(LANES, -1).astype(np.float32).take(WINDOWS, axis=1)
        return torch.from_numpy(features), torch.from_numpy(stones[:, :7].sum(axis=2) == 0)

    def step(self, columns: NDArray[np.int64]) -> tuple[Any, Any]:
        """Whether the mover has won, and whether the game is over. The next begins at once."""
        taken = self.mover | self.other
        stones = self.mover | (taken + (1 << 7 * columns)) & ~taken
        won = np.zeros(LANES, bool)
        for step in 1, 6, 7, 8:
            pairs = stones & stones >> step
            won |= pairs & pairs >> 2 * step != 0
        over = won | (np.bitwise_count(taken) == 41)
        self.mover, self.other = self.other * ~over, stones * ~over
        return torch.from_numpy(won).float(), torch.from_numpy(over).float()


def evaluate(network: Any, features: Any, legal: Any) -> tuple[Any, Any]:
    """The logarithms of the probabilities, and the value for the mover."""
    outputs = network(features)
    return outputs[:, :7].masked_fill(~legal, -1e8).log_softmax(1), outputs[:, 7]


def rollout(network: Any, games: Games) -> list[Any]:
    steps = []
    for _ in range(HORIZON):
        features, legal = games.observe()
        logs, value = evaluate(network, features, legal)
        action = logs.exp().multinomial(1)
        won, over = games.step(action[:, 0].numpy())
        steps.append((features, legal, action, logs.gather(1, action)[:, 0], value, won, over))
    # The next mover is the opponent, so its values and advantages count against this one.
    rows, later, advantage = [], evaluate(network, *games.observe())[1], torch.zeros(LANES)
    for *played, value, won, over in reversed(steps):
        advantage = won - value - (1 - over) * (later + GAE * advantage)
        rows.append((*played, advantage, value + advantage))
        later = value
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def loss(network: Any, *minibatch: Any) -> Any:
    features, legal, action, before, advantage, target = minibatch
    logs, value = evaluate(network, features, legal)
    ratio = (logs.gather(1, action)[:, 0] - before).exp()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(logs.exp() * logs).sum(1)
    return (0.5 * (value - target) ** 2 - gain - ENTROPY * entropy).mean()


def train(seed: int) -> Iterator[Player]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    nn = torch.nn
    # A convolution over the 4 x 4 windows, which a CPU does faster as one product of matrices.
    convolution = nn.Linear(WINDOWS.shape[1], CHANNELS), nn.ReLU(), nn.Flatten()
    hidden = nn.Linear(len(WINDOWS) * CHANNELS, WIDTH), nn.ReLU()
    network, games = nn.Sequential(*convolution, *hidden, nn.Linear(WIDTH, 8)), Games()
    average = copy.deepcopy(network).requires_grad_(False)
    adam = torch.optim.Adam(network.parameters(), RATE, eps=1e-5, fused=True)

    def play(state: Any) -> NDArray[np.float64]:
        features = torch.from_numpy(connect_four_features(state)[WINDOWS])[None]
        legal = torch.tensor([state.legal_actions_mask()], dtype=torch.bool)
        return np.array(evaluate(average, features, legal)[0][0].exp(), np.float64)

    while True:
        yield play
        with torch.no_grad():
            columns = rollout(network, games)
        for _ in range(EPOCHS):
            for rows in torch.randperm(LANES * HORIZON).chunk(MINIBATCHES):
                adam.zero_grad()
                loss(network, *(column[rows] for column in columns)).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                adam.step()
        for mean, weights in zip(average.parameters(), network.parameters(), strict=True):
            mean.lerp_(weights.detach(), AVERAGING)
