"""PettingZoo's tic-tac-toe, learned live and then played in an ordinary PettingZoo loop.

sparring run "exec:python examples/python/pettingzoo_tictactoe.py" --out runs/tictactoe
python examples/python/pettingzoo_tictactoe.py runs/tictactoe/policy-1.json
"""

import random
import sys
from collections import Counter

import pettingzoo

import sparring
from sparring.pettingzoo import simulator, view

GAME = "classic/tictactoe-v3"


def against_random(policy: sparring.Policy, game: str, games: int = 1000) -> Counter[str]:
    env, rng = pettingzoo.make("aec", game), random.Random(0)
    own, results = env.possible_agents[policy.seat - 1], Counter[str]()
    for _ in range(games):
        env.reset()
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            if terminated or truncated:
                if agent == own:
                    results["won" if reward > 0 else "lost" if reward < 0 else "drew"] += 1
                env.step(None)
            elif agent == own:
                env.step(policy.act(view(env), rng))
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0]))
    return results


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sparring.simulate(lambda: simulator(pettingzoo.make("aec", GAME), discount=1))
    else:
        results = against_random(sparring.load_policy(sys.argv[1]), GAME)
        print("Against random play it won {won}, drew {drew} and lost {lost}.".format_map(results))
