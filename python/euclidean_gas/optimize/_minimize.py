"""The optimizer for functions that can be called from here."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, Never

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, OptimizeWarning

from .. import _core
from .._util.arrays import real_array
from .._util.progress import Progress
from . import _search
from ._evaluation import problem
from ._workers import spread

_PENALTY = "let fun return inf where a point is not feasible"
#: What to do about the keywords of SciPy's global optimizers that `minimize` does not have.
_INSTEAD = {
    **dict.fromkeys(["maxiter", "maxfun"], "give maxfev, the number of points to evaluate"),
    **dict.fromkeys(["tol", "atol"], "the search ends at maxfev, or when a callback stops it"),
    **dict.fromkeys(
        ["popsize", "strategy", "mutation", "recombination", "updating"],
        "leave it out, since the populations size and adapt themselves",
    ),
    "init": "give one starting point as x0",
    "disp": "give progress=True for a progress bar",
    "constraints": _PENALTY,
    "integrality": "round those variables inside fun, and in the result",
}


def minimize(
    fun: Any,
    bounds: Any,
    args: Any = (),
    *,
    x0: ArrayLike | None = None,
    jac: Any = None,
    maxfev: int | None = None,
    rng: Any = None,
    callback: Callable[..., Any] | None = None,
    polish: bool = True,
    batched: bool = False,
    vectorized: bool = False,
    workers: Any = 1,
    executor: Executor | None = None,
    progress: bool = False,
    seed: Any = None,
    **refused: Never,
) -> OptimizeResult:
    """Finds the global minimum of a function over a box.

    Parameters
    ----------
    fun
        ``fun(x, *args)`` for `x` of shape (d,), an `Objective`, or a compiled function. It is
        never called outside the bounds. It may return NaN or inf where it is not defined.
    bounds
        A finite ``(low, high)`` for each variable, or a `scipy.optimize.Bounds`.
    args
        Further arguments of `fun` and `jac`. A tuple or a list is unpacked.
    x0
        A point within the bounds to evaluate and refine first.
    jac
        The gradient, called like `fun`, or True if `fun` returns ``(value, gradient)``. An
        `Objective` brings its own, unless this is False. SciPy's ``"2-point"`` and
        ``"3-point"`` mean False.
    maxfev
        The number of points to evaluate. By default it is 10,000 for each free variable.
    rng, seed
        Anything that `numpy.random.default_rng` takes. `seed` is SciPy's older name for it.
    callback
        ``callback(intermediate_result)`` or ``callback(xk)``, called with the best point after each
        batch. It ends the search by raising `StopIteration` or returning True. In the form
        ``callback(xk, convergence)``, `convergence` is the share of `maxfev` that is spent.
    polish
        Whether to refine each population's best point by a local method.
    batched, vectorized
        Whether `fun` takes many points: as the rows of an (N, d) array, or as the columns of a
        (d, N) array. N varies.
    workers
        The number of fresh processes that evaluate `fun`, -1 for all cores, or a function like
        `map`. With 1, `fun` is called in this thread. The result does not depend on it.
    executor
        Evaluates `fun` in place of those processes, and is left open.
    progress
        Whether to show a progress bar.
    **refused
        Any other keyword raises a TypeError, which says what takes the place of SciPy's.

    Returns
    -------
    scipy.optimize.OptimizeResult
        `x` and `fun` of the best point ever evaluated, `success`, `status`, `message`, `nit`,
        `nfev` and `njev`.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C, with the result so far in its attribute ``partial_result``.
    WorkerError
        If `fun` cannot be sent to the workers, or gives other values there.

    Examples
    --------
    >>> from scipy.optimize import rosen
    >>> result = minimize(rosen, [(-5, 5)] * 3, rng=0)
    >>> result.x.round(6), result.success
    (array([1., 1., 1.]), True)
    """
    for name in refused:
        advice = _INSTEAD.get(name, "see help(eg.minimize) for those that it takes")
        raise TypeError(f"minimize takes no keyword {name!r}: {advice}")
    if seed is not None:
        if rng is not None:
            raise TypeError(f"give rng or seed, not both, got rng={rng!r} and seed={seed!r}")
        rng = seed
    functions = problem(fun, jac, args, batched=batched, vectorized=vectorized)
    gradient = functions.jac is not False
    search = _core.Search(
        _search.settings(bounds, x0, maxfev, rng, gradient=gradient, polish=polish)
    )
    stops = None if callback is None else _stopper(callback, search)
    values: list[float] = []
    told = 0
    try:
        with (
            spread(functions, workers, executor, search.ask()) as evaluator,
            Progress(search.budget, bool(progress), unit="point") as bar,
        ):
            while len(points := search.ask()):
                if gradient and search.needs_gradient:
                    search.tell(values, evaluator.with_gradient(points, values))
                else:
                    evaluator.evaluate(points, values)
                    search.tell(values, None)
                values, told = [], told + len(values)
                if progress:
                    bar.reach(told)
                if stops is not None and stops():
                    return _search.result(search, "Callback")
    except KeyboardInterrupt as interrupt:
        # The interrupt may have come just after the search took the values.
        untold = values if search.nfev == told else ()
        vars(interrupt)["partial_result"] = _search.result(search, "Interrupted", untold)
        raise
    return _search.result(search)


def _stopper(callback: Callable[..., Any], search: _core.Search) -> Callable[[], bool]:
    """A function that calls `callback` in the form that it takes, and says whether to stop."""
    if not callable(callback):
        raise TypeError(f"callback must be callable, got {callback!r}")
    try:
        parameters = dict(inspect.signature(callback).parameters)
    except ValueError:
        parameters = {}
    takes_result = "intermediate_result" in parameters
    required = [
        p for p in parameters.values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
    ]
    # The older form of differential_evolution, whose second argument runs from 0 to 1.
    takes_convergence = len(required) == 2 or list(parameters)[1:2] == ["convergence"]

    def stops() -> bool:
        try:
            if takes_result:
                answer = callback(intermediate_result=_search.result(search))
            elif takes_convergence:
                answer = callback(search.progress(())[0], search.nfev / search.budget)
            else:
                answer = callback(search.progress(())[0])
        except StopIteration:
            return True
        return answer is True or answer is np.True_

    return stops


def scipy_method(
    fun: Any,
    x0: ArrayLike,
    args: Any = (),
    *,
    bounds: Any = None,
    constraints: Any = (),
    **options: Any,
) -> OptimizeResult:
    """`minimize` as a ``method`` of `scipy.optimize.minimize`.

    It needs finite `bounds`, into which `x0` is clipped, and refuses `constraints`. The
    ``options`` are the keywords of `minimize`, and ``disp`` for `progress`. Any others, ``tol``
    and Hessians among them, are ignored with a warning.

    Examples
    --------
    >>> from scipy import optimize
    >>> optimize.minimize(
    ...     optimize.rosen, [0, 0], method=scipy_method, bounds=[(-5, 5)] * 2, options={"rng": 0}
    ... ).x.round(6)
    array([1., 1.])
    """
    if constraints is not None and not (isinstance(constraints, tuple | list) and not constraints):
        raise ValueError(
            f"constraints cannot be honoured, only bounds, got {constraints!r}; {_PENALTY}"
        )
    pairs, start = _search.bound_pairs(bounds, x0), real_array("x0", x0)
    if start.shape == pairs.shape[:1]:
        start = start.clip(*pairs.T)
    # For jac=True SciPy wraps fun in a cache of one point, which batches and threads would upset.
    if type(fun).__name__ == "MemoizeJac":
        fun, options["jac"] = fun.fun, True
    options.setdefault("progress", options.pop("disp", False))
    known = {name: options.pop(name) for name in minimize.__kwdefaults__ or () if name in options}
    if ignored := [name for name, value in options.items() if value is not None]:
        warnings.warn(
            f"eg.scipy_method ignores {', '.join(ignored)}", OptimizeWarning, stacklevel=3
        )
    args = args if isinstance(args, tuple) else (args,)
    return minimize(fun, pairs, args, x0=start, **known)
