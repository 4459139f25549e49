"""Makes the objective that an [objective] or a [potential] table names."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

from .._model.objective import Objective
from ..objectives import BY_NAME
from ._tables import Mistake, blaming, check_keys


@dataclass(frozen=True)
class Functions:
    """The objective and the potential, and the `source` from which they can be made again."""

    objective: Objective
    potential: Objective | None
    source: dict[str, Any]

    @classmethod
    def of(cls, source: Mapping[str, Any], misplaced: Collection[str] = ()) -> Functions:
        """`source` has the tables, and the ``folders`` in which to look for modules."""
        made = {}
        for role in ("objective", "potential"):
            if role in source:
                with blaming(f"[{role}]"):
                    made[role] = _function(source[role], source["folders"], misplaced)
        role = "potential" if "potential" in made else "objective"
        if not made[role].has_gradient:
            raise Mistake(
                f'[{role}] gradient is missing; the force needs gradient = "module:name" or '
                '"numeric", or a [potential] that has one, such as name = "flat"'
            )
        return cls(made["objective"], made.get("potential"), dict(source))


def _function(table: Any, folders: list[str], misplaced: Collection[str]) -> Objective:
    if isinstance(table, str):
        table = {"name": table}
    name = table.get("name") if isinstance(table, dict) else table
    if isinstance(name, str) and ":" in name:
        check_keys(table, ("name", "gradient", "batched"), misplaced)
        return _users(table, folders)
    by_class = {kind.__name__.lower(): kind for kind in BY_NAME.values()}
    kind = by_class.get(re.sub("[-_ ]", "", str(name).lower()))
    if kind is None:
        found = "none" if name is None else repr(name)
        raise Mistake(f'name must be "module:name" or one of {", ".join(BY_NAME)}; got {found}')
    parameters = signature(kind).parameters
    check_keys(table, ("name", *parameters), misplaced)
    for key, parameter in parameters.items():
        if key not in table and parameter.default is parameter.empty:
            raise Mistake(f"{key} is missing; {kind.name} takes {', '.join(parameters)}")
    return kind(**{key: value for key, value in table.items() if key != "name"})


def _users(table: dict[str, Any], folders: list[str]) -> Objective:
    value = _imported("name", table["name"], folders)
    if isinstance(value, Objective):
        if extra := [key for key in table if key != "name"]:
            raise Mistake(f"{extra[0]} must be left out, since {table['name']} is an eg.Objective")
        return value
    gradient = table.get("gradient")
    if isinstance(gradient, str) and ":" in gradient:
        gradient = _imported("gradient", gradient, folders)
    elif gradient is not None and str(gradient).lower() != "numeric":
        raise Mistake(f'gradient must be "module:name" or "numeric", got {gradient!r}')
    if not isinstance(batched := table.get("batched", False), bool):
        raise Mistake(f"batched must be true or false, got {batched!r}")
    return Objective(value, gradient, batched)


def _imported(key: str, name: str, folders: list[str]) -> Any:
    from pkgutil import resolve_name

    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    module = name.partition(":")[0]
    try:
        found = resolve_name(name)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and module.startswith(str(error.name)):
            places = " or ".join(str(Path(folder)) for folder in folders)
            reason += f"; give a module, without .py, that is installed or in {places}"
        raise Mistake(f"{key} = {name!r} cannot be imported: {reason}") from None
    if isinstance(found, type) or not (callable(found) or isinstance(found, tuple)):
        raise Mistake(f"{key} = {name!r} must be a function or an eg.Objective, got {found!r}")
    return found
