"""What both forms of the optimizer share: their settings and their result."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from .. import _core
from .._util.arrays import Floats, integer, real_array

#: The status and the message for each way of ending. Only status 0 is a success.
_OUTCOMES = {
    "Budget": (0, "All the evaluations were made."),
    "Fixed": (0, "The bounds leave only one point."),
    "Nothing": (1, "The function was not finite at any point evaluated."),
    "Unbounded": (2, "The function is -inf at x."),
    "Interrupted": (3, "Interrupted; x is the best point so far."),
    None: (4, "The search has not ended; x is the best point so far."),
    "Callback": (99, "The callback stopped the search."),
}


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def bound_pairs(bounds: Any, x0: Any) -> Floats:
    """`bounds` as rows of (low, high). A `Bounds` of two numbers holds for all of `x0`."""
    if isinstance(bounds, Bounds):
        pairs = np.stack([real_array("bounds", side) for side in (bounds.lb, bounds.ub)], axis=-1)
        if len(pairs) == 1 and x0 is not None:
            pairs = pairs.repeat(real_array("x0", x0).size, axis=0)
    else:
        try:
            pairs = real_array("bounds", bounds if hasattr(bounds, "shape") else list(bounds))
        except TypeError:
            raise ValueError(
                f"bounds must give a finite (low, high) for every variable, got {bounds!r}"
            ) from None
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(
            "bounds must be a (low, high) pair for each variable, such as [(0, 1), (-5, 5)], "
            f"or a scipy.optimize.Bounds, got shape {pairs.shape}"
        )
    return pairs


def settings(
    bounds: Any, x0: Any, maxfev: Any, rng: Any, *, gradient: bool, polish: Any
) -> dict[str, Any]:
    """The arguments as plain values for `_core.Search`, which checks how they fit together."""
    if x0 is not None:
        x0 = np.atleast_1d(real_array("x0", x0))
        if x0.ndim != 1:
            raise ValueError(f"x0 must be one point, of shape (d,), got shape {x0.shape}")
    if isinstance(maxfev, float | np.floating) and float(maxfev).is_integer():
        maxfev = int(maxfev)
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be None, a non-negative seed or a numpy.random.Generator, got {rng!r}"
        ) from None
    return {
        "bounds": bound_pairs(bounds, x0).tolist(),
        "x0": None if x0 is None else x0.tolist(),
        "maxfev": None if maxfev is None else integer("maxfev", maxfev, 1),
        "gradient": gradient,
        "polish": flag("polish", polish),
        "seed": int.from_bytes(generator.bytes(16)),
    }


def result(
    search: _core.Search, stop: str | None = None, untold: list[float] | tuple[()] = ()
) -> OptimizeResult:
    """The best point so far. `untold` holds values at the first of the points last asked for."""
    x, fun, nit, nfev, njev = search.progress(untold)
    if not nfev:
        x = np.full(search.ask().shape[1], np.nan)
    ending = search.ending
    if ending is not None and not fun < math.inf:
        ending = "Nothing"
    status, message = _OUTCOMES[stop or ending]
    found = OptimizeResult()
    found.update(x=x, fun=fun, success=status == 0, status=status, message=message)
    found.update(nit=nit, nfev=nfev, njev=njev)
    return found
