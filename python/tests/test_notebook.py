"""The example notebook and the example of MaskablePPO, as their readers run them."""

import re
import sys
from importlib.util import find_spec

import nbformat
import pytest
from nbclient import NotebookClient

from conftest import ROOT, TIMEOUT

CHECK = """
import time
[pair] = match.pairs
assert run.nash_conv < 0.01 and abs(run.value) < 0.01  # The game is symmetric.
assert list(curves) == [1, 2, 3] and (curves.iloc[-1] < curves.iloc[0] / 20).all()
assert pair.games == 2000 and pair.mean_high > 0  # An equilibrium does not lose.
# Whoever ducks its first shot with one bullet loaded then shoots it: a win in the third step.
assert abs(exploited.nash_conv - 2 * 0.99**2) < 1e-9
sparring.run("rps", p2=lambda view: time.sleep(0.01) or 0, lanes=1, steps=200).status
"""


class Watcher(NotebookClient):
    """Keeps the text of each update of an output."""

    updates = ()

    def process_message(self, message, *where):
        if message["msg_type"] == "update_display_data":
            self.updates += (message["content"]["data"].get("text/plain", ""),)
        return super().process_message(message, *where)


def test_the_notebook_goes_from_an_environment_to_a_match(here):
    notebook = nbformat.read(ROOT / "examples/python/standoff.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECK))
    (client := Watcher(notebook, timeout=TIMEOUT)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.data for output in outputs if "data" in output]
    assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)
    assert any("of 200 steps" in bar for bar in client.updates)
    assert not any("━" in data.get("text/plain", "") for data in shown)


@pytest.mark.skipif(
    not find_spec("sb3_contrib"), reason="sb3-contrib brings PyTorch, which is large"
)
def test_maskable_ppo_becomes_less_exploitable_than_uniform_play(cli, here):
    # PyTorch's threads wait for each other by spinning, which is very slow on a busy machine.
    example = cli.spawn(
        sys.executable, ROOT / "examples/python/maskable_ppo.py", OMP_NUM_THREADS="1"
    )
    printed = cli.wait(example).stdout
    regret, exploitability = map(float, re.findall(r"-?\d+\.\d+", printed))
    # Against uniform play in seat 1, a best response earns 5/12, of which 1/18 is the game's value.
    assert exploitability < 5 / 12 - 1 / 18 and 0 < regret < 0.5
