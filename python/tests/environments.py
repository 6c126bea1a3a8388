"""Small PettingZoo environments, each with one habit that could make us play another game."""

import random

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

AGENTS = "east", "west"
# Worth 1 if it is played at once, and -1 if the second seat sees the first one's move.
STAKES = (3, -1), (-2, 4)


def both(value):
    return dict.fromkeys(AGENTS, value)


class Pennies(ParallelEnv):
    """A subclass says what is `seen`, what a round of `play` pays, and if it is the last."""

    possible_agents, limit = AGENTS, None

    def __init__(self):
        self.metadata = {"name": type(self).__name__}

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observation_space(self, agent):
        return spaces.Discrete(16)

    def seen(self, agent):
        return 0

    def info(self, agent):
        return {}

    def play(self, east, west):
        return STAKES[east][west], True

    def rewards(self, amount):
        return amount, -amount

    def show(self):
        return {a: self.seen(a) for a in AGENTS}, {a: self.info(a) for a in AGENTS}

    def reset(self, seed=None, options=None):
        self.agents, self.rounds, self.rng = list(AGENTS), [], random.Random(seed)
        self.secret = self.rng.randrange(2)
        return self.show()

    def step(self, actions):
        self.rounds.append(tuple(actions[agent] for agent in AGENTS))
        amount, over = self.play(*self.rounds[-1])
        late = len(self.rounds) == self.limit
        self.agents = [] if over or late else self.agents
        observations, infos = self.show()
        rewards = dict(zip(AGENTS, self.rewards(amount), strict=True))
        return observations, rewards, both(over), both(late), infos


class Ambush(Pennies):
    """West commits in the first round, and it alone sees how. East answers in the second."""

    def seen(self, agent):
        return len(self.rounds) and 1 + (agent == "west") * self.rounds[0][1]

    def play(self, east, west):
        return (STAKES[east][self.rounds[0][1]], True) if len(self.rounds) == 2 else (0, False)


class PrivateMask(Ambush):
    """Only west's mask tells how it has committed."""

    def seen(self, agent):
        return len(self.rounds)

    def info(self, agent):
        bound = agent == "west" and self.rounds
        return {"action_mask": np.arange(2) == self.rounds[0][1]} if bound else {}


class Cue(Pennies):
    """Both are shown a coin, and two rounds later east is paid for naming it."""

    def seen(self, agent):
        return 1 + len(self.rounds) if self.rounds else self.secret

    def play(self, east, west):
        return (1 if east == self.secret else -1, True) if len(self.rounds) == 3 else (0, False)


class Deal(Pennies):
    """Each is dealt a number that never comes twice."""

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def seen(self, agent):
        return np.array([self.rng.random()], np.float32)


class Hands(Pennies):
    """Each holds 13 of 52 cards, so both observe as many ones and zeros."""

    def observation_space(self, agent):
        return spaces.MultiBinary(52)

    def seen(self, agent):
        return np.bincount(self.rng.sample(range(52), 13), minlength=52)


class LateDeal(Deal):
    """The numbers are dealt after the first round."""

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,), float)

    def seen(self, agent):
        return np.array([self.rng.random() * len(self.rounds)])

    def play(self, east, west):
        return STAKES[east][west], len(self.rounds) == 2


class OpenDeal(Deal):
    """Both see both numbers, each its own first."""

    def observation_space(self, agent):
        return spaces.Box(0, 1, (2,))

    def seen(self, agent):
        self.dealt = self.dealt[::-1] if agent == "west" else [self.rng.random() for _ in AGENTS]
        return np.array(self.dealt, np.float32)


class MaskedOpenDeal(OpenDeal):
    """Each has a mask of its own, which follows from the numbers."""

    def observation_space(self, agent):
        numbers = super().observation_space(agent)
        return spaces.Dict(numbers=numbers, action_mask=spaces.MultiBinary(2))

    def seen(self, agent):
        numbers = super().seen(agent)
        return {"numbers": numbers, "action_mask": np.array([1, numbers[0] > 0.5], np.int8)}


class CueInNoise(Pennies):
    """A coin is shown in the third round and asked for in the ninth. A die is thrown in each."""

    def observation_space(self, agent):
        return spaces.MultiDiscrete([10, 3, 3])

    def seen(self, agent):
        self.die = self.die if agent == "west" else self.rng.randrange(3)
        return len(self.rounds), self.secret if len(self.rounds) == 2 else 2, self.die

    def play(self, east, west):
        return (1 if east == self.secret else -1, True) if len(self.rounds) == 9 else (0, False)


class Alternating(Pennies):
    """The deal alternates from one episode to the next, and the dealer wins. It is worth 0."""

    dealer = 1

    def reset(self, seed=None, options=None):
        self.dealer = -self.dealer
        return super().reset(seed)

    def play(self, east, west):
        return (self.dealer, True) if len(self.rounds) == 8 else (0, False)

    def seen(self, agent):
        return len(self.rounds)


class Safe(Pennies):
    """Only east moves. A coin decides what is in the safe, which random play does not open."""

    code = 2, 7, 1, 8, 2, 8

    def action_space(self, agent):
        return spaces.Discrete(10 if agent == "east" else 1)

    def seen(self, agent):
        return len(self.rounds)

    def play(self, east, west):
        if east != self.code[len(self.rounds) - 1]:
            return 0, True
        return (self.secret, True) if len(self.rounds) == len(self.code) else (0, False)


