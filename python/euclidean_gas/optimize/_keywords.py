"""The keywords and the callbacks of `scipy.optimize.differential_evolution`."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Number

from scipy.optimize import OptimizeResult

from .._util.arrays import Floats
from ._search import Settings, count

#: They tune SciPy's population, which `minimize` does not have.
TUNING = ("strategy", "mutation", "recombination", "updating")
#: SciPy's defaults, for when only one of the two is given.
_MAXITER, _POPSIZE = 1000, 15
_SMALLEST_POPULATION = 5
_LARGEST_BUDGET = 2**63 - 1


def ignored(tuning: Mapping[str, object], init: object, polish: object) -> list[str]:
    """What was given and has no effect. A keyword that SciPy does not have either is refused."""
    for name in tuning.keys() - TUNING:
        advice = "give maxfev" if name == "maxfun" else "see help(eg.minimize) for those it takes"
        raise TypeError(f"minimize takes no keyword {name!r}: {advice}")
    names = list(tuning)
    if isinstance(init, str):
        names.append(f"init={init!r}")
    if callable(polish):
        names.append("the function given as polish")
    return names


@dataclass(frozen=True)
class Generations:
    """The generations that SciPy would run: a first one, and then one in each iteration."""

    size: int
    #: The most iterations, if `maxiter` or `popsize` limits them.
    iterations: int | None

    def budget(self, maxfev: int | None) -> int | None:
        """Their evaluations, or `maxfev` if that is less."""
        if self.iterations is None:
            return maxfev
        return min((1 + self.iterations) * self.size, maxfev or _LARGEST_BUDGET)

    def completed(self, nfev: int, *, ended: bool) -> int:
        """The iterations that this many evaluations stand for. The last one may be short."""
        if not ended or self.iterations == 0:
            return max(0, nfev // self.size - 1)
        return max(1, math.ceil(nfev / self.size) - 1)


def generations(settings: Settings, maxiter: int | None, popsize: int | None) -> Generations:
    multiple = _POPSIZE if popsize is None else count("popsize", popsize, 1)
    free = sum(low < high for low, high in settings["bounds"])
    given = len(settings["init"]) // max(1, len(settings["bounds"]))
    wanted = given or multiple * max(1, free)
    size = max(_SMALLEST_POPULATION, wanted)
    if maxiter is not None:
        return Generations(size, count("maxiter", maxiter, 0))
    return Generations(size, None if popsize is None else _MAXITER)


def parameters(callback: object) -> dict[str, inspect.Parameter]:
    """Those of a callback, or none if it does not tell them."""
    if not callable(callback):
        raise TypeError(f"callback must be callable, got {callback!r}")
    try:
        return dict(inspect.signature(callback).parameters)
    except ValueError:
        return {}


def _takes_convergence(parameters: list[inspect.Parameter]) -> bool:
    """Whether there is a second argument, other than a default that carries the user's data."""
    positional = [p for p in parameters if p.kind <= p.VAR_POSITIONAL]
    if any(p.kind == p.VAR_POSITIONAL for p in positional[:2]):
        return True
    return any(
        p.default is p.empty or p.default is None or isinstance(p.default, Number)
        for p in positional[1:2]
    )


def stopper(
    callback: Callable[..., object],
    best: Callable[[], Floats],
    result: Callable[[], OptimizeResult],
) -> Callable[[float], bool]:
    """A function of the convergence that calls `callback` in its form, and says whether to stop.

    `best` gives the best point so far, which is quicker than the whole `result`.
    """
    taken = parameters(callback)
    takes_result = "intermediate_result" in taken
    takes_convergence = _takes_convergence(list(taken.values()))

    def stops(convergence: float) -> bool:
        try:
            if takes_result:
                so_far = result()
                so_far["convergence"] = convergence
                return bool(callback(intermediate_result=so_far))
            return bool(callback(best(), convergence) if takes_convergence else callback(best()))
        except StopIteration:
            return True

    return stops
