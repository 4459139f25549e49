"""Makes the functions that an experiment file names."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

from .. import objectives, regions
from .._model.objective import Objective
from .._model.ready_made import ReadyMade
from ..observables import Mean, Step
from ._tables import Mistake, Table, as_table, blaming, check_keys, lowered, spelled

#: The keys of a file that may name functions, and the library's argument for each.
FUNCTION_KEYS = {
    "objective": "objective",
    "potential": "potential",
    "valid": "valid",
    "fitness": "fitness",
    "observe": "observe",
    "start": "x",
}
#: The ready-made functions that some of those keys may name.
READY_MADE: dict[str, Mapping[str, type[ReadyMade]]] = {
    "objective": objectives.BY_NAME,
    "potential": objectives.BY_NAME,
    "valid": regions.BY_NAME,
}
_OBSERVABLES = {"mean": Mean, "step": Step}


@dataclass(frozen=True)
class Code:
    """The functions as the library's `arguments`, and the `source` that makes them again."""

    arguments: dict[str, Any]
    #: The file's `FUNCTION_KEYS` and ``together``, and the ``folders`` that may hold their modules.
    #: A store keeps it for `resume`.
    source: Table
    #: Whether the functions may get the rows of many replicas at once.
    together: bool

    @classmethod
    def of(cls, source: Table) -> Code:
        together = _switch(source, "together")
        made = {}
        for key, argument in FUNCTION_KEYS.items():
            if key in source:
                with blaming(f"[{key}]" if isinstance(source[key], dict) else f"{key}:"):
                    made[argument] = _make(key, source[key], source["folders"])
        role = "potential" if "potential" in made else "objective"
        if not made[role].has_gradient:
            raise Mistake(
                f'[{role}] gradient is missing; the force needs gradient = "module:name" or '
                '"numeric", or a [potential] that has one, such as name = "flat"'
            )
        return cls(made, source, together)


def names_code(value: object) -> bool:
    """Whether a value has the form ``module:name``, and is not the path of a NumPy file."""
    if not isinstance(value, str) or value.endswith((".npy", ".npz")):
        return False
    return re.fullmatch(r"\w[\w.]*:[\w.]+", value) is not None


def _switch(table: Table, key: str) -> bool:
    if not isinstance(value := table.get(key, False), bool):
        raise Mistake(f"{key} must be true or false, got {value!r}")
    return value


def _make(key: str, value: object, folders: list[str]) -> Any:
    if key == "observe":
        return {name: _observable(name, each, folders) for name, each in as_table(value).items()}
    table = lowered(value) if isinstance(value, dict) else {"name": value}
    name = table.get("name")
    if key in READY_MADE and ":" not in str(name):
        return _ready_made(table, READY_MADE[key])
    if key in ("objective", "potential"):
        return _users_objective(table, folders)
    check_keys(table, ["name"])
    return _function("name", name, folders)


def _observable(name: str, value: object, folders: list[str]) -> object:
    if not isinstance(value, dict):
        found = resolve(name, value, folders)
        return found if isinstance(found, Mean | Step) else _function(name, value, folders)
    with blaming(f"{name}:"):
        table = lowered(value)
        check_keys(table, _OBSERVABLES)
        if len(table) != 1:
            raise Mistake('give either { mean = "module:name" } or { step = "module:name" }')
        kind, function = table.popitem()
        return _OBSERVABLES[kind](_function(kind, function, folders))


def _ready_made(table: Table, kinds: Mapping[str, type[ReadyMade]]) -> ReadyMade:
    name = spelled(table.get("name"), kinds)
    if name is None:
        found = repr(table["name"]) if "name" in table else "none"
        raise Mistake(f'name must be "module:name" or one of {", ".join(kinds)}; got {found}')
    parameters = signature(kinds[name]).parameters
    check_keys(table, ["name", *parameters])
    for key, parameter in parameters.items():
        if key not in table and parameter.default is parameter.empty:
            raise Mistake(f"{key} is missing; {name} takes {', '.join(parameters)}")
    return kinds[name](**{key: value for key, value in table.items() if key != "name"})


def _users_objective(table: Table, folders: list[str]) -> Objective:
    check_keys(table, ["name", "gradient", "batched"])
    value = _function("name", table["name"], folders)
    if isinstance(value, Objective):
        if extra := [key for key in table if key != "name"]:
            raise Mistake(f"{extra[0]} must be left out, since {table['name']} is an eg.Objective")
        return value
    gradient = table.get("gradient")
    if isinstance(gradient, str) and ":" in gradient:
        gradient = _function("gradient", gradient, folders)
    elif gradient is not None and str(gradient).lower() != "numeric":
        raise Mistake(f'gradient must be "module:name" or "numeric", got {gradient!r}')
    return Objective(value, gradient, _switch(table, "batched"))


def _function(key: str, name: object, folders: list[str]) -> Any:
    found = resolve(key, name, folders)
    if isinstance(found, type) or not (callable(found) or isinstance(found, tuple)):
        raise Mistake(f"{key} = {name!r} must be a function or an eg.Objective, got {found!r}")
    return found


def resolve(key: str, name: object, folders: list[str]) -> object:
    """Whatever ``module:name`` stands for."""
    from pkgutil import resolve_name

    if not (isinstance(name, str) and ":" in name):
        raise Mistake(f'{key} must be "module:name", got {name!r}')
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    try:
        return resolve_name(name)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and name.startswith(str(error.name)):
            reason += (
                f"; give a module, without .py, that is installed or in {' or '.join(folders)}"
            )
        raise Mistake(f"{key} = {name!r} cannot be imported: {reason}") from None
