"""The optimizer as a method of `scipy.optimize.minimize`."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, OptimizeWarning

from .._util.arrays import real_array
from ._keywords import parameters
from ._minimize import minimize
from ._search import GivenBounds, bound_pairs


def scipy_method(
    fun: Any, x0: ArrayLike, args: object = (), *, bounds: GivenBounds = None, **options: Any
) -> OptimizeResult:
    """`minimize` as a ``method`` of `scipy.optimize.minimize`.

    `x0` is clipped into the `bounds`, which may be left out or be one pair for all variables.
    ``constraints``, ``tol`` and the ``options`` are keywords of `minimize`. Any others, Hessians
    among them, are ignored with a warning. A ``callback`` stops the search by raising
    `StopIteration`, and what it returns is ignored.

    Examples
    --------
    >>> from scipy.optimize import minimize, rosen
    >>> import euclidean_gas as eg
    >>> result = minimize(rosen, [0, 0], method=eg.scipy_method, options={"rng": 0})
    >>> result.x.round(6)
    array([1., 1.])
    """
    pairs, start = bound_pairs(bounds, x0), real_array("x0", x0)
    if len(pairs) == 1:
        pairs = pairs.repeat(start.size, axis=0)
    if start.shape == pairs.shape[:1]:
        start = start.clip(*pairs.T)
    # For jac=True SciPy wraps fun in a cache of one point, which batches and threads would upset.
    if type(fun).__name__ == "MemoizeJac":
        fun, options["jac"] = fun.fun, True
    if options.get("callback") is not None:
        options["callback"] = _as_scipy_calls(options["callback"])
    known = {name: options.pop(name) for name in minimize.__kwdefaults__ or () if name in options}
    if ignored := [name for name, value in options.items() if value is not None]:
        warnings.warn(
            f"eg.scipy_method ignores {', '.join(ignored)}", OptimizeWarning, stacklevel=3
        )
    args = args if isinstance(args, tuple) else (args,)
    return minimize(fun, pairs, args, x0=start, **known)


def _as_scipy_calls(callback: Callable[..., object]) -> Callable[[OptimizeResult], None]:
    """`callback` in the two forms of `scipy.optimize.minimize`, neither of which has a result."""
    takes_result = parameters(callback).keys() == {"intermediate_result"}

    def call(intermediate_result: OptimizeResult) -> None:
        if takes_result:
            callback(intermediate_result=intermediate_result)
        else:
            callback(intermediate_result.x)

    return call
