"""The guide, as its reader follows it: its files are saved, and its commands are run in order."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from conftest import BINARY, ROOT

GUIDE = (ROOT / "docs/guide.md").read_text()
FILES = re.findall(r"Save this as `(.+)`:\n\n```\w+\n((?s:.*?))```", GUIDE)
COMMANDS = re.findall(r"```console\n\$ (.+)\n((?s:.*?))```", GUIDE)


def labels(output):
    """The word that each line begins with. The figures after it change with the learner."""
    return re.findall(r"^[A-Za-z]+", output, re.MULTILINE)


def test_the_commands_print_what_the_guide_shows(cli, here):
    assert len(COMMANDS) == GUIDE.count("\n$ ") > 0
    for name, text in FILES:
        (here / name).write_text(text)
    path = f"{BINARY.parent}:{Path(sys.executable).parent}:{cli.env['PATH']}"
    for command, shown in COMMANDS:
        printed = cli.wait(cli.spawn(*shlex.split(command), PATH=path)).stdout
        assert labels(printed) == labels(shown), command

    # Every action is played at this equilibrium, so the kicker makes the keeper indifferent.
    goals = np.loadtxt(here / "penalty.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    weights = np.linalg.solve(goals.T, np.ones(3))
    for folder, state, tolerance in ("penalty", "start", 0.001), ("shootout", "0-0", 0.05):
        learned = json.loads((here / folder / "policy-1.json").read_text())["policy"][state]
        assert list(learned.values()) == pytest.approx(weights / weights.sum(), abs=tolerance)
