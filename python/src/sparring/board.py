"""The layer of a network that shares weights across a board. `docs/networks.md` describes it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Board:
    def __init__(self, header: dict[str, Any], tensors: dict[str, Floats]) -> None:
        rows, cols, self._planes = header["rows"], header["cols"], header["planes"]
        self.span = np.arange(rows * cols * self._planes) + header["start"]
        self._planes_first = header["planes_first"]
        self._kinds = np.array(header["kinds"], np.float32)
        if header["start"] < 0 or not np.isfinite(self._kinds).all():
            raise ValueError("its board is impossible")
        self._biases, self._by_plane = tensors["board.cells"], tensors["board.planes"]

        # Each table's rows are a linear function of the cells' digits.
        self._tables = []
        row, col = np.divmod(np.arange(rows * cols), cols)
        down, right = row[:, None] - row, col[:, None] - col
        for number, pattern in enumerate(header["patterns"]):
            factors = sum(factor * ((down == i) & (right == j)) for i, j, factor in pattern)
            table = tensors[f"board.patterns.{number}"]
            if len(table) != 1 + len(self._kinds) * sum(factor for _, _, factor in pattern):
                raise ValueError(f"table {number} has a shape that does not fit its pattern")
            self._tables.append((np.float32(factors), table))

        filters = np.zeros((*self._biases.shape, len(header["taps"])), np.float32)
        for action, taps in enumerate(header["taps"]):
            for cell, number in taps:
                filters[cell, :, action] += tensors["board.filters"][number]
        self.trunk = tensors["board.trunk"]
        """From the channels of all cells to the first hidden layer."""
        self.filters = filters.reshape(self._biases.size, -1)
        """From the same to the energies."""

    def channels(self, features: Floats) -> Floats:
        """The channels of each cell in turn, given the board's own features."""
        views = features.shape[:-1]
        if self._planes_first:
            cells = features.reshape(*views, self._planes, len(self._biases)).swapaxes(-1, -2)
        else:
            cells = features.reshape(*views, len(self._biases), self._planes)
        nearest = ((cells[..., None, :] - self._kinds) ** 2).sum(axis=-1).argmin(axis=-1)
        digits = (1 + nearest).astype(np.float32)
        sums: Floats = self._biases + (cells - self._kinds[nearest]) @ self._by_plane
        for factors, table in self._tables:
            sums += table[(digits @ factors).astype(int)]
        return np.maximum(sums, 0).reshape(*views, self._biases.size)
