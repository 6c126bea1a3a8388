"""Networks: their files in Python, and their training on a simulator's own features."""

import json

import numpy as np
import pytest
import safetensors.numpy

import sparring

AGENTS = "--p1", "fsp:model=mlp,width=16", "--p2", "fsp:model=mlp,width=16"
ACTIONS = ["x", "y", "z"]
HEADER = {"version": 1, "game": "g", "seat": 1, "actions": ACTIONS}
GAME = {
    "version": 1,
    "name": "g",
    "discount": 0.9,
    "start": "a",
    "states": {
        "a": {"actions": [["x", "y"], ["l"]], "reward": [[0.1], [0]], "next": [["b"], ["b"]]},
        "b": {"actions": [["y", "z"], ["l"]], "reward": [[0], [1]], "next": [["end"], ["end"]]},
    },
}
GUESSING = """
    import random, sparring

    class Guess(sparring.Simulator):
        game, discount, actions = "guess", 0.9, (["low", "high"], ["wait"])

        def reset(self, seed):
            self.number = random.Random(seed).uniform(-1000, 1000)

        def state(self):
            return repr(self.number)

        def features(self):
            return [FEATURE]

        def step(self, one, two):
            return float(one == (self.number > 500)), sparring.Outcome.ENDED

    sparring.simulate(Guess)
"""


class Spot(sparring.Position):
    actions = ACTIONS, ["l"]

    def __init__(self, name):
        self.name = name

    def state(self):
        return self.name

    def legal(self):
        return {"a": [0, 1], "b": [1, 2]}[self.name], [0]

    def features(self):
        return [self.name == "a", self.name == "b"]


def write(path, header=HEADER, **changes):
    """Its energies are (ln 3, 0, 0) in state a, where one hidden unit is cut off, and 0 in b."""
    tensors = {
        "0.weight": [[1, 0], [-1, 0]],
        "0.bias": [0, 0],
        "2.weight": [[np.log(3), 5], [0, 0], [0, 0]],
        "2.bias": [0, 0, 0],
    } | changes
    arrays = {name: np.array(t, np.float32) for name, t in tensors.items() if t is not None}
    safetensors.numpy.save_file(arrays, path, header and {"sparring": json.dumps(header)})
    (path.parent / "game.json").write_text(json.dumps(GAME))
    return path


def test_a_saved_network_is_the_policy_of_the_json_file(cli, tmp_path):
    (tmp_path / "game.json").write_text(json.dumps(GAME))
    cli.run("run", "game.json", *AGENTS, "--steps", "30k", "--out", "run")
    network = sparring.load_policy(tmp_path / "run/policy-1.safetensors")
    table = sparring.load_policy(tmp_path / "run/policy-1.json")
    for spot in Spot("a"), Spot("b"):
        assert network.probabilities(spot) == pytest.approx(table.probabilities(spot), abs=1e-5)
    assert network.probabilities(Spot("b"))[2] > 0.6
    tensors = safetensors.numpy.load_file(tmp_path / "run/policy-1.safetensors")
    assert [tensors[f"{n}.weight"].shape for n in (0, 2, 4)] == [(16, 2), (16, 16), (3, 16)]


def test_a_network_from_elsewhere_plays(cli, tmp_path):
    path = write(tmp_path / "own.safetensors")
    assert sparring.load_policy(path).probabilities(Spot("a")) == pytest.approx({0: 0.75, 1: 0.25})
    value = cli.json("eval", "game.json", path, "uniform")["value"]
    assert value == pytest.approx(0.75 * 0.1 + 0.9 * 0.5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"header": None}, "metadata"),
        ({"header": HEADER | {"version": 2}}, "version 2"),
        ({"2.bias": None}, "2.bias"),
        ({"0.bias": [0, np.nan]}, "finite"),
        ({"2.weight": [[1], [2], [3]]}, "shape"),
        ({"header": HEADER | {"actions": ["x"]}}, "output"),
    ],
)
def test_a_damaged_network_is_refused(cli, tmp_path, changes, cause):
    path = write(tmp_path / "bad.safetensors", **changes)
    assert cause in cli.run("eval", "game.json", path, "uniform", status=2).stderr
    with pytest.raises(ValueError, match=rf"bad\.safetensors: .*{cause}"):
        sparring.load_policy(path)


def test_it_learns_where_no_state_is_met_twice(cli, tmp_path):
    game = cli.script(GUESSING.replace("FEATURE", "self.number"))
    agents = "--p1", "fsp:model=mlp", "--p2", "uniform"
    cli.run("run", game, *agents, "--steps", "80k", "--max-states", "100", "--out", "run")
    network = sparring.load_policy(tmp_path / "run/policy-1.safetensors").network
    assert np.diag(network([[0], [900]], [True, True])).min() > 0.9


def test_a_loss_that_is_not_finite_stops_the_run(cli):
    # The features explode only after the first round has settled their scale.
    feature = "1.0 if next(COUNT) < 6000 else 1e38"
    source = GUESSING.replace("FEATURE", feature).replace(
        "sparring\n", "sparring, itertools\n    COUNT = itertools.count()\n", 1
    )
    ended = cli.run("run", cli.script(source), *AGENTS, "--steps", "40k", status=1)
    assert "loss is not finite" in ended.stderr
