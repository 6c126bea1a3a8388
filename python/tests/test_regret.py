"""`regret` with foreign agents that give no policy, or stop giving one."""

from pytest import approx

BOT = """
    import numpy as np, sparring

    class Bot:
        rng = np.random.default_rng(0)

        def act(self, obs):
            return np.argmax(obs.legal * (1 + self.rng.random(obs.legal.shape)), axis=1)
        {}

    sparring.play(Bot())
"""

# Half of the NashConv that OpenSpiel gives uniform play.
SOCCER_GAIN = 1.2480988544 / 2


def test_a_silent_opponent_gives_estimates_that_say_so(cli):
    bot = cli.script(BOT.format(""))
    settings = ["biased-rps", "--agent", "uniform", "--against", bot, "--steps", "500k"]
    (row,) = cli.json("regret", *settings)["results"]
    assert not row["exact"] and "average-behaviour" in row["caveats"]
    assert row["mean_value_low"] < row["mean_value"] < row["mean_value_high"]
    # The best row of the matrix averages 25/3.
    assert [row["regret_low"], row["regret_high"]] == approx([25 / 3] * 2, abs=0.4)
    assert "against its average behaviour" in cli.run("regret", *settings).stdout


def test_an_agent_that_declines_is_estimated_in_seat_2(cli):
    bot = cli.script(BOT.format("markov = True\n        def policy(self, *_): return None"))
    settings = ["--agent", bot, "--seat", 2, "--against", "uniform", "--steps", "500k"]
    (row,) = cli.json("regret", "markov-soccer", *settings)["results"]
    assert not row["exact"] and "counted-actions" in row["caveats"]
    assert row["regret_low"] == approx(SOCCER_GAIN, abs=0.01)


def test_episodes_that_a_resume_breaks_off_are_not_joined_to_new_ones(cli):
    # One step pays 1, and then the episode idles until it ends: every return is 1.
    (cli.directory / "game.json").write_text("""
        {"version": 1, "discount": 1, "start": "pay", "states": {
          "pay": {"actions": [["a"], ["a"]], "reward": [[1]], "next": [["idle"]]},
          "idle": {"actions": [["a"], ["a"]], "reward": [[0]],
                   "next": [[{"idle": 0.5, "end": 0.5}]]}}}
    """)
    settings = ["--against", cli.script(BOT.format("")), "--lanes", 100, "--steps", "3k"]
    (row,) = cli.json("regret", "game.json", *settings)["results"]
    summary = cli.json("resume", row["folder"], "--steps", "6k")
    assert summary["caveat/realized-returns"] and summary["mean_value"] == approx(1)
