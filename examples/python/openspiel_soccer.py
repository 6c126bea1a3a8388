"""OpenSpiel's soccer, learned live and then played in an ordinary OpenSpiel loop.

sparring run "exec:python examples/python/openspiel_soccer.py" --out runs/soccer
python examples/python/openspiel_soccer.py runs/soccer/policy-1.json
"""

import random
import sys
from collections import Counter

import pyspiel

import sparring
from sparring.openspiel import simulator, view

GAME = "markov_soccer"


def against_random(policy: sparring.Policy, games: int = 1000) -> Counter[str]:
    game, rng = pyspiel.load_game(GAME), random.Random(0)
    own, results = policy.seat - 1, Counter[str]()
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                events, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(rng.choices(events, chances)[0])
            else:
                actions = [rng.choice(state.legal_actions(player)) for player in (0, 1)]
                actions[own] = policy.act(view(state), rng)
                state.apply_actions(actions)
        reward = state.returns()[own]
        results["won" if reward > 0 else "lost" if reward < 0 else "drew"] += 1
    return results


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sparring.simulate(lambda: simulator(GAME, discount=0.9))
    else:
        results = against_random(sparring.load_policy(sys.argv[1]))
        print("Against random play it won {won}, drew {drew} and lost {lost}.".format_map(results))
