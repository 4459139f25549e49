"""Makes the functions that an experiment file names."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

from .. import objectives, regions
from .._model.objective import Objective
from ..observables import Mean, Step
from ._tables import Mistake, blaming, check_keys

#: The keys of a file that speak of code. A store keeps them, so that `resume` can import it again.
CODE_KEYS = ("objective", "potential", "valid", "fitness", "observe", "start", "together")
_OBSERVABLES = {"mean": Mean, "step": Step}


@dataclass(frozen=True)
class Code:
    """The functions as the library's `arguments`, and the `source` that makes them again."""

    arguments: dict[str, Any]
    source: dict[str, Any]
    #: Whether they may get the rows of many replicas at once.
    together: bool

    @classmethod
    def of(cls, source: Mapping[str, Any], misplaced: Collection[str] = ()) -> Code:
        """`source` has the `CODE_KEYS`, and the ``folders`` in which to look for modules."""
        made, folders = {}, source["folders"]
        if not isinstance(together := source.get("together", False), bool):
            raise Mistake(f"together must be true or false, got {together!r}")
        for key in (key for key in CODE_KEYS if key in source and key != "together"):
            with blaming(f"[{key}]" if isinstance(source[key], dict) else f"{key}:"):
                made["x" if key == "start" else key] = _make(key, source[key], folders, misplaced)
        role = "potential" if "potential" in made else "objective"
        if not made[role].has_gradient:
            raise Mistake(
                f'[{role}] gradient is missing; the force needs gradient = "module:name" or '
                '"numeric", or a [potential] that has one, such as name = "flat"'
            )
        return cls(made, dict(source), together)


def names_code(value: object) -> bool:
    """Whether a value has the form ``module:name``, which no path has."""
    return (
        isinstance(value, str)
        and re.fullmatch(r"\w[\w.]*:(?!.*\.np[yz]$)[\w.]+", value) is not None
    )


def _make(key: str, table: Any, folders: list[str], misplaced: Collection[str]) -> Any:
    if key == "observe":
        check_keys(table, table if isinstance(table, dict) else ())
        return {name: _observable(name, value, folders) for name, value in table.items()}
    if isinstance(table, str):
        table = {"name": table}
    name = table.get("name") if isinstance(table, dict) else table
    built_in = {"valid": regions.BY_NAME, "fitness": {}, "start": {}}.get(key, objectives.BY_NAME)
    if built_in and not (isinstance(name, str) and ":" in name):
        return _built_in(name, table, built_in, misplaced)
    if key in ("objective", "potential"):
        check_keys(table, ("name", "gradient", "batched"), misplaced)
        return _users_objective(table, folders)
    check_keys(table, ("name",), misplaced)
    return imported("name", name, folders)


def _observable(name: str, value: Any, folders: list[str]) -> Any:
    if not isinstance(value, dict):
        found = resolve(name, value, folders)
        return found if isinstance(found, Mean | Step) else imported(name, value, folders)
    with blaming(f"{name}:"):
        check_keys(value, _OBSERVABLES)
        if len(value) != 1:
            raise Mistake('give either { mean = "module:name" } or { step = "module:name" }')
        ((kind, function),) = value.items()
        return _OBSERVABLES[kind](imported(kind, function, folders))


def _built_in(name: Any, table: Any, kinds: Mapping[str, Any], misplaced: Collection[str]) -> Any:
    by_class = {kind.__name__.lower(): kind for kind in kinds.values()}
    kind = by_class.get(re.sub("[-_ ]", "", str(name).lower()))
    if kind is None:
        found = "none" if name is None else repr(name)
        raise Mistake(f'name must be "module:name" or one of {", ".join(kinds)}; got {found}')
    parameters = signature(kind).parameters
    check_keys(table, ("name", *parameters), misplaced)
    for key, parameter in parameters.items():
        if key not in table and parameter.default is parameter.empty:
            raise Mistake(f"{key} is missing; {kind.name} takes {', '.join(parameters)}")
    return kind(**{key: value for key, value in table.items() if key != "name"})


def _users_objective(table: dict[str, Any], folders: list[str]) -> Objective:
    value = imported("name", table["name"], folders)
    if isinstance(value, Objective):
        if extra := [key for key in table if key != "name"]:
            raise Mistake(f"{extra[0]} must be left out, since {table['name']} is an eg.Objective")
        return value
    gradient = table.get("gradient")
    if isinstance(gradient, str) and ":" in gradient:
        gradient = imported("gradient", gradient, folders)
    elif gradient is not None and str(gradient).lower() != "numeric":
        raise Mistake(f'gradient must be "module:name" or "numeric", got {gradient!r}')
    if not isinstance(batched := table.get("batched", False), bool):
        raise Mistake(f"batched must be true or false, got {batched!r}")
    return Objective(value, gradient, batched)


def imported(key: str, name: Any, folders: list[str]) -> Any:
    """The function that `name` stands for."""
    found = resolve(key, name, folders)
    if isinstance(found, type) or not (callable(found) or isinstance(found, tuple)):
        raise Mistake(f"{key} = {name!r} must be a function or an eg.Objective, got {found!r}")
    return found


def resolve(key: str, name: Any, folders: list[str]) -> Any:
    """Whatever `name` stands for."""
    from pkgutil import resolve_name

    if not (isinstance(name, str) and ":" in name):
        raise Mistake(f'{key} must be "module:name", got {name!r}')
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    try:
        return resolve_name(name)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and name.startswith(str(error.name)):
            places = " or ".join(str(Path(folder)) for folder in folders)
            reason += f"; give a module, without .py, that is installed or in {places}"
        raise Mistake(f"{key} = {name!r} cannot be imported: {reason}") from None
