"""The record of a run."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Floats, Ints, Marks, integer, read_only
from .._util.extras import require
from .._util.pickling import pickled_as
from . import upward
from .averages import TimeAverage, time_average
from .circles import Circles
from .config import GasConfig
from .schema import FIGURES, column
from .state import Best
from .step_trace import StepTrace

if TYPE_CHECKING:
    import pandas
    import xarray

Level: TypeAlias = Literal["summary", "states", "full"]
Status: TypeAlias = Literal["completed", "extinct", "stopped", "interrupted"]


class NotRecordedError(LookupError, AttributeError):
    """A trace was asked for something that its run did not record."""


@dataclass(frozen=True, eq=False, repr=False)
class Recorded:
    """The arrays of a run, in memory or still on disk. Read them through `Trace`."""

    summary: Mapping[str, Any] = field(default_factory=dict)
    #: `steps` if states or observables were kept, and `x`, `v` and `alive` if states were.
    states: Mapping[str, Any] = field(default_factory=dict)
    observed: Mapping[str, Any] = field(default_factory=dict)
    #: The recorded steps, by their position in the run.
    step_traces: Mapping[int, StepTrace] = field(default_factory=dict)
    schedule: Mapping[str, Any] = field(default_factory=dict)
    #: The store that they are read from, and there the arrays that hold the recorded steps.
    path: Path | None = None
    step_arrays: Mapping[str, Any] = field(default_factory=dict)


@pickled_as("Trace")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace:
    """The record of a run. ``len(trace)`` is its number of steps, ``trace[k]`` a `StepTrace`.

    Attributes
    ----------
    config, seed
        Those of the swarm. The `schedule` overrides some fields of `config`.
    version
        The version of the package that began it.
    status
        ``"completed"``, ``"extinct"``, ``"stopped"`` by the callback, or ``"interrupted"``.
    record, every
        What was recorded, and at every how many steps.
    n, best
        The swarm's number of walkers, and its best point when the run ended.
    planned
        The range from the swarm's `steps_taken` at the start to that at the planned end.
    functions
        A description of the ``"objective"``, and of the ``"potential"`` and the ``"extra_force"``
        or `None`, and of ``"valid"`` and ``"fitness"`` if they were given. Each has a ``"text"``,
        and a built-in one its ``"name"`` and ``"parameters"``.
    metadata
        The notes that were given to `Swarm.run`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
    >>> trace = swarm.run(25, record="states", every=10)
    >>> trace.steps, trace.x.shape
    (array([ 0, 10, 20, 25]), (4, 50, 2))
    """

    config: GasConfig
    seed: int
    version: str
    status: Status
    record: Level
    every: int
    n: int
    planned: range
    best: Best | None
    functions: Mapping[str, Any]
    metadata: dict[str, Any]
    recorded: Recorded = field(default_factory=Recorded)

    @cached_property
    def summary(self) -> dict[str, NDArray[Any]]:
        """Named arrays with one entry a step. ``docs/traces.md`` lists them."""
        return _in_memory(self.recorded.summary)

    @cached_property
    def observed(self) -> dict[str, Floats]:
        """Each observable, with one entry for each of `steps`. An extinct state has NaN."""
        return _in_memory(self.recorded.observed)

    @cached_property
    def schedule(self) -> dict[str, Floats]:
        """For each scheduled field, its value in each planned step."""
        return _in_memory(self.recorded.schedule)

    def time_average(self, name: str, burn_in: int = 0) -> TimeAverage:
        """The mean over time of an observable or of a figure of the summary, with its error.

        NaN is left out, and `count` shows it. If the run is too short to tell the error, or the
        figure never changed, the error is NaN, with a `ShortRunWarning`.

        Parameters
        ----------
        burn_in
            The number of steps at the start of this run to leave out.

        Examples
        --------
        >>> import euclidean_gas as eg
        >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
        >>> energy = swarm.run(5000).time_average("output_kinetic_energy", burn_in=200)
        >>> print(energy.stderr < 0.01 * energy.value, energy.tau > 1)
        True True
        """
        if name in self.observed:
            steps, series, spacing = self.steps, self.observed[name], self.every
        elif name in FIGURES:
            steps, series, spacing = self.summary["step"], self.summary[name], 1
        else:
            names = ", ".join([*self.observed, *FIGURES])
            raise ValueError(f"name must be one of {names}; got {name!r}")
        used = steps > self.planned.start + integer("burn_in", burn_in, 0)
        if self.status == "extinct" and np.isnan(series[-1:]).any():
            used[-1] = False
        if not used.any():
            raise ValueError(f"burn_in = {burn_in} leaves no value of a run of {len(self)} steps")
        circles = None
        if column(name).is_position:
            circles = Circles.of(self.config, self.schedule, np.flatnonzero(used))
        return time_average(name, series[used].astype(np.float64), spacing, circles)

    @property
    def finished(self) -> bool:
        """Whether the run is completed or extinct. Otherwise `eg.resume` can go on from a store."""
        return self.status in ("completed", "extinct")

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the trace to a new directory, which `eg.load` and `xarray.open_zarr` open.

        `overwrite` allows it to replace a stored run, and nothing else.
        """
        upward.storage().save(self, path, overwrite)

    def to_xarray(self) -> xarray.Dataset:
        """All that was recorded, with named dimensions. ``docs/formats.md`` lists them."""
        dataset: xarray.Dataset = upward.storage().to_xarray(self)
        return dataset

    def to_dataframe(self) -> pandas.DataFrame:
        """The summary, the schedule and the observables, with a row for each step.

        An array gets a column for each entry, with its index after the name. Observables are
        NaN at the steps that were not kept, and those of the start have no row.
        """
        pd = require("pandas", "store")
        index = pd.Index(self.summary["step"], name="step")
        schedule = {name: values[: len(self)] for name, values in self.schedule.items()}
        columns = flat_columns(self.summary | schedule)
        frame: pandas.DataFrame = pd.DataFrame(columns, index).drop(columns="step")
        if not self.observed:
            return frame
        observed = pd.DataFrame(flat_columns(self.observed), self.steps)
        joined: pandas.DataFrame = pd.concat([frame, observed.reindex(index)], axis=1)
        return joined

    def _state(self, name: str) -> Any:
        if name not in self.recorded.states:
            raise NotRecordedError(
                f'{name} was not recorded; run with record="states" or record="full" to keep it'
            )
        return self.recorded.states[name]

    @cached_property
    def steps(self) -> Ints:
        """(K,) For each state that was kept or observed, the steps that the swarm had taken."""
        return read_only(np.asarray(self._state("steps")))

    @property
    def x(self) -> Floats:
        """(K, N, d) The kept positions."""
        x: Floats = self._state("x")
        return x

    @property
    def v(self) -> Floats:
        """(K, N, d) The kept velocities."""
        v: Floats = self._state("v")
        return v

    @property
    def alive(self) -> Marks:
        """(K, N) The kept marks."""
        alive: Marks = self._state("alive")
        return alive

    def __len__(self) -> int:
        return len(self.recorded.summary.get("step", ()))

    @overload
    def __getitem__(self, index: int) -> StepTrace: ...
    @overload
    def __getitem__(self, index: slice) -> list[StepTrace]: ...
    def __getitem__(self, index: int | slice) -> StepTrace | list[StepTrace]:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        self._require_steps()
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index {index} is out of range for a trace of {len(self)} steps")
        position = index % len(self)
        if position not in self.recorded.step_traces:
            raise NotRecordedError(
                f"trace[{index}] was not recorded, because every={self.every}; "
                'run with record="full" and every=1 to keep all steps'
            )
        return self.recorded.step_traces[position]

    def __iter__(self) -> Iterator[StepTrace]:
        """The steps that were recorded in full."""
        self._require_steps()
        return iter(self.recorded.step_traces.values())

    def _require_steps(self) -> None:
        if self.record != "full":
            raise NotRecordedError(
                f'steps were not recorded with record="{self.record}"; run with record="full"'
            )

    def __getstate__(self) -> dict[str, Any]:
        """It holds all arrays, so that a pickle does not depend on a store."""
        state = {part.name: getattr(self, part.name) for part in fields(self)}
        recorded = state.pop("recorded")
        state["arrays"] = {
            "summary": self.summary,
            "states": _in_memory(recorded.states),
            "observed": self.observed,
            "step_traces": dict(recorded.step_traces),
            "schedule": self.schedule,
        }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "arrays" not in state:
            state = upward.old_pickles().trace_state(state)
        vars(self).update(state)
        vars(self)["recorded"] = Recorded(**vars(self).pop("arrays"))

    def __copy__(self) -> Trace:
        return replace(self)

    def __repr__(self) -> str:
        return (
            f"<Trace of {len(self)} steps: {self.status}, record={self.record!r}, "
            f"every={self.every}, seed={self.seed}>"
        )


def flat_columns(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """A column for each entry of the arrays' rows, with the entry's index after the name."""
    columns = {}
    for name, array in arrays.items():
        for index in np.ndindex(array.shape[1:]):
            title = "_".join([name, *map(str, index)])
            if title in columns:
                raise ValueError(f"two columns would be named {title!r}; rename an observable")
            columns[title] = array[:, *index]
    return columns


def _in_memory(arrays: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    return {name: read_only(np.asarray(array)) for name, array in arrays.items()}
