"""What a trace remembers of its swarm's functions: plain data, and never code."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ..objectives import BY_NAME, Native
from .objective import Objective

if TYPE_CHECKING:
    from .._run.swarm import Swarm

Description: TypeAlias = dict[str, Any]

#: The key in a store's metadata under which the command keeps its objective's source.
SOURCE_KEY = "command_line"


def describe(function: object) -> Description:
    """A `text` for people, and for a built-in objective the `name` and `parameters` that make it.

    >>> from euclidean_gas.objectives import Rastrigin
    >>> describe(Rastrigin())
    {'text': 'Rastrigin()', 'name': 'rastrigin', 'parameters': {}}
    >>> describe(Objective(sum, "numeric"))
    {'text': 'Objective(sum, gradient=numeric, batched=False)'}
    """
    if isinstance(function, Native) and type(function) in BY_NAME.values():
        return {"text": repr(function), "name": function.name, "parameters": function.parameters}
    if type(function) is not Objective:
        return {"text": _name(function)}
    value, gradient, batched = function._arguments
    return {"text": f"Objective({_name(value)}, gradient={_name(gradient)}, batched={batched})"}


def rebuild(description: Mapping[str, Any]) -> Native | None:
    """The built-in objective of a description, or `None` if it describes another function."""
    kind = BY_NAME.get(description.get("name", ""))
    return None if kind is None else kind(**description["parameters"])


def describe_functions(swarm: Swarm) -> dict[str, Description | None]:
    """The value of `Trace.functions`."""
    separate = swarm.potential is not swarm.objective
    return {
        "objective": describe(swarm.objective),
        "potential": describe(swarm.potential) if separate else None,
        "extra_force": None if swarm.extra_force is None else describe(swarm.extra_force),
    }


def _name(function: object) -> str:
    # A repr would hold an address, which differs from one process to the next.
    if isinstance(function, str | None):
        return str(function)
    return str(getattr(function, "__name__", type(function).__name__))
