"""Checks the arguments that the figures share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from .._util.arrays import integer
from .._util.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Dims: TypeAlias = int | Sequence[int] | None


def canvas(ax: Axes | None) -> Axes:
    """`ax`, or the axes of a new figure."""
    if ax is None:
        fresh: Axes = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
        return fresh
    kind: type[Axes] = require("matplotlib.axes", "plot").Axes
    if not isinstance(ax, kind):
        raise TypeError(f"ax must be one matplotlib Axes or None, got {ax!r}")
    return ax


def expect(name: str, value: object, kind: type, hint: str = "") -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be an eg.{kind.__name__}{hint}, got {value!r}")


def index(name: str, value: object, count: int) -> int:
    """`value` as an integer below `count`."""
    if (number := integer(name, value, 0)) >= count:
        raise ValueError(f"{name} must be from 0 to {count - 1}, got {number}")
    return number


def chosen_dims(dims: Dims, d: int) -> list[int]:
    """One or two different axes of space."""
    if dims is None:
        return [0, 1][:d]
    chosen = [index("dims", k, d) for k in (dims if np.iterable(dims) else [dims])]
    if len(chosen) not in (1, 2) or len(set(chosen)) < len(chosen):
        raise ValueError(f"dims must be one axis or two different ones, got {dims!r}")
    return chosen
