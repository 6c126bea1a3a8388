import re
import sys

import pytest

from conftest import BINARY, ROOT

pytest.importorskip("pyspiel")


def tournament(cli, *options):
    script = ROOT / "examples/roshambo/tournament.py"
    process = cli.spawn(sys.executable, script, "--binary", BINARY, "--matches=2", *options)
    return cli.wait(process).stdout


def test_the_score_is_the_mean_return_less_what_the_worst_opponent_takes(cli):
    # Paper always beats rockbot, and loses to copybot, which beats the last throw, after the first.
    printed = tournament(cli, "--agent=fixed:paper", "--bots", "rockbot", "copybot")
    assert re.search(r"rockbot +1000.0", printed)
    taken = float(re.search(r"copybot, which takes (\S+)", printed)[1])
    assert 998 <= taken <= 1000
    assert f"Score            {(1000 - taken) / 2 - taken:.1f}," in printed


def test_the_learner_beats_a_bot_that_only_memory_can_beat(cli):
    assert float(tournament(cli, "--bots", "rotatebot").split()[1]) > 500
