"""Play that is meant to bring out what a game's names leave out.

Random play seldom comes to one position by two ways, and seldom lasts until a time limit. So the
probe also plays stubbornly, within a few actions, and in variations on its earlier episodes. It
is the same in every process, so that all workers come to the same conclusion.
"""

import time
from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from sparring.simulator import WAIT, Legal, Outcome

LONGEST_EPISODE = 1200
OPENING = 8
VARIATIONS = 12
# Only a very slow game is cut short by it. The server does not wait for ever.
LONGEST_SECONDS = 30


class Transition(NamedTuple):
    """One decision, and what came of it."""

    name: str
    """The plain name of the position in which it was made."""
    legal: tuple[tuple[int, ...], tuple[int, ...]]
    move: tuple[int, ...]
    """Both seats' actions, and then any chance events that the library lists."""
    rewards: tuple[float, float]
    outcome: Outcome
    seen: tuple[Hashable, Hashable] = None, None
    """What each seat observed of the position, where that may be less than its name."""


Episode = list[Transition]


class Probed(Protocol):
    def reset(self, seed: int) -> None: ...

    def legal(self) -> Legal: ...

    def record(self, one: int, two: int) -> Transition:
        """Plays a step."""


class Plan(NamedTuple):
    """How to play one episode."""

    orders: tuple[int, ...]
    """Each side's order of preference: the bits that it flips in the ids, before it sorts them."""
    width: int | None
    """A side plays one of so many of its favourite legal actions, or any if this is None."""
    script: Sequence[Sequence[int]] = ()
    """Joint actions to begin with, as far as they are legal."""
    length: int = LONGEST_EPISODE

    def choose(self, rng: Random, depth: int, side: int, legal: Sequence[int]) -> int:
        if depth < len(self.script) and self.script[depth][side] in legal:
            return self.script[depth][side]
        if self.width and len(legal) > self.width:
            legal = sorted(legal, key=self.orders[side].__xor__)[: self.width]
        return rng.choice(legal or WAIT)


def probe(game: Probed, steps: int) -> list[Episode]:
    """Episodes of about that many steps in all, shared evenly among the styles of play."""
    rng, played = Random(0), list[tuple[Plan, Episode]]()
    styles = [
        (Plan(pair, None) for pair in orders(rng)),
        # Stubborn play goes round in circles where it can, and so meets limits.
        (Plan(pair, 1) for pair in orders(rng)),
        # Narrow play makes the same few moves in different orders.
        (Plan(pair, width) for pair in orders(rng) for width in (2, 3) * 2),
        (Plan(pair, width, length=OPENING) for pair in orders(rng) for width in (2, 3, 3) * 60),
        variations(rng, played),
        variations(rng, played),
    ]
    spent, deadline = [0] * len(styles), time.monotonic() + LONGEST_SECONDS
    while min(spent) < steps / len(styles) and time.monotonic() < deadline:
        turn = spent.index(min(spent))
        plan = next(styles[turn])
        played.append((plan, play(game, plan, rng)))
        spent[turn] += len(played[-1][1])
    return [episode for _, episode in played]


def play(game: Probed, plan: Plan, rng: Random) -> Episode:
    game.reset(rng.getrandbits(32))
    episode = Episode()
    for depth in range(plan.length):
        one, two = game.legal()
        episode.append(
            game.record(plan.choose(rng, depth, 0, one), plan.choose(rng, depth, 1, two))
        )
        if episode[-1].outcome != Outcome.CONTINUED:
            break
    return episode


def orders(rng: Random) -> Iterator[tuple[int, ...]]:
    """Passing or standing still is often the last or the first action, so those come first."""
    yield from ((-1, -1), (0, 0), (0, -1), (-1, 0))
    while True:
        yield rng.getrandbits(16), rng.getrandbits(16)


def variations(rng: Random, played: list[tuple[Plan, Episode]]) -> Iterator[Plan]:
    """Earlier episodes again, with a change that is mostly near the end."""
    while True:
        # Rules against repetition show in long episodes.
        candidates = [(plan, episode) for plan, episode in played[-400:] if whole(episode)]
        plan, episode = max(rng.choices(candidates or played, k=3), key=lambda pair: len(pair[1]))
        for _ in range(VARIATIONS):
            script = [step.move[:2] for step in episode]
            at = len(script) - 1 - int(len(script) * rng.random() ** 3)
            match rng.randrange(3):
                case 0 if at + 2 < len(script):
                    script[at], script[at + 2] = script[at + 2], script[at]
                case 1:
                    script[at] = rng.choice([(-1, script[at][1]), (script[at][0], -1)])
                case _:
                    del script[at:]
            yield Plan(plan.orders, plan.width and max(plan.width, 2), script)


def whole(episode: Episode) -> bool:
    """Whether it was played to its end, or for as long as the probe plays."""
    return episode[-1].outcome != Outcome.CONTINUED or len(episode) == LONGEST_EPISODE
