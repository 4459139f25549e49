"""The labelled results of an ensemble."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._model import upward
from .._model.config import GasConfig
from .._model.schema import FIGURES, column
from .._model.trace import Level, NotRecordedError, Trace
from .._run.batch import COMPLETED, EXTINCT
from .._util.arrays import Floats, Ints, corner, integer, read_only, real_array
from .._util.pickling import pickled_as
from . import _exports
from ._averages import (
    Average,
    at_or_before,
    average,
    known_cells,
    never_exact,
    never_exact_by_step,
    on_circles,
    over_seeds,
    over_time,
    rate,
    share,
)
from ._outline import Label, Point, is_near, label
from ._replica import Replica, Replicas
from ._table import Table

if TYPE_CHECKING:
    import pandas
    import xarray

#: A mean goes through its values twice. Up to this many are held in between, and not fetched again.
_MOST_HELD = 1 << 20


class _Arrays(Mapping[str, NDArray[Any]]):
    """Named arrays, each of which is made when it is first asked for."""

    def __init__(self, names: Sequence[str], make: Callable[[str], NDArray[Any]]) -> None:
        self._make, self._made = make, dict.fromkeys(names)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (array := self._made[name]) is None:
            array = self._made[name] = read_only(self._make(name))
        return np.asarray(array)

    def __contains__(self, name: object) -> bool:
        return name in self._made

    def __iter__(self) -> Iterator[str]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)

    def __repr__(self) -> str:
        return f"<arrays: {', '.join(self)}>"


@pickled_as("Ensemble")
class Ensemble:
    """Replicas over seeds at each point of a sweep. Iterating gives each `Replica`.

    Its arrays have one axis for each axis of the sweep, then one for the seeds. An axis of steps
    has an entry for each planned step. If that made over ten million entries, it ends with the
    longest replica.

    Attributes
    ----------
    config
        The parameters that the sweep starts from.
    sweep
        The labels along each axis. It is empty without a sweep.
    swept
        For each setting that the sweep changes, such as a field or ``n``, the axis that does.
    steps, record, every, schedule
        What each replica was run with.
    version
        The version of the package whose `ensemble` made it, or last added to it.
    metadata
        What was given to be kept with it.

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

    def __init__(self, table: Table, fixed: Mapping[str, int] | None = None) -> None:
        """`eg.ensemble` and `eg.load` make one. `fixed` has an index on some axes of the sweep."""
        outline = table.outline
        self._table, self._fixed = table, dict(fixed or {})
        self.sweep: Mapping[str, tuple[Label, ...]] = {
            name: axis for name, axis in outline.sweep.items() if name not in self._fixed
        }
        self.swept: Mapping[str, str] = {
            setting: axis for setting, axis in outline.swept if axis in self.sweep
        }
        where = tuple(self._fixed.get(name, slice(None)) for name in outline.sweep)
        self._points = np.ravel(outline.point_grid[where])
        self.config: GasConfig = self._shared_config() if fixed else outline.config
        self.steps: int = outline.steps
        self.record: Level = outline.record
        self.every: int = outline.every
        self.schedule: Mapping[str, Floats] = outline.schedule
        self.version: str = outline.version
        self.metadata: Mapping[str, Any] = outline.metadata

    @cached_property
    def seeds(self) -> tuple[int, ...]:
        """The seeds that each point was run with."""
        return tuple(self._table.outline.seeds)

    @property
    def points(self) -> list[Point]:
        """The `labels`, `config`, `n` and `functions` at each point of the sweep."""
        return [self._table.outline.points[k] for k in self._points]

    @property
    def objective(self) -> str:
        """The objective in words."""
        return _exports.objective_in_words(self.points)

    @property
    def replicas(self) -> Sequence[Replica]:
        """All of them, with the seed changing fastest."""
        return Replicas(self._table, self._numbers.ravel())

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis of the sweep, then the number of seeds."""
        return (*map(len, self.sweep.values()), len(self._table.outline.seeds))

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """Each replica's status."""
        return read_only(np.array(_core.STATUSES)[self._codes].reshape(self.shape))

    @property
    def finished(self) -> bool:
        """Whether every replica took all its steps or died out."""
        return bool(((self._codes == COMPLETED) | (self._codes == EXTINCT)).all())

    @property
    def counts(self) -> dict[str, int]:
        """The number of replicas with each status."""
        counts = np.bincount(self._codes.ravel(), minlength=len(_core.STATUSES))
        return dict(zip(_core.STATUSES, counts.tolist(), strict=True))

    @property
    def lifetimes(self) -> Floats:
        """The step in which each replica died out: inf if it outlived the run, and NaN if it failed
        or is unfinished."""
        others = np.where(self._codes == COMPLETED, np.inf, np.nan)
        return np.where(self._codes == EXTINCT, self._taken, others).reshape(self.shape)

    @property
    def best_values(self) -> Floats:
        """The lowest value of the objective that each replica has measured, or NaN."""
        return self._table.best_values[self._numbers].reshape(self.shape)

    @cached_property
    def summary(self) -> Mapping[str, NDArray[Any]]:
        """The replicas' summaries as floats, with an axis for the steps. ``"step"`` numbers it.

        An extinct replica goes on with 0 for what is counted, such as its alive walkers, and with
        NaN for the rest. Steps that a failed or unfinished replica did not take are NaN.
        """
        return _Arrays(("step", *FIGURES), self._padded)

    @cached_property
    def observed(self) -> Mapping[str, Floats]:
        """Each observable, with an axis for `kept_steps`. It is NaN once a replica has ended."""
        return _Arrays(self._table.outline.observables, self._padded)

    @property
    def kept_steps(self) -> Ints:
        """The steps after which observables are taken: 0, every `every`-th, and the last."""
        return self._table.kept_steps()

    def collect(self, function: Callable[[Trace], ArrayLike]) -> Floats:
        """`function` of each finished replica's trace, as one array. The others have NaN.

        A series may be shorter for a replica that died out, and is then continued with NaN.
        """
        name, replicas = "the result of the function", self.replicas
        traces = ((k, r.trace) for k, r in enumerate(replicas) if r.finished)
        values = {k: real_array(name, function(trace)) for k, trace in traces if trace is not None}
        shapes = {value.shape: k for k, value in values.items()}
        shape, extinct = max(shapes, default=()), (self._codes == EXTINCT).ravel()
        collected = np.full((len(self), *shape), np.nan)
        for k, value in values.items():
            is_shorter = extinct[k] and value.ndim == len(shape) and value.shape[1:] == shape[1:]
            if value.shape != shape and not is_shorter:
                both = sorted((k, shapes[shape]))
                found = " and ".join(f"{values[j].shape} at {replicas[j].name}" for j in both)
                raise ValueError(f"{name} must have one shape for all replicas, got {found}")
            collected[k, *corner(value.shape)] = value
        return collected.reshape((*self.shape, *shape))

    def mean(self, of: str | Callable[[Trace], ArrayLike]) -> Average:
        """The mean over seeds of a name in `summary` or `observed`, or of a function to `collect`.

        A NaN is left out, and `count` shows it. So a figure that needs alive walkers is averaged
        over the survivors, and one that counts walkers over the extinct replicas too.

        Replicas that agree may all have missed a rare event. So a count of the summary then has
        the error that one replica would make if it differed by 1, and any other figure has NaN.
        Only a start that they all share has an error of 0.
        """
        seeds, is_extinct = self.shape[-1], self._codes == EXTINCT
        if callable(of):
            extinct = is_extinct.sum(axis=1).reshape(self.shape[:-1])
            return never_exact(over_seeds(self.collect(of), len(self.sweep), extinct))
        if of not in (names := (*FIGURES, *self._table.outline.observables)):
            raise ValueError(
                f"mean takes a function of a trace or one of {', '.join(names)}; got {of!r}"
            )
        table, shape = self._table, self._row_shape(of)
        length = table.slots(of, table.horizon)
        whole = (*self.shape[:-1], length, *shape)
        _core.require_memory(64.0 * math.prod(whole), f"the mean of {of}")

        def blocks() -> Iterator[tuple[Ints, Floats]]:
            for rows in table.rows(of, self._numbers.ravel(), shape):
                yield known_cells(rows.owner // seeds * length + rows.slot, rows.values)

        lives = table.slots(of, self._taken)
        extinct = at_or_before(lives - 1, is_extinct, length)
        extinct = extinct.reshape(*self.shape[:-1], length, *[1] * len(shape))
        zeros = np.zeros(whole, np.int64)
        if column(of).is_count:
            zeros = at_or_before(lives, is_extinct, length).reshape(whole)
        held = list(blocks()) if lives.sum() * math.prod(shape) <= _MOST_HELD else None
        mean = average(lambda: held or blocks(), zeros, extinct)
        mean = never_exact_by_step(mean, of, len(self.sweep), table.outline.has_one_start)
        return self._on_circles(of, mean, 0)

    def time_average(self, name: str, burn_in: int = 0) -> Average:
        """The mean over seeds of each replica's mean over time, for each point of the sweep.

        Its error comes from the scatter among the replicas, so each may be short. If they do not
        differ at all, the error is NaN, with a `ShortRunWarning`.

        Parameters
        ----------
        name
            A name in `summary` or `observed`. NaN is left out, as in `mean`.
        burn_in
            The number of steps at the start to leave out.

        Examples
        --------
        >>> import euclidean_gas as eg
        >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
        >>> runs = eg.ensemble(config, bowl, n=16, steps=200, seeds=50, sweep={"h": [0.02, 0.04]})
        >>> energy = runs.time_average("output_kinetic_energy", burn_in=100)
        >>> energy.count, energy.stderr < 0.02 * energy.value
        (array([50, 50]), array([ True,  True]))
        """
        if name not in (names := (*self.observed, *FIGURES)):
            raise ValueError(f"name must be one of {', '.join(names)}; got {name!r}")
        steps = self.kept_steps if name in self.observed else self.summary["step"]
        first = int(np.count_nonzero(steps <= integer("burn_in", burn_in, 0)))
        if first == len(steps):
            last = steps.max(initial=0)
            raise ValueError(f"burn_in = {burn_in} leaves no value of runs of {last} steps")
        series = (self.observed if name in self.observed else self.summary)[name]
        late = series[*corner(self.shape), first:]
        return self._on_circles(name, over_time(name, late, self.status == "extinct"), first)

    @property
    def survival(self) -> Average:
        """The share of replicas that still have an alive walker after each step.

        A share of 0 or 1 has the error that it would have if one replica had fared otherwise.
        """
        length, is_extinct = self._table.horizon, self._codes == EXTINCT
        extinct = at_or_before(self._taken - 1, is_extinct, length)
        count = self.shape[-1] - at_or_before(self._taken, ~is_extinct, length)
        shape = (*self.shape[:-1], length)
        return share((count - extinct).reshape(shape), count.reshape(shape), extinct.reshape(shape))

    def extinction_rate(self, burn_in: int = 0) -> Average:
        """The chance to die out in a step: extinctions over steps at risk, after `burn_in` steps.

        Replicas that outlive the run add their steps and no extinction. `count` has the replicas
        that were at risk, and `extinct` the extinctions among them.
        """
        at_risk = np.maximum(self._taken - integer("burn_in", burn_in, 0), 0).reshape(self.shape)
        return rate((self._codes == EXTINCT).reshape(self.shape) & (at_risk > 0), at_risk)

    def sel(self, /, **labels: Any) -> Ensemble:
        """The replicas at these values of the sweep, without the axes that they fix."""
        index = {name: self._position(name, value) for name, value in labels.items()}
        return Ensemble(self._table, self._fixed | index)

    def groups(self) -> Iterator[tuple[dict[str, Label], Ensemble]]:
        """The labels and the replicas of each point of the sweep. No sweep is one point."""
        for row in itertools.product(*map(enumerate, self.sweep.values())):
            index = {name: k for name, (k, _) in zip(self.sweep, row, strict=True)}
            labels = {name: self.sweep[name][k] for name, k in index.items()}
            yield labels, Ensemble(self._table, self._fixed | index)

    def trace(self, seed: int, **labels: Any) -> Trace:
        """The trace of one replica, given by its seed and its value on each axis of the sweep."""
        index = {name: self._position(name, value) for name, value in labels.items()}
        if missing := [name for name in self.sweep if name not in index]:
            raise TypeError(f"trace needs a value for each axis of the sweep; give {missing[0]}=")
        if (position := self._table.outline.seed_positions.get(seed)) is None:
            raise ValueError(f"seed must be one of the ensemble's seeds, got {seed!r}")
        place = np.ravel_multi_index([*(index[name] for name in self.sweep), position], self.shape)
        replica = self.replicas[int(place)]
        if replica.trace is None:
            raise NotRecordedError(f"there is no trace of {replica!r}")
        return replica.trace

    def to_xarray(self) -> xarray.Dataset:
        """`summary`, `observed`, `schedule` and `status`, over the sweep's axes and ``seed``."""
        arrays = {name: self._padded(name) for name in (*FIGURES, *self.observed)}
        about = _exports.attributes(self.config, self.points, self.version)
        return _exports.to_xarray(self._table, self.sweep, self.points, arrays, self.status, about)

    def to_dataframe(self) -> pandas.DataFrame:
        """The summaries and the observables, with a row for each step that a replica took.

        The index has the sweep's labels, the seed and the step. Columns are as in
        `Trace.to_dataframe`, and ``status`` has that of the replica.
        """
        shapes = {name: self._row_shape(name) for name in (*FIGURES, *self.observed)}
        return _exports.to_dataframe(
            self._table, self.sweep, self.points, self._numbers.ravel(), shapes
        )

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __iter__(self) -> Iterator[Replica]:
        return iter(self.replicas)

    def __getstate__(self) -> dict[str, Any]:
        return self._table.to_plain() | {"fixed": self._fixed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "fixed" not in state:
            state = upward.old_pickles().ensemble_state(state)
        Ensemble.__init__(self, Table.from_plain(state), state["fixed"])

    def __copy__(self) -> Ensemble:
        return Ensemble(self._table, self._fixed)

    def __repr__(self) -> str:
        axes = ", ".join(map("{}: {}".format, (*self.sweep, "seed"), self.shape))
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"<Ensemble of {len(self)} replicas ({axes}) of {self.steps} steps: {counts}>"

    @cached_property
    def _numbers(self) -> Ints:
        """(points, seeds) Each replica's number in the table."""
        seeds = self.shape[-1]
        return self._points[:, None] * seeds + np.arange(seeds)

    @property
    def _codes(self) -> NDArray[np.int8]:
        return self._table.status[self._numbers]

    @property
    def _taken(self) -> Ints:
        return self._table.steps_taken[self._numbers]

    def _on_circles(self, name: str, plain: Average, first: int) -> Average:
        """Corrects a mean of the steps from the index `first` on, if it is one of directions."""
        configs = [point.config for point in self.points]
        if not column(name).is_position or not any(c.periodic_axes.any() for c in configs):
            return plain
        positions, steps = self.summary[name][..., first:, :], self.summary["step"][first:] - 1
        return on_circles(plain, positions, configs, self.schedule, steps)

    def _row_shape(self, name: str) -> tuple[int, ...]:
        """A sweep over N or d leaves NaN beyond the rows of the smaller ones."""
        return self._table.row_shape(name, {point.size for point in self.points})

    def _padded(self, name: str) -> NDArray[Any]:
        table = self._table
        if name == "step":
            return np.arange(1, table.horizon + 1)
        shape = (table.slots(name, table.horizon), *self._row_shape(name))
        needed = 8.0 * len(self) * math.prod(shape)
        _core.require_memory(needed, f"{name} of all replicas and steps")
        padded = np.full((len(self), *shape), np.nan)
        if column(name).is_count:
            padded[(self._codes == EXTINCT).ravel()] = 0
        for rows in table.rows(name, self._numbers.ravel(), shape[1:]):
            padded[rows.owner, rows.slot] = rows.values
        return padded.reshape((*self.shape, *shape))

    def _shared_config(self) -> GasConfig:
        """The parameters with the values that the fixed axes give them."""
        first, *others = (point.config.to_dict() for point in self.points)
        shared = {key: v for key, v in first.items() if all(other[key] == v for other in others)}
        try:
            return self._table.outline.config.replace(**shared)
        except ValueError:
            # The fixed values may have a meaning only with those of the axes that remain.
            return self.points[0].config

    def _position(self, name: str, value: object) -> int:
        if name not in self.sweep:
            axes = f"its axes are {', '.join(self.sweep)}" if self.sweep else "it has none"
            raise ValueError(f"{name!r} is not an axis of the sweep; {axes}")
        for wanted in (label(value), str(label(value))):
            if wanted in self.sweep[name]:
                return self.sweep[name].index(wanted)
        # The labels of np.linspace are a rounding away from what people type.
        near = [k for k, known in enumerate(self.sweep[name]) if is_near(known, label(value))]
        if len(near) == 1:
            return near[0]
        raise ValueError(f"{name} must be one of {self.sweep[name]}, got {value!r}")
