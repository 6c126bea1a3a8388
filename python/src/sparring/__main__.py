"""`python -m sparring`: a worker for a game of OpenSpiel or PettingZoo, without any code."""

import argparse
import ast
import json
import sys
from collections.abc import Callable
from typing import Any

from sparring import Error, Simulator, simulate
from sparring.connection import PATIENCE
from sparring.lane import SimulatorFailed

EXAMPLES = """examples:
  sparring run "exec:python -m sparring openspiel markov_soccer --discount 0.9"
  sparring run "exec:python -m sparring pettingzoo tictactoe_v3" --workers 2
  python -m sparring openspiel "pig(winscore=10)" --export > pig.json"""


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
    spiel.add_argument("--export", action="store_true", help="print it as a game file instead")
    zoo = libraries.add_parser("pettingzoo", help="a PettingZoo environment")
    zoo.add_argument("game", help="its name in PettingZoo's registry: tictactoe_v3")
    zoo.add_argument("keywords", nargs="*", type=keyword, metavar="KEY=VALUE", help="its arguments")
    zoo.set_defaults(export=False)
    for command in spiel, zoo:
        add = command.add_argument
        add("--discount", type=float, metavar="G", help="from 0 to 1")
        add("--connect", metavar="HOST:PORT", help="the server [default: $SPARRING_ADDRESS]")
        add("--tls-ca", metavar="FILE.pem", help="use TLS, and trust this certificate")
        add("--patience", type=float, default=PATIENCE, metavar="SECONDS", help="how long to dial")
    return parser.parse_args()


def maker(given: argparse.Namespace) -> Callable[[], Simulator]:
    """Only the library that is asked for need be installed."""
    options = {} if given.discount is None else {"discount": given.discount}
    if given.library == "openspiel":
        from sparring import openspiel

        return lambda: openspiel.simulator(given.game, **options)

    from sparring import pettingzoo

    keywords = dict(given.keywords)
    return lambda: pettingzoo.simulator(pettingzoo.registered(given.game, **keywords), **options)


def main() -> int:
    given = parse()
    try:
        if given.export:
            from sparring.openspiel_export import export

            print(json.dumps(export(given.game, discount=given.discount)))
        else:
            make = maker(given)
            simulate(make, address=given.connect, tls_ca=given.tls_ca, patience=given.patience)
    except ImportError as error:
        print(f"error: {error}; try pip install 'sparring[{given.library}]'", file=sys.stderr)
        return 2
    except (ValueError, OSError, Error, SimulatorFailed) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, ValueError | OSError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
