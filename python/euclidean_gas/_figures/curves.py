"""Quantities against the step, with their bands."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from .._model.schema import FIGURES, SHOWN, column
from .._model.trace import Trace
from .._util.arrays import Floats, Ints
from ..ensembles import Ensemble
from .words import has_entry, largest, point_label

Runs: TypeAlias = Trace | Ensemble
#: A run, or a point of a sweep, with its label.
Group: TypeAlias = tuple[str, Runs]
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

    #: Or the values of a sweep's axis.
    step: Ints | Floats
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
        """The lower and the upper edge of ±`BAND` standard errors, short of the limits."""
        assert self.stderr is not None
        low, high = self.limits
        with np.errstate(invalid="ignore"):
            below = np.clip(_MOST_OF_THE_WAY * (self.value - low), 0, BAND * self.stderr)
            above = np.clip(_MOST_OF_THE_WAY * (high - self.value), 0, BAND * self.stderr)
            return self.value - below, self.value + above

    def broken_at_seams(self) -> Self:
        """With a NaN between two values that are nearer across the seam, where a line must end."""
        if self.period == math.inf:
            return self
        jumps = np.flatnonzero(np.abs(np.diff(self.value)) > self.period / 2) + 1
        longer = self.part(np.insert(np.arange(len(self.step)), jumps, jumps))
        longer.value[jumps + np.arange(len(jumps))] = np.nan
        return longer


def groups(source: Runs) -> Iterator[Group]:
    """Each point of a sweep with its label, or the source alone with none."""
    if isinstance(source, Trace):
        return iter([("", source)])
    if not isinstance(source, Ensemble):
        raise TypeError(f"source must be an eg.Trace or an eg.Ensemble, got {source!r}")
    return ((point_label(labels), group) for labels, group in source.groups())


def quantities(source: Runs) -> list[Quantity]:
    """All that has a curve, with the user's own first."""
    figures = SHOWN if isinstance(source, Trace) else TITLES
    return [
        *(Quantity("observed", name) for name in source.observed),
        *(Quantity("schedule", name) for name in source.schedule),
        *(Quantity("summary", name) for name in figures),
    ]


class Curves:
    """A quantity in each of some groups. A sweep over N or d may give it several shapes."""

    def __init__(self, groups: Sequence[Group], quantity: Quantity) -> None:
        if quantity.kind == "schedule":
            # All points of a sweep follow one schedule.
            groups = [("", groups[0][1])]
        self._quantity = quantity
        self._wholes = [(label, source, _curve(source, quantity)) for label, source in groups]
        #: The largest shape of one step's value.
        self.shape = largest([whole.shape for _, _, whole in self._wholes])

    def entry(self, index: tuple[int, ...]) -> Iterator[tuple[str, Curve | None]]:
        """Each group's label, and the curve of one entry if the group has that entry."""
        for label, source, whole in self._wholes:
            if not has_entry(whole.shape, index):
                yield label, None
                continue
            own = whole.part(slice(None), *index)
            if column(self._quantity.name).is_position:
                own = replace(own, period=source.config.periods[index])
            yield label, replace(own, limits=_limits(source, self._quantity, own, index))


def _curve(source: Runs, quantity: Quantity) -> Curve:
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


def _limits(source: Runs, quantity: Quantity, own: Curve, index: tuple[int, ...]) -> Limits:
    """The least and the most that an entry of a quantity can be."""
    figure = column(quantity.name)
    point = source if isinstance(source, Trace) else source.points[0]
    if quantity.name == "survival":
        return 0, 1
    if figure.least > -math.inf:
        return figure.least, (point.n if figure.is_count else math.inf)
    if figure.is_position:
        low, high = point.config.bounds
        return UNLIMITED if source.schedule.keys() & {"low", "high"} else (low[index], high[index])
    limits = _seen_limits(own.value, quantity)
    if isinstance(source, Trace) or own.stderr is None:
        return limits
    # Replicas are read only if the limits would change the band.
    if np.array_equal(replace(own, limits=limits).band(), own.band(), equal_nan=True):
        return limits
    values = [own.value]
    for replica in source.replicas[:_REPLICAS_READ]:
        if (trace := replica.trace) is not None:
            values.append(_curve(trace, quantity).part(slice(None), *index).value)
    return _seen_limits(np.concatenate(values), quantity)


def _seen_limits(values: Floats, quantity: Quantity) -> Limits:
    """Values of one sign are taken to keep it, and an observable within [0, 1] to be a share."""
    if (values < 0).any():
        return UNLIMITED if (values > 0).any() else (-math.inf, 0)
    is_share = quantity.kind == "observed" and not (values > 1).any()
    return (0, 1) if is_share else (0, math.inf)
