"""A swarm's functions by their roles: how they are checked, called, described and made again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, objectives, regions
from .._util.arrays import Floats
from .callbacks import Callback, Predicate, capsule, function_name, require_callable
from .config import GasConfig
from .objective import GRADIENT_CHOICES, Objective, as_objective
from .row_wise import RowWise

#: An acceleration f(x, v), on (N, d) arrays.
Force: TypeAlias = Callable[[Floats, Floats], ArrayLike]
#: Whether each row of an (N, d) array is in the region.
Valid: TypeAlias = Callable[[Floats], ArrayLike]
#: A positive fitness from the reward's and the diversity's scores, on (N,) arrays.
Fitness: TypeAlias = Callable[[Floats, Floats], ArrayLike]
#: What a trace remembers of a function: plain data, and never code.
Description: TypeAlias = dict[str, Any]

#: The key in a store's metadata under which the command keeps the source of its functions.
SOURCE_KEY = "command_line"
_BUILT_IN: dict[str, Any] = objectives.BY_NAME | regions.BY_NAME


@dataclass(frozen=True, eq=False)
class Functions:
    """A function for each role. All but the objective may be left out."""

    objective: Objective
    potential: Objective | None = None
    extra_force: Force | None = None
    valid: Valid | None = None
    fitness: Fitness | None = None

    def __post_init__(self) -> None:
        for role in ROLES:
            if role == "objective" or getattr(self, role) is not None:
                vars(self)[role] = checked(role, getattr(self, role))
        if not (self.potential or self.objective).has_gradient:
            raise ValueError(f"the force needs a gradient: {GRADIENT_CHOICES}")

    def by_role(self) -> dict[str, Any]:
        return {role: getattr(self, role) for role in ROLES}

    def require_periods(self, config: GasConfig) -> None:
        """Refuses, ahead of the first step, a ready-made objective that has no periodic form."""
        for function in (self.objective, self.potential):
            if config.periodic and isinstance(function, objectives.Native):
                function(np.zeros(config.d), config)

    def describe(self) -> dict[str, Description | None]:
        """The value of `Trace.functions`."""
        described: dict[str, Description | None]
        described = {"objective": None, "potential": None, "extra_force": None}
        for role, function in self.by_role().items():
            is_the_objective_again = role == "potential" and function is self.objective
            if function is not None and not is_the_objective_again:
                described[role] = describe(function)
        return described

    @property
    def runs_python(self) -> bool:
        """Whether a step calls any Python code."""
        pair = self.objective, self.potential or self.objective
        return bool(self._callbacks) or any(objective.runs_python for objective in pair)

    def row_wise(self, most_rows: int) -> Functions:
        """The same functions, with the batched Python ones open to the rows of many swarms."""

        def shared(role: str, function: object, checked: Callable[..., Any]) -> RowWise:
            name = f"with together=True, the {role} ({function_name(function)})"
            return RowWise(name, checked, most_rows, "Leave out together=True")

        def shared_objective(role: str, objective: Objective) -> Objective:
            if objective.given is None or not objective.given.batched:
                return objective
            parts = {"value": objective.given.value, "gradient": objective.given.gradient}
            for part, function in parts.items():
                if callable(function) and capsule(part, function, batched=True) is None:
                    callback = Callback(part, function, vector=part == "gradient")
                    parts[part] = shared(f"{role}'s {part}", function, callback)
            return Objective(**parts, batched=True)

        roles = self.by_role()
        roles["objective"] = shared_objective("objective", self.objective)
        if self.potential is self.objective:
            roles["potential"] = None
        elif self.potential is not None:
            roles["potential"] = shared_objective("potential", self.potential)
        for role, callback in self._callbacks.items():
            roles[role] = shared(role_in_words(role), roles[role], callback)
        return Functions(**roles)

    def engine(self) -> _core.Landscape:
        """The engine's form of them. It works only as long as this object lives."""
        potential = (self.potential or self.objective).engine
        shared = self.potential is None or self.potential == self.objective
        objective = potential if shared else self.objective.engine
        calls = self._callbacks
        region = self.valid.engine if isinstance(self.valid, regions.Region) else None
        if "valid" in calls:
            region = _core.Region(calls["valid"])
        return _core.Landscape(
            objective, potential, calls.get("extra_force"), region, calls.get("fitness")
        )

    @cached_property
    def _callbacks(self) -> dict[str, Callable[..., Any]]:
        """The wrapped Python functions, cached because the engine refers to them weakly."""
        callbacks: dict[str, Callable[..., Any]] = {}
        if self.extra_force is not None:
            callbacks["extra_force"] = Callback("extra_force", self.extra_force, vector=True)
        if self.valid is not None and type(self.valid) not in regions.BY_NAME.values():
            callbacks["valid"] = Predicate(self.valid)
        if self.fitness is not None:
            callbacks["fitness"] = Callback("fitness", self.fitness, vector=False)
        return callbacks

    def __reduce__(self) -> tuple[object, ...]:
        return Functions, tuple(self.by_role().values())


