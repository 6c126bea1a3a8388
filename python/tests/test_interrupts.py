"""An interrupt waits for no slow peer, and the run goes on from where it was."""

import signal

from support import eventually, processes_in

SETTINGS = ("--lanes=10", "--steps=40", "--deadline=2h", "--out=run")

# Its third move outlasts the test, unless the file `awake` exists.
BOT = """
import os, time
import numpy as np, sparring

class Bot:
    moves = 0

    def act(self, obs):
        self.moves += 1
        if self.moves == 3 and not os.path.exists("awake"):
            open("asleep", "w").close()
            time.sleep(3600)
        return np.argmax(obs.legal, axis=1)

class SavingBot(Bot):
    def act(self, obs):
        time.sleep(1)
        return super().act(obs)

    def save(self):
        return bytes([self.moves])

    def restore(self, saved):
        self.moves = saved[0]
        open("restored", "w").write(str(self.moves))

sparring.play({}())
"""


def interrupt_and_resume(cli, bot):
    run = cli.start("run", "rps", "--p2", cli.script(BOT.format(bot)), *SETTINGS)
    eventually((cli.directory / "asleep").exists)
    run.send_signal(signal.SIGINT)
    assert "sparring resume run" in cli.wait(run, 130).stderr
    assert not processes_in(cli.directory)
    (cli.directory / "awake").touch()
    assert cli.json("resume", "run")["steps"] == 40


def test_a_slow_move_is_not_waited_for(cli):
    interrupt_and_resume(cli, "Bot")


def test_an_agent_that_is_always_slow_gets_back_the_state_of_its_last_move(cli):
    interrupt_and_resume(cli, "SavingBot")
    assert (cli.directory / "restored").read_text() == "2"