class Harvest(Pennies):
    """East reaps 1 and goes on, or 2 and stops, for at most four rounds."""

    limit = 4

    def play(self, east, west):
        return 1 + east, bool(east)


class Countdown(Pennies):
    """The same, but the limit is a termination."""

    def play(self, east, west):
        return 1 + east, bool(east) or len(self.rounds) == 4


class EmptyAtTheEnd(Harvest):
    def seen(self, agent):
        return {"observation": 0, "action_mask": np.full(2, bool(self.agents), np.int8)}


class DiceRace(Pennies):
    """Chance, and nothing hidden. Each sees the race from its own side."""

    def seen(self, agent):
        return 8 + (self.lead if agent == "east" else -self.lead)

    def reset(self, seed=None, options=None):
        self.lead = 0
        return super().reset(seed)

    def play(self, east, west):
        self.lead += (1 if east == west else -1) + self.rng.choice([-1, 0, 1])
        return (np.sign(self.lead), True) if abs(self.lead) > 3 else (0, False)


class TimedRace(DiceRace):
    def play(self, east, west):
        amount, over = super().play(east, west)
        return amount, over or len(self.rounds) == 6


class Prize(Pennies):
    """The winner gets 1 and the loser 0. East may put the contest off by one round."""

    def seen(self, agent):
        return len(self.rounds)

    def play(self, east, west):
        return (None, False) if self.rounds in ([(0, 0)], [(0, 1)]) else (east == west, True)

    def rewards(self, won):
        return (0, 0) if won is None else (int(won), 1 - won)


class PrizeOrNothing(Prize):
    limit = 1


class PrizeAtOnce(Prize):
    def play(self, east, west):
        return east == west, True


class FromOne(Pennies):
    def action_space(self, agent):
        return spaces.Discrete(2, start=1)

    def play(self, east, west):
        assert east in (1, 2) and west in (1, 2)
        return STAKES[east - 1][west - 1], True


class TwoLevers(Pennies):
    """The second lever adds 0 to 2 for whoever pulls it, but a mask keeps east's below 2."""

    def action_space(self, agent):
        return spaces.MultiDiscrete([2, 3])

    def info(self, agent):
        return {"action_mask": (np.ones(2), np.array([1, 1, agent == "west"]))}

    def play(self, east, west):
        return STAKES[east[0]][west[0]] + east[1] - west[1], True


class SpacesAfterReset(Pennies):
    def action_space(self, agent):
        return spaces.Discrete(len(self.agents) or 2)


class LateAmbush(Ambush):
    """It has nothing to hide until the probe is over."""

    episodes = 0

    def play(self, east, west):
        LateAmbush.episodes += len(self.rounds) == 1
        return super().play(east, west) if self.episodes > 5000 else (0, True)


class InTurns(AECEnv):
    """East moves, and west answers, for some `rounds`."""

    possible_agents, rounds = AGENTS, 1

    def __init__(self):
        self.metadata = {"name": type(self).__name__, "is_parallelizable": True}

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observation_space(self, agent):
        return spaces.Discrete(3)

    def observe(self, agent):
        return self.pending

    def render(self):
        return f"east has played {self.pending}"

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection = list(AGENTS), "east"
        self.pending, self.played = 2, 0
        self.rewards, self._cumulative_rewards, self.infos = both(0), both(0), both({})
        self.terminations, self.truncations = both(False), both(False)

    def settle(self, amount):
        self.rewards = {"east": amount, "west": -amount}
        self._accumulate_rewards()

    def step(self, action):
        if self.truncations[self.agent_selection]:
            return self._was_dead_step(action)
        self._cumulative_rewards[self.agent_selection] = 0
        if self.agent_selection == "east":
            self.pending, self.agent_selection = action, "west"
        else:
            self.settle(STAKES[self.pending][action])
            self.pending, self.agent_selection, self.played = 2, "east", self.played + 1
            self.truncations = both(self.played == self.rounds)


class BoardNumber(InTurns):
    def observation_space(self, agent):
        return spaces.Discrete(3**16)

    def observe(self, agent):
        return self.pending * 3**15


class UnequalSpaces(InTurns):
    def observation_space(self, agent):
        return spaces.Discrete(3 if agent == "east" else 5)


class MinusOne(InTurns):
    def observe(self, agent):
        return self.pending - 1


class StaleRewards(InTurns):
    """`rewards` is not cleared on east's move."""

    rounds = 3


class OnlyLast(StaleRewards):
    def settle(self, amount):
        self._cumulative_rewards["east"] += amount
        self._cumulative_rewards["west"] -= amount


class Envelope(StaleRewards):
    """East's move is sealed, and no flag says so."""

    def __init__(self):
        self.metadata = {"name": "envelope"}

    def observe(self, agent):
        return 2


class DeadsFirst(InTurns):
    """Time runs out when it is west's turn, and east is then the first to leave."""

    def step(self, action):
        super().step(action)
        self.truncations = dict.fromkeys(self.agents, True)
        self._deads_step_first()


class RepeatedPennies(Pennies):
    limit = 3

    def play(self, east, west):
        return STAKES[east][west], False


def converted():
    env = RepeatedPennies()
    env.render_mode = None
    return parallel_to_aec(env)
