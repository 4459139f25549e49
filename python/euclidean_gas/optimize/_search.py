"""What both forms of the optimizer share: their settings and their result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from .. import _core
from .._util.arrays import Floats, flag, integer, real_array
from ._constraints import Constraints, GivenConstraints, listed

GivenBounds: TypeAlias = Bounds | Floats | Iterable[Sequence[float | None]] | None
Seed: TypeAlias = (
    int
    | Sequence[int]
    | np.random.SeedSequence
    | np.random.BitGenerator
    | np.random.Generator
    | np.random.RandomState
    | None
)


class Settings(TypedDict):
    """Plain values for `_core.Search`, which checks how they fit together. Pickles hold them."""

    bounds: list[list[float]]
    integrality: list[bool]
    constraints: list[list[float]]
    x0: list[float] | None
    init: list[float]
    tol: float
    atol: float
    maxfev: int | None
    batch_size: int | None
    gradient: bool
    polish: bool
    seed: int


class Outcome(Enum):
    """The status and the message of a result. Only status 0 is a success."""

    BUDGET = 0, "All the evaluations were made."
    SETTLED = 0, "The best value has settled within the tolerance."
    FIXED = 0, "The bounds leave only one point."
    NOTHING_FINITE = 1, "The function was not finite at any point evaluated."
    UNBOUNDED = 2, "The function is -inf at x, or still falls toward an infinite bound."
    INTERRUPTED = 3, "Interrupted; x is the best point so far."
    RUNNING = 4, "The search has not ended; x is the best point so far."
    INFEASIBLE = 5, "No point with a finite value met the constraints, MAXCV = {maxcv}"
    CALLBACK = 99, "callback function requested stop early"

    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


_ENDINGS = {
    _core.SearchEnding.Budget: Outcome.BUDGET,
    _core.SearchEnding.Settled: Outcome.SETTLED,
    _core.SearchEnding.Fixed: Outcome.FIXED,
    _core.SearchEnding.Unbounded: Outcome.UNBOUNDED,
}


def count(name: str, value: float, low: int) -> int:
    """`value` as an integer, which may be written as a float such as 1e4."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return integer(name, int(value) if whole else value, low)


def bound_pairs(bounds: GivenBounds, x0: ArrayLike | None) -> Floats:
    """`bounds` as rows of (low, high). None, or a `Bounds` of two numbers, holds for all `x0`."""
    if bounds is None and x0 is not None:
        bounds = Bounds()
    if isinstance(bounds, Bounds):
        pairs = real_array("bounds", np.stack([bounds.lb, bounds.ub], axis=-1))
        if len(pairs) == 1 and x0 is not None:
            pairs = pairs.repeat(real_array("x0", x0).size, axis=0)
        return pairs.reshape(-1, 2)
    rows = np.asarray(bounds) if bounds is None or hasattr(bounds, "shape") else bounds
    try:
        sides = [
            (-np.inf if low is None else low, np.inf if high is None else high)
            for low, high in rows
        ]
        return real_array("bounds", sides).reshape(len(sides), 2)
    except (TypeError, ValueError):
        raise ValueError(
            "bounds must be a (low, high) pair for each variable, such as [(0, 1), (-5, None)], "
            f"or a scipy.optimize.Bounds, got {bounds!r}"
        ) from None


def _integer_marks(integrality: ArrayLike | None, d: int) -> list[bool]:
    marks = real_array("integrality", False if integrality is None else integrality)
    if marks.shape not in ((), (1,), (d,)):
        raise ValueError(f"integrality must have 1 or {d} entries, got shape {marks.shape}")
    return [bool(mark) for mark in np.broadcast_to(marks, d)]


def _first_points(init: ArrayLike, pairs: Floats) -> Floats:
    """The points of `init`, clipped into the bounds as SciPy does."""
    points, d = real_array("init", init), len(pairs)
    if points.ndim != 2 or points.shape[1] != d or not points.size:
        raise ValueError(f"init must hold points as rows, of shape (S, {d}), got {points.shape}")
    return points.clip(pairs[:, 0], pairs[:, 1])


