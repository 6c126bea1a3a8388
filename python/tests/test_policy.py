"""Policy files, as a user's own loop reads them."""

import json
import random

import pytest

from simulators import Walk
from sparring import load_policy

FILE = {"version": 1, "seat": 2, "policy": {"0": {"tails": 0.75, "heads": 0.25}, "1": {"edge": 1}}}


@pytest.fixture
def load(tmp_path):
    def load(**changes):
        path = tmp_path / "policy.json"
        path.write_text(json.dumps(FILE | changes), encoding="utf-8-sig")
        return load_policy(path)

    return load


def at(place):
    game = Walk()
    game.place = place
    return game


def test_actions_are_drawn_by_their_probabilities(load):
    policy, rng = load(), random.Random(0)
    assert (policy.seat, policy.probabilities(at(0))) == (2, {0: 0.25, 1: 0.75})
    assert sum(policy.act(at(0), rng) for _ in range(2000)) == pytest.approx(1500, abs=70)


def test_a_state_that_is_left_out_is_uniform_only_if_the_file_says_so(load):
    assert load(otherwise="uniform").probabilities(at(2)) == {0: 0.5, 1: 0.5}
    with pytest.raises(LookupError, match="leaves out the state '2'"):
        load().act(at(2))


def test_a_file_that_does_not_fit_is_refused(load):
    with pytest.raises(ValueError, match="not a distribution over the legal actions"):
        load().act(at(1))
    with pytest.raises(ValueError, match=r"policy\.json: it has version 2"):
        load(version=2)
    with pytest.raises(ValueError, match="not a policy file"):
        load(seat=3)
