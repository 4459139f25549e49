"""What the figures and the report draw, as plain arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._model.config import GasConfig
from ._model.objective import Objective
from ._model.step_trace import StepTrace
from ._model.trace import Trace
from ._util.arrays import Floats, Ints
from .ensembles import Ensemble
from .ensembles._outline import in_words

Runs: TypeAlias = Trace | Ensemble

#: Colours that stay apart for most kinds of colour blindness, then four more.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6a3d9a", "#8c510a", "#7f9a1e", "#b2182b"),
)

#: A title for each curve.
TITLES = {
    "input_mean_objective": "Mean objective, before the step",
    "input_best_objective": "Lowest objective, before the step",
    "output_position_variance": "Variance of the positions",
    "output_kinetic_energy": "Mean kinetic energy",
    "output_position_mean": "Mean position",
    "output_alive": "Walkers alive",
    "cloned": "Walkers cloned",
    "revived": "Walkers revived",
    "components": "Components",
    "largest_component": "Size of the largest component",
    "survival": "Share of replicas not extinct",
}

#: The half-width of a band, in standard errors.
BAND = 2


class Curve(NamedTuple):
    """A figure at each step: a run's own, or an ensemble's mean with its standard error."""

    step: Ints
    value: Floats
    stderr: Floats | None = None
    #: How many replicas are in the mean.
    replicas: Ints | None = None


def groups(source: Runs) -> list[tuple[str, Runs]]:
    """Each point of a sweep with its label, or the source alone with none."""
    if isinstance(source, Trace):
        return [("", source)]
    if not isinstance(source, Ensemble):
        raise TypeError(f"source must be an eg.Trace or an eg.Ensemble, got {source!r}")
    return [(in_words(labels), group) for labels, group in source.groups()]


def curve_names(source: Runs) -> list[str]:
    known = {*source.summary} if isinstance(source, Trace) else {*source.summary, "survival"}
    return [name for name in TITLES if name in known]


def curve(source: Runs, name: str, dim: int) -> Curve:
    """The curve of a run, or of an ensemble with no sweep. Of a vector it takes the axis `dim`."""
    if name not in (names := curve_names(source)):
        raise ValueError(f"name must be one of {', '.join(names)}; got {name!r}")
    parts: list[Any]
    if isinstance(source, Trace):
        parts = [source.summary[name]]
    else:
        mean = source.survival if name == "survival" else source.mean(name)
        parts = [mean.value, mean.stderr, mean.count]
    columns = [np.asarray(part if part.ndim == 1 else part[:, dim]) for part in parts]
    return Curve(np.asarray(source.summary["step"]), *columns)


def sample_rows(n: int, most: int) -> Ints:
    """At most `most` of `n` rows. Even spacing could fall in step with a start on a grid."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))


def span(values: Floats, low: float = -np.inf, high: float = np.inf) -> tuple[float, float]:
    """An interval with a margin around the values, and the walls unless they are very far."""
    walls = np.array([low, high])
    near = np.isfinite(walls)
    if values.size:
        near &= np.abs(walls - values[0]) < 1000 * max(np.ptp(values), 1.0)
    ends = np.append(values, walls[near])
    least, most = (float(ends.min()), float(ends.max())) if ends.size else (0.0, 0.0)
    margin = 0.05 * (most - least) or max(1.0, 1e-9 * abs(most))
    return least - margin, most + margin


def centre(x: Floats, config: GasConfig) -> Floats:
    """The mean of some points, moved into the box."""
    mean = x.mean(axis=0) if len(x) else np.zeros(config.d)
    return np.clip(mean, *config.bounds)


def terrain(
    objective: Objective,
    config: GasConfig,
    limits: Mapping[int, tuple[float, float]],
    through: Floats,
    points: int,
) -> tuple[list[Floats], Floats]:
    """A grid along the axes of `limits`, and the objective on it, with the last axis first.

    The grid stays inside the box, because an objective need not be defined outside.
    """
    low, high = config.bounds
    inside = [np.clip(ends, low[k], high[k]) for k, ends in limits.items()]
    lines = [np.linspace(start, stop, points) for start, stop in inside]
    return lines, objective(grid(through, list(limits), lines))


def grid(through: Floats, dims: list[int], lines: list[Floats]) -> Floats:
    """Copies of a point whose coordinates `dims` run along `lines`, with the last one first."""
    mesh = np.stack(np.meshgrid(*lines), axis=-1)
    points = np.tile(through, (*mesh.shape[:-1], 1))
    points[..., dims] = mesh
    return points


def contour_levels(values: Floats) -> Floats:
    """Levels placed by quantile, so that steep walls do not flatten the wells."""
    finite = values[np.isfinite(values)]
    return np.unique(np.quantile(finite, np.linspace(0, 1, 13) ** 1.5)) if finite.size else finite


def donor_positions(step: StepTrace, rows: Ints) -> Floats:
    """Where the donors of some rows stood.

    A step does not hold past frames. So a past donor is placed where its recipient landed, and
    nowhere if it was refused.
    """
    donor, past = step.donor[rows], step.donor_frame[rows] > 0
    x: Floats = step.field("input.x")[donor]
    x[past | (donor < 0)] = np.nan
    if (landed := past & step.accepted[rows]).any():
        x[landed] = step.field("clone.x")[rows[landed]]
    return x