def _tolerance(name: str, value: float | None) -> float:
    tolerance = real_array(name, 0 if value is None else value)
    if tolerance.ndim:
        raise ValueError(f"{name} must be one number, got shape {tolerance.shape}")
    return float(tolerance)


def settings(
    bounds: GivenBounds,
    *,
    x0: ArrayLike | None,
    init: ArrayLike | None,
    tol: float | None,
    atol: float | None,
    integrality: ArrayLike | None,
    maxfev: float | None,
    batch_size: int | None,
    rng: Seed,
    gradient: bool,
    polish: bool,
) -> Settings:
    """The settings of a search that has no constraints yet."""
    start = None if x0 is None else np.atleast_1d(real_array("x0", x0))
    if start is not None and start.ndim != 1:
        raise ValueError(f"x0 must be one point, of shape (d,), got shape {start.shape}")
    if isinstance(rng, np.random.RandomState):
        # NumPy does this itself only from version 2.2.
        rng = rng._bit_generator
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be None, a non-negative seed or a numpy.random.Generator, got {rng!r}"
        ) from None
    pairs = bound_pairs(bounds, start)
    return Settings(
        bounds=pairs.tolist(),
        integrality=_integer_marks(integrality, len(pairs)),
        constraints=[],
        x0=None if start is None else start.tolist(),
        init=[] if init is None else _first_points(init, pairs).ravel().tolist(),
        tol=_tolerance("tol", tol),
        atol=_tolerance("atol", atol),
        maxfev=None if maxfev is None else count("maxfev", maxfev, 1),
        batch_size=None if batch_size is None else count("batch_size", batch_size, 1),
        gradient=gradient,
        polish=flag("polish", polish),
        seed=int.from_bytes(generator.bytes(16)),
    )


def constrain(
    settings: Settings, given: GivenConstraints, *, vectorized: bool
) -> Constraints | None:
    """Reads the argument `constraints`, and writes their limits into `settings`."""
    if not (parts := listed(given)):
        return None
    first = _core.Search(settings).ask()[:1]
    constraints = Constraints.read(parts, first, vectorized=vectorized)
    settings["constraints"] = constraints.limits
    return constraints


def _outcome(ending: _core.SearchEnding | None, progress: _core.SearchProgress) -> Outcome:
    if ending is None:
        return Outcome.RUNNING
    if progress.infeasibility > 0:
        return Outcome.INFEASIBLE
    return _ENDINGS[ending] if progress.value < math.inf else Outcome.NOTHING_FINITE


def result(
    search: _core.Search,
    constraints: Constraints | None,
    stop: Outcome | None = None,
    values: Sequence[float] = (),
    table: Floats | None = None,
) -> OptimizeResult:
    """The best point so far.

    `values` and the constraints' `table` are at the first of the points asked for, and not told.
    """
    progress = search.progress(list(values), table)
    x = progress.x if progress.nfev else np.full(search.ask().shape[1], np.nan)
    maxcv = max(progress.violations, default=0.0)
    outcome = stop or _outcome(search.ending, progress)
    others = [other for other in search.minima() if (other.x != x).any()]
    found = OptimizeResult()
    found.update(
        x=x,
        fun=progress.value,
        stderr=progress.stderr,
        maxcv=maxcv,
        success=outcome.status == 0,
        status=outcome.status,
        message=outcome.message.format(maxcv=maxcv),
        nit=progress.nit,
        nfev=progress.nfev,
        njev=progress.njev,
        population=np.array([x, *(other.x for other in others)]),
        population_energies=np.array([progress.value, *(other.value for other in others)]),
    )
    if constraints is not None:
        found.update(
            constr=constraints.split(np.array(progress.violations)), constr_violation=maxcv
        )
    return found
