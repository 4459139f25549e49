"""The optimizer for functions that are evaluated elsewhere."""

from __future__ import annotations

import pickle
from typing import Any

import cloudpickle
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from .. import _core
from .._model import upward
from .._util.arrays import Floats, flag
from .._util.pickling import pickled_as
from . import _search
from ._constraints import Constraints, GivenConstraints
from ._evaluation import batch_gradients, batch_values
from ._search import GivenBounds, Seed


@pickled_as("Optimizer")
class Optimizer:
    """The search of `minimize`, which asks for values and is told them.

    It can be pickled at any moment, also between `ask` and `tell`.

    Parameters
    ----------
    bounds, x0, init, integrality, maxfev, tol, atol, batch_size, rng, polish
        As for `minimize`, with `init` an array. The same arguments and values give the same
        result.
    constraints
        As for `minimize`. `tell` calls their functions, and a pickle holds them.
    jac
        Whether you can supply gradients when `needs_gradient` asks for them.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> optimizer = eg.Optimizer([(-5, 5), (-5, 5)], maxfev=500, rng=0)
    >>> while not optimizer.done:
    ...     points = optimizer.ask()
    ...     optimizer.tell(((points - [1, 2]) ** 2).sum(axis=1))
    >>> optimizer.result.x.round(6)
    array([1., 2.])
    """

    def __init__(
        self,
        bounds: GivenBounds,
        *,
        x0: ArrayLike | None = None,
        init: ArrayLike | None = None,
        constraints: GivenConstraints = (),
        integrality: ArrayLike | None = None,
        jac: bool = False,
        maxfev: int | None = None,
        tol: float | None = None,
        atol: float | None = None,
        batch_size: int | None = None,
        rng: Seed = None,
        polish: bool = True,
    ) -> None:
        self._settings = _search.settings(
            bounds,
            x0=x0,
            init=init,
            tol=tol,
            atol=atol,
            integrality=integrality,
            maxfev=maxfev,
            batch_size=batch_size,
            rng=rng,
            gradient=flag("jac", jac),
            polish=polish,
        )
        self._constraints = _search.constrain(self._settings, constraints, vectorized=False)
        self._search = _core.Search(self._settings)

    def ask(self) -> Floats:
        """The points to evaluate, of shape (N, d).

        N is `batch_size` in all but the last batch, or without one a power of two. It is 0 once
        the search is `done`. Until `tell`, the points stay the same.
        """
        return self._search.ask()

    def tell(self, values: ArrayLike, *, gradients: ArrayLike | None = None) -> None:
        """Gives the values at the points of `ask`, in their order. A refused call changes nothing.

        Parameters
        ----------
        values
            Of shape (N,). Give NaN or inf for a point that could not be evaluated.
        gradients
            Of shape (N, d), or (d,) for one point. They are read only if `needs_gradient` is
            true, and only where the value is finite.
        """
        if self.done:
            raise ValueError("the search has ended and takes no more values; read its result")
        points = self.ask()
        numbers = batch_values("values", values, len(points))
        wanted = self.needs_gradient and gradients is not None
        rows = batch_gradients("gradients", gradients, *points.shape) if wanted else None
        table = None if self._constraints is None else self._constraints.evaluate(points)
        self._search.tell(numbers, table, rows)

    @property
    def needs_gradient(self) -> bool:
        """Whether the next `tell` needs `gradients`. Without `batch_size`, N is then 1."""
        return self._search.needs_gradient

    @property
    def done(self) -> bool:
        """Whether the search has ended."""
        return self._search.ending is not None

    @property
    def result(self) -> OptimizeResult:
        """The best point so far, as `minimize` returns it."""
        return _search.result(self._search, self._constraints)

    def __getstate__(self) -> dict[str, Any]:
        constraints = None
        if self._constraints is not None:
            # Their functions are often lambdas, which pickle refuses.
            constraints = cloudpickle.dumps(self._constraints.fields())
        return {
            "settings": self._settings,
            "constraints": constraints,
            "progress": self._search.saved_progress(),
            "points": self.ask().ravel().tolist(),
            "version": _core.SEARCH_VERSION,
            "search": self._search.to_bytes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "tol" not in state["settings"]:
            state = upward.old_pickles().optimizer_state(state)
        self._settings = state["settings"]
        pickled = state["constraints"]
        self._constraints = Constraints.from_fields(pickle.loads(pickled)) if pickled else None
        if state["version"] == _core.SEARCH_VERSION:
            self._search = _core.Search.from_bytes(state["search"])
        else:
            # The populations of another release mean nothing here, but all that it found does.
            self._search = _core.Search.resume(self._settings, state["progress"], state["points"])

    def __repr__(self) -> str:
        found = self.result
        return f"<Optimizer: best value {found.fun:g} after {found.nfev} evaluations>"
