"""The optimizer for functions that are evaluated elsewhere."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from .. import _core
from .._util.arrays import Floats
from . import _search
from ._evaluation import batch_values, one_gradient


class Optimizer:
    """The search of `minimize`, which asks for values and is told them.

    It can be pickled at any moment, also between `ask` and `tell`.

    Parameters
    ----------
    bounds, x0, maxfev, rng, polish
        As for `minimize`. The same arguments and values give the same result.
    jac
        Whether you can supply a gradient when `needs_gradient` asks for one.

    Examples
    --------
    >>> optimizer = Optimizer([(-5, 5), (-5, 5)], maxfev=500, rng=0)
    >>> while not optimizer.done:
    ...     points = optimizer.ask()
    ...     optimizer.tell(((points - [1, 2]) ** 2).sum(axis=1))
    >>> optimizer.result.x.round(6)
    array([1., 2.])
    """

    def __init__(
        self,
        bounds: Any,
        *,
        x0: ArrayLike | None = None,
        jac: bool = False,
        maxfev: int | None = None,
        rng: Any = None,
        polish: bool = True,
    ) -> None:
        gradient = _search.flag("jac", jac)
        self._settings = _search.settings(bounds, x0, maxfev, rng, gradient=gradient, polish=polish)
        self._search = _core.Search(self._settings)

    def ask(self) -> Floats:
        """The points to evaluate, of shape (N, d).

        N varies, and is 0 once the search is `done`. Until `tell`, the points stay the same.
        """
        return self._search.ask()

    def tell(self, values: ArrayLike, *, gradients: ArrayLike | None = None) -> None:
        """Gives the values at the points of `ask`, in their order. A refused call changes nothing.

        Parameters
        ----------
        values
            Of shape (N,). Give NaN or inf for a point that could not be evaluated.
        gradients
            Of shape (1, d) or (d,). It is read only if `needs_gradient` is true and the value
            is finite.
        """
        if self.done:
            raise ValueError("the search has ended and takes no more values; read its result")
        n, d = self.ask().shape
        wanted = self.needs_gradient and gradients is not None
        gradient = one_gradient("gradients", gradients, d) if wanted else None
        self._search.tell(batch_values("values", values, n), gradient)

    @property
    def needs_gradient(self) -> bool:
        """Whether the next `tell` needs `gradients`. `ask` then gives one point."""
        return self._search.needs_gradient

    @property
    def done(self) -> bool:
        """Whether the search has ended."""
        return self._search.ending is not None

    @property
    def result(self) -> OptimizeResult:
        """The best point so far, as `minimize` returns it."""
        return _search.result(self._search)

    def __getstate__(self) -> dict[str, Any]:
        x, *counts = self._search.progress(())
        return {
            "settings": self._settings,
            "progress": (x.tolist(), *counts),
            "points": self.ask().ravel().tolist(),
            "version": _core.SEARCH_VERSION,
            "search": self._search.to_bytes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings = state["settings"]
        if state["version"] == _core.SEARCH_VERSION:
            self._search = _core.Search.from_bytes(state["search"])
        else:
            # The populations of another release mean nothing here, but all that it found does.
            self._search = _core.Search.resume(self._settings, state["progress"], state["points"])

    def __repr__(self) -> str:
        found = self.result
        return f"<Optimizer: best value {found.fun:g} after {found.nfev} evaluations>"
