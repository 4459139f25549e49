"""Prepares positions on periodic axes for an ordinary mean, wherever the seam lies."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .._util.arrays import Floats
from .config import GasConfig


def gathered(
    positions: Floats, config: GasConfig, schedule: Mapping[str, Floats], axis: int
) -> Floats:
    """Positions of shape (..., steps, d), moved by whole periods to lie together along `axis`.

    Each goes to its image nearest to their circular mean, and then all move alike so that their
    ordinary mean is in the box. `schedule` has a value for each of these steps. NaN is left out.
    """
    periodic, steps = np.flatnonzero(config.periodic_axes), positions.shape[-2]
    low, high = (
        np.broadcast_to(schedule[name].T if name in schedule else wall[:, None], (config.d, steps))
        for name, wall in zip(("low", "high"), config.bounds, strict=True)
    )
    low, period = low[periodic].T, (high[periodic] - low[periodic]).T
    turns = (positions[..., periodic] - low) / period
    resultant = np.nansum(np.exp(2j * np.pi * turns), axis, keepdims=True)
    moves = np.round(np.angle(resultant) / (2 * np.pi) - turns)
    count = np.maximum(np.isfinite(turns).sum(axis, keepdims=True), 1)
    moves -= np.floor(np.nansum(turns + moves, axis, keepdims=True) / count)
    moved = positions.copy()
    moved[..., periodic] += moves * period
    return moved
