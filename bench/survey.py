"""Plays every two-player zero-sum game of OpenSpiel and PettingZoo briefly, as a live run.

The games have their default parameters. PettingZoo's are those of its `classic` family; its Atari
games need ROMs. It exits with status 1 if any game fails.
"""

import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import open_spiel.python.games  # noqa: F401  (it registers the games that are written in Python)
import pettingzoo
import pyspiel
from common import heading, parser, row, scratch

ZERO_SUM = pyspiel.GameType.Utility.ZERO_SUM, pyspiel.GameType.Utility.CONSTANT_SUM
# PettingZoo does not declare what a game's rewards add up to.
COOPERATIVE = {"classic/hanabi-v5"}


def games() -> Iterator[tuple[str, str]]:
    for kind in sorted(pyspiel.registered_games(), key=lambda kind: kind.short_name):
        if kind.default_loadable and kind.min_num_players <= 2 <= kind.max_num_players:
            game = pyspiel.load_game(kind.short_name)
            if game.get_type().utility in ZERO_SUM:
                players = "" if game.num_players() == 2 else "(players=2)"
                yield "openspiel", kind.short_name + players
    for name in sorted(pettingzoo.aec_registry):
        if name.startswith("classic/") and name not in COOPERATIVE:
            yield "pettingzoo", name


def play(binary: Path, library: str, game: str, steps: int) -> tuple[bool, str]:
    """Whether the run finished, and how the game was read or why it did not."""
    worker = "exec:" + shlex.join([sys.executable, "-m", "sparring", library, game])
    options = [f"--steps={steps}", "--lanes=16", "--estimate-steps=0", "--in-process"]
    with scratch() as folder:
        command = [str(binary), "run", worker, *options, f"--out={folder}"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = ran.stderr.splitlines()
    if ran.returncode:
        return False, lines[-1]
    return True, next((line for line in lines if " information" in line), "")


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--steps", type=int, default=2000)
    options.add_argument("only", nargs="*", metavar="GAME", help="play only these")
    given = options.parse_args()
    results: dict[str, list[bool]] = {}
    heading("library", "game", "seconds", "result")
    for library, game in games():
        if given.only and game not in given.only:
            continue
        began = time.perf_counter()
        played, said = play(given.binary, library, game, given.steps)
        row(
            library,
            game,
            f"{time.perf_counter() - began:.1f}",
            said if played else f"FAILED: {said}",
        )
        results.setdefault(library, []).append(played)
    print()
    for library, outcomes in results.items():
        print(f"{library}: {sum(outcomes)} of {len(outcomes)} games played")
    return 0 if all(map(all, results.values())) else 1


if __name__ == "__main__":
    sys.exit(main())
