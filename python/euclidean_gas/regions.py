"""Ready-made valid regions, which run inside the engine. Give one to a swarm as ``valid=``.

A walker is alive while it is in the box and in the region.

>>> import euclidean_gas as eg
>>> disc = eg.regions.Ball(center=0, radius=1)
>>> disc([[0.6, 0.8], [1, 1]])
array([ True, False])
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._model.ready_made import ReadyMade, by_axis
from ._util.arrays import Marks, points_of, real_array, shaped

__all__ = ["BY_NAME", "Ball", "Polytope", "Region"]


class Region(ReadyMade):
    """What the ready-made regions have in common."""

    #: The engine's form of it, for the package's own use.
    engine: _core.Region

    def __call__(self, x: ArrayLike) -> Marks:
        """Whether each point of an array (..., d) is inside, with no axis taken as periodic."""
        points = points_of("x", x)
        inside = self.engine.contains(points.reshape(-1, points.shape[-1]))
        return inside.reshape(points.shape[:-1])[()]


class Ball(Region):
    """The points no further than `radius` from `center`, which is a number or one for each axis.

    On a periodic axis the shorter way round counts, so the ball may reach across the seam.
    """

    name = "ball"

    def __init__(self, center: ArrayLike = 0.0, radius: float = 1.0) -> None:
        middle = by_axis("center", center)
        self.parameters = {"center": middle.tolist(), "radius": float(shaped("radius", radius, ()))}
        self.engine = _core.Region.ball(**self.parameters)


class Polytope(Region):
    """The points with ``a @ x <= b``, for `a` of shape (M, d) and `b` of shape (M,) or a number.

    On a periodic axis, `x` is the coordinate in [low, high).

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> triangle = eg.regions.Polytope([[-1, 0], [0, -1], [1, 1]], [0, 0, 1])
    >>> triangle([[0.2, 0.3], [0.8, 0.3]])
    array([ True, False])
    """

    name = "polytope"

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        faces, bounds = np.atleast_2d(real_array("a", a)), real_array("b", b)
        if faces.ndim != 2:
            raise ValueError(f"a must have shape (M, d), got {faces.shape}")
        if bounds.ndim == 0:
            bounds = np.full(len(faces), bounds)
        bounds = shaped("b", bounds, (len(faces),))
        self.parameters = {"a": faces.tolist(), "b": bounds.tolist()}
        self.engine = _core.Region.polytope(**self.parameters)


#: Each ready-made region by its `name`.
BY_NAME: dict[str, type[Region]] = {kind.name: kind for kind in Region.__subclasses__()}
