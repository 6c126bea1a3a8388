"""Small things that several test modules need."""

import shlex
import sys
import time
from pathlib import Path

from conftest import ROOT, TIMEOUT

FIRST_LEGAL = """
import numpy as np, sparring

class Bot:
    def act(self, obs):
        return np.argmax(obs.legal, axis=1)

sparring.play(Bot())
"""


def python(path, *arguments):
    """The `exec:` argument for a program of the repository."""
    return "exec:" + shlex.join([sys.executable, str(ROOT / path), *arguments])


def start_bot(cli, address, program="bot.py"):
    """Starts a program that takes seat 2, whose token is `two`."""
    env = {"SPARRING_ADDRESS": address, "SPARRING_SEAT": "2", "SPARRING_TOKEN": "two"}
    return cli.spawn(sys.executable, program, **env)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def processes_in(directory):
    """The ids of the live processes whose working directory this is."""

    def works_there(process):
        try:
            return (process / "cwd").readlink() == directory
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if works_there(process)]
