"""Turns the pickled states of releases 0.1.0 and 0.2.0 into today's."""

from __future__ import annotations

import io
import pickle
from types import SimpleNamespace
from typing import Any

import cloudpickle

#: Release 0.2.0 pickled its constraints as objects of this module's classes.
_CONSTRAINTS_MODULE = "euclidean_gas.optimize._constraints"


class _FieldReader(pickle.Unpickler):
    """Reads those objects as their fields alone."""

    def find_class(self, module: str, name: str) -> Any:
        if module == _CONSTRAINTS_MODULE:
            return SimpleNamespace
        return super().find_class(module, name)


def _plain_constraints(pickled: bytes) -> bytes:
    fields = vars(_FieldReader(io.BytesIO(pickled)).load())
    parts = [
        vars(part) | {"size": size}
        for part, size in zip(fields["_parts"], fields["_sizes"], strict=True)
    ]
    return bytes(cloudpickle.dumps(parts))


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """A state that has no ``format``, with all that a search needs in order to resume."""
    progress, constraints = state["progress"], state.get("constraints")
    if isinstance(progress, tuple):
        progress = dict(zip(("x", "value", "nit", "nfev", "njev"), progress, strict=True))
        progress |= {"stderr": 0.0, "violations": [], "infeasibility": 0.0}
    old = state["settings"]
    settings = {
        name: old[name] for name in ("bounds", "x0", "maxfev", "gradient", "polish", "seed")
    }
    settings |= {
        "integrality": old.get("integrality", []),
        "constraints": old.get("constraints", []),
        "batch_size": old.get("batch_size"),
        "init": [],
        "tol": 0.0,
        "atol": 0.0,
    }
    return state | {
        "settings": settings,
        "progress": progress,
        "constraints": constraints and _plain_constraints(constraints),
    }
