"""The labelled results of an ensemble, and their averages."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._model.config import GasConfig
from .._model.trace import Level, NotRecordedError, Trace
from .._util.arrays import Floats, Ints, Marks, read_only, real_array
from .._util.extras import require
from ._design import Label, label
from ._replica import Replica, ReplicaStatus

if TYPE_CHECKING:
    import xarray


class Average(NamedTuple):
    """A mean over seeds. All four arrays have one shape.

    Attributes
    ----------
    value, stderr
        The mean, and the sample deviation over √count. They are NaN without one and two replicas.
    count
        The replicas in the mean.
    extinct
        The replicas that had died out by then, whether or not they are in the mean.
    """

    value: Floats
    stderr: Floats
    count: Ints  # type: ignore[assignment]
    extinct: Ints


def _is_near(a: Label, b: Label) -> bool:
    return isinstance(a, float) and not isinstance(b, str) and math.isclose(a, b, rel_tol=1e-12)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """Replicas over seeds at each point of a sweep. Iterating gives each `Replica`.

    Its arrays have one axis for each axis of the sweep, then one for the seeds.

    Attributes
    ----------
    config
        The parameters that the sweep starts from.
    objective
        The objective in words.
    sweep
        The labels along each axis. It is empty without a sweep.
    seeds, steps, record, every
        What each point was run with.
    version
        The version of the package that ran it.
    metadata
        What was given to be kept with it.
    replicas
        All of them, with the seed changing fastest.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> runs = eg.ensemble(config, bowl, n=32, steps=20, seeds=8, sweep={"h": [0.02, 0.04]})
    >>> runs.summary["cloned"].shape, runs.mean("cloned").stderr.shape
    ((2, 8, 20), (2, 20))
    >>> runs.sel(h=0.02)
    <Ensemble of 8 replicas (seed: 8) of 20 steps: 8 completed>
    """

    config: GasConfig
    objective: str
    sweep: Mapping[str, tuple[Label, ...]]
    seeds: tuple[int, ...]
    steps: int
    record: Level
    every: int
    version: str
    metadata: Mapping[str, Any]
    replicas: tuple[Replica, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis of the sweep, then the number of seeds."""
        return (*map(len, self.sweep.values()), len(self.seeds))

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """Each replica's status."""
        return read_only(np.reshape([replica.status for replica in self], self.shape))

    @property
    def finished(self) -> bool:
        """Whether every replica took all its steps or died out."""
        return all(replica.finished for replica in self)

    @property
    def counts(self) -> dict[str, int]:
        """The number of replicas with each status."""
        counts = Counter(replica.status for replica in self)
        return {status: counts[status] for status in get_args(ReplicaStatus)}

    @cached_property
    def summary(self) -> Mapping[str, NDArray[Any]]:
        """The replicas' summaries as floats, with an axis for the steps. ``"step"`` numbers it.

        An extinct replica goes on with 0 for what is counted, such as its alive walkers, and with
        NaN for the rest. Steps that a failed or unfinished replica did not take are NaN.
        """
        names = next((r.trace.summary for r in self if r.trace is not None), {})
        stacked = {name: self._stack(name) for name in names if name != "step"}
        return {"step": read_only(np.arange(1, self.steps + 1)), **stacked}

    def _stack(self, name: str) -> Floats:
        parts = {k: r.trace.summary[name] for k, r in enumerate(self) if r.trace is not None}
        # A sweep over d leaves NaN beyond the axes of the smaller ones.
        row = max(part.shape[1:] for part in parts.values())
        stacked = np.full((len(self), self.steps, *row), np.nan)
        for k, part in parts.items():
            if part.dtype.kind == "i" and self.replicas[k].status == "extinct":
                stacked[k] = 0
            stacked[k][tuple(slice(size) for size in part.shape)] = part
        return read_only(stacked.reshape(*self.shape, self.steps, *row))

    def collect(self, function: Callable[[Trace], ArrayLike]) -> Floats:
        """`function` of each finished replica's trace, as one array. The others have NaN."""
        traces = ((k, r.trace) for k, r in enumerate(self) if r.finished)
        name = "the result of the function"
        values = {k: real_array(name, function(trace)) for k, trace in traces if trace is not None}
        shapes = {value.shape: self.replicas[k].name for k, value in values.items()}
        if len(shapes) > 1:
            found = " and ".join(f"{shape} at {at}" for shape, at in list(shapes.items())[:2])
            raise ValueError(f"{name} must have one shape for all replicas, got {found}")
        shape = next(iter(shapes), ())
        collected = np.full((len(self), *shape), np.nan)
        for k, value in values.items():
            collected[k] = value
        return collected.reshape(*self.shape, *shape)

    def mean(self, of: str | Callable[[Trace], ArrayLike]) -> Average:
        """The mean over seeds of a name in `summary`, or of a function as in `collect`.

        A NaN is left out, and `count` shows it. So a figure that needs alive walkers is averaged
        over the survivors, and one that counts walkers over the extinct replicas too.
        """
        if callable(of):
            return self._average(self.collect(of), self.status == "extinct")
        if of == "step" or of not in self.summary:
            names = ", ".join(name for name in self.summary if name != "step")
            raise ValueError(f"mean takes a function of a trace or one of {names}; got {of!r}")
        return self._average(self.summary[of], self._dead())

    @property
    def survival(self) -> Average:
        """The share of replicas that still have an alive walker after each step."""
        dead = self._dead()
        known = dead | (np.arange(self.steps) < self._steps_taken())
        return self._average(np.where(known, ~dead, np.nan), dead)

    def _steps_taken(self) -> Ints:
        return np.reshape([replica.steps_taken for replica in self], (*self.shape, 1))

    def _dead(self) -> Marks:
        """Whether each replica is extinct after each step."""
        over = np.arange(1, self.steps + 1) >= self._steps_taken()
        dead: Marks = over & (self.status == "extinct")[..., None]
        return dead

    def _average(self, values: Floats, dead: Marks) -> Average:
        axis, known = len(self.sweep), ~np.isnan(values)
        count = known.sum(axis)
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = values.sum(axis, where=known) / count
            squares = np.square(values - np.expand_dims(mean, axis)).sum(axis, where=known)
            stderr = np.sqrt(squares / (count - 1) / count)
        dead = np.expand_dims(dead, tuple(range(dead.ndim, values.ndim)))
        return Average(mean, stderr, count, np.broadcast_to(dead, values.shape).sum(axis))

    def sel(self, /, **labels: Any) -> Ensemble:
        """The replicas at these values of the sweep, without the axes that they fix."""
        index = {name: self._position(name, value) for name, value in labels.items()}
        where = tuple(index.get(name, slice(None)) for name in self.sweep)
        replicas = tuple(self.replicas[k] for k in self._grid[where].flat)
        sweep = {name: axis for name, axis in self.sweep.items() if name not in labels}
        fields = [vars(replica.config) for replica in replicas[:: len(self.seeds)]]
        shared = {key: v for key, v in fields[0].items() if all(f[key] == v for f in fields)}
        try:
            config = self.config.replace(**shared)
        except ValueError:
            # The fixed values may have a meaning only with those of the axes that remain.
            config = replicas[0].config
        return replace(self, config=config, sweep=sweep, replicas=replicas)

    @cached_property
    def _grid(self) -> Ints:
        return np.arange(len(self)).reshape(self.shape)

    def _position(self, name: str, value: Any) -> int:
        if name not in self.sweep:
            axes = f"its axes are {', '.join(self.sweep)}" if self.sweep else "it has none"
            raise ValueError(f"{name!r} is not an axis of the sweep; {axes}")
        for wanted in (label(value), str(label(value))):
            if wanted in self.sweep[name]:
                return self.sweep[name].index(wanted)
        # The labels of np.linspace are a rounding away from what people type.
        near = [k for k, known in enumerate(self.sweep[name]) if _is_near(known, label(value))]
        if len(near) == 1:
            return near[0]
        raise ValueError(f"{name} must be one of {self.sweep[name]}, got {value!r}")

    def groups(self) -> Iterator[tuple[dict[str, Label], Ensemble]]:
        """The labels and the replicas of each point of the sweep. No sweep is one point."""
        for row in itertools.product(*self.sweep.values()):
            labels = dict(zip(self.sweep, row, strict=True))
            yield labels, self.sel(**labels)

    def trace(self, seed: int, **labels: Any) -> Trace:
        """The trace of one replica, given by its seed and its value on each axis of the sweep."""
        index = {name: self._position(name, value) for name, value in labels.items()}
        if missing := [name for name in self.sweep if name not in index]:
            raise TypeError(f"trace needs a value for each axis of the sweep; give {missing[0]}=")
        if seed not in self.seeds:
            raise ValueError(f"seed must be one of the ensemble's seeds, got {seed!r}")
        replica = self.replicas[self._grid[*map(index.get, self.sweep), self.seeds.index(seed)]]
        if (trace := replica.trace) is None:
            raise NotRecordedError(f"there is no trace of {replica!r}")
        return trace

    def to_xarray(self) -> xarray.Dataset:
        """The summaries and `status` over the sweep's axes, ``seed``, ``step`` and ``dim``."""
        xr = require("xarray", "store")
        axes = (*self.sweep, "seed")
        variables = {
            name: ((*axes, "step", "dim")[: array.ndim], array)
            for name, array in {**self.summary, "status": self.status.astype(object)}.items()
            if name != "step"
        }
        # No integer type of NumPy holds a seed of 128 bits.
        seeds = self.seeds if max(self.seeds) < 2**63 else tuple(map(str, self.seeds))
        coordinates = {
            name: np.array(labels, object if isinstance(labels[0], str) else None)
            for name, labels in {**self.sweep, "seed": seeds}.items()
        }
        about = {"config": repr(self.config), "objective": self.objective, "version": self.version}
        dataset: xarray.Dataset = xr.Dataset(
            variables, coordinates | {"step": self.summary["step"]}, about
        )
        return dataset

    def __len__(self) -> int:
        return len(self.replicas)

    def __iter__(self) -> Iterator[Replica]:
        return iter(self.replicas)

    def __repr__(self) -> str:
        axes = ", ".join(map("{}: {}".format, (*self.sweep, "seed"), self.shape))
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"<Ensemble of {len(self)} replicas ({axes}) of {self.steps} steps: {counts}>"
