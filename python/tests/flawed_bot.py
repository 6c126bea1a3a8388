"""A bot that makes every promise, and has the flaws that its arguments name."""

import json
import sys
import time

import numpy as np

import sparring

flaws = set(sys.argv[1:])


class Plain:
    def welcome(self, match):
        self.match = match
        self.rng = np.random.default_rng(None if "unseeded" in flaws else match.seed)
        assert not ("seat 2 only" in flaws and match.seat == 1)

    def act(self, obs):
        legal = obs.legal
        if "one byte of mask" in flaws:
            legal = legal[:, :8]
        if "no mask" in flaws:
            legal = np.ones_like(legal)
        if "the opponent's actions" in flaws:
            legal = legal & np.ones(len(self.match.opponent_actions), bool)
        if "small keys" in flaws:
            np.zeros(1000)[obs.state.astype(np.int64) >> 1]
        if "four features" in flaws:
            obs.features @ np.ones(4)
        if "ascii names" in flaws:
            "".join(obs.names).encode("ascii")
        actions = np.argmax(legal * self.rng.random(legal.shape), axis=1)
        if "few lanes" in flaws:
            actions = actions[:1000]
        return actions.squeeze() if "squeezes" in flaws else actions

    def learn(self, step):
        if "needs sight" in flaws:
            step.opponent.max()
        assert not ("no ends" in flaws and step.ended.any())
        assert not ("no truncation" in flaws and step.truncated.any())

    def finish(self, end):
        if "lingers" in flaws:
            time.sleep(600)
        if "bad exit" in flaws:
            sys.exit(3)


class Promising(Plain):
    markov = wants_features = True

    def policy(self, states):
        weights = states.legal.astype(float)
        if "skewed policy" in flaws:
            weights *= 1 + np.arange(weights.shape[1]) ** 2
        if "pure policy" in flaws:
            weights *= weights.cumsum(axis=1) == 1
        if "asking draws" in flaws:
            self.rng.random()
        return weights if "no distribution" in flaws else weights / weights.sum(1, keepdims=True)

    def save(self):
        return json.dumps(self.rng.bit_generator.state).encode()

    def restore(self, saved):
        if "forgets" not in flaws:
            self.rng.bit_generator.state = json.loads(saved)


sparring.play(Plain() if "plain" in flaws else Promising())
