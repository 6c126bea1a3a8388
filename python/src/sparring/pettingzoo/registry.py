"""Makes an environment from its name."""

import importlib
from typing import Any

from pettingzoo import aec_registry, make, parallel_registry
from pettingzoo.env_registry.exceptions import FailedToImport

from sparring.errors import Unsuitable


def registered(name: str, **keywords: Any) -> Any:
    """A new environment: `tictactoe_v3`, `classic/tictactoe-v3`, or your `module:function`."""
    if ":" in name:
        return imported(*name.split(":", 1))(**keywords)
    for kind, registry in ("parallel", parallel_registry), ("aec", aec_registry):
        for full_name, spec in registry.items():
            if name in (full_name, f"{spec.name}_v{spec.version}"):
                try:
                    return make(kind, spec, **keywords)
                except (FailedToImport, ImportError, TypeError) as error:
                    raise Unsuitable(f"{name}: {error}") from error
    raise Unsuitable(
        f"PettingZoo has no environment `{name}`; pprint_registry() lists them, and one of your "
        "own is given as MODULE:FUNCTION"
    )


def imported(module: str, function: str) -> Any:
    module = module.removesuffix(".py").replace("/", ".")
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        # An import that fails within the module is its own bug.
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise Unsuitable(f"there is no module `{module}` here or on PYTHONPATH") from None
    for part in function.split("."):
        if not hasattr(found, part):
            raise Unsuitable(f"the module `{module}` has no `{function}`")
        found = getattr(found, part)
    return found
