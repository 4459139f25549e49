"""The function that a swarm minimizes."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from .. import _core
from .._util.arrays import Floats, flag, points_of
from .._util.pickling import pickled_as
from .callbacks import Callback, capsule, function_name
from .config import GasConfig, checked_config

GRADIENT_CHOICES = (
    "give eg.Objective(value, gradient=function), ask for central differences with "
    'eg.Objective(value, gradient="numeric"), or take the force from another function with '
    "potential=, such as potential=eg.objectives.Flat() for no force"
)


class Given(NamedTuple):
    """The arguments of an `Objective`."""

    value: Any
    gradient: Any
    batched: bool


@pickled_as("Objective")
class Objective:
    """A function U to minimize. The reward is -U and the force is -∇U.

    Parameters
    ----------
    value
        U at one point of shape (d,). It may be compiled: a `scipy.LowLevelCallable`, a ctypes
        function or a numba cfunc, with a signature from ``docs/objectives.md``.
    gradient
        ∇U at one point, or ``"numeric"`` for finite differences. It is also evaluated outside the
        box. Without one, the objective can give a swarm its reward but not its force.
    batched
        Whether both take all points at once, as an (N, d) array.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> bowl = eg.Objective(lambda x: (x**2).sum(axis=1), lambda x: 2 * x, batched=True)
    >>> bowl([1, 2])
    5.0
    >>> bowl.gradient([[1, 2], [0, 3]])
    array([[2., 4.],
           [0., 6.]])
    """

    #: Whether `gradient` is available.
    has_gradient: bool = True
    #: Whether it comes from differences.
    is_numeric: bool = False
    #: Whether evaluating it calls Python code, which a ready-made or compiled objective does not.
    runs_python: bool = False
    #: The arguments that it was made from. A ready-made objective has None.
    given: Given | None = None
    #: The engine's form of it, for the package's own use.
    engine: _core.Function

    def __init__(self, value: Any, gradient: Any = None, batched: bool = False) -> None:
        self.is_numeric = isinstance(gradient, str)
        if self.is_numeric and gradient.lower() != "numeric":
            raise ValueError(f'gradient must be a function, "numeric" or None, got {gradient!r}')
        batched = flag("batched", batched)

        def routine(name: str, function: object) -> object:
            compiled = capsule(name, function, batched=batched)
            return compiled or Callback(name, function, vector=name == "gradient", batched=batched)

        self.given = Given(value, gradient, batched)
        self.has_gradient = gradient is not None
        exact = self.has_gradient and not self.is_numeric
        # The engine refers to these weakly.
        self._routines = routine("value", value), routine("gradient", gradient) if exact else None
        self.runs_python = any(isinstance(routine, Callback) for routine in self._routines)
        self.engine = _core.Function(*self._routines, batched)
        if self.is_numeric:
            self.engine = self.engine.with_numeric_gradient()

    def __call__(self, x: ArrayLike, config: GasConfig | None = None) -> Any:
        """U at a point of shape (d,), as a float, or at each point of an array (..., d).

        With `config`, a ready-made objective follows its periodic axes, as it does in a swarm.
        """
        values = self._evaluate(x, config, gradient=False)
        return values if values.ndim else float(values)

    value = __call__

    def gradient(self, x: ArrayLike, config: GasConfig | None = None) -> Floats:
        """∇U at a point of shape (d,), or at each point of an array (..., d).

        With `config`, a ready-made objective follows its periodic axes, as it does in a swarm.
        """
        if not self.has_gradient:
            raise ValueError(f"this objective has no gradient: {GRADIENT_CHOICES}")
        return self._evaluate(x, config, gradient=True)

    def _evaluate(self, x: ArrayLike, config: GasConfig | None, *, gradient: bool) -> Floats:
        points = points_of("x", x)
        d = points.shape[-1]
        periods = None if config is None else checked_config(config).periods.tolist()
        if periods is not None and len(periods) != d:
            raise ValueError(f"x must have shape (..., {len(periods)}), got {points.shape}")
        result = self.engine.evaluate(points.reshape(-1, d), gradient, periods)
        return result.reshape(points.shape if gradient else points.shape[:-1])

    def __getstate__(self) -> tuple[Any, ...]:
        assert self.given is not None
        return tuple(self.given)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Objective.__init__(self, *state)

    def __deepcopy__(self, memo: object) -> Objective:
        # Like the functions that it wraps, an objective is shared and not copied.
        return self

    def __repr__(self) -> str:
        assert self.given is not None
        value, gradient = function_name(self.given.value), function_name(self.given.gradient)
        return f"Objective({value}, gradient={gradient}, batched={self.given.batched})"


def as_objective(name: str, function: object) -> Objective:
    """`function` itself if it is an Objective, or else an Objective of one point."""
    if isinstance(function, type) and issubclass(function, Objective):
        raise TypeError(f"{name} must be an instance, got a class; use {function.__name__}()")
    if not (callable(function) or isinstance(function, tuple)):
        raise TypeError(f"{name} must be an eg.Objective or one of eg.objectives, got {function!r}")
    return function if isinstance(function, Objective) else Objective(function)
