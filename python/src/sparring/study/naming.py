"""What a position's name must hold, beyond the plain one that its library gives."""

from collections import Counter
from enum import Flag, auto
from functools import cached_property, lru_cache
from math import inf, log, prod

from sparring.simulator import Legal, Outcome, digest
from sparring.study.probe import Episode

# A step whose discount factor is smaller than this is not scored by the server either.
NEGLIGIBLE = 1e-4


class Naming(Flag):
    PLAIN = 0
    LEGAL = auto()
    """The legal actions, which a die or a rule against repetition may narrow."""
    CLOCK = auto()
    """The number of steps so far."""
    HISTORY = auto()
    """The whole episode so far, which is always enough."""

    # `in` takes half a microsecond.
    @cached_property
    def has_legal(self) -> bool:
        return Naming.LEGAL in self

    @cached_property
    def has_clock(self) -> bool:
        return Naming.CLOCK in self

    def extend(self, name: str, legal: Legal, steps: int) -> str:
        """A plain name with the legal actions and the clock, if this naming has them."""
        if self.has_legal:
            name += legal_digest(tuple(legal[0]), tuple(legal[1]))
        return f"{name}@{steps}" if self.has_clock else name

    def tells_time(self) -> bool:
        return self.has_clock or self is HISTORY

    def additions(self) -> str:
        """For a message."""
        words = {"LEGAL": "the legal actions", "CLOCK": "the clock", "HISTORY": "the moves so far"}
        return " and ".join(words[str(flag.name)] for flag in self)


# Members of an enum are slow to look up, and these are asked for at every step.
PLAIN, HISTORY = Naming.PLAIN, Naming.HISTORY
# From the most that a name can hold to the least.
NAMINGS = Naming.HISTORY, Naming.LEGAL | Naming.CLOCK, Naming.CLOCK, Naming.LEGAL, Naming.PLAIN


@lru_cache(maxsize=1024)
def legal_digest(one: tuple[int, ...], two: tuple[int, ...]) -> str:
    return digest(repr([list(one), list(two)]).encode())[:9]


def wider(naming: Naming) -> list[Naming]:
    """This naming and those that hold more, the smallest first."""
    return [other for other in reversed(NAMINGS) if naming in other or other is Naming.HISTORY]


def steps_that_count(discount: float) -> float:
    """What happens after so many steps changes no value by more than `NEGLIGIBLE` of its scale."""
    return inf if discount >= 1 else max(log(NEGLIGIBLE) / log(max(discount, 1e-300)), 1)


def ends_by_the_clock(episodes: list[Episode], chance: bool) -> bool:
    """Whether the longest episodes terminate, by moves after which play goes on at other times."""
    longest = max(map(len, episodes))
    lasts = [episode[-1] for episode in episodes if len(episode) == longest]
    if any(step.outcome != Outcome.ENDED for step in lasts):
        return False
    earlier = Counter(
        (step.name, step.move, step.outcome == Outcome.CONTINUED)
        for episode in episodes
        for step in episode[: longest - 1]
    )
    counts = [(earlier[s.name, s.move, True], earlier[s.name, s.move, False]) for s in lasts]
    if not chance:
        return any(went_on for went_on, _ in counts)
    return prod((ended + 1) / (went_on + ended + 1) for went_on, ended in counts) < 1e-6
