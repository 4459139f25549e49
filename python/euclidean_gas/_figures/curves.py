"""Quantities against the step, with their bands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from .._model.schema import FIGURES, SHOWN, column
from .._model.trace import Trace
from .._util.arrays import Floats, Ints
from ..ensembles import Ensemble
from ..ensembles._outline import Label, in_words

Runs: TypeAlias = Trace | Ensemble
Limits: TypeAlias = tuple[float, float]

#: A title for each figure of the summary.
TITLES = {name: FIGURES[name].title for name in SHOWN} | {
    "survival": "Share of replicas not extinct"
}

#: The half-width of a band, in standard errors.
BAND = 2
#: A band covers at most this share of the way to a limit, so it stays positive on a log axis.
_MOST_OF_THE_WAY = 0.9
#: The replicas that are read to find the sign of an objective or an observable.
_REPLICAS_READ = 200
_LONG_NUMBER = re.compile(r"(?<==)-?\d+\.\d{10,}(e[-+]\d+)?(?=,|$)")
UNLIMITED: Limits = (-math.inf, math.inf)


class Quantity(NamedTuple):
    """Something with a value at each step. An observable may be named like a scheduled field."""

    kind: Literal["observed", "schedule", "summary"]
    name: str

    @property
    def title(self) -> str:
        if self.kind == "summary":
            return TITLES[self.name]
        return self.name if self.kind == "observed" else f"Scheduled {self.name}"


@dataclass(frozen=True)
class Curve:
    """A run's own values, or an ensemble's means. The steps run along the first axis."""

    step: Ints
    value: Floats
    stderr: Floats | None = None
    #: How many replicas are in each mean.
    replicas: Ints | None = None
    limits: Limits = UNLIMITED
    #: The period, if the value is a position on a periodic axis.
    period: float = math.inf

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one step's value."""
        return self.value.shape[1:]

    def part(self, *index: slice | int | Ints) -> Self:
        """Some steps, or one entry of each step's value."""
        return replace(
            self,
            step=self.step[index[0]],
            value=self.value[index],
            stderr=None if self.stderr is None else self.stderr[index],
            replicas=None if self.replicas is None else self.replicas[index],
        )

    def band(self) -> tuple[Floats, Floats]:
        """The lower and the upper edge."""
        assert self.stderr is not None
        return band(self.value, self.stderr, self.limits)

    def broken_at_seams(self) -> Self:
        """With a NaN between two values that are nearer across the seam, where a line must end."""
        if self.period == math.inf:
            return self
        jumps = np.flatnonzero(np.abs(np.diff(self.value)) > self.period / 2) + 1
        longer = self.part(np.insert(np.arange(len(self.step)), jumps, jumps))
        longer.value[jumps + np.arange(len(jumps))] = np.nan
        return longer


def band(value: Floats, stderr: Floats, limits: Limits) -> tuple[Floats, Floats]:
    """The edges of ±`BAND` standard errors, short of the limits."""
    low, high = limits
    with np.errstate(invalid="ignore"):
        below = np.clip(_MOST_OF_THE_WAY * (value - low), 0, BAND * stderr)
        above = np.clip(_MOST_OF_THE_WAY * (high - value), 0, BAND * stderr)
        return value - below, value + above


def point_label(labels: Mapping[str, Label]) -> str:
    """A point of a sweep in words."""
    return shortened(in_words(labels))


def shortened(label: str) -> str:
    """A label in which each number that a field was set to has at most six digits."""
    return _LONG_NUMBER.sub(lambda number: f"{float(number[0]):.6g}", label)


def groups(source: Runs) -> Iterator[tuple[str, Runs]]:
    """Each point of a sweep with its label, or the source alone with none."""
    if isinstance(source, Trace):
        return iter([("", source)])
    if not isinstance(source, Ensemble):
        raise TypeError(f"source must be an eg.Trace or an eg.Ensemble, got {source!r}")
    return ((point_label(labels), group) for labels, group in source.groups())


def quantities(source: Runs) -> list[Quantity]:
    """All that has a curve, with the user's own first."""
    known = {*source.summary} if isinstance(source, Trace) else {*source.summary, "survival"}
    return [
        *(Quantity("observed", name) for name in source.observed),
        *(Quantity("schedule", name) for name in source.schedule),
        *(Quantity("summary", name) for name in TITLES if name in known),
    ]


def curve(source: Runs, quantity: Quantity) -> Curve:
    """The curve of a run, or of an ensemble with no sweep."""
    kind, name = quantity
    if kind == "observed":
        step = source.steps if isinstance(source, Trace) else source.kept_steps
    else:
        step = source.summary["step"]
    if kind == "schedule":
        return Curve(step, source.schedule[name][: len(step)])
    if isinstance(source, Trace):
        return Curve(step, (source.observed if kind == "observed" else source.summary)[name])
    mean = source.survival if name == "survival" else source.mean(name)
    return Curve(step, mean.value, mean.stderr, mean.count)


def entry(source: Runs, quantity: Quantity, whole: Curve, index: tuple[int, ...]) -> Curve:
    """One entry of a quantity's `curve`, with the limits that it keeps to."""
    own = whole.part(slice(None), *index)
    if column(quantity.name).is_position:
        own = replace(own, period=source.config.periods[index])
    if isinstance(source, Trace) or own.stderr is None:
        return own
    return replace(own, limits=_limits(source, quantity, own, index))


def known_limits(name: str, n: int) -> Limits | None:
    """What a figure of the summary can be with `n` walkers, if that is all that it depends on."""
    if name == "survival":
        return 0, 1
    if (least := column(name).least) > -math.inf:
        return least, n if column(name).is_count else math.inf
    return None


def seen_limits(values: Floats, quantity: Quantity) -> Limits:
    """Values of one sign are taken to keep it, and an observable within [0, 1] to be a share."""
    least = np.fmin.reduce(values, initial=math.inf)
    most = np.fmax.reduce(values, initial=-math.inf)
    if least >= 0:
        return 0, 1 if most <= 1 and quantity.kind == "observed" else math.inf
    return -math.inf, 0 if most <= 0 else math.inf


def _limits(source: Ensemble, quantity: Quantity, own: Curve, index: tuple[int, ...]) -> Limits:
    (point,), name = source.points, quantity.name
    if known := known_limits(name, point.n):
        return known
    if column(name).is_position:
        low, high = point.config.bounds
        return UNLIMITED if source.schedule.keys() & {"low", "high"} else (low[index], high[index])
    # Replicas are read only if the limits would change the band.
    limits = seen_limits(own.value, quantity)
    if np.array_equal(replace(own, limits=limits).band(), own.band(), equal_nan=True):
        return limits
    traces = (replica.trace for replica in source.replicas[:_REPLICAS_READ])
    values = [
        curve(trace, quantity).part(slice(None), *index).value
        for trace in traces
        if trace is not None
    ]
    return seen_limits(np.concatenate([own.value, *values]), quantity)
