"""PettingZoo's Connect Four, which no table can hold, learned live by networks.

sparring run "exec:python examples/python/pettingzoo_connect_four.py" --out runs/connect-four
python examples/python/pettingzoo_connect_four.py runs/connect-four/policy-1.safetensors

The result of `sparring run connect-four`, which is far faster, plays here too.
"""

import sys

import pettingzoo
from pettingzoo_tictactoe import against_random

import sparring
from sparring.pettingzoo import simulator

GAME = "classic/connect_four-v3"

if __name__ == "__main__":
    if len(sys.argv) == 1:
        sparring.simulate(lambda: simulator(pettingzoo.make("aec", GAME)))
    else:
        results = against_random(sparring.load_policy(sys.argv[1]), GAME)
        print("Against random play it won {won}, drew {drew} and lost {lost}.".format_map(results))
