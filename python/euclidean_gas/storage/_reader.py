"""Reads one commit of a store. Walkers stay on disk until they are used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._model.functions import Functions
from .._model.schema import FIGURES, WALKERS
from .._model.state import Snapshot, State
from .._model.trace import Recorded, Trace
from .._run.batch import Batch
from .._run.plan import Plan
from .._util.arrays import Floats, read_only
from . import _layout as layout
from ._checkpoints import Checkpoint, StoredStep, broken_off_rows
from ._commits import FORMAT_VERSION, Header
from ._errors import StoreError
from ._files import Archive, read_archive
from ._grid import Arrangement
from ._logs import ENTRIES, Group, array_names, folder_of, name_in_group
from ._stored_array import Source, StoredArray
from ._stored_steps import ByPosition, StoredSteps
from ._tiles import Placement, read_column


class Comparison(NamedTuple):
    """What the function in a `role` gave at the points `x`, and what it gives now."""

    role: str
    what: str
    x: Floats
    was: Floats
    now: Floats


class Reader:
    """A commit in today's format. The readers of earlier formats answer in the same terms."""

    def __init__(self, header: Header) -> None:
        self.header, self.path, self.kind = header, header.path, header.kind
        self.is_current = header.format_version == FORMAT_VERSION
        self._source = Source(header.path, header.identity)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """It is empty for a saved trace."""
        if "last" not in self.header.archives:
            return Checkpoint()
        return Checkpoint.from_archive(self.archive("last"))

    def require_chunks(self) -> None:
        """Checks, without reading them, that the arrays that grow by rows are all there."""
        for name, array in self.header.arrays.items():
            if self.kind == "run" or "/" in name:
                array.require_chunks(self.path)

    def archive(self, use: str) -> Archive:
        return read_archive(self.path, self.header.archives[use])

    def array(self, name: str) -> StoredArray:
        return StoredArray(self.header.arrays[name], self._source)

    # A single run.

    @cached_property
    def trace(self) -> Trace:
        header = self.header
        if header.kind != "run":
            raise StoreError(f"{self.path} holds an ensemble, and this needs the store of one run")
        fields = layout.trace_fields(header.attributes)
        arrays = {name: self.array(name) for name in header.arrays}
        states = {key: arrays[name] for key, name in layout.STATES.items() if name in arrays}
        observed: dict[str, Any] = {}
        for key, name in header.notes["observables"].items():
            observed[key] = arrays.get(name, np.full(len(states["steps"]), np.nan))
        if header.notes["breaks_off"]:
            states, observed = self._with_last_state(states, observed)
        schedule = {key: arrays[name] for key, name in header.marked(layout.SCHEDULED).items()}
        summary = {key: arrays[name] for key, name in layout.SUMMARY.items()}
        steps = ByPosition(StoredSteps(arrays), fields["planned"].start)
        recorded = Recorded(summary, states, observed, steps, schedule, self.path, arrays)
        return Trace(**fields, recorded=recorded)

    def _with_last_state(
        self, states: Mapping[str, StoredArray], observed: Mapping[str, Any]
    ) -> tuple[dict[str, StoredArray], dict[str, Any]]:
        """Adds the state at which the run broke off, which only its checkpoint has."""
        now, values = self.snapshot, self.checkpoint.broken_off[0]
        last = {"steps": np.array(now.steps_taken), **vars(now.state)}
        longer: dict[str, Any] = {}
        for name, rows in observed.items():
            row = values.get(name, np.full(rows.shape[1:], np.nan))
            if isinstance(rows, StoredArray):
                longer[name] = rows.with_last_row(row)
            else:
                longer[name] = read_only(np.append(rows, row))
        return {name: rows.with_last_row(last[name]) for name, rows in states.items()}, longer

    @property
    def snapshot(self) -> Snapshot:
        """The swarm at the checkpoint."""
        if 0 not in self.checkpoint.paused:
            raise StoreError(
                f"{self.path} holds a saved trace, which has no checkpoint; only a run with store= "
                "has one. To go on from a saved state, give its x, v and alive to a new eg.Swarm"
            )
        return Snapshot.from_engine(self.checkpoint.paused[0])

    @property
    def stream_version(self) -> int:
        return int(self.header.notes["stream_version"])

    @cached_property
    def stored_steps(self) -> list[StoredStep]:
        """The run's first step and its last, if it has functions of the user's."""
        archives = self.header.archives
        first = StoredStep.from_archive(self.archive("first")) if "first" in archives else None
        steps = [step for step in (first, self.checkpoint.last_step) if step is not None]
        by_number = {step.evidence.before.steps_taken: step for step in steps}
        return list(by_number.values())

    def sampled_states(self) -> list[Snapshot]:
        """A few of the run's states besides those of its `stored_steps`."""
        samples = [self.snapshot] if self.checkpoint.paused else []
        run = self.trace
        if run.record != "summary" and len(run.steps) and not self.stored_steps:
            walkers = (run.recorded.states[name][0] for name in WALKERS)
            samples.append(Snapshot(State(*walkers), int(run.steps[0])))
        return samples

    def probes(self, functions: Functions, values_only: bool) -> Iterator[Comparison]:
        """Only the first format knows functions by their results at some points."""
        return iter(())

    # A grid of replicas.

    @cached_property
    def description(self) -> Archive:
        return self.archive("outline")

    @cached_property
    def arrangement(self) -> Arrangement:
        return Arrangement.from_archive(self.archive("order"))

    def batches(self) -> list[Batch]:
        """One for each N and d, with all stretches that still count."""
        notes, batches = self.header.notes, []
        for n, d in notes["sizes"]:
            group = self.group((n, d))
            if group.arrays:
                entries, positions = np.hsplit(np.asarray(group.arrays["log"]), [len(ENTRIES)])
                replica = self.arrangement.replicas[tuple(positions.T)]
                batches.append(group.batch(replica, entries, notes["shapes"][folder_of((n, d))]))
        return self.filled_in(batches, Plan(0, *notes["plan"]), notes["observables"])

    def group(self, size: tuple[int, int]) -> Group:
        """It has no arrays until a replica of this N and d has begun."""
        notes, arrays = self.header.notes, {}
        _, record, _ = notes["plan"]
        for name in array_names(record, bool(notes["observables"])):
            key = f"{folder_of(size)}/{name_in_group(name, self.arrangement.axes)}"
            if key in self.header.arrays:
                arrays[name] = self.array(key)
        return Group(size, arrays)

    def filled_in(self, batches: list[Batch], plan: Plan, names: Mapping[str, str]) -> list[Batch]:
        """Gives the batches their summaries and observables, and their part of the checkpoint."""
        placement = Placement(self.arrangement, plan, batches)
        for column in (*FIGURES, *names):
            array = self.header.arrays.get(names.get(column, column))
            if array is not None and 0 not in array.shape:
                read_column(self.path, column, array, placement)
        return [self._with_checkpoint(batch, plan) for batch in batches]

    def _with_checkpoint(self, batch: Batch, plan: Plan) -> Batch:
        checkpoint = self.checkpoint
        for replica, row in broken_off_rows(batch, plan).items():
            for name, value in checkpoint.broken_off.get(replica, {}).items():
                batch.observed[name][row] = value
        paused, failures = checkpoint.paused, checkpoint.failures
        own = batch.replica.tolist() if paused or failures else []
        return replace(
            batch,
            snapshots={replica: paused[replica] for replica in own if replica in paused},
            failures={replica: failures[replica] for replica in own if replica in failures},
        )
