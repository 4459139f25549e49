"""Positions on periodic axes: their nearest images, and their means, which are directions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Floats, Ints, Marks
from .config import GasConfig

#: Points of the plane in which a periodic axis is the unit circle.
Phasors: TypeAlias = NDArray[np.complex128]

#: The data fix a direction if their mean vector is this many standard errors long.
_LEAST_ERRORS = 3


class Circles(NamedTuple):
    """The periodic `axes`, with the `low` wall and the `period` of each of them in each step."""

    axes: Marks
    low: Floats
    period: Floats

    @classmethod
    def of(cls, config: GasConfig, schedule: Mapping[str, Floats], steps: Ints) -> Self:
        """Those at some indices of a schedule. Walls that stand still have a single row."""

        def wall(name: str, fixed: Floats) -> Floats:
            values = schedule[name][steps] if name in schedule else fixed[None]
            if values.ndim == 1:
                values = np.repeat(values[:, None], config.d, axis=1)
            return values[:, config.periodic_axes]

        fixed_low, fixed_high = config.bounds
        low, high = wall("low", fixed_low), wall("high", fixed_high)
        return cls(config.periodic_axes, *np.broadcast_arrays(low, high - low))

    def phasors(self, positions: Floats) -> Phasors:
        """Positions (..., steps, d) as a point on the unit circle for each periodic axis."""
        return np.exp(2j * np.pi * (positions[..., self.axes] - self.low) / self.period)

    def over_time(self, positions: Floats) -> tuple[Circles, Phasors]:
        """The mean walls, and `phasors` whose angles begin at one place in all steps."""
        low = self.low.mean(axis=0)
        steady = Circles(self.axes, low, self.period.mean(axis=0))
        return steady, self._replace(low=low).phasors(positions)

    def position(self, mean: Phasors) -> Floats:
        """The coordinates in the box that have the direction of a mean of `phasors`."""
        turns = np.angle(mean) / (2 * np.pi) % 1
        # A small negative angle rounds to a whole turn.
        return self.low + np.where(turns == 1, 0, turns) * self.period

    def stderr(self, mean: Phasors, along: Floats, across: Floats) -> Floats:
        """The error of that `position`, from the mean's errors along itself and across.

        It is half of the turn that puts the mean two errors off the line of a direction. It is
        infinite if the mean is too short to point anywhere.
        """
        length = np.abs(mean)
        with np.errstate(invalid="ignore"):
            angle = np.arctan2(2 * across, np.sqrt(length**2 - 4 * along**2)) / 2
        is_undetermined = length < _LEAST_ERRORS * np.maximum(along, across)
        return np.where(is_undetermined, np.inf, angle) * self.period / (2 * np.pi)


def turned(points: Phasors, mean: Phasors) -> tuple[Floats, Floats]:
    """The parts of some points along the direction of their mean, and across it."""
    relative = points * np.exp(-1j * np.angle(mean))
    return relative.real, relative.imag


def nearest_image(x: Floats, to: Floats, period: Floats) -> Floats:
    """Points moved by whole periods, so that they are as near as possible to others."""
    turns = np.round((x - to) / period)
    image: Floats = x - turns * np.where(np.isfinite(period), period, 0)
    return image
