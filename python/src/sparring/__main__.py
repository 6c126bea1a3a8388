"""`python -m sparring`: a worker for a game of OpenSpiel or PettingZoo, without any code."""

import argparse
import ast
import importlib
import json
import os
import sys
from contextlib import redirect_stdout
from typing import Any

from sparring import Error, Unsuitable, simulate
from sparring.connection import PATIENCE
from sparring.errors import EXPECTED, INTERRUPTED, report

EXAMPLES = """examples:
  sparring run "exec:python -m sparring openspiel kuhn_poker"
  sparring run "exec:python -m sparring pettingzoo tictactoe_v3" --workers 2
  sparring run "exec:python -m sparring pettingzoo my_env:make size=3"
  python -m sparring openspiel "pig(winscore=10)" --export > pig.json"""
OPTIONS = "discount", "time_limit", "names", "information", "moves"


def keyword(text: str) -> tuple[str, Any]:
    key, value = text.split("=", 1)
    try:
        return key, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return key, value


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m sparring",
        description="Simulate a game for a sparring server.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    libraries = parser.add_subparsers(dest="library", required=True)
    spiel = libraries.add_parser("openspiel", help="an OpenSpiel game")
    spiel.add_argument("game", help="its name, with any parameters: 'pig(winscore=20)'")
    spiel.add_argument("--names", choices=["history"], help="name a position by the moves so far")
    zoo = libraries.add_parser("pettingzoo", help="a PettingZoo environment")
    zoo.add_argument("game", help="its name in the registry (tictactoe_v3), or MODULE:FUNCTION")
    zoo.add_argument("keywords", nargs="*", type=keyword, metavar="KEY=VALUE", help="its arguments")
    zoo.add_argument(
        "--information",
        choices=["perfect", "hidden"],
        help="whether observations are the whole state [default: found by play]",
    )
    zoo.add_argument("--moves", choices=["turns"], help="never take moves to be sealed")
    for command in spiel, zoo:
        add = command.add_argument
        add("--export", action="store_true", help="print it as a game file instead")
        add("--discount", type=float, metavar="G", help="from 0 to 1")
        add(
            "--time-limit",
            choices=["keep", "ignore"],
            help="whether it is part of the game [default: wherever it matters]",
        )
        add("--connect", metavar="HOST:PORT", help="the server [default: $SPARRING_ADDRESS]")
        add("--tls-ca", metavar="FILE.pem", help="use TLS, and trust this certificate")
        add("--patience", type=float, default=PATIENCE, metavar="SECONDS", help="how long to dial")
    return parser.parse_args()


def make(function: str, given: argparse.Namespace) -> Any:
    """Calls the adapter's `simulator` or `export`. Only its own library need be installed."""
    try:
        adapter = importlib.import_module(f"sparring.{given.library}")
    except ImportError as error:
        raise Unsuitable(f"{error}; try pip install 'sparring[{given.library}]'") from None
    options = {key: value for key in OPTIONS if (value := getattr(given, key, None)) is not None}
    game = given.game
    if given.library == "pettingzoo":
        game = adapter.registered(game, **dict(given.keywords))
    return getattr(adapter, function)(game, **options)


def main() -> int:
    given = parse()
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        if given.export:
            # What the game prints must not get into the file.
            with redirect_stdout(sys.stderr):
                contents = make("export", given)
            print(json.dumps(contents))
        else:
            simulate(
                lambda: make("simulator", given),
                address=given.connect,
                tls_ca=given.tls_ca,
                patience=given.patience,
            )
    except EXPECTED as error:
        report(error)
        return 1 if isinstance(error, Error) else 2
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
