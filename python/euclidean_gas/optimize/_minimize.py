"""The optimizer for functions that can be called from here."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, OptimizeWarning

from .. import _core
from .._util.arrays import Floats, Marks, flag
from .._util.progress import Progress
from . import _keywords, _search
from ._constraints import Constraints, GivenConstraints
from ._evaluation import Problem, problem
from ._search import GivenBounds, Outcome, Seed
from ._workers import Mapped, Workers, default_batch_size, spread

_Value = TypeVar("_Value")


def minimize(
    fun: object = None,
    bounds: GivenBounds = None,
    args: object = (),
    *,
    x0: ArrayLike | None = None,
    init: ArrayLike | str | None = None,
    constraints: GivenConstraints = (),
    integrality: ArrayLike | None = None,
    jac: object = None,
    maxfev: int | None = None,
    tol: float | None = None,
    atol: float | None = None,
    rng: Seed = None,
    callback: Callable[..., object] | None = None,
    polish: bool = True,
    batched: bool = False,
    vectorized: bool = False,
    batch_size: int | None = None,
    workers: Workers = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
    func: object = None,
    seed: Seed = None,
    maxiter: int | None = None,
    popsize: int | None = None,
    disp: bool | None = None,
    **tuning: object,
) -> OptimizeResult:
    """Finds the global minimum of a function, within bounds and constraints.

    Parameters
    ----------
    fun, func
        ``fun(x, *args)`` for `x` of shape (d,), an `Objective`, or a compiled function. It is
        never called outside the bounds. It may return NaN or inf where it is not defined, and it
        may be noisy. `func` is SciPy's name for it.
    bounds
        ``(low, high)`` for each variable, or a `scipy.optimize.Bounds`. A bound may be infinite
        or None. With `x0`, they may be left out.
    args
        Further arguments of `fun` and `jac`. A sequence is unpacked.
    x0
        A point within the bounds to evaluate and refine first.
    init
        Points to evaluate next, of shape (S, d). They are clipped into the bounds, and the search
        starts around the best of them. SciPy's names of designs are ignored with a warning.
    constraints
        One or a sequence of SciPy's `LinearConstraint`, `NonlinearConstraint`, `Bounds` and
        dictionaries. `fun` is called outside them too, unless they have ``keep_feasible``.
    integrality
        Whether each variable is an integer.
    jac
        The gradient, called like `fun`, or True if `fun` returns ``(value, gradient)``. An
        `Objective` brings its own, unless this is False. SciPy's ``"2-point"`` and
        ``"3-point"`` mean False. It is not used under constraints.
    maxfev
        The number of points to evaluate. By default it is 10,000 for each free variable.
    tol, atol
        If either is positive, the search ends once its best value has settled within
        ``atol + tol * abs(fun)``. Otherwise it makes all its evaluations.
    rng, seed
        Anything that `numpy.random.default_rng` takes. `seed` is SciPy's older name for it.
    callback
        ``callback(intermediate_result)``, ``callback(xk)`` or ``callback(xk, convergence)``,
        called with the best point after each iteration. `convergence` is the share of the budget
        that is spent. It ends the search by raising `StopIteration` or returning a true value.
        An iteration is as many evaluations as SciPy's population has members, and an
        `intermediate_result` has a `population` of that size.
    polish
        Whether to refine each population's best point by a local method. Under constraints it
        always is.
    batched, vectorized
        Whether `fun` takes many points: as the rows of an (N, d) array, or as the columns of a
        (d, N) array. With `vectorized`, the functions of `constraints` take columns too.
        As in SciPy, `workers` other than 1 overrides `vectorized`.
    batch_size
        The number of points that are evaluated together, by default the number of `workers`.
        The result depends on it, and not otherwise on where or how `fun` is called. Left out
        with one worker, it gives the result of 1, in batches whose sizes are powers of two.
    workers
        The number of fresh processes that evaluate `fun`, -1 for all cores, or a function like
        `map`, which counts as one worker. With 1, `fun` is called in this thread.
    executor
        Evaluates `fun` in place of those processes, and is left open.
    progress, disp
        Whether to show a progress bar. By default a long call shows one in a terminal or a
        notebook. `disp` is SciPy's name for it.
    maxiter, popsize
        Set the budget to the ``(maxiter + 1) * popsize * d`` evaluations that
        `scipy.optimize.differential_evolution` would make, or to `maxfev` if that is less.
    **tuning
        Its `strategy`, `mutation`, `recombination` and `updating` are ignored with a warning.

    Returns
    -------
    scipy.optimize.OptimizeResult
        `x` and `fun` of the best point, the `stderr` of a noisy `fun`, the largest violation of a
        constraint in `maxcv`, `success`, `status`, `message`, `nit`, `nfev` and `njev`, and other
        minima in `population` and `population_energies`.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C, with the result so far in its attribute ``partial_result``.
    WorkerError
        If `fun` cannot be sent to the workers, or gives other values there.

    Examples
    --------
    >>> from scipy.optimize import rosen
    >>> import euclidean_gas as eg
    >>> result = eg.minimize(rosen, [(-5, 5)] * 3, rng=0)
    >>> result.x.round(6), result.success
    (array([1., 1., 1.]), True)
    """
    ignored = _keywords.ignored(tuning, init, polish)
    fun = _either(fun=fun, func=func)
    if workers != 1 and flag("vectorized", vectorized) and not batched:
        message = "workers overrides vectorized, as in SciPy: fun gets one point, of shape (d,)"
        warnings.warn(message, OptimizeWarning, stacklevel=2)
        vectorized = False
    functions = problem(fun, jac, args, batched=batched, vectorized=vectorized)
    settings = _search.settings(
        bounds,
        x0=x0,
        init=None if isinstance(init, str) else init,
        tol=tol,
        atol=atol,
        integrality=integrality,
        maxfev=maxfev,
        batch_size=default_batch_size(workers) if batch_size is None else batch_size,
        rng=_either(rng=rng, seed=seed),
        gradient=functions.jac is not False,
        polish=callable(polish) or polish,
    )
    generations = _keywords.generations(settings, maxiter, popsize)
    settings["maxfev"] = generations.budget(settings["maxfev"])
    limits = _search.constrain(settings, constraints, vectorized=vectorized)
    loop = _Loop(_core.Search(settings), limits, generations, callback)
    if ignored:
        message = f"eg.minimize tunes itself, and ignores {', '.join(ignored)}"
        warnings.warn(message, OptimizeWarning, stacklevel=2)
    try:
        with spread(functions, workers, executor, loop.search.ask()) as evaluator:
            return loop.run(evaluator, show=disp if progress is None else progress)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["partial_result"] = loop.interrupted()
        raise


def _either(**pair: _Value) -> _Value:
    """The argument that was given under one of its two names."""
    (name, value), (other_name, other) = pair.items()
    if value is not None and other is not None:
        raise TypeError(f"give {name} or {other_name}, not both, got {value!r} and {other!r}")
    return other if value is None else value


class _Loop:
    """Answers a search until it ends."""

    def __init__(
        self,
        search: _core.Search,
        constraints: Constraints | None,
        generations: _keywords.Generations,
        callback: Callable[..., object] | None,
    ) -> None:
        self.search, self._constraints, self._generations = search, constraints, generations
        self._stops = None
        if callback is not None:
            self._stops = _keywords.stopper(callback, lambda: search.progress().x, self._so_far)
            if "intermediate_result" in _keywords.parameters(callback):
                search.keep_population(generations.size)
        #: What is known of the batch that follows the first `_told` evaluations.
        self._values: list[float] = []
        self._table: Floats | None = None
        self._told = 0
        #: The iterations that the callback has been told of.
        self._reported = 0

    def run(self, evaluator: Problem | Mapped, *, show: bool | None) -> OptimizeResult:
        search, constraints, stops = self.search, self._constraints, self._stops
        with Progress(search.budget, show, unit="point") as bar:
            while len(points := search.ask()):
                values, gradients, allowed = self._values, None, None
                if constraints is not None:
                    self._table = constraints.evaluate(points)
                    allowed = constraints.allows(self._table) if constraints.guards else None
                if allowed is not None:
                    values += _where(allowed, evaluator, points)
                elif search.needs_gradient:
                    gradients = evaluator.with_gradients(points, values)
                else:
                    evaluator.evaluate(points, values)
                search.tell(values, self._table, gradients)
                self._values, self._told = [], self._told + len(values)
                bar.reach(self._told)
                while stops is not None and self._reported < self._iterations():
                    self._reported += 1
                    if stops(self._told / search.budget):
                        return self._result(Outcome.CALLBACK)
        return self._result()

    def interrupted(self) -> OptimizeResult:
        # The interrupt may have come just after the search took the values.
        untold = self._values if self.search.nfev == self._told else []
        return self._result(Outcome.INTERRUPTED, untold)

    def _iterations(self) -> int:
        """SciPy's iterations if a callback or a limit counts in them, or else the rounds."""
        if self._stops is None and self._generations.iterations is None:
            return self.search.nit
        return self._generations.completed(self.search.nfev, ended=self.search.ending is not None)

    def _so_far(self) -> OptimizeResult:
        found, population = self._result(), self.search.population()
        found.update(population=population.x, population_energies=population.values)
        return found

    def _result(self, stop: Outcome | None = None, untold: Sequence[float] = ()) -> OptimizeResult:
        found = _search.result(self.search, self._constraints, stop, untold, self._table)
        found["nit"] = self._iterations() if self._stops is None else self._reported
        return found


def _where(allowed: Marks, evaluator: Problem | Mapped, points: Floats) -> list[float]:
    """The values at the `allowed` points, and NaN at the others."""
    rows, values = np.flatnonzero(allowed), np.full(len(points), np.nan)
    found: list[float] = []
    if rows.size:
        # Repeated points keep the size of a batch, for which the function may be compiled.
        whole = isinstance(evaluator, Problem) and evaluator.layout != "point"
        evaluator.evaluate(points[np.resize(rows, len(points)) if whole else rows], found)
        values[rows] = found[: rows.size]
    return list(values)
