"""From an observation to a row of numbers: those of gymnasium's `flatten`, several times as fast.

That function finds out anew for each observation what kind of space it has. Here it is done once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

# A larger `Discrete` observation is given in binary, since two of them would be too many features.
LARGEST_ONE_HOT = 32_768

Flatten = Callable[[Any], NDArray[Any]]
"""Gives a new array. It raises a LookupError, TypeError or ValueError for what does not fit."""


class Layout(NamedTuple):
    flatten: Flatten
    width: int
    shapes: list[tuple[int, ...]]
    """The arrays that are joined."""


def layout_of(space: Any) -> Layout:
    if isinstance(space, spaces.Discrete) and space.n > LARGEST_ONE_HOT:
        places = np.arange(int(space.n).bit_length())
        return Layout(partial(in_binary, int(space.start), places), len(places), [])
    return Layout(flattener(space), spaces.flatdim(space), shapes_in(space))


def flattener(space: Any) -> Flatten:
    match space:
        case spaces.Box() | spaces.MultiBinary():
            kind = space.dtype
            return lambda observation: np.array(observation, kind).ravel()
        case spaces.Discrete():
            return partial(one_hot, int(space.start), np.zeros(space.n, space.dtype))
        case spaces.MultiDiscrete():
            sizes = space.nvec.ravel().astype(np.intp)
            zeros = np.zeros(sizes.sum(), space.dtype)
            return partial(many_hot, space.start, sizes.cumsum() - sizes, zeros)
        case spaces.Dict():
            keyed = [(key, flattener(part)) for key, part in space.items()]
            return lambda observation: np.concatenate([f(observation[key]) for key, f in keyed])
        case spaces.Tuple():
            parts = list(map(flattener, space))
            return lambda observation: np.concatenate(
                [f(part) for f, part in zip(parts, observation, strict=True)]
            )
    return lambda observation: np.asarray(spaces.flatten(space, observation))


def position(start: int, observation: Any) -> Any:
    """As an index, -1 would silently pass for a `Discrete`'s largest value."""
    if observation < start:
        raise ValueError
    return observation - start


def one_hot(start: int, zeros: NDArray[Any], observation: Any) -> NDArray[Any]:
    numbers = zeros.copy()
    numbers[position(start, observation)] = 1
    return numbers


def many_hot(
    starts: NDArray[Any], offsets: NDArray[Any], zeros: NDArray[Any], observation: Any
) -> NDArray[Any]:
    numbers = zeros.copy()
    numbers[offsets + (observation - starts).ravel()] = 1
    return numbers


def in_binary(start: int, places: NDArray[Any], observation: Any) -> NDArray[np.int8]:
    return np.array(int(position(start, observation)) >> places & 1, np.int8)


def shapes_in(space: Any) -> list[tuple[int, ...]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [shape for part in parts for shape in shapes_in(part)]
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return [space.shape]
    if isinstance(space, spaces.MultiDiscrete) and np.ptp(space.nvec) == 0:
        return [(*space.shape, int(space.nvec.max()))]
    return [(spaces.flatdim(space),)]
