"""Policies that are networks. `docs/networks.md` gives the format of their files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.board import Board

VERSIONS = 1, 2


class Network:
    """Perhaps a board, then dense layers with ReLU, and a softmax over the legal actions."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        try:
            entries = json.loads(data[8:start])
            header = json.loads(entries.pop("__metadata__")["sparring"])
            if header["version"] not in VERSIONS:
                raise ValueError(f"it has version {header['version']}; only 1 and 2 are known")
            self.seat: int = header["seat"]
            self.actions: list[str] = header["actions"]
            tensors = {name: tensor(entry, data[start:]) for name, entry in entries.items()}
            dense = sum(not name.startswith("board.") for name in tensors)
            self.layers = [
                (tensors[f"{n}.weight"], tensors[f"{n}.bias"]) for n in range(0, max(dense, 1), 2)
            ]
            width = self.layers[0][0].shape[-1]
            self.board = Board(header["board"], tensors) if header.get("board") else None
            self.features: int = width + (len(self.board.span) if self.board else 0)
            for weight, bias in self.layers:
                if weight.shape != (*bias.shape, width) or bias.ndim != 1:
                    raise ValueError(f"a layer has a shape that does not fit: {weight.shape}")
                width = len(bias)
            if width != len(self.actions):
                raise ValueError("it does not have one output for each action")
            self.energies(np.zeros(self.features))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"it is no whole network policy: {cause}") from error

    def energies(self, features: ArrayLike) -> NDArray[np.float32]:
        """One number per action id, for one state's features or for rows of them."""
        x = np.asarray(features, np.float32)
        if x.shape[-1:] != (self.features,):
            raise ValueError(f"the network takes {self.features} features, not the shape {x.shape}")
        (weight, bias), *others = self.layers
        if self.board:
            cells = self.board.channels(x[..., self.board.span])
            x = np.delete(x, self.board.span, axis=-1) @ weight.T + bias + cells @ self.board.trunk
        else:
            x = x @ weight.T + bias
        for weight, bias in others:
            x = np.maximum(x, 0) @ weight.T + bias
        return x + cells @ self.board.filters if self.board else x

    def __call__(self, features: ArrayLike, legal: ArrayLike) -> NDArray[np.float64]:
        """One probability per action id. `legal` holds a boolean for each."""
        energies = np.where(legal, self.energies(features).astype(np.float64), -np.inf)
        odds: NDArray[np.float64] = np.exp(energies - energies.max(axis=-1, keepdims=True))
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds


def tensor(entry: dict[str, Any], data: bytes) -> NDArray[np.float32]:
    start, end = entry["data_offsets"]
    numbers = np.frombuffer(data[start:end], "<f4")
    if entry["dtype"] != "F32" or not np.isfinite(numbers).all():
        raise ValueError("its tensors must hold finite float32 numbers")
    return numbers.reshape(entry["shape"])
