"""The optimizer as a method of `scipy.optimize.minimize`."""

from __future__ import annotations

import warnings
from typing import Any

from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, OptimizeWarning

from .._util.arrays import real_array
from ._minimize import minimize
from ._search import bound_pairs


def scipy_method(
    fun: Any, x0: ArrayLike, args: Any = (), *, bounds: Any = None, **options: Any
) -> OptimizeResult:
    """`minimize` as a ``method`` of `scipy.optimize.minimize`.

    `x0` is clipped into the `bounds`, which may be left out. ``constraints`` and the ``options``
    are keywords of `minimize`. Any others, ``tol`` and Hessians among them, are ignored with a
    warning.

    Examples
    --------
    >>> from scipy import optimize
    >>> result = optimize.minimize(optimize.rosen, [0, 0], method=scipy_method, options={"rng": 0})
    >>> result.x.round(6)
    array([1., 1.])
    """
    pairs, start = bound_pairs(bounds, x0), real_array("x0", x0)
    if start.shape == pairs.shape[:1]:
        start = start.clip(*pairs.T)
    # For jac=True SciPy wraps fun in a cache of one point, which batches and threads would upset.
    if type(fun).__name__ == "MemoizeJac":
        fun, options["jac"] = fun.fun, True
    known = {name: options.pop(name) for name in minimize.__kwdefaults__ or () if name in options}
    if ignored := [name for name, value in options.items() if value is not None]:
        warnings.warn(
            f"eg.scipy_method ignores {', '.join(ignored)}", OptimizeWarning, stacklevel=3
        )
    args = args if isinstance(args, tuple) else (args,)
    return minimize(fun, pairs, args, x0=start, **known)
