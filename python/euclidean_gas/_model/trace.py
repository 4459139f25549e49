"""The record of a run."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from numpy.typing import NDArray

from .._util.arrays import Floats, Ints, Marks
from .config import GasConfig
from .state import Best
from .step_trace import StepTrace

if TYPE_CHECKING:
    import xarray

    from ..storage._reading import Source

Level: TypeAlias = Literal["summary", "states", "full"]
Status: TypeAlias = Literal["completed", "extinct", "stopped", "interrupted"]


class NotRecordedError(LookupError, AttributeError):
    """A trace was asked for something that its run did not record."""


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The record of a run. ``len(trace)`` is its number of steps, ``trace[k]`` a `StepTrace`.

    Attributes
    ----------
    config, seed
        Those of the swarm.
    version
        The version of the package that ran it.
    status
        ``"completed"``, ``"extinct"``, ``"stopped"`` by the callback, or ``"interrupted"``.
    record, every
        What was recorded, and at every how many steps.
    summary
        Named arrays with one entry a step. ``docs/traces.md`` lists them.
    n, best
        The swarm's number of walkers, and its best point when the run ended.
    planned
        The range from the swarm's `steps_taken` at the start to that at the planned end.
    functions
        A description of the ``"objective"``, and of the ``"potential"`` and the ``"extra_force"``
        or `None`. Each has a ``"text"``, and a built-in one its ``"name"`` and ``"parameters"``.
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
    summary: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    #: `steps`, `x`, `v` and `alive`, if states were recorded.
    _states: Mapping[str, Any] = field(default_factory=dict)
    #: The recorded steps, by their position in the run.
    _step_traces: Mapping[int, StepTrace] = field(default_factory=dict)
    _: KW_ONLY
    n: int
    planned: range
    best: Best | None
    functions: Mapping[str, Any]
    metadata: dict[str, Any]
    #: The store that the arrays are read from, if they are not in memory.
    _source: Source | None = None

    @property
    def finished(self) -> bool:
        """Whether the run is completed or extinct. Otherwise `eg.resume` can go on from a store."""
        return self.status in ("completed", "extinct")

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the trace to a new directory, which `eg.load` and `xarray.open_zarr` open.

        `overwrite` allows it to replace a stored run, and nothing else.
        """
        from ..storage._writing import save

        save(self, path, overwrite)

    def to_xarray(self) -> xarray.Dataset:
        """All that was recorded, with named dimensions. ``docs/storage.md`` lists them."""
        from ..storage._dataset import to_xarray

        dataset: xarray.Dataset = to_xarray(self)
        return dataset

    def _state(self, name: str) -> Any:
        if self.record == "summary":
            raise NotRecordedError(
                f'{name} was not recorded; run with record="states" or record="full" to keep it'
            )
        return self._states[name]

    @property
    def steps(self) -> Ints:
        """(K,) For each kept state, the number of steps that the swarm had taken."""
        steps: Ints = self._state("steps")
        return steps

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
        return len(self.summary["step"])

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
        if (position := index % len(self)) not in self._step_traces:
            raise NotRecordedError(
                f"trace[{index}] was not recorded, because every={self.every}; "
                'run with record="full" and every=1 to keep all steps'
            )
        return self._step_traces[position]

    def __iter__(self) -> Iterator[StepTrace]:
        """The steps that were recorded in full."""
        self._require_steps()
        return iter(self._step_traces.values())

    def _require_steps(self) -> None:
        if self.record != "full":
            raise NotRecordedError(
                f'steps were not recorded with record="{self.record}"; run with record="full"'
            )

    def __repr__(self) -> str:
        return (
            f"<Trace of {len(self)} steps: {self.status}, record={self.record!r}, "
            f"every={self.every}, seed={self.seed}>"
        )
