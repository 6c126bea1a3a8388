"""Whether a game is zero-sum, or the same game as one that is."""

from dataclasses import dataclass
from itertools import zip_longest
from math import isclose

from sparring.errors import Unsuitable
from sparring.simulator import Outcome
from sparring.study.naming import NEGLIGIBLE, steps_that_count
from sparring.study.probe import Episode, whole

NOTHING = 0.0, 0.0
WAY_OUT = "pay each seat the opposite of the other's reward"


def opposite(one: float, two: float) -> bool:
    """To single precision."""
    return one == -two or isclose(one, -two, rel_tol=1e-6, abs_tol=1e-12)


@dataclass(frozen=True)
class Payoffs:
    """Seat 2 is made to pay what seat 1 gets.

    That changes nothing if their discounted rewards add up to the same `total` in every episode.
    """

    discount: float
    total: float | None = None
    """None if the rewards of each step add up to 0."""
    fixed_discount: bool = False
    """The total is paid at varying times, and so is constant at this discount alone."""

    def add(self, so_far: float, rewards: tuple[float, float], steps: int, over: bool) -> float:
        """Adds an episode's next rewards to its sum `so_far`, which is checked if it is `over`."""
        if self.total is None:
            if not opposite(*rewards):
                one, two = rewards
                raise Unsuitable(f"the rewards {one:g} and {two:g} are not zero-sum; {WAY_OUT}")
            return 0.0
        so_far += self.discount**steps * sum(rewards)
        if over and not alike(so_far, self.total, steps + 1 >= steps_that_count(self.discount)):
            raise Unsuitable(unequal(self.total, so_far))
        return so_far

    def note(self) -> str:
        if not self.total:
            return ""
        return f"the seats' returns add up to {self.total:g}, and values are seat 1's own"


def alike(one: float, other: float, cut_off: bool) -> bool:
    return isclose(one, other, rel_tol=2 * NEGLIGIBLE if cut_off else 1e-6, abs_tol=1e-6)


def unequal(one: float, other: float) -> str:
    return (
        f"the game is not zero-sum: the seats' returns add up to {one:g} in one episode and to "
        f"{other:g} in another; {WAY_OUT}"
    )


def read_payoffs(episodes: list[Episode], discount: float | None, usual: float) -> Payoffs:
    """The discount is by default the `usual` one, or 1 if only that keeps the sum constant."""
    tried = usual if discount is None else discount
    if all(opposite(*step.rewards) for episode in episodes for step in episode):
        return Payoffs(tried)
    episodes = list(filter(whole, episodes))
    ended = all(episode[-1].outcome != Outcome.CONTINUED for episode in episodes)
    for gamma in (tried, 1.0) if ended else (tried,):
        sums = [sum(gamma**t * sum(s.rewards) for t, s in enumerate(steps)) for steps in episodes]
        cut_off = max(map(len, episodes)) >= steps_that_count(gamma)
        if not alike(min(sums), max(sums), cut_off):
            continue
        if discount not in (None, gamma):
            raise Unsuitable(
                f"the seats' returns always add up to {sums[0]:g}, but not once discounted "
                f"by {discount:g}; use a discount of 1"
            )
        by_step = zip_longest(*([sum(s.rewards) for s in steps] for steps in episodes), fillvalue=0)
        return Payoffs(gamma, sums[0], not all(alike(min(at), max(at), False) for at in by_step))
    raise Unsuitable(unequal(min(sums), max(sums)))
