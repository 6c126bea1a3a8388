"""Checks what a user states about a game, since a misspelt option must not go unheeded."""

from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin, get_type_hints

from sparring.errors import Unsuitable


def check_options(given: Mapping[str, Any], declared: type) -> None:
    """`declared` is a `TypedDict`, whose `Literal` types list the choices."""
    hints = get_type_hints(declared)
    for name, value in given.items():
        if name not in hints:
            raise Unsuitable(f"there is no option `{name}`; the options are {', '.join(hints)}")
        literals = (kind for kind in get_args(hints[name]) if get_origin(kind) is Literal)
        choices = [choice for literal in literals for choice in get_args(literal)]
        if choices and value is not None and value not in choices:
            raise Unsuitable(f"`{name}` is {' or '.join(map(repr, choices))}, and not {value!r}")
