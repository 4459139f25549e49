"""The box, its periodic axes and the valid region, as a figure sees them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._model.callbacks import Predicate
from .._model.circles import Circles, nearest_image
from .._model.config import GasConfig
from .._model.functions import Valid
from .._model.state import State
from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._run.plan import Plan
from .._util.arrays import Floats, Ints, Marks
from ..regions import Ball, Polytope

#: The ends of each axis of space that is shown.
View: TypeAlias = Mapping[int, tuple[float, float]]


@dataclass(frozen=True)
class Domain:
    """Where walkers may be."""

    config: GasConfig
    valid: Valid | None = None

    def in_region(self, x: Floats) -> Marks:
        """Whether each of some points (..., d) of the box is in the region."""
        if self.valid is None:
            return np.ones(x.shape[:-1], np.bool_)
        if type(self.valid) is Ball:
            center = np.asarray(self.valid.parameters["center"])
            return self.valid(nearest_image(x, center, self.config.periods))
        return Predicate(self.valid)(x.reshape(-1, x.shape[-1]).copy()).reshape(x.shape[:-1])

    def extent(self, axis: int) -> tuple[float, float]:
        """The walls of an axis, or the ends of a ready-made region where those are nearer."""
        low, high = (float(walls[axis]) for walls in self.config.bounds)
        if self.config.periodic_axes[axis]:
            return low, high
        if type(self.valid) is Ball:
            center = np.broadcast_to(self.valid.parameters["center"], self.config.d)[axis]
            radius = self.valid.parameters["radius"]
            return max(low, center - radius), min(high, center + radius)
        if type(self.valid) is Polytope:
            from scipy.optimize import linprog

            a, b = self.valid.parameters["a"], self.valid.parameters["b"]
            along = np.eye(self.config.d)[axis]
            box = list(zip(*self.config.bounds, strict=True))
            least, most = (linprog(sign * along, a, b, bounds=box) for sign in (1, -1))
            low = low if least.x is None else least.x[axis]
            high = high if most.x is None else most.x[axis]
        return low, high

    def view(self, x: Floats, dims: list[int]) -> View:
        """A view of some points and of the domain."""
        return {k: span(x[:, k], *self.extent(k)) for k in dims}


def span(values: Floats, low: float = -np.inf, high: float = np.inf) -> tuple[float, float]:
    """An interval with a margin around the values, and the walls unless they are very far."""
    walls = np.array([low, high])
    near = np.isfinite(walls)
    if values.size:
        near &= np.abs(walls - values[0]) < 1000 * max(np.ptp(values), 1.0)
    ends = np.append(values, walls[near])
    if not ends.size:
        return -1.0, 1.0
    least, most = float(ends.min()), float(ends.max())
    margin = 0.05 * (most - least) or max(1.0, 1e-9 * abs(most))
    return least - margin, most + margin


def state_at(trace: Trace, k: int) -> State:
    """The `k`-th kept state. Of a stored run, only that one is read."""
    return State(trace.x[k], trace.v[k], trace.alive[k])


def config_at(trace: Trace, step: int) -> GasConfig:
    """The configuration with its scheduled values in a step."""
    return Plan.of(trace).config_at(trace.config, step)


def widest_config(trace: Trace) -> GasConfig:
    """The configuration with a box that holds those of all steps."""
    low, high = trace.config.bounds
    if len(trace) and "low" in trace.schedule:
        low = np.minimum(low, trace.schedule["low"][: len(trace)].min(axis=0))
    if len(trace) and "high" in trace.schedule:
        high = np.maximum(high, trace.schedule["high"][: len(trace)].max(axis=0))
    return trace.config.replace(low=low, high=high)


def centre(state: State, config: GasConfig) -> Floats:
    """The mean of the alive walkers, circular on a periodic axis, and moved into the box."""
    x = state.x[state.alive]
    mean = x.mean(axis=0) if len(x) else np.zeros(config.d)
    circles = Circles.of(config, {}, np.arange(0))
    mean[circles.axes] = circles.position(circles.phasors(x).sum(axis=0)).ravel()
    return np.clip(mean, *config.bounds)


def donor_positions(step: StepTrace, rows: Ints) -> Floats:
    """Where the donors of some rows stood.

    A step does not hold past frames. So a past donor is placed where its recipient landed, and
    nowhere if it was refused.
    """
    donor = step.donor[rows]
    past = step.donor_frame[rows] > 0
    x: Floats = step.field("input.x")[donor]
    x[past | (donor < 0)] = np.nan
    if (landed := past & step.accepted[rows]).any():
        x[landed] = step.field("clone.x")[rows[landed]]
    return x
