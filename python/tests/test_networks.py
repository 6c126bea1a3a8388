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
        ({"header": HEADER | {"version": 3}}, "version 3"),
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


def test_a_linear_policy_plays(cli, tmp_path):
    layer = {"0.weight": [[np.log(3), 0], [0, -np.log(4)], [0, 0]], "0.bias": [0, 0, 0]}
    path = write(tmp_path / "linear.safetensors", **layer, **{"2.weight": None, "2.bias": None})
    value = cli.json("eval", "game.json", path, "uniform")["value"]
    assert value == pytest.approx(0.75 * 0.1 + 0.9 * 0.8)


def test_a_board_is_the_same_policy_in_python(cli, tmp_path):
    agents = "--p1", "fsp:model=network", "--p2", "uniform"
    cli.run("run", "tic-tac-toe", *agents, "--steps", "30k", "--out", "run")
    network = sparring.load_policy(tmp_path / "run/policy-1.safetensors").network
    table = json.loads((tmp_path / "run/policy-1.json").read_text())["policy"]
    boards = [name for name in table if name.count("x") == name.count("o")]
    owners = np.array([[".xo".index(mark) for mark in name if mark != "/"] for name in boards])
    features = np.column_stack([np.eye(3)[owners].reshape(-1, 27), [[1, 0]] * len(boards)])
    legal = np.column_stack([owners == 0, [False] * len(boards)])
    expected = [[table[name].get(action, 0) for action in network.actions] for name in boards]
    assert network.board and np.abs(network(features, legal) - expected).max() < 1e-3


def test_the_shape_of_an_array_reaches_a_bot_and_its_features_come_whole(cli):
    board = GUESSING.replace("[FEATURE]", "np.eye(3, 5, round(self.number) % 3)")
    bot = """
        import numpy as np, sparring

        class Bot:
            wants_features = markov = True

            def welcome(self, match):
                assert match.shapes == ((3, 5),)

            def act(self, obs):
                wanted = [np.eye(3, 5, round(float(name)) % 3).ravel() for name in obs.names]
                assert obs._message.feature_bits and (obs.features == wanted).all()
                return np.zeros(len(obs), int)

        sparring.play(Bot())
    """
    game = cli.script(board.replace("random,", "random, numpy as np,"), "game.py")
    cli.run("run", game, "--p1", cli.script(bot), "--p2=uniform", "--steps=100", "--lanes=7")


def test_plain_fsp_takes_a_network_only_where_states_do_not_repeat(cli, tmp_path):
    fresh = GUESSING.replace("FEATURE", "self.number")
    repeating = fresh.replace("uniform(-1000, 1000)", "randrange(1000)")
    for source, model in (fresh, "network"), (repeating, "table"):
        options = "--steps=3k", "--estimate-steps=0", f"--out={model}"
        assert f"fsp learns by a {model}" in cli.run("run", cli.script(source), *options).stderr
        assert f"fsp learns by a {model}" in cli.run("resume", model, "--steps=6k").stderr
        assert (tmp_path / model / "policy-1.safetensors").exists() == (model == "network")


def test_a_loss_that_is_not_finite_stops_the_run(cli):
    # The features explode only after the first iteration has settled their scale. The outputs
    # stay finite, but their squares do not.
    feature = "1.0 if next(COUNT) < 6000 else 1e30"
    source = GUESSING.replace("FEATURE", feature).replace(
        "sparring\n", "sparring, itertools\n    COUNT = itertools.count()\n", 1
    )
    ended = cli.run("run", cli.script(source), *AGENTS, "--steps", "40k", status=1)
    assert "loss is not finite" in ended.stderr
