"""Notices an edited function by what it gives at a few walkers of a checkpoint."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from .._model.descriptions import describe
from .._model.objective import Objective
from .._run.swarm import Swarm
from .._util.arrays import Floats

#: The rows `x` and `v`, and each function's results on them, as lists.
Probe: TypeAlias = dict[str, Any]

_ROWS = 4
#: Each measurement, and the function that it is taken of.
_ROLES = {"value": "objective", "gradient": "potential", "force": "extra_force"}


def take_probe(swarm: Swarm) -> Probe | None:
    """A probe of the functions that are not built in, if there are any and they answer."""
    functions = {role: getattr(swarm, role) for role in _ROLES.values()}
    own = {
        role: function
        for role, function in functions.items()
        if function is not None and "name" not in describe(function)
    }
    if not own or swarm.extinct:
        return None
    state = swarm.state
    alive = np.flatnonzero(state.alive)
    rows = alive[np.linspace(0, len(alive) - 1, min(_ROWS, len(alive)), dtype=int)]
    probe = {"x": state.x[rows].tolist(), "v": state.v[rows].tolist()}
    try:
        return probe | {
            name: _measure(name, own[role], probe, swarm.n).tolist()
            for name, role in _ROLES.items()
            if role in own
        }
    except Exception:
        # A function that fails is for the step to report, and must not cost the checkpoint.
        return None


def differences(probe: Probe, functions: Mapping[str, Any], n: int) -> Iterator[tuple[str, str]]:
    """The role of each given function that no longer gives what it gave, and the evidence."""
    for name, role in _ROLES.items():
        if name not in probe or functions[role] is None:
            continue
        if name == "gradient" and not functions[role].has_gradient:
            yield role, "it has no gradient"
            continue
        found = _measure(name, functions[role], probe, n)
        for x, was, now in zip(probe["x"], probe[name], found, strict=True):
            if not np.array_equal(was, now, equal_nan=True):
                yield role, f"at x = {_brief(x)} its {name} was {_brief(was)}, and is {_brief(now)}"
                break


def _measure(name: str, function: Any, probe: Probe, n: int) -> Floats:
    x, v = np.array(probe["x"]), np.array(probe["v"])
    count = len(x)
    if name == "force" or _is_batched(function):
        # As in a step, a batched function gets N rows, so that a JIT compiler does not retrace.
        x, v = (np.resize(rows, (n, rows.shape[1])) for rows in (x, v))
    if name == "force":
        return np.array(function(x, v), np.float64)[:count]
    result: Floats = function._evaluate(x, gradient=name == "gradient")
    return result[:count]


def _is_batched(objective: Objective) -> bool:
    return hasattr(objective, "_arguments") and objective._arguments[2]


def _brief(values: Any) -> str:
    exact = {"float_kind": float.__repr__}
    return np.array2string(np.asarray(values), 10**6, threshold=4, edgeitems=2, formatter=exact)  # type: ignore[arg-type]
