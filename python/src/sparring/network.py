"""Policies that are networks. `docs/networks.md` gives the format of their files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

VERSION = 1


class Network:
    """Dense layers with ReLU between them, and a softmax over the legal actions."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        try:
            tensors = json.loads(data[8:start])
            header = json.loads(tensors.pop("__metadata__")["sparring"])
            if header["version"] != VERSION:
                raise ValueError(f"it has version {header['version']}, and not {VERSION}")
            self.seat: int = header["seat"]
            self.actions: list[str] = header["actions"]
            self.layers = [
                tuple(tensor(tensors[f"{n}.{part}"], data[start:]) for part in ("weight", "bias"))
                for n in range(0, max(len(tensors), 1), 2)
            ]
            self.features: int = self.layers[0][0].shape[-1]
            width = self.features
            for weight, bias in self.layers:
                if weight.shape != (*bias.shape, width) or bias.ndim != 1:
                    raise ValueError(f"a layer has a shape that does not fit: {weight.shape}")
                width = len(bias)
            if width != len(self.actions):
                raise ValueError("it does not have one output for each action")
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"it is no whole network policy: {cause}") from error

    def energies(self, features: ArrayLike) -> NDArray[np.float32]:
        """One number per action id, for one state's features or for rows of them."""
        x = np.asarray(features, np.float32)
        if x.shape[-1:] != (self.features,):
            raise ValueError(f"the network takes {self.features} features, not the shape {x.shape}")
        for number, (weight, bias) in enumerate(self.layers):
            x = (np.maximum(x, 0) if number else x) @ weight.T + bias
        return x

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