ROLES = tuple(field.name for field in fields(Functions))


def as_called(
    functions: Iterable[Functions], together: bool, most_rows: int
) -> dict[Functions, Functions]:
    """The form in which an ensemble calls each set of functions."""
    return {own: own.row_wise(most_rows) if together else own for own in dict.fromkeys(functions)}


def role_in_words(role: str) -> str:
    """A role's name in a sentence."""
    return "valid region" if role == "valid" else role


def checked(role: str, function: Any) -> Any:
    """A function in the form that its role takes."""
    if role in ("objective", "potential"):
        return as_objective(role, function)
    require_callable(role, function)
    return function


def given_functions(*functions: Any) -> dict[str, Any]:
    """Functions in the order of `ROLES`, checked, without those that are None."""
    given = zip(ROLES, functions, strict=True)
    return {role: checked(role, function) for role, function in given if function is not None}


def is_built_in(function: object) -> bool:
    return type(function) in _BUILT_IN.values()


def describe(function: Any) -> Description:
    """A `text` for people, and for a built-in function the `name` and `parameters` that make it.

    >>> import euclidean_gas as eg
    >>> from euclidean_gas._model.functions import describe
    >>> describe(eg.objectives.Rastrigin())
    {'text': 'Rastrigin()', 'name': 'rastrigin', 'parameters': {}}
    >>> describe(eg.Objective(sum, "numeric"))
    {'text': 'Objective(sum, gradient=numeric, batched=False)'}
    """
    if is_built_in(function):
        return {"text": repr(function), "name": function.name, "parameters": function.parameters}
    return {"text": repr(function) if type(function) is Objective else function_name(function)}


def rebuild(description: Mapping[str, Any] | None) -> Any:
    """The built-in function of a description, or `None` if it describes no such function."""
    if description is None or description.get("name") not in _BUILT_IN:
        return None
    return _BUILT_IN[description["name"]](**description["parameters"])


def depends_on_seam(
    described: Mapping[str, Description | None], config: GasConfig, schedule: Mapping[str, Floats]
) -> bool:
    """Whether the shorter way round can differ from the direct one, for a built-in objective."""
    axes = config.periodic_axes
    low, high = (wall[axes] for wall in config.bounds)
    for about in filter(None, (described["objective"], described["potential"])):
        name, parameters = about.get("name"), about.get("parameters", {})
        matters = np.broadcast_to(parameters.get("curvature", 1), config.d)[axes] > 0
        if name in (None, "flat") or not matters.any():
            continue
        center = np.atleast_1d(parameters.get("center", parameters.get("centers", 0)))
        center = (center + np.zeros(config.d))[..., axes]
        is_off_centre = np.maximum(high - center, center - low) / (high - low) > 0.5
        if (is_off_centre & matters).any() or schedule.keys() & {"low", "high"}:
            return True
    return False


def could_be(was: Description | None, now: Description) -> bool:
    """Whether two descriptions fit one function. A user's own may be renamed or rewritten."""
    return was is not None and all(was.get(key) == now.get(key) for key in ("name", "parameters"))
